"""Our encoder of frames: one network on short clips, and one on the walk's GEI."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gait.models.damping import Damping
from gait.models.parts import PartsEncoder, normed_layer
from gait.models.pooling import frame_maps, max_over_frames

PART_SIZE = 64


class ClipsEncoder(nn.Module):
    """Clips [batch, clips, 3, H, W] to [batch, parts, 64]: the clips' rows, then the GEI's.

    In use there are enough clips for their mean to be the GEI. Training has few, and gives it.
    """

    def __init__(self, height: int, channels: int) -> None:
        super().__init__()
        # Taller pictures are halved once more, so that all cost about the same.
        stride = 2 if height >= 128 else 1
        first = nn.Conv2d(3, channels, (5, 7), (2, 4), (2, 3), bias=False)
        layers: list[nn.Module] = [first, nn.BatchNorm2d(channels)]
        before = channels
        for after, step in ((3 * channels // 2, stride), (2 * channels, (1, 2)), (4 * channels, 1)):
            layers += [nn.ReLU(inplace=True), *normed_layer(before, before := after, step)]
        self.backbone = nn.Sequential(*layers, nn.ReLU(inplace=True))
        rows, width = math.ceil(height / 2 / stride), 3 * before
        self.part_weights = nn.Parameter(torch.randn(rows, width, PART_SIZE) / width**0.5)
        self.centre = nn.Buffer(torch.zeros(rows, width))
        self.of_gei = PartsEncoder(height, 1, "rows", channels, PART_SIZE)
        self.damping = Damping(2 * rows * PART_SIZE)

    def _pooled(self, clips: Tensor) -> Tensor:
        """[batch, rows, width]: a row's mean and maximum over time's mean, and its maximum ever."""
        maps, count = frame_maps(self.backbone, clips), clips.shape[1]
        row = (1, maps.shape[3])
        peaks = max_over_frames(F.max_pool2d(maps, row), count)
        total = maps.permute(0, 2, 3, 1).unflatten(0, (-1, count)).sum(1).permute(0, 3, 1, 2)
        pooled = F.avg_pool2d(total, row) / count, F.max_pool2d(total, row) / count, peaks
        return torch.cat([each.permute(0, 2, 3, 1) for each in pooled], 3).squeeze(2)

    def features(self, clips: Tensor, gei: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The clips' rows before their linear layers, and the GEI's parts."""
        gei = clips.mean((1, 2))[:, None] if gei is None else gei
        return self._pooled(clips), self.of_gei(gei)

    def parts(self, pooled: Tensor, of_gei: Tensor) -> Tensor:
        rows = (pooled - self.centre).transpose(0, 1) @ self.part_weights
        return torch.cat([rows.transpose(0, 1), of_gei], 1)

    def forward(self, clips: Tensor, gei: Tensor | None = None) -> Tensor:
        return self.damping(self.parts(*self.features(clips, gei)))
