"""One curriculum step under the triplet loss, as both stages of the two-stage paper take it."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from gait.config.settings import TripletStage
from gait.evaluation.comparers import by_embedding
from gait.evaluation.protocols import ProbeSet
from gait.evaluation.scoring import mean_rank1
from gait.models.card import Step
from gait.progress import log
from gait.training.inference import require_spread
from gait.training.loop import History, Schedule
from gait.training.losses import triplet_totals
from gait.views import Views

# The tie-breaking loss grows with the square of this.
MOST_WALKS_IN_LOSS = 1024
MOST_WALKS_A_SUBJECT = 8


def step_schedule(
    settings: TripletStage, samples: int, batch_size: int, views: int = 1
) -> Schedule:
    """An epoch is one pass over the step's samples, or `min_batches` a view if that is more."""
    batches = max(settings.min_batches * views, round(samples / batch_size))
    return Schedule(settings.epochs * batches, batches, settings.learning_rate)


class Validator:
    """Scores the walks of `probe_sets` that are complete in each of `sets`."""

    def __init__(self, probe_sets: list[ProbeSet], sets: Sequence[Views], margin: float) -> None:
        self._probe_sets, self._sets, self._margin = probe_sets, sets, margin
        sides = [probe_set.gallery for probe_set in probe_sets[:1]] + [
            probe_set.probes for probe_set in probe_sets
        ]
        found = [side.complete(views) for views in sets for side in sides]
        self._subjects = np.concatenate([np.empty(0, int), *(subjects for subjects, _ in found)])
        self._rows = np.concatenate(
            [np.empty((0, len(sets[0])), int), *(rows for _, rows in found)]
        )
        self._position = np.zeros(self._rows.max(initial=0) + 1, int)
        self._position[self._rows[:, 0]] = np.arange(len(self._rows))

    def __call__(self, embed: Callable[[np.ndarray], np.ndarray]) -> tuple[float, float]:
        """Rank-1 over all conditions, and the mean loss over all triplets."""
        if len(np.unique(self._subjects)) < 2:
            return 0.0, 0.0
        embeddings = embed(self._rows)
        require_spread(embeddings)
        compare = by_embedding(lambda rows: embeddings[self._position[rows[:, 0]]], 1)
        chosen = np.argsort(self._subjects, kind="stable")[:MOST_WALKS_IN_LOSS]
        labels = self._subjects[chosen]
        total, _, triplets = triplet_totals(
            torch.from_numpy(embeddings[chosen]),
            torch.from_numpy(labels),
            self._margin,
            max(int(np.bincount(labels).max()) - 1, 1),
        )
        return mean_rank1(self._probe_sets, self._sets, compare), float(
            total / triplets.clamp(min=1)
        )


def finish_step(views: Views, history: History, validation: dict[str, float]) -> Step:
    improving = history.still_improving()
    log.debug(
        f"Kept epoch {history.kept} of {len(history.scores)}: validation rank-1 "
        f"{history.scores[history.kept - 1]:.1f}{', still improving' * improving}."
    )
    return Step(
        views=views, kept_epoch=history.kept, still_improving=improving, validation=validation
    )
