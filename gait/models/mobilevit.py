"""The blocks of MobileViT (Mehta and Rastegari, 2022), from which SMViT is built."""

from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.grad import conv2d_weight

from gait.models.transformer import TransformerLayer
from gait.models.winograd import Conv3

PATCH = 2
HEADS = 4
EXPANSION = 2


class _Halving(torch.autograd.Function):
    """In bf16, oneDNN's own gradient of the maps takes a hundred times as long as this."""

    @staticmethod
    def forward(context: Any, maps: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(maps, weight)
        return F.conv2d(maps, weight, stride=2, padding=1, groups=len(weight))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        maps, weight = context.saved_tensors
        spread = torch.zeros_like(maps)
        spread[:, :, ::2, ::2] = gradient
        return (
            F.conv2d(spread, weight.flip(2, 3), padding=1, groups=len(weight)),
            conv2d_weight(maps, weight.shape, gradient, 2, 1, groups=len(weight)),
        )


class HalvingDepthwise(nn.Conv2d):
    """A 3x3 depthwise convolution of stride 2."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, 3, 2, 1, groups=channels, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        if not (self.training and maps.is_cpu and torch.is_autocast_enabled("cpu")):
            return super().forward(maps)
        return _Halving.apply(maps, self.weight.to(maps.dtype))


def conv_block(before: int, after: int, kernel: Literal[1, 3], stride: int = 1) -> nn.Sequential:
    """Convolution, batch norm, SiLU."""
    convolution = (
        Conv3(before, after, stride) if kernel == 3 else nn.Conv2d(before, after, 1, bias=False)
    )
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.SiLU())


def mobile_block(before: int, after: int) -> nn.Sequential:
    """MobileNetV2's inverted bottleneck, halving the map."""
    hidden = EXPANSION * before
    return nn.Sequential(
        conv_block(before, hidden, 1),
        HalvingDepthwise(hidden),
        nn.BatchNorm2d(hidden),
        nn.SiLU(),
        nn.Conv2d(hidden, after, 1, bias=False),
        nn.BatchNorm2d(after),
    )


def unfold(maps: Tensor) -> Tensor:
    """[batch, C, H, W] to [batch * 4, patches, C]: one sequence per position within a patch."""
    batch, channels, height, width = maps.shape
    grid = maps.permute(0, 2, 3, 1).reshape(batch, height // PATCH, PATCH, -1, PATCH, channels)
    return grid.permute(0, 2, 4, 1, 3, 5).reshape(-1, height * width // PATCH**2, channels)


def fold(tokens: Tensor, height: int, width: int) -> Tensor:
    """The inverse of `unfold`."""
    channels = tokens.shape[2]
    grid = tokens.reshape(-1, PATCH, PATCH, height // PATCH, width // PATCH, channels)
    return grid.permute(0, 3, 1, 4, 2, 5).reshape(-1, height, width, channels).permute(0, 3, 1, 2)


class MobileVitBlock(nn.Module):
    """Local convolution, attention across patches, then fusion with the input."""

    def __init__(self, channels: int, size: int, depth: int) -> None:
        super().__init__()
        self.local = nn.Sequential(
            conv_block(channels, channels, 3), nn.Conv2d(channels, size, 1, bias=False)
        )
        self.transformer = nn.Sequential(
            *(TransformerLayer(size, HEADS, 2 * size) for _ in range(depth)), nn.LayerNorm(size)
        )
        self.project = conv_block(size, channels, 1)
        self.fuse = conv_block(2 * channels, channels, 3)

    def forward(self, maps: Tensor) -> Tensor:
        height, width = maps.shape[2:]
        attended = fold(self.transformer(unfold(self.local(maps))), height, width)
        return self.fuse(torch.cat([maps, self.project(attended)], 1))
