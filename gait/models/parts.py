"""Our encoder: a backbone whose map is cut into horizontal parts, each embedded on its own."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gait.models.pooling import frame_maps, max_over_frames, pool_parts
from gait.models.winograd import Conv3


def normed_layer(before: int, after: int, stride: int | tuple[int, int] = 1) -> list[nn.Module]:
    return [Conv3(before, after, stride), nn.BatchNorm2d(after)]


class Shortcut(nn.Conv2d):
    """A strided 1x1 convolution. Under 8 channels, oneDNN's own hangs or errs on AVX2."""

    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__(before, after, 1, bias=False)
        self.step = stride

    def forward(self, maps: Tensor) -> Tensor:
        # Sliced channels-last, so that its gradient is laid out as all the others are.
        picked = maps.permute(0, 2, 3, 1)[:, :: self.step, :: self.step].permute(0, 3, 1, 2)
        return super().forward(picked)


class Residual(nn.Module):
    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            *normed_layer(before, after, stride), nn.ReLU(inplace=True), *normed_layer(after, after)
        )
        same_shape = before == after and stride == 1
        projection = [] if same_shape else [Shortcut(before, after, stride), nn.BatchNorm2d(after)]
        self.shortcut = nn.Sequential(*projection)

    def forward(self, maps: Tensor) -> Tensor:
        return F.relu(self.path(maps) + self.shortcut(maps), inplace=True)


def _plain(inputs: int, channels: int, stride: int) -> tuple[nn.Module, int, int]:
    """Six 3x3 layers and one pooling; returns the network, its channels and its reduction."""
    layers: list[nn.Module] = []
    for number, factor in enumerate((1, 1, 2, 2, 4, 4)):
        layers += normed_layer(inputs, factor * channels, stride if number == 0 else 1)
        # Pooling commutes with the activation, which then has a quarter of the work.
        layers += [nn.MaxPool2d(2)] if number == 1 else []
        layers.append(nn.LeakyReLU(inplace=True))
        inputs = factor * channels
    return nn.Sequential(*layers), inputs, 2 * stride


def _narrowing(
    inputs: int, channels: int, steps: Sequence[tuple[int, int | tuple[int, int]]]
) -> list[nn.Module]:
    """A layer that halves the picture, then a 3x3 layer for each width factor and stride."""
    layers = [nn.Conv2d(inputs, channels, 5, 2, 2, bias=False), nn.BatchNorm2d(channels)]
    before = channels
    for factor, step in steps:
        layers += [nn.ReLU(inplace=True), *normed_layer(before, before := factor * channels, step)]
    return [*layers, nn.ReLU(inplace=True)]


def _rows(inputs: int, channels: int, stride: int) -> tuple[nn.Module, int, int]:
    """After the first layer the map is narrowed, and keeps its rows."""
    layers = _narrowing(inputs, channels, [(1, stride), (2, (1, 2)), (2, 1), (4, 1)])
    return nn.Sequential(*layers), 4 * channels, 2 * stride


def _wide(inputs: int, channels: int, stride: int) -> tuple[nn.Module, int, int]:
    """Narrower than `_rows` until a 1x1 layer, which gives the pooling thrice the features."""
    steps, features = ((1, stride), (2, (1, 2)), (2, 1), (2, 1)), 12 * channels
    layers = _narrowing(inputs, channels, steps if stride > 1 else steps[1:])
    layers += [nn.Conv2d(2 * channels, features, 1, bias=False), nn.BatchNorm2d(features)]
    return nn.Sequential(*layers, nn.ReLU(inplace=True)), features, 2 * stride


def residual_backbone(inputs: int, channels: Sequence[int], stride: int = 1) -> nn.Sequential:
    """A stem and four residual blocks, of which the middle two halve the map."""
    widths = zip([channels[0], *channels], channels, (1, 2, 2, 1), strict=False)
    stem = *normed_layer(inputs, channels[0], stride), nn.ReLU(inplace=True)
    return nn.Sequential(*stem, *(Residual(*each) for each in widths))


def _residual(inputs: int, channels: int, stride: int) -> tuple[nn.Module, int, int]:
    widths = [factor * channels for factor in (1, 2, 4, 8)]
    return residual_backbone(inputs, widths, stride), widths[-1], 4 * stride


class PartsEncoder(nn.Module):
    """GEIs [batch, 1, H, W] to [batch, parts, size].

    Models of format 1 are `plain` or `residual`, and may take clips [batch, clips, 3, H, W].
    """

    def __init__(
        self, height: int, inputs: int, backbone: str, channels: int, size: int = 128
    ) -> None:
        super().__init__()
        # Taller pictures are halved once more, so that all cost about the same.
        stride = 2 if height >= 128 else 1
        build = {"wide": _wide, "rows": _rows, "plain": _plain, "residual": _residual}[backbone]
        self.backbone, features, reduction = build(inputs, channels, stride)
        parts = math.ceil(height / reduction)
        self.part_weights = nn.Parameter(torch.randn(parts, features, size) / features**0.5)

    def forward(self, images: Tensor) -> Tensor:
        if images.ndim == 5:
            maps = max_over_frames(frame_maps(self.backbone, images), images.shape[1])
        else:
            maps = frame_maps(self.backbone, images[:, None])
        return (pool_parts(maps, len(self.part_weights)) @ self.part_weights).transpose(0, 1)
