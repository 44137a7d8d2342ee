"""What a gallery's own people show of the scores that strangers reach on its cameras."""

from dataclasses import dataclass

import numpy as np

from gait.evaluation.matching import Measure, all_scores, cosine
from gait.evaluation.open_set import LEAST_PEOPLE, Strangers, best_per_person

# Beyond these, a fit gains nothing.
MOST_PEOPLE, MOST_WALKS, MOST_PROBES = 100, 4000, 300


@dataclass(frozen=True)
class CalibrationReport:
    """Shares of walks, each searched for without itself. `threshold` is the median over them.

    `false_accepts` needs a fourth person, and `false_rejects` second walks.
    """

    people: int
    false_accept_rate: float
    threshold: float
    false_accepts: float | None
    false_rejects: float | None


def _in_turns(owners: np.ndarray, most: int) -> np.ndarray:
    """Rows that take the people in turns, so that whoever has many walks does not outweigh."""
    shuffled = np.random.default_rng(0).permutation(len(owners))
    order = shuffled[np.argsort(owners[shuffled], kind="stable")]
    turn = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
    return order[np.argsort(turn, kind="stable")[:most]]


def fit_strangers(
    embeddings: np.ndarray, owners: np.ndarray, prior: float, measure: Measure = cosine
) -> Strangers:
    """`owners` numbers each row's person from 0."""
    counts = np.bincount(owners)
    people = np.random.default_rng(0).permutation(len(counts))[:MOST_PEOPLE]
    people = np.sort(people[: max(LEAST_PEOPLE, np.sum(counts[people].cumsum() <= MOST_WALKS))])
    rows = np.flatnonzero(np.isin(owners, people))
    rows = rows[np.sort(_in_turns(owners[rows], MOST_WALKS))]
    sample, owners = embeddings[rows], np.searchsorted(people, owners[rows])
    probes = _in_turns(owners, MOST_PROBES)
    scores = all_scores(measure, sample, sample[probes]).T
    return Strangers.fit(best_per_person(scores, owners), owners[probes], prior)


def try_rate(
    embeddings: np.ndarray, owners: np.ndarray, strangers: Strangers, rate: float, measure: Measure
) -> CalibrationReport:
    probes, people = _in_turns(owners, MOST_PROBES), int(owners.max()) + 1
    scores = all_scores(measure, embeddings, embeddings[probes]).T
    scores[np.arange(len(probes)), probes] = -1
    scores, is_own = best_per_person(scores, owners), owners[probes, None] == np.arange(people)
    bars, own = strangers.threshold(scores, rate), scores[is_own]
    has_mate = np.bincount(owners)[owners[probes]] > 1
    rejected = ((own <= bars) | (own < scores.max(1)))[has_mate]
    false_accepts = None
    if people > LEAST_PEOPLE:
        others = scores[~is_own].reshape(len(probes), -1)
        as_strangers = strangers.threshold(others, rate)
        false_accepts, bars = float((others.max(1) > as_strangers).mean()), as_strangers
    false_rejects = float(rejected.mean()) if len(rejected) else None
    return CalibrationReport(people, rate, float(np.median(bars)), false_accepts, false_rejects)
