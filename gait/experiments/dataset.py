"""A store as a PyTorch data set, for a training loop of the user's own."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import torch
from pydantic import ValidationError
from torch import Tensor
from torch.utils.data import Dataset

from gait.config.settings import Feeding, Sampling
from gait.data.store import LABELS, is_store, open_store
from gait.errors import GaitError, some
from gait.training.device import Compute
from gait.training.inputs import Walks, inputs_of


class StoreDataset(Dataset[tuple[Tensor, int]]):
    """Each item is a walk as an encoder takes it, and the place of its subject in `subjects`.

    With `frames`, so many are drawn by PyTorch's generator. `index` has each item's labels.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        inputs: Literal["gei", "frames"] = "gei",
        frames: int | None = None,
        sampling: Sampling = "consecutive",
        subjects: Iterable[str] | None = None,
    ) -> None:
        self._path = Path(path).absolute()
        if not is_store(self._path):
            raise GaitError(f"{path} is not a store (.h5). `gait prepare` makes one.")
        store = open_store(self._path)
        if inputs not in ("gei", "frames") or (
            frames is not None and (frames < 1 or inputs == "gei")
        ):
            raise GaitError(
                "inputs is 'gei' or 'frames', and only 'frames' takes a number of frames."
            )
        if inputs == "frames" and not store.has_frames:
            raise GaitError(f"{path} holds only GEIs.")
        try:
            self._feeding = Feeding(inputs=inputs, count=frames or 0, sampling=sampling)
        except ValidationError as error:
            raise GaitError(f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.") from None
        known = store.labels("subject")
        self.subjects = known if subjects is None else [*dict.fromkeys(subjects)]
        if absent := [repr(name) for name in self.subjects if name not in {*known}]:
            raise GaitError(
                f"{path} has no subject {some(absent, 4)}. It has {some(map(repr, known), 4)}."
            )
        index = store.of_subjects(tuple(self.subjects))
        self.index = index[[*LABELS, "frames"]].reset_index(drop=True)
        self._rows, self._labels = (
            index.index.to_numpy(),
            pd.Index(self.subjects).get_indexer(index.subject),
        )

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: int) -> tuple[Tensor, int]:
        # Opened by its path, so that a loader's workers are not sent a copy of the pictures.
        walk = Walks.stored(open_store(self._path), self._rows[[number]])
        inputs = inputs_of(walk, self._feeding, Compute(torch.device("cpu"), torch.float32))
        rng = np.random.default_rng(int(torch.randint(2**62, ()))) if self._feeding.count else None
        return inputs(np.zeros(1, int), rng)[0], int(self._labels[number])
