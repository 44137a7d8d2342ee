"""Fitting a model's open-set threshold on one group of subjects, and checking it on another."""

import numpy as np

from gait.evaluation.comparers import Embed
from gait.evaluation.intervals import tally
from gait.evaluation.open_set import LEAST_PEOPLE, Tail, best_per_person, fit_tail, threshold
from gait.evaluation.protocols import ProbeSet, Walks
from gait.evaluation.score_set import ScoreSet

PARTITIONS = 50


def _singly(walks: Walks) -> tuple[np.ndarray, np.ndarray]:
    """The subjects and rows [count, 1] of every view of every walk."""
    subjects, rows = zip(*(walks.complete((view,)) for view in walks.rows), strict=True)
    return np.concatenate(subjects), np.concatenate(rows)


class _Enrolled:
    """A gallery of all the views of the gallery walks."""

    def __init__(self, gallery: Walks, embed: Embed) -> None:
        subjects, rows = _singly(gallery)
        self.people, self._owners = np.unique(subjects, return_inverse=True)
        self._embed, self._embeddings = embed, embed(rows)

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return best_per_person(self._embed(rows) @ self._embeddings.T, self._owners)

    def stranger_scores(self, subjects: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.scores(rows)[subjects[:, None] != self.people]


def fit_tails(probe_sets: list[ProbeSet], embed: Embed) -> tuple[Tail, Tail, int] | None:
    """The tails for probes of one walk and of several, and the number of people behind them.

    Both come from the first condition: strangers look most like others when dressed like them.
    """
    if not probe_sets or len(np.unique(probe_sets[0].gallery.subjects)) < LEAST_PEOPLE:
        return None
    probes, gallery = probe_sets[0].probes, probe_sets[0].gallery
    enrolled = _Enrolled(gallery, embed)
    people = len(enrolled.people)
    tails = [fit_tail(enrolled.stranger_scores(*_singly(probes)), people)]

    # Fusing removes noise, which can raise a stranger's score too; the highest tail counts.
    views = tuple(probes.rows)
    groups = [[probes.complete(views[at : at + 2]) for at in range(len(views) - 1)]]
    groups += [[probes.complete(views)], [_same_view_pairs(probes, view) for view in views]]
    for group in groups:
        scores = [enrolled.stranger_scores(*walks) for walks in group if len(walks[0])]
        if scores:
            tails.append(fit_tail(np.concatenate(scores), people))
    return tails[0], max(tails, key=lambda tail: threshold(tail, 0.01, 100)), people


def _same_view_pairs(walks: Walks, view: str) -> tuple[np.ndarray, np.ndarray]:
    subjects, rows = walks.complete((view,))
    follows = subjects[1:] == subjects[:-1]
    return subjects[1:][follows], np.hstack([rows[:-1], rows[1:]])[follows]


def check_threshold(
    score_set: ScoreSet, probe_sets: list[ProbeSet], embed: Embed, tail: Tail, rate: float
) -> None:
    """Enrol a random half and search for everyone's single walks, many times over."""
    if not probe_sets or len(np.unique(probe_sets[0].gallery.subjects)) < 2:
        return
    enrolled = _Enrolled(probe_sets[0].gallery, embed)
    size = -(-len(enrolled.people) // 2)
    bar = threshold(tail, rate, size)
    for probe_set in probe_sets:
        subjects, rows = _singly(probe_set.probes)
        scores, rng = enrolled.scores(rows), np.random.default_rng(0)
        searches = []
        for _ in range(PARTITIONS):
            chosen = rng.permutation(len(enrolled.people))[:size]
            accepted = scores[:, chosen].max(1) > bar
            named = enrolled.people[chosen][scores[:, chosen].argmax(1)] == subjects
            searches.append(
                (np.isin(subjects, enrolled.people[chosen]), accepted, accepted & named)
            )
        known, accepted, identified = np.concatenate(searches, 1)
        place = {"protocol": "open_set", "condition": probe_set.condition, "views": 1}
        place |= {"probe_views": "any", "gallery_views": "all", "gallery_size": size}
        for metric, counted, among in (
            ("identified", identified, known),
            ("false_accepts", accepted, ~known),
        ):
            pooled = tally(np.tile(subjects, PARTITIONS), counted, len(probe_set.names), among)
            counts = {"hits": int((counted & among).sum()), "probes": int(among.sum())}
            score_set.add_pooled(place, metric, pooled, **counts)
