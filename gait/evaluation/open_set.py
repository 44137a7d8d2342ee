"""The score that a search must beat for its best match to be named.

Other cameras shift all scores, so the bar rests on the gallery's own people. A person's score is
the best over their walks, after Fisher's transform. For a stranger, the best person's is just one
more of the probe's scores, and the bar is Student's prediction bound for it: from the level of the
probe's other scores, and from how widely enrolled people's scores against each other spread.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

LEAST_PEOPLE = 3
LEAST_PEOPLE_FOR_A_MODEL = 8
USUAL_RATE = 0.01
# The spread on the model's own cameras counts as so many pairs of enrolled people.
PRIOR_PAIRS = 4
USUAL_SPREAD = 0.18
"""For a model that had no unseen people to show its own, as `parts_gei` has it on CASIA-B."""
# Look-alikes are commoner than a normal tail allows, however many people show its width.
MOST_DEGREES = 12
# One person under two names must not pass for a wide spread.
FURTHEST_STRANGER = 4.0
_TAIL_SHARES = np.geomspace(0.1, 0.001, 20)
_NORMAL = NormalDist()


def best_per_person(scores: np.ndarray, people: np.ndarray) -> np.ndarray:
    """[probe, walk] to [probe, person], for people numbered from 0 with no gaps."""
    order = np.argsort(people, kind="stable")
    starts = np.flatnonzero(np.diff(people[order], prepend=-1))
    return np.maximum.reduceat(scores[:, order], starts, axis=1)


def _fisher(scores: np.ndarray) -> np.ndarray:
    transformed: np.ndarray = np.arctanh(scores.astype(np.float64).clip(-0.999999, 0.999999))
    return transformed


def fit_tail(stranger_scores: np.ndarray, people: int) -> tuple[float, float]:
    """The centre and spread of a normal tail. It errs wide, and more so the fewer the `people`."""
    scores = _fisher(stranger_scores)
    normal = [_NORMAL.inv_cdf(1 - share) for share in _TAIL_SHARES]
    observed = np.quantile(scores, 1 - _TAIL_SHARES)
    # A small group may hold no look-alikes, so its tail is taken to be no thinner than its bulk,
    # and then widened by one standard error.
    spread = max(np.polyfit(normal, observed, 1)[0], scores.std()) * (1 + (2 * people) ** -0.5)
    return float(observed[0] - spread * normal[0]), float(spread)


def student_quantile(share: float, degrees: float) -> float:
    """What Student's t exceeds in this share of cases, by Peizer and Pratt's approximation."""
    normal = -_NORMAL.inv_cdf(share)
    exponent = normal**2 * (degrees - 5 / 6) / (degrees - 2 / 3 + 0.1 / degrees) ** 2
    return math.copysign(math.sqrt(degrees * math.expm1(exponent)), normal)


@dataclass(frozen=True)
class Strangers:
    """How enrolled people score against each other. `prior` is the model's own spread."""

    people: int
    mean: float
    variance: float
    prior: float

    @classmethod
    def fit(cls, scores: np.ndarray, owners: np.ndarray, prior: float) -> "Strangers":
        """From enrolled walks' `scores` [walk, person], and the person whom each belongs to."""
        people = scores.shape[1]
        others = _fisher(scores[owners[:, None] != np.arange(people)])
        middle = np.median(others)
        spread = max(1.48 * float(np.median(abs(others - middle))), prior)
        others = others.clip(max=middle + FURTHEST_STRANGER * spread)
        # The scores of few people lie closer to their own mean than to everyone's.
        pairs = people * (people - 1) / 2
        return cls(people, float(others.mean()), float(others.var() * pairs / (pairs - 1)), prior)

    def threshold(self, scores: np.ndarray, rate: float, for_a_pair: bool = False) -> np.ndarray:
        """For each probe of `scores` [probe, person], what its best must beat.

        A stranger does so in the share `rate` of searches, or `for_a_pair` of comparisons with
        one walk from outside the gallery.
        """
        people = scores.shape[1]
        rest = np.sort(_fisher(scores), 1)[:, :-1]
        usual = math.sqrt(max(self.variance, self.prior**2))
        rest = rest.clip(max=np.median(rest, 1, keepdims=True) + FURTHEST_STRANGER * usual)
        level = (rest.sum(1) + self.mean) / people
        # Each source of the spread weighs as many independent pairs as it is worth.
        gallery = min(self.people * (self.people - 1) / 2 - 1, 2 * (self.people - 1))
        own = min(people - 2, self.people) / 2
        squares = PRIOR_PAIRS * self.prior**2 + gallery * self.variance + own * rest.var(1, ddof=1)
        degrees = PRIOR_PAIRS + gallery + own
        bound = student_quantile(rate if for_a_pair else rate / people, min(degrees, MOST_DEGREES))
        level = np.maximum(level, self.mean) if for_a_pair else level
        bar: np.ndarray = np.tanh(level + bound * np.sqrt(squares / degrees * (1 + 1 / people)))
        return bar
