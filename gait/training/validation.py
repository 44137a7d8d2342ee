"""Rank-1 on a few validation walks, cheap enough to take while an encoder trains."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gait.evaluation.matching import UNMATED, Euclidean, cosine, match

MOST_WALKS = 600
MOST_WALKS_A_SUBJECT = 24


@dataclass(frozen=True)
class Validation:
    """Each of the store's `rows` is searched for among the others, but for its own walk's views."""

    rows: np.ndarray
    subjects: np.ndarray
    walks: np.ndarray
    views: np.ndarray

    @classmethod
    def of(cls, index: pd.DataFrame) -> "Validation":
        """From the validation subjects' rows of a store's index."""
        shuffled = index.iloc[np.random.default_rng(0).permutation(len(index))]
        index = shuffled.groupby("subject").head(MOST_WALKS_A_SUBJECT).sort_index()[:MOST_WALKS]
        labels = (pd.factorize(index[name])[0] for name in ("subject", "walk", "view"))
        return cls(index.index.to_numpy(), *labels)

    def rank1(self, embeddings: np.ndarray, parts: int | None) -> float:
        """Across views where there are several. `parts` is None under the cosine."""
        measure = cosine if parts is None else Euclidean.fitting(embeddings, parts)
        has_views = np.bincount(self.views).max() < 0.6 * len(self.views)
        is_own_walk = (self.subjects[:, None] == self.subjects) & (
            self.walks[:, None] == self.walks
        )
        is_own_view = (self.views[:, None] == self.views) & has_views
        scores = np.where(
            is_own_walk | is_own_view, -np.inf, measure(embeddings, embeddings)(slice(None))
        )
        ranks = match(lambda block: scores[block], self.subjects, self.subjects).rank
        return float(100 * (ranks == 1).sum() / max((ranks != UNMATED).sum(), 1))
