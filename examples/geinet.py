"""GEINet (Shiraga, Makihara, Muramatsu, Echigo and Yagi, 2016), as an example of your own encoder.

gait run encoder --config encoder=examples/geinet.py:GEINet casia_b=PATH
"""

import torch
from torch import Tensor, nn


class GEINet(nn.Module):
    """GEIs [batch, 1, height, width] to [batch, 1024]."""

    def __init__(self, height: int, width: int) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(1, 18, 7),
            nn.ReLU(),
            nn.MaxPool2d(2),
            ResponseNorm(18),
            nn.Conv2d(18, 45, 5),
            nn.ReLU(),
            nn.MaxPool2d(3, stride=2),
            ResponseNorm(45),
            nn.Flatten(),
        )
        flattened = self.features(torch.zeros(1, 1, height, width)).shape[1]
        self.head = nn.Linear(flattened, 1024)

    def forward(self, geis: Tensor) -> Tensor:
        return self.head(self.features(geis))


class ResponseNorm(nn.Module):
    """Local response normalisation over 5 channels, as `nn.LocalResponseNorm(5)` computes it.

    Written as a 1x1 convolution, which is quicker than that layer and exports to ONNX.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        channel = torch.arange(channels)
        neighbours = (channel[:, None] - channel).abs() <= 2
        self.register_buffer("window", neighbours[..., None, None] * 1e-4 / 5, persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        return maps / (1 + nn.functional.conv2d(maps.square(), self.window).float()) ** 0.75
