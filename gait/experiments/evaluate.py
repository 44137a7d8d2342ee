"""Scoring a trained model, with no training, on the subjects of a data set that it has not seen."""

from pathlib import Path

import pandas as pd

from gait.data.alignment import mirrored
from gait.data.layouts import Layout
from gait.data.store import Store
from gait.datasets import DATASETS
from gait.errors import GaitError
from gait.evaluation import suites
from gait.evaluation.comparers import by_pixels
from gait.evaluation.protocols import describe_gallery, standard_probe_sets
from gait.evaluation.score_set import ScoreSet
from gait.experiments.embedding import store_for
from gait.progress import log
from gait.recognition.model import Model
from gait.reporting.cells import Row
from gait.reporting.model_tables import PROTOCOL_TITLES
from gait.reporting.results import shown, where
from gait.reporting.table import Table
from gait.stages.embed import comparer, embed_rows
from gait.stages.facts import score_facts
from gait.stages.subjects import namesakes, seen_subjects


def evaluate(model: Model, source: Path, layout: Layout) -> pd.DataFrame:
    """Rows as in `scores.csv`, for the model and the pixel control."""
    with store_for(model, source, layout) as store:
        return _score(model, store)


def _score(model: Model, store: Store) -> pd.DataFrame:
    card = model.card
    seen = seen_subjects(card, store)
    unseen = tuple(subject for subject in store.labels("subject") if subject not in seen)
    if seen:
        log.info(f"Left out: {len(seen)} subjects that the model was trained or selected on.")
    dataset = DATASETS[store.dataset]
    if card.has_unknown_subjects and dataset.layout and dataset.splits and not store.simulated:
        test = {*[*dataset.splits.values()][-1](store.labels("subject")).test}
        unseen = tuple(subject for subject in unseen if subject in test)
        log.info(
            f"Only {dataset.title}'s test subjects are scored, as the others may have trained it."
        )
    if len(unseen) < 2 and seen:
        raise GaitError(
            "The model has seen all, or all but one, of these subjects, so there is nobody to "
            "score. If they are other people with the same names, rename them."
        )
    if len(unseen) < 2:
        raise GaitError(
            f"There is only one subject, {unseen[0]}, and a ranking needs two or more. If there "
            "are more, check that {subject} in the layout stands for each person's folder."
        )
    note = ""
    if alike := namesakes(card, store, unseen):
        note = f"{len(alike)} subjects share a name but no walk with the training subjects"
    index, views = store.of_subjects(unseen), tuple(store.labels("view"))
    rows = index.index.to_numpy()
    probe_sets = standard_probe_sets(index, dataset.gallery)
    if chosen := describe_gallery(index, dataset.gallery):
        log.info(f"The gallery is {chosen}.")
    embeddings = embed_rows(model.network.encoder, card, store, rows, dataset.any_direction)
    tables = []
    for name, its_card, compare in (
        (
            "pixels",
            None,
            by_pixels(store.geis, len(views), mirrored if dataset.any_direction else None),
        ),
        (card.model, card, comparer(embeddings, model.network.re_embedder, len(views))),
    ):
        score_set = ScoreSet(
            facts=score_facts(
                name,
                its_card,
                store,
                "test" if card.has_unknown_subjects else "unseen",
                unseen,
                note,
            )
        )
        suites.score_single_views(score_set, probe_sets, views, compare)
        suites.score_fused_views(score_set, probe_sets, views, compare, "spread")
        tables.append(score_set.table("scores"))
    return pd.concat(tables, ignore_index=True)


def summary_table(scores: pd.DataFrame) -> Table:
    means = where(scores, probe_views="mean", metric="rank1", protocol=(*PROTOCOL_TITLES,))
    rows: list[Row] = []
    for (protocol, condition), here in means.groupby(["protocol", "condition"], sort=False):
        size = here.gallery_size.iloc[0]
        row: Row = {"Protocol": protocol, "Condition": condition}
        row |= {"Gallery size": size, "Chance": f"{100 / size:.1f}"}
        rows.append(
            row | {name: shown(where(here, model=name), interval=True) for name in here.model}
        )
    last = scores.iloc[-1]
    notes = f" Notes: {last.note}." if last.note else ""
    provenance = f"Data: {last.dataset}; trained on {last.trained_on}.{notes}"
    return Table(
        "Unseen subjects" if last.split == "unseen" else "Subjects that may have been seen",
        "Rank-1 in percent, with its 95% interval.",
        provenance,
        rows,
    )
