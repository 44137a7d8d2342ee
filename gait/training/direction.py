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

from gait.data import alignment, walkers
from gait.models.card import Card
from gait.training.device import Compute
from gait.training.inference import infer
from gait.training.inputs import Inputs, inputs_for

Encode = Callable[[Tensor], Tensor]

WALKERS, VIEWS, FRAMES = 4, (36, 90, 144), 8


def mirror(images: Tensor) -> Tensor:
    """As `alignment.mirrored`."""
    return F.pad(images.flip(-1)[..., :-1], (1, 0))


def mirror_some(images: Tensor) -> Tensor:
    """A random half of a batch, for training."""
    chosen = torch.rand(len(images), *[1] * (images.ndim - 1), device=images.device) < 0.5
    return torch.where(chosen, mirror(images), images)


def both_ways(encode: Encode, inputs: Inputs, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The embeddings [count, size] of walks as they are, and of their mirror images."""
    rows = np.arange(count)
    return infer(encode, inputs, rows), infer(lambda images: encode(mirror(images)), inputs, rows)


def leftward(encode: Encode, card: Card, compute: Compute) -> np.ndarray:
    """The way in which this network's embeddings move when a walker turns to the left.

    Simulated walkers show it, so it is known for any model, and from no data of the user's.
    """
    rng, walks = np.random.default_rng(0), []
    for _ in range(WALKERS):
        traits = walkers.draw_walk(walkers.draw_subject(rng), "nm", rng, unrest=0)
        for masks in walkers.silhouettes(traits, VIEWS, FRAMES, 96, rng):
            frames = np.stack([alignment.align(mask, card.height) for mask in masks])
            walks.append(np.packbits(frames >= 128, axis=2))
    geis = np.stack([alignment.energy_image(frames) for frames in walks])
    inputs = inputs_for(card, geis, lambda: walks, compute)
    left, right = both_ways(encode, inputs, len(walks))
    axis: np.ndarray = (left - right).mean(0)
    return axis


def face_left(given: np.ndarray, mirrored: np.ndarray, axis: np.ndarray) -> None:
    """Swap rows in place, so that `given` has each walk facing left and `mirrored` facing right."""
    turned = given @ axis < mirrored @ axis
    given[turned], mirrored[turned] = mirrored[turned], given[turned]
