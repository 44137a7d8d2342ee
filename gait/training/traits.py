"""How a network answers, as a few simulated walkers show it: no data of the user's is needed."""

from functools import cache

import numpy as np
import torch
from torch import nn

from gait.data import alignment, walkers
from gait.models.card import Card
from gait.models.embedder import split_output
from gait.training.device import Compute
from gait.training.inference import infer
from gait.training.inputs import Inputs, Walks, feeding_of, inputs_of

WALKERS, VIEWS, FRAMES = 4, (36, 90, 144), 8
COUNT = WALKERS * len(VIEWS)


@cache
def _walks(height: int) -> Walks:
    rng, walks = np.random.default_rng(0), []
    for _ in range(WALKERS):
        traits = walkers.draw_walk(walkers.draw_subject(rng), "nm", rng, unrest=0)
        for masks in walkers.silhouettes(traits, VIEWS, FRAMES, 96, rng):
            frames = np.stack([alignment.align(mask, height) for mask in masks])
            walks.append(np.packbits(frames >= 128, axis=2))
    return Walks.listed([alignment.energy_image(frames) for frames in walks], walks)


def sample_inputs(card: Card, compute: Compute) -> Inputs:
    """`COUNT` walks to the left."""
    return inputs_of(_walks(card.height), feeding_of(card), compute)


@torch.no_grad()
def with_traits(card: Card, network: nn.Module, compute: Compute) -> Card:
    """Add the fewest frames that the encoder takes, its parts, and how far apart it sets people."""

    def takes(frames: int) -> bool:
        try:
            network(torch.zeros(1, frames, 1, card.height, card.width, device=compute.device))
        except Exception:  # a user's network may refuse a short walk in any way
            return False
        return True

    if card.inputs == "frames":
        most = card.networks["encoder"].arguments.get("frames", 1)
        least = next((frames for frames in range(1, most) if takes(frames)), most)
        card = card.model_copy(update={"least_frames": least})
    if card.distance == "cosine":
        return card
    found = infer(
        lambda x: split_output(network(x))[0], sample_inputs(card, compute), np.arange(COUNT)
    )
    apart = np.linalg.norm(found - np.roll(found, len(VIEWS), 0), axis=-1).mean()
    parts = found.shape[1] if found.ndim == 3 else 1
    return card.model_copy(update={"parts": parts, "usual_distance": float(apart) or 1.0})
