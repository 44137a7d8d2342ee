"""Refitting the threshold on a gallery's own people, since other cameras shift the scores."""

import math
from dataclasses import dataclass

import numpy as np

from gait.errors import GaitError
from gait.evaluation.matching import unit_length
from gait.evaluation.open_set import LEAST_PEOPLE, best_per_person, fit_tail, threshold
from gait.models.card import Calibration
from gait.recognition.gallery_file import Contents

MOST_PROBES = 2000


@dataclass(frozen=True)
class CalibrationReport:
    """Shares of walks, each searched for without itself. `false_rejects` needs second walks."""

    people: int
    false_accept_rate: float
    threshold: float
    false_accepts: float
    false_rejects: float | None


def recalibrate(contents: Contents, rate: float) -> tuple[Calibration, CalibrationReport]:
    if not 0 < rate < 1:
        raise GaitError(
            f"The false-accept rate is a share between 0 and 1, such as 0.01, not {rate}."
        )
    names, owners = np.unique(contents.names, return_inverse=True)
    people, embeddings = len(names), contents.embeddings
    # Each person is one independent stranger, so n people cannot show a rate under 1 in n.
    needed = max(LEAST_PEOPLE, math.ceil(1 / rate))
    if people < needed:
        least = math.ceil(1000 / max(people, 1)) / 1000
        other = f", or ask for --false-accept-rate {least:g}" * (people >= LEAST_PEOPLE)
        raise GaitError(
            f"{people} people are too few to support a false-accept rate of {rate:g}. "
            f"Enrol at least {needed}{other}."
        )

    rng = np.random.default_rng(0)
    probes = rng.permutation(len(owners))[:MOST_PROBES]
    scores = embeddings[probes] @ embeddings.T
    scores[np.arange(len(probes)), probes] = -np.inf
    by_person = best_per_person(scores, owners)
    is_own = owners[probes, None] == np.arange(people)
    single = fit_tail(by_person[~is_own], people)

    fused_people = rng.permutation(people)[:MOST_PROBES]
    means = unit_length(np.stack([embeddings[owners == person].mean(0) for person in fused_people]))
    others = fused_people[:, None] != np.arange(people)
    fused = fit_tail(best_per_person(means @ embeddings.T, owners)[others], people)

    bar, own = threshold(single, rate, people), by_person[is_own]
    accepted = np.where(is_own, -np.inf, by_person).max(1) > bar
    rejected = own[np.isfinite(own)] <= bar
    calibration = Calibration(
        single=single,
        fused=max(single, fused, key=lambda tail: threshold(tail, rate, people)),
        false_accept_rate=rate,
        people=people,
    )
    false_rejects = float(rejected.mean()) if len(rejected) else None
    return calibration, CalibrationReport(people, rate, bar, float(accepted.mean()), false_rejects)
