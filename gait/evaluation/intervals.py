"""95% intervals: Wilson's for one cell, and a bootstrap over subjects for anything pooled."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

Z_95 = 1.959964
RESAMPLES = 2000


def wilson(hits: float, trials: float) -> tuple[float, float]:
    """In percent."""
    centre = hits + Z_95**2 / 2
    reach = Z_95 * (max(hits * (trials - hits), 0) / trials + Z_95**2 / 4) ** 0.5
    low, high = ((centre + side * reach) / (trials + Z_95**2) for side in (-1, 1))
    return 100 * max(low, 0), 100 * min(high, 1)


@lru_cache(maxsize=2)
def _resamples(subjects: int) -> np.ndarray:
    """How often each subject is drawn, [resample, subject]; the same for every model."""
    draws = np.random.default_rng(0).integers(subjects, size=(RESAMPLES, subjects))
    return np.stack([np.bincount(row, minlength=subjects) for row in draws]).astype(np.float64)


@dataclass(frozen=True)
class Tally:
    """A score as `earned.sum() / possible.sum()`, with one entry for each subject."""

    earned: np.ndarray
    possible: np.ndarray

    @property
    def value(self) -> float:
        return float(100 * self.earned.sum() / self.possible.sum())

    def resampled(self) -> np.ndarray:
        draws = _resamples(len(self.earned))
        with np.errstate(invalid="ignore"):
            return 100 * (draws @ self.earned) / (draws @ self.possible)

    def interval(self) -> tuple[float, float]:
        # Resampling shows no doubt when all or none are right, yet few subjects prove little.
        if not self.earned.any() or np.allclose(self.earned, self.possible):
            subjects = int(np.count_nonzero(self.possible))
            return wilson(subjects * round(self.value / 100), subjects)
        return percentile_interval(self.resampled())


def percentile_interval(resampled: np.ndarray) -> tuple[float, float]:
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return float(low), float(high)


def tally(
    subjects: np.ndarray, earned: np.ndarray, count: int, weight: np.ndarray | None = None
) -> Tally:
    """Sum trials by subject, for subjects numbered below `count`."""
    weight = np.ones(len(subjects)) if weight is None else weight
    return Tally(
        np.bincount(subjects, earned * weight, count), np.bincount(subjects, weight, count)
    )
