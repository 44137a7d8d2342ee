"""Faster ways to compute Stage 1's 7x7 convolutions. Each has `nn.Conv2d`'s weights and result."""

import math
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# The dense transforms grow with the square of the map's area; past this they cost what they save.
LARGEST_SPECTRAL_AREA = 32 * 22


@cache
def _fourier_bases(height: int, width: int, kernel: int) -> tuple[Tensor, Tensor, Tensor]:
    """Real matrices for the transform of a map, that of a kernel, and the inverse."""
    reach = kernel // 2
    # One margin is enough: in a circular convolution both edges share it.
    rows, columns = height + reach, width + reach
    u, v = torch.cartesian_prod(torch.arange(rows), torch.arange(columns // 2 + 1)).double().T

    def waves(ys: Tensor, xs: Tensor, sign: int) -> Tensor:
        y, x = torch.cartesian_prod(ys, xs).double().T
        angle = sign * 2 * math.pi * (u.outer(y) / rows + v.outer(x) / columns)
        return torch.stack([angle.cos(), angle.sin()], 1)

    of_map = waves(torch.arange(height), torch.arange(width), -1)
    taps = torch.arange(kernel) - reach
    # Each frequency also stands for its mirror image, unless it is its own.
    weight = torch.where((v == 0) | (2 * v == columns), 1.0, 2.0) / (rows * columns)
    inverse = (of_map * weight[:, None, None]).flatten(0, 1).T.contiguous()
    return of_map.flatten(0, 1).float(), waves(taps, taps, 1).flatten(0, 1).float(), inverse.float()


def spectral_conv(x: Tensor, weight: Tensor) -> Tensor:
    """A same-size convolution as one small matrix product per frequency."""
    batch, channels, height, width = x.shape
    filters, _, kernel, _ = weight.shape
    of_map, of_kernel, inverse = _fourier_bases(height, width, kernel)
    pixels = x.permute(2, 3, 0, 1).reshape(height * width, -1)
    real, imaginary = (of_map @ pixels).view(-1, 2, batch, channels).unbind(1)
    spectrum = torch.cat([torch.cat([real, -imaginary], 2), torch.cat([imaginary, real], 2)], 1)
    response = of_kernel @ weight.permute(2, 3, 1, 0).reshape(kernel * kernel, -1)
    product = torch.bmm(spectrum, response.view(-1, 2 * channels, filters))
    result = (inverse @ product.view(-1, batch * filters)).view(height, width, batch, filters)
    return result.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)


def unfolded_conv(x: Tensor, weight: Tensor) -> Tensor:
    """A one-channel 7x7 convolution with its horizontal taps as 8 channels, for tensor cores."""
    taps = F.pad(x[:, 0], (3, 4)).unfold(2, 8, 1).permute(0, 3, 1, 2)
    columns = F.pad(weight[:, 0], (0, 1)).transpose(1, 2).unsqueeze(3)
    return F.conv2d(taps.contiguous(memory_format=torch.channels_last), columns, padding=(3, 0))


class Conv7(nn.Conv2d):
    """A padded 7x7 convolution that takes the quickest route under mixed precision."""

    def __init__(self, channels: int, filters: int) -> None:
        super().__init__(channels, filters, 7, padding=3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        if torch.is_autocast_enabled(x.device.type):
            if x.is_cuda and self.in_channels == 1:
                return unfolded_conv(x, self.weight)
            small = x.shape[2] * x.shape[3] <= LARGEST_SPECTRAL_AREA
            if x.is_cpu and small and self.in_channels >= 64:
                return spectral_conv(x, self.weight)
        return super().forward(x)
