"""The one matcher. Similarities are streamed in blocks, so billions of pairs fit in memory."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

# Equal embeddings can differ in the last bits of a matrix product, and must still tie.
TIE = 1e-6
PAIRS_A_BLOCK = 2**21
ROWS_IN_THE_CACHE = 16
BINS = 2**16
# The bins reach a little past 1, as a rounded cosine can.
_REACH = 1 + 2**-13
UNMATED = np.iinfo(np.int32).max

Similarity = Callable[[slice], np.ndarray]
"""Gives a fresh array [probes in the slice, gallery] of scores from -1 to 1."""

Measure = Callable[[np.ndarray, np.ndarray], Similarity]
"""Compares probes [count, size] with a gallery."""


@dataclass(frozen=True)
class Matches:
    """Per probe, its subject and the rank of its best mate, or `UNMATED` if it has none.

    Only `thorough` matching fills in the rest: average precision; the inverse negative penalty,
    which is the precision at the last mate; the scores [probe, mate] of
    mates, best first and padded with -inf; the score and gallery position of the nearest other
    subject; and a histogram of all pairs of different subjects.
    """

    subjects: np.ndarray
    rank: np.ndarray
    gallery_size: int
    average_precision: np.ndarray
    last_precision: np.ndarray
    genuine: np.ndarray
    rival_score: np.ndarray
    rival: np.ndarray
    impostors: np.ndarray


def cosine(probes: np.ndarray, gallery: np.ndarray) -> Similarity:
    """For embeddings of unit length."""
    return lambda block: probes[block] @ gallery.T


@dataclass(frozen=True)
class Euclidean:
    """The mean over `parts` of the distance d, as the score (usual² - d²) / (usual² + d²).

    That keeps the order, and behaves as a cosine does: its Fisher transform is -log(d / usual).
    """

    parts: int
    usual: float

    @classmethod
    def fitting(cls, embeddings: np.ndarray, parts: int) -> "Euclidean":
        sample = embeddings[:: len(embeddings) // 1000 + 1].astype(np.float64)
        return cls(parts, float(np.sqrt(2 * sample.var(0).sum() / parts)) or 1.0)

    def __call__(self, probes: np.ndarray, gallery: np.ndarray) -> Similarity:
        # Near the embeddings, or rounding would swamp small distances.
        centre = gallery[:: len(gallery) // 64 + 1].mean(0).reshape(self.parts, 1, -1)

        def extended(walks: np.ndarray, squares_at: int) -> np.ndarray:
            """[part, walk, 2 + size]: the squared length and a one, then the centred values."""
            result = np.empty((self.parts, len(walks), 2 + centre.shape[2]), np.float32)
            by_part = walks.reshape(len(walks), self.parts, -1).swapaxes(0, 1)
            for part, values, middle in zip(result, by_part, centre, strict=True):
                centred = np.subtract(values, middle, out=part[:, 2:])
                part[:, squares_at], part[:, 1 - squares_at] = np.vecdot(centred, centred), 1
            return result

        enrolled = extended(gallery, 1)

        def similarity(block: slice) -> np.ndarray:
            searched = extended(probes[block], 0)
            searched[..., 2:] *= -2  # so that the two sides' product is the squared distance
            total = np.zeros((searched.shape[1], len(gallery)), np.float32)
            squares = np.empty_like(total)
            for left, right in zip(searched, enrolled, strict=True):
                np.matmul(left, right.T, out=squares)
                for start in range(0, len(total), ROWS_IN_THE_CACHE):
                    some = squares[start : start + ROWS_IN_THE_CACHE]
                    total[start : start + len(some)] += np.sqrt(np.abs(some, out=some), out=some)
            return 2 / (1 + np.square(total / np.float32(self.usual * self.parts))) - 1

        return similarity


def all_scores(measure: Measure, many: np.ndarray, few: np.ndarray) -> np.ndarray:
    """[many, few], with no copy of `many`."""
    similarity = measure(many, few)
    return np.concatenate([similarity(slice(at, at + 2048)) for at in range(0, len(many), 2048)])


def unit_length(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.reshape(len(vectors), -1).astype(np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1e-12)[:, None]
    return vectors


def score_bins(scores: np.ndarray) -> np.ndarray:
    return ((scores.astype(np.float64) + _REACH) * (BINS / (2 * _REACH))).astype(np.intp)


def _histogram(scores: np.ndarray) -> np.ndarray:
    """Counts for `score_bins`, in which -inf has no place."""
    return cv2.calcHist([scores], [0], None, [BINS], [-_REACH, _REACH]).ravel().astype(np.int64)


def match(
    similarity: Similarity, probes: np.ndarray, gallery: np.ndarray, thorough: bool = False
) -> Matches:
    """Rank each probe's mates among the gallery's walks; both are given as subject numbers.

    A mate's rank counts the walks of other subjects that score as high: a tie is never a hit.
    A pair that scores -inf is left out.
    """
    order = np.argsort(gallery, kind="stable")
    first = np.searchsorted(gallery[order], probes)
    mates = np.searchsorted(gallery[order], probes, side="right") - first
    slots = np.arange(max(mates.max(), 1))
    ranked = len(slots) if thorough else 1

    genuine = np.empty((len(probes), ranked), np.float32)
    ahead = np.empty((len(probes), ranked), np.int32)
    rival_score, rival = np.zeros(len(probes), np.float32), np.zeros(len(probes), np.intp)
    counted = np.empty(len(probes), np.int32)
    impostors = np.zeros(BINS * thorough, np.int64)
    size = max(512, PAIRS_A_BLOCK // len(gallery))
    for start in range(0, len(probes), size):
        block = slice(start, start + size)
        scores = similarity(block)
        rows, slot = np.nonzero(slots < mates[block, None])
        columns = order[first[block][rows] + slot]
        own = np.full((len(scores), len(slots)), -np.inf, np.float32)
        own[rows, slot] = scores[rows, columns]
        scores[rows, columns] = -np.inf
        counted[block] = np.isfinite(own).sum(1)
        genuine[block] = -np.sort(-own, 1)[:, :ranked]
        for mate in range(ranked):
            as_high = np.packbits(scores >= genuine[block, mate, None] - TIE, axis=1)
            ahead[block, mate] = np.bitwise_count(as_high).sum(1, dtype=np.int32)
        if thorough:
            impostors += _histogram(scores)
            rival[block] = scores.argmax(1)
            rival_score[block] = scores[np.arange(len(scores)), rival[block]]

    found = np.arange(1, ranked + 1)
    precision = np.where(np.isfinite(genuine), found / (found + ahead), 0)
    return Matches(
        probes,
        np.where(counted > 0, ahead[:, 0] + 1, UNMATED),
        len(np.unique(gallery)),
        precision.sum(1) / counted.clip(1),
        precision[np.arange(len(probes)), counted.clip(1, ranked) - 1],
        genuine,
        rival_score,
        rival,
        impostors,
    )
