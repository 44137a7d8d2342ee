"""Enrolled people, and searching among them."""

import difflib
import os
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gait.errors import GaitError
from gait.evaluation.matching import TIE
from gait.evaluation.open_set import best_per_person
from gait.recognition.gallery_file import Contents, read_gallery, updating
from gait.recognition.recalibration import CalibrationReport, recalibrate

if TYPE_CHECKING:  # listing and removing people need no torch
    from gait.recognition.model import Model, WalkLike


@dataclass(frozen=True)
class Candidate:
    name: str
    score: float


@dataclass(frozen=True)
class Identification:
    """`match` is None for a stranger, and when two people tie for the best score."""

    match: str | None
    threshold: float
    candidates: list[Candidate]


def _tidy(name: str) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    if not name or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise GaitError(f"{name!r} cannot be a name: it is empty or holds control characters.")
    return name


class Gallery:
    """A gallery file. Every call reads it anew, so several processes can share it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def people(self) -> dict[str, int]:
        """Each name, with its number of walks."""
        return read_gallery(self.path).people()

    def enroll(self, model: "Model", people: Mapping[str, Iterable["WalkLike"]]) -> None:
        """Add walks to these people, making the file if need be. All are added, or none."""
        if self.path.exists():
            self._require_model(read_gallery(self.path), model)
        embedded = [(_tidy(name), model.embed(walk)) for name in people for walk in people[name]]
        if not embedded:
            raise GaitError("Give at least one walk.")
        empty = Contents(model.digest, [], np.empty((0, len(embedded[0][1])), np.float32))
        with updating(self.path, empty) as contents:
            self._require_model(contents, model)
            names = {name for name, _ in embedded}
            stored = zip(contents.names, contents.embeddings, strict=True)
            known = {(name, row.tobytes()) for name, row in stored if name in names}
            unique = {(name, row.tobytes()): row for name, row in embedded}
            new = {key: row for key, row in unique.items() if key not in known}
            contents.names += [name for name, _ in new]
            contents.embeddings = np.vstack([contents.embeddings, *new.values()])

    def remove(self, *names: str) -> None:
        """Delete these people's names and embeddings from the file."""
        gone = set(map(_tidy, names))
        with updating(self.path) as contents:
            for name in sorted(gone - set(contents.names)):
                near = difflib.get_close_matches(name, set(contents.names), n=1)
                hint = f" Did you mean {near[0]}?" if near else ""
                raise GaitError(f"{name} is not in {self.path}.{hint}")
            kept = [row for row, name in enumerate(contents.names) if name not in gone]
            contents.names = [contents.names[row] for row in kept]
            contents.embeddings = contents.embeddings[kept]

    def identify(self, model: "Model", *walks: "WalkLike", top: int = 5) -> Identification:
        """Search for one person, of whom all `walks` are fused."""
        contents = read_gallery(self.path)
        self._require_people(contents, model)
        names, owners = np.unique(contents.names, return_inverse=True)
        scores = best_per_person((contents.embeddings @ model.embed(*walks))[None], owners)[0]
        threshold = model.threshold(len(names), len(walks), contents.calibration)
        order = np.argsort(-scores, kind="stable")
        is_clear = (scores >= scores[order[0]] - TIE).sum() == 1
        match = str(names[order[0]]) if is_clear and scores[order[0]] > threshold else None
        candidates = [Candidate(str(names[at]), float(scores[at])) for at in order[:top]]
        return Identification(match, threshold, candidates)

    def calibrate(self, model: "Model", false_accept_rate: float = 0.01) -> CalibrationReport:
        """Refit the threshold on the enrolled people, each a stranger to all the others."""
        with updating(self.path) as contents:
            self._require_people(contents, model)
            contents.calibration, report = recalibrate(contents, false_accept_rate)
        return report

    def _require_model(self, contents: Contents, model: "Model") -> None:
        if contents.model != model.digest:
            raise GaitError(
                f"{self.path} holds the embeddings of another model ({contents.model}, not "
                f"{model.digest}). Use that model, or enrol everyone in a new gallery."
            )

    def _require_people(self, contents: Contents, model: "Model") -> None:
        self._require_model(contents, model)
        if not contents.names:
            raise GaitError(f"The gallery {self.path} is empty. `gait enroll` adds people.")
