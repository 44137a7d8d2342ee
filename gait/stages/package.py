"""Making the model file that people use: the weights, and how strangers' scores spread."""

from pathlib import Path
from typing import Any

from gait.data.splits import Split
from gait.data.store import open_store
from gait.evaluation.calibration import check_threshold, fit_model_tail
from gait.evaluation.open_set import USUAL_SPREAD
from gait.evaluation.score_set import ScoreSet
from gait.models.card import Calibration
from gait.models.model_file import load_networks, save_networks
from gait.names import without_variant
from gait.stages.embed import fusers
from gait.stages.embedding_file import measure_of, read_embeddings
from gait.stages.facts import score_facts
from gait.stages.job import Job
from gait.stages.splitting import Splitting
from gait.stages.subjects import require_unseen, seen_subjects

# Every walk is compared with every other, and more people than this add little.
MOST_PEOPLE = 400


def package_model(
    job: Job,
    *,
    store: Path,
    checkpoint: Path,
    embeddings: Path | None = None,
    re_embedder: Path | None = None,
    model_file: Path,
    scores: Path,
    model: str,
    splitting: Splitting,
    false_accept_rate: float,
    encoder: str | None = None,
    varied: dict[str, Any] | None = None,
) -> None:
    data = open_store(store)
    networks, card = load_networks(checkpoint, encoder)
    if re_embedder:
        second, stage2 = load_networks(re_embedder)
        networks |= second
        joined = {"networks": card.networks | stage2.networks, "steps": card.steps + stage2.steps}
        card = stage2.model_copy(update=joined)
    split = splitting.of(data)
    require_unseen(card, data, split)
    validation_was_trained_on = bool(seen_subjects(card, data, False) & {*split.validation})
    fitting, checking = calibration_groups(split, validation_was_trained_on)

    ways = fusers(read_embeddings(embeddings), networks.get("re_embedder")) if embeddings else []
    measure = measure_of(card)
    name = "stage2" if re_embedder else model
    score_set = ScoreSet(facts=score_facts(name, card, data, "test", checking, split.note))
    calibration, prior, people = None, USUAL_SPREAD, 0
    if fitted := fit_model_tail(splitting.probe_sets(data, fitting), ways, measure):
        (centre, prior), people = fitted
        calibration = Calibration(
            single=(centre, prior), false_accept_rate=false_accept_rate, people=people
        )
    check_threshold(
        score_set, splitting.probe_sets(data, checking), ways, prior, false_accept_rate, measure
    )
    score_set.facts |= {
        "false_accept_rate": false_accept_rate,
        "calibrated_on": people,
        "varied": varied,
    }
    card = card.model_copy(update={"model": without_variant(model), "calibration": calibration})
    save_networks(model_file, networks, card)
    score_set.write(scores)


def calibration_groups(
    split: Split, validation_was_trained_on: bool
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Who shows the model's spread, and who checks the threshold. Nobody does both."""
    fitting, checking = split.validation, () if split.tuning else split.test
    if validation_was_trained_on:
        fitting, checking = checking[: len(checking) // 2], checking[len(checking) // 2 :]
    return fitting[:MOST_PEOPLE], checking[:MOST_PEOPLE]
