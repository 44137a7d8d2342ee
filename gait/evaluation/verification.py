"""Verification: one threshold accepts or rejects every pair, counted in a fine histogram."""

from dataclasses import dataclass

import numpy as np

from gait.evaluation.matching import BINS, score_bins


@dataclass(frozen=True)
class Roc:
    """Shares accepted when the threshold is the lower edge of each bin, and then above all."""

    false_accepts: np.ndarray
    true_accepts: np.ndarray

    def threshold_at(self, false_accept_rate: float) -> int:
        """The most lenient bin that keeps to the rate."""
        return int(np.searchsorted(-self.false_accepts, -false_accept_rate))

    def equal_error(self) -> tuple[int, float]:
        """The bin at which false rejects overtake false accepts, and the rate where they cross."""
        gap = self.false_accepts - (1 - self.true_accepts)
        after = int(np.argmax(gap <= 0))
        share = gap[after - 1] / (gap[after - 1] - gap[after])
        return after, float(np.interp(share, [0, 1], self.false_accepts[after - 1 : after + 1]))


def roc(genuine: np.ndarray, impostors: np.ndarray) -> Roc:
    """From the scores of same-subject pairs and the histogram of all others."""

    def accepted(histogram: np.ndarray) -> np.ndarray:
        return np.append(histogram[::-1].cumsum()[::-1], 0) / histogram.sum()

    return Roc(accepted(impostors), accepted(np.bincount(score_bins(genuine), minlength=BINS)))
