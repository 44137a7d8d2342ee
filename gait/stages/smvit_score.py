"""Scoring SMViT's held-out frames, and the pixel control on the same frames."""

import json
from pathlib import Path

import numpy as np

from gait.data.frame_splits import Frames
from gait.data.store import Store, open_store
from gait.evaluation.closed_set import ViewResult, score_closed_set
from gait.evaluation.matching import cosine, match, unit_length
from gait.evaluation.score_set import ScoreSet
from gait.models.card import Card, read_card
from gait.stages.facts import score_facts
from gait.stages.job import Job
from gait.stages.smvit_frames import Sampling

LOSS_POINTS = 300
MOST_BATCHES_SHOWN = 10_000


def _result(view: str, frames: Frames, right: np.ndarray, named: np.ndarray | None) -> ViewResult:
    held_out = frames.held_out
    return ViewResult(
        view,
        frames.labels[held_out],
        frames.rows[held_out],
        frames.conditions[held_out],
        frames.with_neighbour_in_training(),
        right,
        named,
    )


def _score_set(model: str, card: Card | None, data: Store, sampling: Sampling) -> ScoreSet:
    subjects = sampling.subjects(data)
    note = "" if len(subjects) == 124 else f"only {len(subjects)} of 124 subjects"
    facts = score_facts(model, card, data, "held_out", subjects, note)
    if card is None and sampling.frames_per_walk != "all":
        facts["notes"].append(f"smvit.frames_per_walk={sampling.frames_per_walk}")
        facts["changes"] = facts["notes"][-1:]
    return ScoreSet(facts=facts)


def score_variant(
    job: Job,
    *,
    store: Path,
    checkpoints: list[Path],
    outcomes: list[Path],
    scores: Path,
    model: str,
    sampling: Sampling,
    changes: list[str],
) -> None:
    data, cards = open_store(store), [read_card(path) for path in checkpoints]
    devices = cards[0].devices_and(name for card in cards for name in card.devices)
    card = cards[0].model_copy(update={"changes": changes, "devices": devices})
    score_set, results = _score_set(model, card, data, sampling), []
    score_set.facts["training_seconds"] = sum(card.training_seconds for card in cards)
    for card, path in zip(cards, outcomes, strict=True):
        view, outcome = card.views[0], json.loads(path.read_bytes())
        frames, named = sampling.frames(data, view), np.array(outcome["named"])
        results.append(_result(view, frames, named == frames.labels[frames.held_out], named))
        place = {"protocol": sampling.split, "condition": "mixed", "view": view}
        score_set.add_curve(
            place, "accuracy", range(1, len(outcome["scores"]) + 1), outcome["scores"]
        )
        losses = outcome["losses"][:MOST_BATCHES_SHOWN]
        stretches = np.array_split(losses, min(LOSS_POINTS, len(losses)))
        ends = np.cumsum([len(stretch) for stretch in stretches])
        score_set.add_curve(place, "loss", ends, [stretch.mean() for stretch in stretches])
    score_closed_set(score_set, str(sampling.split), results, tuple(sampling.subjects(data)))
    score_set.write(scores)


def score_pixels(
    job: Job, *, store: Path, scores: Path, views: list[str], sampling: Sampling
) -> None:
    """Each held-out frame is named after the training frame with the nearest pixels."""
    data, results = open_store(store), []
    for view in views:
        frames = sampling.frames(data, view)
        pixels = np.unpackbits(frames.packed.reshape(len(frames.packed), -1), axis=1)
        pixels, held_out = pixels[:, pixels.any(0)], frames.held_out
        similarity = cosine(unit_length(pixels[held_out]), unit_length(pixels[~held_out]))
        matches = match(similarity, frames.labels[held_out], frames.labels[~held_out])
        results.append(_result(view, frames, matches.rank == 1, None))
    score_set = _score_set("pixels", None, data, sampling)
    score_closed_set(score_set, str(sampling.split), results, tuple(sampling.subjects(data)))
    score_set.write(scores)
