"""Our encoder: a backbone whose map is cut into horizontal parts, each embedded on its own."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

PART_SIZE = 128


def _layer(before: int, after: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after)]


class Shortcut(nn.Conv2d):
    """A strided 1x1 convolution. Under 8 channels, oneDNN's own hangs or errs on AVX2."""

    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__(before, after, 1, bias=False)
        self.step = stride

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(maps[:, :, :: self.step, :: self.step])


class Residual(nn.Module):
    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            *_layer(before, after, stride), nn.ReLU(inplace=True), *_layer(after, after)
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
        layers += _layer(inputs, factor * channels, stride if number == 0 else 1)
        # Pooling commutes with the activation, which then has a quarter of the work.
        layers += [nn.MaxPool2d(2)] if number == 1 else []
        layers.append(nn.LeakyReLU(inplace=True))
        inputs = factor * channels
    return nn.Sequential(*layers), inputs, 2 * stride


def _residual(inputs: int, channels: int, stride: int) -> tuple[nn.Module, int, int]:
    """A stem and four residual blocks; returns the same as `_plain`."""
    network = nn.Sequential(
        *_layer(inputs, channels, stride),
        nn.ReLU(inplace=True),
        Residual(channels, channels, 1),
        Residual(channels, 2 * channels, 2),
        Residual(2 * channels, 4 * channels, 2),
        Residual(4 * channels, 8 * channels, 1),
    )
    return network, 8 * channels, 4 * stride


class PartsEncoder(nn.Module):
    """GEIs [batch, 1, H, W] or clips [batch, clips, 3, H, W] to [batch, parts, 128]."""

    def __init__(self, height: int, inputs: int, backbone: str, channels: int) -> None:
        super().__init__()
        # Taller pictures are halved by the first layer, so that all cost about the same.
        stride = 2 if height >= 128 else 1
        build = {"plain": _plain, "residual": _residual}[backbone]
        self.backbone, features, reduction = build(inputs, channels, stride)
        parts = math.ceil(height / reduction)
        self.part_weights = nn.Parameter(torch.randn(parts, features, PART_SIZE) / features**0.5)

    def forward(self, images: Tensor) -> Tensor:
        frames = images.flatten(0, 1) if images.ndim == 5 else images
        maps = self.backbone(frames.contiguous(memory_format=torch.channels_last))
        # Pooling layers, unlike `amax` and `mean`, keep the gradient channels-last.
        _, features, height, width = maps.shape
        if images.ndim == 5:
            clips = images.shape[1]
            stacked = maps.permute(0, 2, 3, 1).reshape(-1, clips, height * width, features)
            pooled = F.max_pool2d(stacked.permute(0, 3, 1, 2), (clips, 1))
            maps = (
                pooled.permute(0, 2, 3, 1).reshape(-1, height, width, features).permute(0, 3, 1, 2)
            )
        parts = F.avg_pool2d(maps, (1, width)) + F.max_pool2d(maps, (1, width))
        return (parts.squeeze(3).permute(2, 0, 1) @ self.part_weights).transpose(0, 1)
