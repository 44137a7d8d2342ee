"""Faster ways to compute Stage 1's 7x7 convolutions. Each has `nn.Conv2d`'s weights and result."""

import math
from functools import cache
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

KERNEL = 7
# Transforming the kernel costs as much as convolving this many samples directly.
LEAST_SPECTRAL_BATCH = 8


class Fourier(NamedTuple):
    """The 2-D transform and its inverse as real matrices, one axis at a time."""

    rows: Tensor
    columns: Tensor
    inverse_columns: Tensor
    inverse_rows: Tensor
    kernel: Tensor


@cache
def _fourier(height: int, width: int) -> Fourier:
    # One margin is enough: in a circular convolution both edges share it.
    rows, columns = height + KERNEL // 2, width + KERNEL // 2
    u = torch.arange(rows // 2 + 1).double() / rows
    v = torch.arange(columns).double() / columns
    taps = torch.arange(KERNEL).double() - KERNEL // 2

    def waves(turns: Tensor) -> Tensor:
        """[frequency, position] to [frequency, (real, imaginary), position]."""
        return torch.stack([(2 * math.pi * turns).cos(), (2 * math.pi * turns).sin()], 1)

    down = waves(-u.outer(torch.arange(height).double()))
    turns = -v.outer(torch.arange(width).double())
    # An imaginary input is a real one a quarter turn on.
    across = torch.cat([waves(turns), waves(turns + 0.25)], 2).flatten(0, 1)
    # Each row frequency also stands for its mirror image, unless it is its own.
    weight = torch.where((u == 0) | (u == 0.5), 1.0, 2.0)[:, None, None] / (rows * columns)
    kernel = waves(torch.cartesian_prod(u, v) @ torch.cartesian_prod(taps, taps).T)
    inverse_down = (down * weight).flatten(0, 1).T
    matrices = (down.flatten(0, 1), across, across.T, inverse_down, kernel.flatten(0, 1))
    return Fourier(*(matrix.float().contiguous() for matrix in matrices))


def frequency_response(weight: Tensor, height: int, width: int) -> Tensor:
    """[filters, channels, 7, 7] to [frequency, 2 channels, filters], for maps of this size."""
    taps = weight.permute(2, 3, 1, 0).reshape(KERNEL**2, -1)
    return (_fourier(height, width).kernel @ taps).view(-1, 2 * weight.shape[1], len(weight))


def spectral_conv(x: Tensor, response: Tensor) -> Tensor:
    """A same-size convolution as one small matrix product per frequency: a tenth of the work."""
    batch, channels, height, width = x.shape
    fourier = _fourier(height, width)
    bands = len(fourier.rows) // 2
    halfway = (fourier.rows @ x.permute(2, 3, 0, 1).reshape(height, -1)).view(bands, 2 * width, -1)
    spectrum = torch.bmm(fourier.columns.expand(bands, -1, -1), halfway)
    real, imaginary = spectrum.view(-1, 2, batch, channels).unbind(1)
    spectrum = torch.cat([torch.cat([real, -imaginary], 2), torch.cat([imaginary, real], 2)], 1)
    product = torch.bmm(spectrum, response).view(bands, len(fourier.columns), -1)
    halfway = torch.bmm(fourier.inverse_columns.expand(bands, -1, -1), product)
    result = (fourier.inverse_rows @ halfway.view(2 * bands, -1)).view(height, width, batch, -1)
    return result.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)


def unfolded_conv(x: Tensor, weight: Tensor) -> Tensor:
    """A one-channel 7x7 convolution with its horizontal taps as 8 channels, for tensor cores."""
    taps = F.pad(x[:, 0], (3, 4)).unfold(2, 8, 1).permute(0, 3, 1, 2)
    columns = F.pad(weight[:, 0], (0, 1)).transpose(1, 2).unsqueeze(3)
    return F.conv2d(taps.contiguous(memory_format=torch.channels_last), columns, padding=(3, 0))


class Conv7(nn.Conv2d):
    """A padded 7x7 convolution that takes the quickest route for its device and size."""

    def __init__(self, channels: int, filters: int) -> None:
        super().__init__(channels, filters, KERNEL, padding=KERNEL // 2, bias=False)
        self._frozen: tuple[tuple[int, int], Tensor, Tensor] | None = None

    def forward(self, x: Tensor) -> Tensor:
        if not x.is_cpu and self.in_channels == 1 and self.training:
            return unfolded_conv(x, self.weight)
        # With few channels the transforms pay only when they serve the backward pass too.
        pays = self.in_channels >= (16 if self.training else 64)
        if (
            not (x.is_cpu and pays)
            or torch.compiler.is_exporting()
            or len(x) < LEAST_SPECTRAL_BATCH
        ):
            return super().forward(x)
        result = spectral_conv(x, self._response(*x.shape[2:]))
        return result if self.bias is None else result.add_(self.bias[:, None, None])

    def _response(self, height: int, width: int) -> Tensor:
        if self.weight.requires_grad or torch.is_autocast_enabled("cpu"):
            return frequency_response(self.weight, height, width)
        known = self._frozen
        if known is None or known[0] != (height, width) or not torch.equal(known[1], self.weight):
            response = frequency_response(self.weight, height, width)
            known = self._frozen = (height, width), self.weight.clone(), response
        return known[2]
