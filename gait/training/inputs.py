"""Stored pictures as networks take them, in training and in use alike."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from gait.models.card import Card
from gait.training.device import Compute, DeviceArray

CLIP_FRAMES = 3


def unpack_frames(packed: Tensor) -> Tensor:
    """Frames at one bit a pixel, [..., W / 8], to 0 or 1, [..., W]."""
    shifts = torch.arange(7, -1, -1, dtype=torch.uint8, device=packed.device)
    table = (torch.arange(256, device=packed.device)[:, None] >> shifts & 1).float()
    return torch.nn.functional.embedding(packed.int(), table).flatten(-2)


class GeiInputs:
    """GEIs [count, H, W] of uint8, served as [batch, 1, H, W] in 0..1."""

    def __init__(self, geis: np.ndarray, compute: Compute) -> None:
        self._array = DeviceArray(geis, compute)

    def __call__(self, rows: np.ndarray, rng: np.random.Generator | None = None) -> Tensor:
        return self._array[rows][:, None].float().div_(255)


class ClipInputs:
    """Sequences of packed frames, served as [batch, clips, 3, H, width].

    A walk is cut into equal stretches and gives a clip from each: from its middle, or from
    anywhere in it when training passes `rng`.
    """

    def __init__(
        self, frames: np.ndarray, counts: np.ndarray, clips: int, width: int, compute: Compute
    ) -> None:
        self._array = DeviceArray(frames, compute)
        self._counts, self._starts = counts, np.cumsum(counts) - counts
        self._clips, self._width = clips, width

    def __call__(self, rows: np.ndarray, rng: np.random.Generator | None = None) -> Tensor:
        counts = self._counts[rows, None]
        within = 0.5 if rng is None else rng.random((len(rows), self._clips))
        room = np.maximum(counts - CLIP_FRAMES + 1, 1)
        first = ((np.arange(self._clips) + within) / self._clips * room).astype(np.int64)
        numbers = np.minimum(first[..., None] + np.arange(CLIP_FRAMES), counts[..., None] - 1)
        frames = unpack_frames(self._array[self._starts[rows, None, None] + numbers])
        margin = (frames.shape[-1] - self._width) // 2
        return frames[..., margin : margin + self._width].contiguous()


Inputs = GeiInputs | ClipInputs


def inputs_for(
    card: Card, geis: np.ndarray, frames: Callable[[], list[np.ndarray]], compute: Compute
) -> Inputs:
    """Some walks as a trained model takes them. `frames` gives each one's, if they are needed."""
    if card.inputs == "gei":
        return GeiInputs(geis, compute)
    walks = frames()
    counts = np.array([len(walk) for walk in walks])
    return ClipInputs(np.concatenate(walks), counts, card.clips, card.width, compute)
