"""Embeddings of some of a store's rows, with the card of the model that made them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np

from gait.evaluation.matching import Euclidean, Measure, cosine
from gait.files import atomic
from gait.models.card import Card


@dataclass(frozen=True)
class Embeddings:
    """With `mirrored`, `values` has each walk facing left, and `mirrored` facing right."""

    rows: np.ndarray
    values: np.ndarray
    card: Card
    mirrored: np.ndarray | None = None

    @cached_property
    def positions(self) -> np.ndarray:
        """For a store row, its place in `values`; out of range if it was not embedded."""
        positions = np.full(self.rows.max() + 1, len(self.rows))
        positions[self.rows] = np.arange(len(self.rows))
        return positions


def measure_of(card: Card) -> Measure:
    return cosine if card.distance == "cosine" else Euclidean(card.parts, card.usual_distance)


def write_embeddings(path: Path, embeddings: Embeddings) -> None:
    with atomic(path) as scratch, scratch.open("w+b") as raw, h5py.File(raw, "w") as file:
        file["rows"], file["embeddings"] = embeddings.rows, embeddings.values
        file["card"] = embeddings.card.model_dump_json()
        if embeddings.mirrored is not None:
            file["mirrored"] = embeddings.mirrored


def read_embeddings(path: Path) -> Embeddings:
    with h5py.File(path, "r", locking=False) as file:
        card = Card.model_validate_json(file["card"][()])
        mirrored = file["mirrored"][:] if "mirrored" in file else None
        return Embeddings(file["rows"][:], file["embeddings"][:], card, mirrored)
