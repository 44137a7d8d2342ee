"""A model's spread of strangers' scores from one group of subjects, and a check on another."""

import numpy as np

from gait.evaluation import open_set
from gait.evaluation.comparers import Embed
from gait.evaluation.intervals import tally
from gait.evaluation.matching import Measure, all_scores, cosine
from gait.evaluation.protocols import ANY_VIEW, ProbeSet, Walks
from gait.evaluation.score_set import ScoreSet

PARTITIONS = 50


def _singly(walks: Walks) -> tuple[np.ndarray, np.ndarray]:
    """The subjects and rows [count, 1] of every view of every walk."""
    return walks.singly().complete(ANY_VIEW)


class _Enrolled:
    """A gallery of all the views of the gallery walks. Probes try each of `ways`."""

    def __init__(self, gallery: Walks, ways: list[Embed], measure: Measure) -> None:
        subjects, self.rows = _singly(gallery)
        self.people, self.owners = np.unique(subjects, return_inverse=True)
        self._ways, self._embeddings = ways, ways[0](self.rows)
        self._measure = measure

    def scores(self, rows: np.ndarray) -> np.ndarray:
        each_way = [
            all_scores(self._measure, embed(rows), self._embeddings) for embed in self._ways
        ]
        return open_set.best_per_person(np.max(each_way, 0), self.owners)

    def own_scores(self) -> np.ndarray:
        scores = all_scores(self._measure, self._embeddings, self._embeddings)
        return open_set.best_per_person(scores, self.owners)


def _people(probe_sets: list[ProbeSet]) -> int:
    return len(np.unique(probe_sets[0].gallery.subjects)) if probe_sets else 0


def fit_model_tail(
    probe_sets: list[ProbeSet], ways: list[Embed], measure: Measure = cosine
) -> tuple[tuple[float, float], int] | None:
    """The tail of strangers' scores, and the number of people behind it.

    It comes from the first condition: strangers look most like others when dressed like them.
    """
    if (people := _people(probe_sets)) < open_set.LEAST_PEOPLE_FOR_A_MODEL:
        return None
    enrolled, (subjects, rows) = (
        _Enrolled(probe_sets[0].gallery, ways, measure),
        _singly(probe_sets[0].probes),
    )
    strangers = enrolled.scores(rows)[subjects[:, None] != enrolled.people]
    return open_set.fit_tail(strangers, people), people


def check_threshold(
    score_set: ScoreSet,
    probe_sets: list[ProbeSet],
    ways: list[Embed],
    prior: float,
    rate: float,
    measure: Measure = cosine,
) -> None:
    """Enrol a random half and search for everyone's single walks, many times over."""
    size = -(-_people(probe_sets) // 2)
    if size < open_set.LEAST_PEOPLE:
        return
    enrolled, rng, galleries = (
        _Enrolled(probe_sets[0].gallery, ways, measure),
        np.random.default_rng(0),
        [],
    )
    among = enrolled.own_scores()
    for _ in range(PARTITIONS):
        chosen = np.sort(rng.permutation(len(enrolled.people))[:size])
        walks = np.isin(enrolled.owners, chosen)
        owners = np.searchsorted(chosen, enrolled.owners[walks])
        galleries.append((chosen, open_set.Strangers.fit(among[walks][:, chosen], owners, prior)))
    for probe_set in probe_sets:
        subjects, rows = _singly(probe_set.probes)
        scores, searches = enrolled.scores(rows), []
        for chosen, strangers in galleries:
            people, found = enrolled.people[chosen], scores[:, chosen]
            accepted = found.max(1) > strangers.threshold(found, rate)
            named = people[found.argmax(1)] == subjects
            searches.append((np.isin(subjects, people), accepted, accepted & named))
        known, accepted, identified = np.concatenate(searches, 1)
        place = {"protocol": "open_set", "condition": probe_set.condition, "views": 1}
        place |= {"probe_views": "any", "gallery_views": "all", "gallery_size": size}
        for metric, counted, pool in (
            ("identified", identified, known),
            ("false_accepts", accepted, ~known),
        ):
            pooled = tally(np.tile(subjects, PARTITIONS), counted, len(probe_set.names), pool)
            counts = {"hits": int((counted & pool).sum()), "probes": int(pool.sum())}
            score_set.add_pooled(place, metric, pooled, **counts)
