"""SMViT's two ways to hold frames out, within one view."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gait.data.store import Store
from gait.files import digest

HELD_OUT_SHARE = 0.3
HELD_OUT_WALKS = ("nm-06", "bg-02", "cl-02")


@dataclass(frozen=True)
class Frames:
    """Per frame: its pixels at one bit each, class, store row, place in the walk and condition."""

    packed: np.ndarray
    labels: np.ndarray
    rows: np.ndarray
    numbers: np.ndarray
    conditions: np.ndarray
    held_out: np.ndarray

    def with_neighbour_in_training(self) -> np.ndarray:
        """For each held-out frame, whether the frame just before or after it is trained on."""
        adjacent = (np.diff(self.rows) == 0) & (np.diff(self.numbers) == 1)
        before = np.append(False, adjacent & ~self.held_out[:-1])
        after = np.append(adjacent & ~self.held_out[1:], False)
        return (before | after)[self.held_out]


def split_frames(
    store: Store, subjects: list[str], view: str, split: str | None, per_walk: int | str
) -> Frames:
    """A view's frames, at most `per_walk` of them spread over each walk. `split` may be None."""
    index = store.of_subjects(tuple(subjects))
    index = index[index.view == view]
    counts = index.frames.to_numpy()
    taken = counts if isinstance(per_walk, str) else counts.clip(max=per_walk)
    walk = np.repeat(np.arange(len(index)), taken)
    position = np.arange(len(walk)) - np.repeat(taken.cumsum() - taken, taken)
    numbers = (2 * position + 1) * counts[walk] // (2 * taken[walk])
    rows = index.index.to_numpy()
    packed = store.frames(rows)[(counts.cumsum() - counts)[walk] + numbers]

    if split == "walk_split":
        held_out = index.walk.isin(HELD_OUT_WALKS).to_numpy()[walk]
    else:
        shuffled = np.random.default_rng(int(digest(view), 16)).permutation(len(walk))
        held_out = shuffled < (round(HELD_OUT_SHARE * len(walk)) if split else 0)
    labels = pd.Index(subjects).get_indexer(index.subject)[walk]
    return Frames(
        packed, labels, rows[walk], numbers, index.condition.to_numpy(str)[walk], held_out
    )
