"""GaitPart (Fan et al., 2020): convolutions within strips, and short motions of each part."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gait.models.pooling import frame_maps, pool_parts, published_parts, stretches
from gait.models.winograd import Conv3

SQUEEZE = 4


class FocalConv(Conv3):
    """A convolution that sees no further than the horizontal strip that it is in."""

    def __init__(self, channels: int, filters: int, strips: int) -> None:
        super().__init__(channels, filters)
        self.strips = strips

    def forward(self, maps: Tensor) -> Tensor:
        _, channels, height, width = maps.shape
        rows = height // math.gcd(height, self.strips)
        strips = maps.permute(0, 2, 3, 1).reshape(-1, rows, width, channels).permute(0, 3, 1, 2)
        result = super().forward(strips).permute(0, 2, 3, 1)
        return result.reshape(-1, height, width, self.out_channels).permute(0, 3, 1, 2)


class TimeConv(nn.Module):
    """For each part its own convolution over time, of [parts, batch, frames, channels]."""

    def __init__(self, parts: int, channels: int, filters: int, taps: int) -> None:
        super().__init__()
        bound = math.sqrt(6 / (taps * (channels + filters)))  # Glorot's
        shape = (parts, filters, channels, taps)
        self.weight = nn.Parameter(torch.empty(shape).uniform_(-bound, bound))

    def forward(self, series: Tensor) -> Tensor:
        taps, frames = self.weight.shape[3], series.shape[2]
        padded = F.pad(series, (0, 0, taps // 2, taps // 2))
        windows = torch.cat([padded[:, :, tap : tap + frames] for tap in range(taps)], 3)
        products = windows.flatten(1, 2) @ self.weight.permute(0, 3, 2, 1).flatten(1, 2)
        return products.unflatten(1, (-1, frames))


class MicroMotion(nn.Module):
    """The mean plus the maximum over `window` frames, weighed by attention to each channel."""

    def __init__(self, parts: int, channels: int, hidden: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.squeeze = TimeConv(parts, channels, hidden, 3)
        self.expand = TimeConv(parts, hidden, channels, window - 2)

    def forward(self, series: Tensor) -> Tensor:
        over_time = (self.window, 1), 1, (self.window // 2, 0)
        maps = series.flatten(0, 1)[:, :, None].permute(0, 3, 1, 2)
        template = F.avg_pool2d(maps, *over_time) + F.max_pool2d(maps, *over_time)
        attention = self.expand(F.leaky_relu(self.squeeze(series))).sigmoid()
        return template.permute(0, 2, 3, 1).reshape(series.shape) * attention


class GaitPart(nn.Module):
    """Frames [batch, frames, 1, H, W] to [batch, parts, size]. `channels` are its three blocks'."""

    def __init__(self, height: int, channels: Sequence[int], size: int) -> None:
        super().__init__()
        (first, second, third), parts = channels, published_parts(height)
        # Pooling commutes with the activation, which then has a quarter of the work.
        self.backbone = nn.Sequential(
            nn.Conv2d(1, first, 5, padding=2, bias=False),
            nn.LeakyReLU(inplace=True),
            Conv3(first, first),
            nn.MaxPool2d(2),
            nn.LeakyReLU(inplace=True),
            FocalConv(first, second, 4),
            nn.LeakyReLU(),
            FocalConv(second, second, 4),
            nn.MaxPool2d(2),
            nn.LeakyReLU(inplace=True),
            FocalConv(second, third, 8),
            nn.LeakyReLU(),
            FocalConv(third, third, 8),
            nn.LeakyReLU(),
        )
        for layer in self.backbone:
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)
        hidden = max(1, third // SQUEEZE)
        self.motions = nn.ModuleList(MicroMotion(parts, third, hidden, window) for window in (3, 5))
        self.part_weights = nn.Parameter(torch.randn(parts, third, size) / (third * size) ** 0.5)

    def forward(self, walks: Tensor) -> Tensor:
        def parts_of(some: Tensor) -> Tensor:
            parts = pool_parts(frame_maps(self.backbone, some), len(self.part_weights))
            return parts.unflatten(1, (-1, some.shape[1]))

        series = torch.cat([parts_of(some) for some in stretches(self, walks)], 2).contiguous()
        short, long = (motion(series) for motion in self.motions)
        return ((short + long).amax(2) @ self.part_weights).transpose(0, 1)
