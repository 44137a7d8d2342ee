"""GaitBase (Fan et al., 2023): a ResNet on each frame, the maximum over time, and 16 parts."""

from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor, nn

from gait.models.parts import residual_backbone
from gait.models.pooling import frame_maps, max_over_frames, pool_parts, published_parts, stretches


class GaitBase(nn.Module):
    """Frames [batch, frames, 1, H, W] to [batch, parts, size]. `channels` are its four stages'."""

    def __init__(self, height: int, channels: Sequence[int], size: int) -> None:
        super().__init__()
        self.backbone = residual_backbone(1, channels)
        for layer in self.backbone.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.xavier_uniform_(layer.weight)
        shape = (published_parts(height), channels[-1], size)
        self.part_weights = nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape)))

    def forward(self, walks: Tensor) -> Tensor:
        each = (
            max_over_frames(frame_maps(self.backbone, some), some.shape[1])
            for some in stretches(self, walks)
        )
        parts = pool_parts(reduce(torch.maximum, each), len(self.part_weights))
        return (parts @ self.part_weights).transpose(0, 1)
