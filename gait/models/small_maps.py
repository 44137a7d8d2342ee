"""3x3 convolutions of small maps by the Fourier transform: a quarter of the products.

It serves CPUs that compute in bf16, whose rounding Winograd's method would magnify tenfold.
"""

import math
from functools import cache

import torch
from torch import Tensor

from gait.models.layers import channels_last_gradient

# Beyond these, the transforms cost more than they save.
MOST_PIXELS, LEAST_CHANNELS, LEAST_BATCH = 64, 96, 64


@cache
def _transforms(height: int, width: int) -> tuple[Tensor, Tensor, Tensor]:
    """[product, pixel], [product, tap] and [pixel, product].

    A frequency takes three real products: Re(xyz) is 4/3 of the sum of Re(x) Re(y) Re(z) over
    turning all three by no, one and two thirds of a circle.
    """

    def grid(rows: int, columns: int) -> Tensor:
        return torch.cartesian_prod(torch.arange(rows), torch.arange(columns))

    # One margin is enough: in a circular convolution both edges share it.
    periods, frequencies = torch.tensor([height + 1, width + 1]), grid(height + 1, width + 1)
    numbers, mirrors = torch.arange(len(frequencies)), -frequencies % periods
    mirrors = mirrors[:, 0] * (width + 1) + mirrors[:, 1]
    # Each frequency also stands for its mirror image, unless it is its own.
    kept, weights = numbers <= mirrors, (1 + (numbers < mirrors)) * 4 / 3 / len(numbers)

    def waves(places: Tensor) -> Tensor:
        turns = (frequencies[kept].double() / periods) @ places.double().T
        thirds = torch.arange(3).double()[:, None] / 3
        return (2 * math.pi * (turns[:, None] + thirds)).cos().flatten(0, 1).float()

    pixels = grid(height, width)
    back = waves(pixels).T * weights[kept].repeat_interleave(3)
    return waves(-pixels), waves(grid(3, 3) - 1), back.contiguous()


def suits(maps: Tensor, weight: Tensor) -> bool:
    is_wide = min(weight.shape[:2]) >= LEAST_CHANNELS
    return is_wide and len(maps) >= LEAST_BATCH and maps.shape[2:].numel() <= MOST_PIXELS


def convolve(maps: Tensor, weight: Tensor) -> Tensor:
    """As `conv2d(maps, weight, padding=1)`."""
    batch, channels, height, width = maps.shape
    of_pixels, of_taps, back = _transforms(height, width)
    pixels = channels_last_gradient(maps).permute(2, 3, 0, 1)
    spectrum = of_pixels @ pixels.reshape(height * width, -1)
    response = of_taps @ weight.permute(2, 3, 1, 0).reshape(9, -1)
    products = spectrum.unflatten(1, (batch, channels)) @ response.unflatten(1, (channels, -1))
    result = (back @ products.flatten(1)).view(height, width, batch, -1)
    return result.permute(2, 0, 1, 3).contiguous().permute(0, 3, 1, 2)
