"""Our encoder of frames: one network on short clips, and one on the walk's GEI."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gait.models.damping import Damping
from gait.models.parts import PartsEncoder, normed_layer
from gait.models.pooling import frame_maps, max_over_frames

PART_SIZE = 64
# How far a frame's area may be from its walk's mean: with full trust, and with any.
USUAL_AREA, BROKEN_AREA = 0.2, 0.3


def trust_in(clips: Tensor) -> Tensor:
    """[batch, clips], up to 1. A body without its head or legs grows when it is aligned."""
    areas = clips.sum((3, 4)) + 1
    excess = (areas / areas.mean((1, 2), keepdim=True) - 1).abs().amax(2)
    trust = ((BROKEN_AREA - excess) / (BROKEN_AREA - USUAL_AREA)).clamp(1e-3, 1.0)
    return trust / trust.amax(1, keepdim=True)


def _mean(values: Tensor, trust: Tensor) -> Tensor:
    """[batch, clips, ...] to [batch, ...]."""
    shares = trust / trust.sum(1, keepdim=True)
    return (shares[:, None] @ values.flatten(2)).unflatten(2, values.shape[2:]).squeeze(1)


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

    def _pooled(self, clips: Tensor, trust: Tensor) -> Tensor:
        """[batch, rows, width]: a row's mean and maximum over time's mean, and its maximum ever."""
        maps, count = frame_maps(self.backbone, clips), clips.shape[1]
        row = (1, maps.shape[3])
        peaks = F.max_pool2d(maps, row) * trust.view(-1, 1, 1, 1).to(maps.dtype)
        mean = _mean(maps.permute(0, 2, 3, 1).unflatten(0, (-1, count)), trust).permute(0, 3, 1, 2)
        pooled = F.avg_pool2d(mean, row), F.max_pool2d(mean, row), max_over_frames(peaks, count)
        rows = torch.cat([each.permute(0, 2, 3, 1) for each in pooled], 3).squeeze(2)
        # The root evens out the spread of strong and weak features, as the discriminant assumes.
        return (rows + 0.01).sqrt()

    def features(self, clips: Tensor, gei: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The clips' rows before their linear layers, and the GEI's parts."""
        trust = trust_in(clips)
        gei = _mean(clips.mean(2), trust)[:, None] if gei is None else gei
        return self._pooled(clips, trust), self.of_gei(gei)

    def parts(self, pooled: Tensor, of_gei: Tensor) -> Tensor:
        rows = (pooled - self.centre).transpose(0, 1) @ self.part_weights
        return torch.cat([rows.transpose(0, 1), of_gei], 1)

    def forward(self, clips: Tensor, gei: Tensor | None = None) -> Tensor:
        return self.damping(self.parts(*self.features(clips, gei)))
