"""The threshold under which the best match counts as a stranger.

A person's score is the best over their enrolled walks. A few dozen people cannot show how often
a stranger passes among thousands, so the top tenth of stranger scores is fitted with a normal
tail (after Fisher's transform), and the threshold is read off it for the gallery's size.
"""

import math
from statistics import NormalDist

import numpy as np

Tail = tuple[float, float]
"""Centre and spread."""

LEAST_PEOPLE = 8
_TAIL_SHARES = np.geomspace(0.1, 0.001, 20)
_NORMAL = NormalDist()


def best_per_person(scores: np.ndarray, people: np.ndarray) -> np.ndarray:
    """[probe, walk] to [probe, person], for people numbered from 0 with no gaps."""
    order = np.argsort(people, kind="stable")
    starts = np.flatnonzero(np.diff(people[order], prepend=-1))
    return np.maximum.reduceat(scores[:, order], starts, axis=1)


def fit_tail(stranger_scores: np.ndarray, people: int) -> Tail:
    """Errs on the wide side, and more so the fewer the `people` behind the scores."""
    scores = np.arctanh(stranger_scores.clip(-0.999999, 0.999999))
    normal = [_NORMAL.inv_cdf(1 - share) for share in _TAIL_SHARES]
    observed = np.quantile(scores, 1 - _TAIL_SHARES)
    # A small group may hold no look-alikes, so its tail is taken to be no thinner than its bulk,
    # and then widened by one standard error.
    spread = max(np.polyfit(normal, observed, 1)[0], scores.std()) * (1 + (2 * people) ** -0.5)
    return float(observed[0] - spread * normal[0]), float(spread)


def threshold(tail: Tail, false_accept_rate: float, people: int) -> float:
    """The score that a stranger beats, against any of `people`, at the given rate."""
    per_person = -math.expm1(math.log1p(-false_accept_rate) / people)
    return math.tanh(tail[0] - tail[1] * _NORMAL.inv_cdf(per_person))
