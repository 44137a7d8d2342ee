"""Scoring an embedding model, or raw pixels, on one data set."""

from pathlib import Path
from typing import Any

from gait.benchmark import Benchmark
from gait.data.alignment import mirrored
from gait.data.splits import Split
from gait.data.store import Store, open_store
from gait.evaluation import suites
from gait.evaluation.comparers import Comparer, by_pixels
from gait.evaluation.protocols import same_condition_probe_sets
from gait.evaluation.score_set import ScoreSet
from gait.evaluation.suites import Fusion
from gait.models.card import Card
from gait.models.model_file import load_networks
from gait.stages.embed import comparer
from gait.stages.embedding_file import read_embeddings
from gait.stages.facts import score_facts
from gait.stages.job import Job
from gait.stages.splitting import Splitting
from gait.stages.subjects import require_unseen, seen_subjects


def score_model(
    job: Job,
    *,
    store: Path,
    embeddings: Path,
    re_embedder: Path | None = None,
    scores: Path,
    model: str,
    splitting: Splitting,
    benchmark: Benchmark,
    single: bool,
    fusion: Fusion,
    paper_tables: bool,
    source: str,
    varied: dict[str, Any] | None = None,
) -> None:
    data, embedded = open_store(store), read_embeddings(embeddings)
    card, network, split = embedded.card, None, splitting.of(data)
    if re_embedder:
        networks, card = load_networks(re_embedder)
        if "encoder" not in networks:
            card.parameters += embedded.card.parameters
        network = networks["re_embedder"]
    require_unseen(card, data, split)
    views = tuple(data.labels("view"))
    compare = comparer(embedded, network, len(views))

    score_set = ScoreSet(
        facts=score_facts(model, card, data, split.scored_name, split.scored, split.note)
    )
    _score(score_set, data, splitting, benchmark, compare, single, fusion)
    if network and fusion == "all" and not split.tuning:
        suites.score_triples_for_selection(
            score_set, splitting.probe_sets(data, split.validation), views, compare
        )
    if paper_tables:
        everyone = not seen_subjects(card, data)
        _score_same_condition(score_set, data, split, compare, everyone, single, fusion != "none")
    if model == "stage1":
        _add_forgetting(score_set, card)
    for name, points in card.curves.items():
        score_set.add_curve({"protocol": "training"}, name, *zip(*points, strict=True))
    score_set.facts |= {"source": source, "varied": varied}
    score_set.write(scores)


def score_pixels(
    job: Job,
    *,
    store: Path,
    scores: Path,
    splitting: Splitting,
    benchmark: Benchmark,
    fusion: Fusion,
    paper_tables: bool,
    source: str,
    everyone: bool,
    any_direction: bool = False,
) -> None:
    """`everyone` follows the model that the paper's tables set beside the control."""
    data = open_store(store)
    split, views = splitting.of(data), len(data.labels("view"))
    compare = by_pixels(data.geis, views, mirrored if any_direction else None)
    score_set = ScoreSet(
        facts=score_facts("pixels", None, data, split.scored_name, split.scored, split.note)
    )
    _score(score_set, data, splitting, benchmark, compare, True, fusion)
    if paper_tables:
        _score_same_condition(score_set, data, split, compare, everyone, True, True)
    score_set.facts["source"] = source
    score_set.write(scores)


def _score(
    score_set: ScoreSet,
    data: Store,
    splitting: Splitting,
    benchmark: Benchmark,
    compare: Comparer,
    single: bool,
    fusion: Fusion,
) -> None:
    index, partition = data.of_subjects(splitting.of(data).scored), splitting.partition
    listed = (
        (partition.probes, partition.gallery) if partition and not splitting.tuning else ((), ())
    )
    suites.score_benchmark(
        score_set, index, compare, benchmark, splitting.gallery, listed, single, fusion
    )


def _score_same_condition(
    score_set: ScoreSet,
    data: Store,
    split: Split,
    compare: Comparer,
    everyone: bool,
    single: bool,
    fused: bool,
) -> None:
    base: dict[str, Any] = {}
    index = data.of_subjects(split.scored)
    if everyone and not split.tuning:
        base, index = {"split": "all"}, data.index
    suites.score_same_condition(
        score_set, base, same_condition_probe_sets(index), compare, single, fused
    )


def _add_forgetting(score_set: ScoreSet, card: Card) -> None:
    score_set.facts["steps"] = [step.views for step in card.steps]
    for view in card.steps[0].validation:
        after_each = [step.validation[view] for step in card.steps]
        place = {"protocol": "same_view", "split": "validation", "view": view}
        score_set.add_curve(place, "after_step", range(1, len(after_each) + 1), after_each)
