"""Which samples go into each batch. Batches have one size, as a CUDA graph needs."""

from collections.abc import Iterator

import numpy as np

from gait.errors import GaitError


class SubjectSampler:
    """Batches of several subjects with several samples each, as the triplet loss needs."""

    def __init__(
        self,
        labels: np.ndarray,
        batch_size: int,
        most_per_subject: int,
        weights: np.ndarray | None = None,
    ) -> None:
        order = np.argsort(labels, kind="stable")
        _, starts, counts = np.unique(labels[order], return_index=True, return_counts=True)
        starts, self._counts = starts[counts > 1], counts[counts > 1]
        if len(starts) < 2:
            raise GaitError("Triplets need two training subjects with two walks each.")
        slots = np.arange(self._counts.max())
        self._filled = slots < self._counts[:, None]
        self._samples = order[np.where(self._filled, starts[:, None] + slots, 0)]
        self._weights = np.ones(len(labels)) if weights is None else weights
        self.per_subject = min(most_per_subject, int(np.median(self._counts)), batch_size // 2)
        self.subjects = min(batch_size // self.per_subject, len(starts))
        self.batch_size = self.subjects * self.per_subject

    def batches(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Endless sample indices. A subject's samples repeat only if it has too few."""
        while True:
            chosen = rng.choice(len(self._counts), self.subjects, replace=False)
            samples = self._samples[chosen]
            # Sorting by exponential waiting times draws by weight, without replacement.
            waits = rng.exponential(size=samples.shape) / self._weights[samples]
            shuffled = np.where(self._filled[chosen], waits, np.inf).argsort(1)
            picks = np.arange(self.per_subject) % self._counts[chosen, None]
            yield np.take_along_axis(samples, np.take_along_axis(shuffled, picks, 1), 1).ravel()


def shuffled_batches(count: int, batch_size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """One pass over `count` samples, the last batch filled up from the start."""
    batches = -(-count // batch_size)
    yield from np.resize(rng.permutation(count), (batches, batch_size))
