"""Stored pictures as networks take them, in training and in use alike."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gait.config.settings import Feeding
from gait.data.store import MOST_BYTES_HELD, Store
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


@dataclass(frozen=True)
class Walks:
    """Numbered from 0. `frames` reads some of them end to end, at one bit a pixel."""

    geis: Callable[[], np.ndarray]
    frames: Callable[[np.ndarray], np.ndarray]
    counts: np.ndarray
    height: int
    width: int

    @classmethod
    def stored(cls, store: Store, rows: np.ndarray) -> "Walks":
        counts = store.index.frames.to_numpy()[rows]
        readers = (lambda: store.geis[rows], lambda walks: store.frames(rows[walks]))
        return cls(*readers, counts, store.height, store.width)

    @classmethod
    def listed(cls, geis: list[np.ndarray], frames: list[np.ndarray]) -> "Walks":
        readers = (lambda: np.stack(geis), lambda some: np.concatenate([frames[n] for n in some]))
        return cls(*readers, np.array([len(each) for each in frames]), *geis[0].shape)


class FrameInputs:
    """Walks served as [batch, count, C, H, W], in walking order.

    With `hold` they are kept on the device if they are few enough, and else read for each batch.
    """

    def __init__(self, walks: Walks, feeding: Feeding, compute: Compute, hold: bool) -> None:
        self._walks, self._feeding, self._compute = walks, feeding, compute
        self._starts, self._held = np.cumsum(walks.counts) - walks.counts, None
        if hold and walks.counts.sum() * walks.height**2 // 8 <= MOST_BYTES_HELD:
            self._held = DeviceArray(walks.frames(np.arange(len(walks.counts))), compute)
        self.lengths = None if feeding.count else walks.counts
        """Of whole walks, which only share a batch if they are equal."""

    def __call__(self, rows: np.ndarray, rng: np.random.Generator | None = None) -> Tensor:
        counts = self._walks.counts[rows]
        numbers = choose_frames(counts[:, None], self._feeding, rng)
        if self._held:
            packed = self._held[self._starts[rows, None, None] + numbers]
        else:
            starts = np.cumsum(counts) - counts
            packed = self._compute.send(self._walks.frames(rows)[starts[:, None, None] + numbers])
        margin = (self._walks.height - self._walks.width) // 2
        return unpack_frames(packed)[..., margin : margin + self._walks.width].contiguous()


def choose_frames(
    counts: np.ndarray, feeding: Feeding, rng: np.random.Generator | None
) -> np.ndarray:
    """[walk, count, C] of frame numbers, for walks of `counts` [walk, 1]. Training gives `rng`."""
    count, order = feeding.count, np.arange(feeding.count)

    def chance(*shape: int) -> np.ndarray:
        return np.full(shape, 0.5) if rng is None else rng.random(shape)

    if not count:
        return (np.arange(max(counts.max(), feeding.least)) % counts)[..., None]
    if feeding.inputs == "clips":
        room = np.maximum(counts - CLIP_FRAMES + 1, 1)
        first = ((order + chance(len(counts), count)) / count * room).astype(np.int64)
        return np.minimum(first[..., None] + np.arange(CLIP_FRAMES), counts[..., None] - 1)
    widest = {"consecutive": count, "window": count * 4 // 3, "random": counts.max()}
    span = np.clip(widest[feeding.sampling], count, np.maximum(counts, count))
    first = (chance(len(counts), 1) * np.maximum(counts - span + 1, 1)).astype(np.int64)
    if rng is None:
        within = order * span // count
    else:
        draws = chance(len(counts), span.max()) + (np.arange(span.max()) >= span)
        within = np.sort(draws.argsort(1)[:, :count], 1)
    # A walk that is too short starts again.
    return ((first + within) % counts)[..., None]


Inputs = GeiInputs | FrameInputs


def feeding_of(card: Card) -> Feeding:
    """In testing and in use."""
    return Feeding(inputs=card.inputs, count=card.clips, least=card.least_frames)  # type: ignore[arg-type]


def inputs_of(walks: Walks, feeding: Feeding, compute: Compute, hold: bool = False) -> Inputs:
    if feeding.inputs == "gei":
        return GeiInputs(walks.geis(), compute)
    return FrameInputs(walks, feeding, compute, hold)
