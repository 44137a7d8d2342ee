"""From the maps of a walk's frames to its parts. Pooling layers keep gradients channels-last."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gait.models.layers import channels_last_gradient

FRAMES_A_PASS = 64


def frame_maps(backbone: nn.Module, walks: Tensor) -> Tensor:
    """[batch, frames, C, H, W] to [batch * frames, ...]."""
    maps: Tensor = backbone(walks.flatten(0, 1).contiguous(memory_format=torch.channels_last))
    return maps


def stretches(network: nn.Module, walks: Tensor) -> tuple[Tensor, ...]:
    """Whole walks cut along time, so that a long one needs no more memory than a short one."""
    if network.training or torch.compiler.is_exporting():
        return (walks,)
    return walks.tensor_split(-(-walks.shape[1] // FRAMES_A_PASS), 1)


def max_over_frames(maps: Tensor, frames: int) -> Tensor:
    """[batch * frames, C, H, W] to [batch, C, H, W]."""
    _, features, height, width = maps.shape
    if torch.compiler.is_exporting():  # a pooling layer would fix the number of frames
        return maps.unflatten(0, (-1, frames)).amax(1)
    stacked = maps.permute(0, 2, 3, 1).reshape(-1, frames, height * width, features)
    pooled = F.max_pool2d(stacked.permute(0, 3, 1, 2), (frames, 1))
    return pooled.permute(0, 2, 3, 1).reshape(-1, height, width, features).permute(0, 3, 1, 2)


def pool_parts(maps: Tensor, parts: int) -> Tensor:
    """[batch, C, H, W] to [parts, batch, C]: each horizontal strip's mean plus its maximum."""
    strip = (maps.shape[2] // parts, maps.shape[3])
    pooled = F.avg_pool2d(maps, strip) + F.max_pool2d(maps, strip)
    return channels_last_gradient(pooled).squeeze(3).permute(2, 0, 1)


def published_parts(height: int) -> int:
    """The 16 strips of GaitPart and GaitBase, or else one for each row of their last map."""
    return height // 4 if height % 64 else 16
