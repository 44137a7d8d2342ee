"""A small network on frames, as an example of your own, with an argument and a loss of its own.

gait run encoder --config encoder=examples/sequence_net.py:SequenceNet casia_b=PATH \
    encoder_training='{inputs: frames, frames: 8, arguments: {channels: 16}}'
"""

from torch import Tensor, nn


def layer(before: int, after: int, kernel: int, stride: int | tuple[int, int]) -> nn.Module:
    convolution = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class SequenceNet(nn.Module):
    """Frames [batch, frames, 1, height, width] to [batch, height / 4, 64]: a part for each row."""

    def __init__(self, height: int, width: int, channels: int = 16, smooth: float = 0.1) -> None:
        super().__init__()
        self.parts, self.smooth, features = height // 4, smooth, 4 * channels
        self.frame = nn.Sequential(
            layer(1, channels, 5, 2),
            layer(channels, 2 * channels, 3, 2),
            layer(2 * channels, features, 3, (1, 2)),
        )
        self.motion = nn.Conv1d(features, features, 3, padding=1)
        self.head = nn.Sequential(
            nn.Conv1d(self.parts * features, self.parts * 64, 1, groups=self.parts, bias=False),
            nn.BatchNorm1d(self.parts * 64),
        )

    def forward(self, walks: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        batch, frames = walks.shape[:2]
        maps = self.frame(walks.flatten(0, 1))
        rows = (maps.mean(3) + maps.amax(3)).unflatten(0, (batch, frames))
        series = rows.permute(0, 3, 2, 1).flatten(0, 1)  # [batch * parts, features, frames]
        pooled = (series + self.motion(series)).amax(2)
        embeddings = self.head(pooled.reshape(batch, -1, 1)).reshape(batch, self.parts, -1)
        # A body changes little from one frame to the next, and so should its features.
        return embeddings, {"smoothness": self.smooth * series.diff(dim=2).square().mean()}
