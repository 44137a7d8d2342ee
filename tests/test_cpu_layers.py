"""The CPU's quicker routes give what PyTorch's own layers do."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from gait.models import small_maps
from gait.models.mobilevit import HalvingDepthwise
from gait.models.transformer import attend
from gait.models.winograd import Conv3


def assert_alike(ours, theirs, leaves, tolerance):
    """In value and in the gradients of `leaves`, though by different routes."""
    assert type(ours.grad_fn) is not type(theirs.grad_fn)
    weights = torch.randn(theirs.shape)
    found = [(y, *torch.autograd.grad(y, leaves, weights.to(y.dtype))) for y in (ours, theirs)]
    for first, second in zip(*found, strict=True):
        assert (first - second).abs().max() <= tolerance * second.abs().max()


@given(st.integers(1, 14), st.integers(1, 27))
def test_winograd_gives_the_direct_convolution(height, width):
    torch.manual_seed(0)
    layer, maps = Conv3(48, 50), torch.randn(16, 48, height, width, requires_grad=True)
    assert_alike(layer(maps), torch.nn.Conv2d.forward(layer, maps), (maps, layer.weight), 2e-5)


@given(st.integers(1, 8), st.integers(1, 8))
def test_fourier_gives_the_direct_convolution(height, width):
    torch.manual_seed(0)
    leaves = [torch.randn(s, requires_grad=True) for s in ((3, 5, height, width), (7, 5, 3, 3))]
    assert_alike(small_maps.convolve(*leaves), F.conv2d(*leaves, padding=1), leaves, 2e-5)


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: Conv3(96, 100), (64, 96, 8, 8)),
        (lambda: HalvingDepthwise(32), (4, 32, 16, 16)),
        (lambda: HalvingDepthwise(32), (4, 32, 7, 10)),
    ],
)
def test_bf16_routes_stay_within_its_rounding(make, shape):
    torch.manual_seed(0)
    layer, maps = make(), torch.randn(shape, requires_grad=True)
    with torch.autocast("cpu", torch.bfloat16):
        ours = layer(maps.bfloat16())
    assert_alike(ours, torch.nn.Conv2d.forward(layer, maps), (maps, layer.weight), 0.015)


@pytest.mark.parametrize("tokens", [4, 16])
def test_attention_on_few_tokens_is_the_usual_one(tokens):
    torch.manual_seed(0)
    leaves = [torch.randn(3, 4, tokens, 8, requires_grad=True) for _ in range(3)]
    assert_alike(attend(*leaves, None), F.scaled_dot_product_attention(*leaves), leaves, 2e-5)
