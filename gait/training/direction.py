"""Making the direction of a walk not matter.

A network knows best the direction it was trained on, and CASIA-B's people all walk to the left. So
each walk is embedded as it is and as its mirror image. Galleries keep the one that faces left, and
probes try both.
"""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gait.models.card import Card
from gait.training import traits
from gait.training.device import Compute
from gait.training.inference import infer
from gait.training.inputs import Inputs

Encode = Callable[[Tensor], Tensor]


def mirror(images: Tensor) -> Tensor:
    """As `alignment.mirrored`."""
    return F.pad(images.flip(-1)[..., :-1], (1, 0))


def mirror_some(images: Tensor, chance: float = 0.5) -> Tensor:
    """Some of a batch, for training."""
    chosen = torch.rand(len(images), *[1] * (images.ndim - 1), device=images.device) < chance
    return torch.where(chosen, mirror(images), images)


def both_ways(encode: Encode, inputs: Inputs, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The embeddings [count, size] of walks as they are, and of their mirror images."""
    rows = np.arange(count)
    return infer(encode, inputs, rows), infer(lambda images: encode(mirror(images)), inputs, rows)


def leftward(encode: Encode, card: Card, compute: Compute) -> np.ndarray:
    """The way in which this network's embeddings move when a walker turns to the left."""
    left, right = both_ways(encode, traits.sample_inputs(card, compute), traits.COUNT)
    axis: np.ndarray = (left - right).mean(0)
    return axis


def face_left(given: np.ndarray, mirrored: np.ndarray, axis: np.ndarray) -> None:
    """Swap rows in place, so that `given` has each walk facing left and `mirrored` facing right."""
    turned = given @ axis < mirrored @ axis
    given[turned], mirrored[turned] = mirrored[turned], given[turned]
