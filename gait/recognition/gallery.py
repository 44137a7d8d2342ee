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
from gait.evaluation.matching import TIE, all_scores
from gait.evaluation.open_set import (
    LEAST_PEOPLE,
    USUAL_RATE,
    USUAL_SPREAD,
    Strangers,
    best_per_person,
)
from gait.files import stamp
from gait.progress import log
from gait.recognition.evidence import CalibrationReport, fit_strangers, try_rate
from gait.recognition.gallery_file import Contents, read_gallery, updating

if TYPE_CHECKING:  # listing and removing people need no torch
    from gait.recognition.model import Model, Verification, WalkLike


@dataclass(frozen=True)
class Candidate:
    name: str
    score: float


@dataclass(frozen=True)
class Identification:
    """`match` is None for a stranger, when two people tie, and when there is no `threshold`."""

    match: str | None
    threshold: float | None
    candidates: list[Candidate]


def _tidy(name: str) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    if not name or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise GaitError(f"{name!r} cannot be a name: it is empty or holds control characters.")
    return name


class _Search:
    """A gallery as it was at one `version` of its file."""

    def __init__(self, contents: Contents, model: "Model", version: object) -> None:
        self.embeddings, self.version, own = contents.embeddings, version, model.card.calibration
        self.names, self.owners = np.unique(contents.names, return_inverse=True)
        self.measure = model.measure
        self.prior = own.single[1] if own else USUAL_SPREAD
        self.rate = contents.false_accept_rate or (own.false_accept_rate if own else USUAL_RATE)

    def scores(self, both_ways: np.ndarray) -> np.ndarray:
        """For each person."""
        best = all_scores(self.measure, self.embeddings, both_ways).max(1)
        return best_per_person(best[None], self.owners)[0]


class Gallery:
    """A gallery file. Every call reads it anew, so several processes can share it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._fitted: tuple[object, Strangers] | None = None

    def people(self) -> dict[str, int]:
        """Each name, with its number of walks."""
        return read_gallery(self.path, with_embeddings=False).people()

    def enroll(self, model: "Model", people: Mapping[str, Iterable["WalkLike"]]) -> None:
        """Add walks to these people, making the file if need be. All are added, or none."""
        if self.path.exists():
            self._require_model(read_gallery(self.path, with_embeddings=False), model)
        for name, walks in people.items():
            if isinstance(walks, str | os.PathLike) or getattr(walks, "ndim", 0) in (2, 3):
                raise GaitError(f"{name} needs a list of walks: put a single walk in [brackets].")
        embedded = [
            (_tidy(name), model.embed_both_ways(walk)[0].copy())
            for name in people
            for walk in people[name]
        ]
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
            contents.added += new.values()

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
            for place, row in enumerate(kept):  # in place, since a copy would double the memory
                contents.embeddings[place] = contents.embeddings[row]
            contents.embeddings = contents.embeddings[: len(kept)]

    def identify(
        self, model: "Model", *walks: "WalkLike", top: int = 5, threshold: float | None = None
    ) -> Identification:
        """Search for one person, of whom all `walks` are fused.

        The enrolled people set the threshold, unless it is given. Under three cannot.
        """
        from gait.recognition.model import require_score

        require_score(threshold)
        search = self._open(model)
        scores = search.scores(model.embed_both_ways(*walks))
        if threshold is None and len(search.names) >= LEAST_PEOPLE:
            threshold = float(self._strangers(search).threshold(scores[None], search.rate)[0])
        order = np.argsort(-scores, kind="stable")
        is_clear = (scores >= scores[order[0]] - TIE).sum() == 1
        is_named = is_clear and threshold is not None and scores[order[0]] > threshold
        candidates = [Candidate(str(search.names[at]), float(scores[at])) for at in order[:top]]
        return Identification(
            str(search.names[order[0]]) if is_named else None, threshold, candidates
        )

    def verify(self, model: "Model", first: "WalkLike", second: "WalkLike") -> "Verification":
        """Whether two walks are of one person. The enrolled people show what strangers score."""
        search, threshold = self._open(model), None
        pair = model.embed_both_ways(first), model.embed_both_ways(second)
        if len(search.names) >= LEAST_PEOPLE:
            scores = np.stack([search.scores(each) for each in pair])
            threshold = float(self._strangers(search).threshold(scores, search.rate, True).max())
        return model.judge(*pair, threshold)

    def calibrate(self, model: "Model", false_accept_rate: float = USUAL_RATE) -> CalibrationReport:
        """Choose the share of strangers' searches that may get a name, and try it on the people."""
        if not 0 < false_accept_rate < 1:
            raise GaitError(
                "The false-accept rate is a share between 0 and 1, such as 0.01, not "
                f"{false_accept_rate:g}."
            )
        with updating(self.path) as contents:
            self._require_people(contents, model)
            search = _Search(contents, model, stamp(self.path))
            if len(search.names) < LEAST_PEOPLE:
                raise GaitError(
                    f"A threshold needs {LEAST_PEOPLE} people, and {self.path} has fewer."
                )
            contents.false_accept_rate = false_accept_rate
            strangers = self._strangers(search)
            report = try_rate(
                contents.embeddings, search.owners, strangers, false_accept_rate, search.measure
            )
        if (report.false_rejects or 0) > 0.5:
            log.warning(
                f"Warning: at this rate {report.false_rejects:.0%} of the enrolled people's walks "
                "would be unknown. Choose a higher rate, or enrol more walks from each view."
            )
        return report

    def _open(self, model: "Model") -> "_Search":
        version = stamp(self.path) if self.path.exists() else None
        contents = read_gallery(self.path)
        self._require_people(contents, model)
        return _Search(contents, model, version)

    def _strangers(self, search: "_Search") -> Strangers:
        """Fitted anew whenever the file has changed."""
        key, fitted = (search.version, search.prior), self._fitted
        if fitted is None or fitted[0] != key:
            fitted = self._fitted = (
                key,
                fit_strangers(search.embeddings, search.owners, search.prior, search.measure),
            )
        return fitted[1]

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
