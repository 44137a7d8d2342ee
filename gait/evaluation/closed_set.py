"""SMViT's task: naming the subject of single frames, among subjects it was trained on."""

from dataclasses import dataclass

import numpy as np

from gait.evaluation.intervals import tally
from gait.evaluation.protocols import in_order
from gait.evaluation.score_set import ScoreSet


@dataclass(frozen=True)
class ViewResult:
    """One view's held-out frames. Without `named`, the class given to each, there is no vote."""

    view: str
    subjects: np.ndarray
    walks: np.ndarray
    conditions: np.ndarray
    has_neighbour: np.ndarray
    right: np.ndarray
    named: np.ndarray | None

    def trials(self, metric: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The subject, condition and success of each frame or, for a vote, of each walk."""
        if metric != "vote":
            success = self.right if metric == "accuracy" else self.has_neighbour
            return self.subjects, self.conditions, success
        assert self.named is not None
        _, first, walk = np.unique(self.walks, return_index=True, return_inverse=True)
        votes = np.zeros((len(first), max(self.named.max(), self.subjects.max()) + 1), int)
        np.add.at(votes, (walk, self.named), 1)
        own = votes[np.arange(len(first)), self.subjects[first]]
        # A tied vote is never a hit.
        return self.subjects[first], self.conditions[first], (votes >= own[:, None]).sum(1) == 1


def score_closed_set(
    score_set: ScoreSet, protocol: str, results: list[ViewResult], names: tuple[str, ...]
) -> None:
    """Each view and their mean, per condition and `mixed`. Intervals resample subjects."""
    conditions = in_order(
        sorted({str(c) for result in results for c in np.unique(result.conditions)})
    )
    can_vote = results[0].named is not None
    for metric in ("accuracy", "neighbour_in_training", *["vote"] * can_vote):
        trials = {result.view: result.trials(metric) for result in results}
        for condition in ("mixed", *conditions):
            chosen = {}
            for view, (subjects, kinds, success) in trials.items():
                among = (kinds == condition) | (condition == "mixed")
                if among.any():
                    chosen[view] = (
                        subjects[among],
                        success[among],
                        np.full(among.sum(), 1 / among.sum()),
                    )
            chosen["mean"] = tuple(map(np.concatenate, zip(*chosen.values(), strict=True)))  # type: ignore[assignment]
            for view, (subjects, success, weight) in chosen.items():
                place = {"protocol": protocol, "condition": condition, "views": 1}
                place |= {"probe_views": view, "gallery_views": view, "gallery_size": len(names)}
                pooled = tally(subjects, success, len(names), weight)
                score_set.add_pooled(
                    place, metric, pooled, hits=int(success.sum()), probes=len(success)
                )
                if (view, metric) == ("mean", "accuracy"):
                    score_set.add_subjects(place, metric, pooled, names)
