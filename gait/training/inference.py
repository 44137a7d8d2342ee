"""Running a network over many samples."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from gait.errors import GaitError
from gait.progress import Progress
from gait.training.device import Compute

Network = TypeVar("Network", bound=nn.Module)

# Pixels in one pass: on the CPU few enough that the maps stay in the cache.
PIXELS_A_PASS = {"cpu": 64 * 64 * 44, "cuda": 2048 * 64 * 44}
LEAST_SPREAD = 1e-7


def for_inference(network: Network, compute: Compute) -> Network:
    """Ready a loaded network, folding each batch norm into the convolution before it."""
    network.eval().requires_grad_(False)
    modules = list(network.modules())
    # A user's code may call its layers in any way, so only our own networks are folded.
    if all(type(module).__module__.startswith(("gait.", "torch.")) for module in modules):
        for block in (module for module in modules if isinstance(module, nn.Sequential)):
            for at, (layer, norm) in enumerate(pairwise(list(block))):
                if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    block[at], block[at + 1] = fuse_conv_bn_eval(layer, norm), nn.Identity().eval()
    compute.place(network)
    return network


def _batches(
    inputs: Callable[[np.ndarray], Tensor], rows: np.ndarray, least: int
) -> Iterator[np.ndarray]:
    """Places in `rows`. Where `inputs` has `lengths`, only walks of one length go together."""
    sample, lengths = inputs(rows[:1]), getattr(inputs, "lengths", None)
    lengths = np.full(len(rows), sample.shape[1]) if lengths is None else lengths[rows]
    for length in np.unique(lengths):
        places = np.flatnonzero(lengths == length)
        size = max(least, PIXELS_A_PASS[sample.device.type] // (length * sample[0, 0].numel()))
        yield from np.split(places, range(size, len(places), size))


@torch.no_grad()
def infer(
    network: Callable[[Tensor], Tensor],
    inputs: Callable[[np.ndarray], Tensor],
    rows: np.ndarray,
    dtype: torch.dtype = torch.float32,
    least_batch: int = 1,
) -> np.ndarray:
    """`network(inputs(rows))`, in batches that suit the device."""
    progress, result = Progress(len(rows), "samples"), None
    for some in _batches(inputs, rows, least_batch):
        output = network(inputs(rows[some])).to(dtype).cpu().numpy()
        if result is None:
            result = np.empty((len(rows), *output.shape[1:]), output.dtype)
        result[some] = output
        progress.advance(len(output))
    assert result is not None
    return result


def require_spread(embeddings: np.ndarray) -> None:
    """Stop if embeddings [count, size] of different people are not finite or all alike."""
    if not np.isfinite(embeddings).all():
        raise GaitError("Training diverged: embeddings are not finite. Lower the learning_rate.")
    if embeddings.var(0).sum() <= LEAST_SPREAD * np.square(embeddings).sum(1).mean():
        raise GaitError(
            "The embeddings collapsed: every walk maps to the same point, so nobody can be told "
            "apart. Lower this model's learning_rate, and look at the data with `gait inspect`."
        )
