"""3x3 convolutions by Winograd's method (Lavin and Gray, 2016): a quarter of the products.

It serves CPUs that compute in fp32, where PyTorch has no such kernel.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gait.models import small_maps

# Near the unit circle, these keep the rounding about as small as a direct convolution's.
POINTS = (0, 0.625, -0.625, 1.5, -1.5)
# A block is one row of so many tiles: its transforms stay small, and its values in the cache.
TILES_A_BLOCK = 3
VALUES_A_BLOCK = 2**15
# With less, the transforms cost more than they save.
LEAST_CHANNELS, LEAST_BATCH = 48, 16


def _tile(length: int) -> int:
    """How many outputs along an axis are computed together, from two more inputs."""
    return 4 if length > 2 else 2


def _evaluation(tile: int, terms: int) -> np.ndarray:
    """From a polynomial's coefficients to its values at a tile's points, and at infinity."""
    return np.vstack([np.vander(POINTS[: tile + 1], terms, increasing=True), np.eye(terms)[-1]])


class _Stretch(NamedTuple):
    """Some tiles along one axis: the pixels that they read and write, and their transforms."""

    reads: slice
    writes: slice
    into: Tensor
    out_of: Tensor


@cache
def _stretches(length: int, tiles: int) -> list[_Stretch]:
    found, tile = [], _tile(length)
    for start in range(0, length, tiles * tile):
        stop = min(start + tiles * tile, length)
        into, out_of = np.zeros((2, tile + 2, -(-(stop - start) // tile), length + tile + 2))
        for number, first in enumerate(range(start, stop, tile)):
            into[:, number, first : first + tile + 2] = np.linalg.inv(_evaluation(tile, tile + 2)).T
            out_of[:, number, first : first + tile] = _evaluation(tile, tile)
        # Dropping the columns that fall outside the map is the zero padding.
        reads, writes = slice(max(start - 1, 0), min(stop + 1, length)), slice(start, stop)
        matrices = into[..., 1:][..., reads], out_of[..., writes]
        flat = (torch.tensor(each).flatten(0, 1).float() for each in matrices)
        found.append(_Stretch(reads, writes, *flat))
    return found


@cache
def _kernel_transform(height: int, width: int) -> Tensor:
    return torch.tensor(np.kron(*(_evaluation(_tile(n), 3) for n in (height, width)))).float()


def _blocks(maps: Tensor) -> Iterator[tuple[slice, _Stretch, _Stretch]]:
    batch, height, width, channels = maps.shape
    size = max(128, VALUES_A_BLOCK // channels)
    size = -(-batch // -(-batch // size))
    for start in range(0, batch, size):
        for down in _stretches(height, 1):
            for across in _stretches(width, TILES_A_BLOCK):
                yield slice(start, start + size), down, across


def _transform(pixels: Tensor, down: Tensor, across: Tensor, points: int) -> Tensor:
    """[batch, rows, columns, channels] to [points, tiles * batch, channels]."""
    _, rows, columns, channels = pixels.shape
    halfway = down @ pixels.permute(1, 2, 0, 3).reshape(rows, -1)
    values = torch.bmm(across.expand(len(down), -1, -1), halfway.view(len(down), columns, -1))
    return values.view(points, -1, channels)


def _transform_back(values: Tensor, down: Tensor, across: Tensor) -> Tensor:
    """The transpose of `_transform`."""
    halfway = torch.bmm(across.T.expand(len(down), -1, -1), values.view(len(down), len(across), -1))
    pixels = down.T @ halfway.view(len(down), -1)
    return pixels.view(down.shape[1], across.shape[1], -1, values.shape[2]).permute(2, 0, 1, 3)


class _Convolution(torch.autograd.Function):
    """Of maps [batch, channels, H, W] with transformed kernels [points, channels, filters]."""

    @staticmethod
    def forward(context: Any, maps: Tensor, kernels: Tensor) -> Tensor:
        context.save_for_backward(maps, kernels)
        shape = len(maps), kernels.shape[2], *maps.shape[2:]
        whole = torch.empty(shape, dtype=maps.dtype, memory_format=torch.channels_last)
        maps, result = maps.permute(0, 2, 3, 1), whole.permute(0, 2, 3, 1)
        for some, down, across in _blocks(maps):
            read = maps[some, down.reads, across.reads]
            values = _transform(read, down.into, across.into, len(kernels))
            pixels = _transform_back(values @ kernels, down.out_of, across.out_of)
            result[some, down.writes, across.writes] = pixels
        return whole

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        maps, kernels = context.saved_tensors
        maps, gradient = maps.permute(0, 2, 3, 1), gradient.permute(0, 2, 3, 1)
        of_maps, of_kernels = torch.zeros_like(maps), torch.zeros_like(kernels)
        for some, down, across in _blocks(maps):
            written = gradient[some, down.writes, across.writes]
            of_products = _transform(written, down.out_of, across.out_of, len(kernels))
            read = some, down.reads, across.reads
            values = _transform(maps[read], down.into, across.into, len(kernels))
            of_kernels.baddbmm_(values.mT, of_products)
            of_maps[read].add_(_transform_back(of_products @ kernels.mT, down.into, across.into))
        return of_maps.permute(0, 3, 1, 2), of_kernels


class Conv3(nn.Conv2d):
    """A padded 3x3 convolution that takes the quickest route for its device and size."""

    def __init__(self, channels: int, filters: int, stride: int | tuple[int, int] = 1) -> None:
        super().__init__(channels, filters, 3, stride, padding=1, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        if self.stride != (1, 1) or not maps.is_cpu or torch.compiler.is_exporting():
            return super().forward(maps)
        is_mixed = torch.is_autocast_enabled("cpu")
        is_wide = min(self.weight.shape[:2]) >= LEAST_CHANNELS
        if is_mixed and small_maps.suits(maps, self.weight):
            result = small_maps.convolve(maps, self.weight)
        elif not is_mixed and is_wide and len(maps) >= LEAST_BATCH:
            taps = self.weight.permute(2, 3, 1, 0).reshape(9, -1)
            kernels = _kernel_transform(*maps.shape[2:]) @ taps
            result = _Convolution.apply(maps, kernels.unflatten(1, (self.in_channels, -1)))
        else:
            return super().forward(maps)
        return result if self.bias is None else result.add_(self.bias[:, None, None])
