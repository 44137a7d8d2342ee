"""Scoring a trained model, with no training, on the subjects of a data set that it has not seen."""

import tempfile
from pathlib import Path

import pandas as pd

from gait.data.layouts import Layout
from gait.data.prepare import Preparation, prepare
from gait.data.store import Store
from gait.data.summary import summarise
from gait.datasets import DATASETS
from gait.errors import GaitError
from gait.evaluation import suites
from gait.evaluation.comparers import by_embedding, by_pixels
from gait.evaluation.protocols import standard_probe_sets
from gait.evaluation.score_set import ScoreSet
from gait.processes import usable_cores
from gait.progress import log
from gait.recognition.model import Model, warn_if_simulated
from gait.reporting.model_tables import PROTOCOL_TITLES
from gait.reporting.results import shown, where
from gait.reporting.table import Table
from gait.stages.embed import embed_rows, fuser
from gait.stages.facts import score_facts
from gait.stages.subjects import seen_subjects


def evaluate(model: Model, source: Path, layout: Layout) -> pd.DataFrame:
    """Rows as in `scores.csv`, for the model and the pixel control."""
    preparation = Preparation(layout, model.card.height, keep_frames=model.card.inputs == "clips")
    with tempfile.TemporaryDirectory() as folder:
        store = prepare(source, Path(folder) / "store.h5", preparation, usable_cores())
        log.info(summarise(store))
        return _score(model, store)


def _score(model: Model, store: Store) -> pd.DataFrame:
    card = model.card
    if card.inputs == "clips" and not store.has_frames:
        raise GaitError(f"{card.model} needs silhouette frames, and this source holds only GEIs.")
    warn_if_simulated(card, store.simulated)
    seen = seen_subjects(card, store)
    unseen = tuple(subject for subject in store.labels("subject") if subject not in seen)
    if seen:
        log.info(f"Left out: {len(seen)} subjects that the model was trained or selected on.")
    if len(unseen) < 2:
        raise GaitError(
            "The model has seen all, or all but one, of these subjects, so there is nobody to "
            "score. If they are other people with the same names, rename them."
        )
    index, views = store.of_subjects(unseen), tuple(store.labels("view"))
    probe_sets = standard_probe_sets(index, DATASETS[store.dataset].gallery)
    embeddings = embed_rows(model.network.encoder, card, store, index.index.to_numpy())
    embed = fuser(embeddings, model.network.re_embedder)
    tables = []
    for name, its_card, compare in (
        ("pixels", None, by_pixels(store.geis, len(views))),
        (card.model, card, by_embedding(embed, len(views))),
    ):
        score_set = ScoreSet(facts=score_facts(name, its_card, store, "unseen", unseen, ""))
        suites.score_single_views(score_set, probe_sets, views, compare)
        suites.score_fused_views(score_set, probe_sets, views, compare, "spread")
        tables.append(score_set.table("scores"))
    return pd.concat(tables, ignore_index=True)


def summary_table(scores: pd.DataFrame) -> Table:
    means = where(scores, probe_views="mean", metric="rank1", protocol=(*PROTOCOL_TITLES,))
    rows: list[dict[str, object]] = []
    for (protocol, condition), here in means.groupby(["protocol", "condition"], sort=False):
        size = here.gallery_size.iloc[0]
        rows.append(
            {"Protocol": protocol, "Condition": condition}
            | {"Gallery size": size, "Chance": f"{100 / size:.1f}"}
            | {model: shown(where(here, model=model), interval=True) for model in here.model}
        )
    last = scores.iloc[-1]
    notes = f" Not as published: {last.note}." * bool(last.note)
    provenance = f"Data: {last.dataset}; trained on {last.trained_on}.{notes}"
    return Table("Unseen subjects", "Rank-1 in percent, with its 95% interval.", provenance, rows)
