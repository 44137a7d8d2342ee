"""Scoring a trained model, with no training, on the subjects of a data set that it has not seen."""

from pathlib import Path

import pandas as pd

from gait.data.alignment import mirrored
from gait.data.layouts import Layout
from gait.data.partitions import Partition
from gait.data.store import Store
from gait.datasets import DATASETS
from gait.errors import GaitError
from gait.evaluation import suites
from gait.evaluation.comparers import by_pixels
from gait.evaluation.protocols import describe_gallery
from gait.evaluation.score_set import ScoreSet
from gait.experiments.embedding import store_for
from gait.progress import log
from gait.recognition.model import Model
from gait.stages.embed import comparer, embed_rows
from gait.stages.facts import score_facts
from gait.stages.splitting import partition_of, require_list
from gait.stages.subjects import namesakes, seen_subjects
from gait.training.inference import require_spread


def evaluate(
    model: Model, source: Path, layout: Layout, partition_file: Path | None = None
) -> pd.DataFrame:
    """Rows as in `scores.csv`, for the model and the pixel control."""
    dataset = DATASETS[layout.dataset]
    partition = partition_of(dataset, partition_file)
    require_list(dataset, partition, "--partition FILE.json")
    with store_for(model, source, layout) as store:
        may_have_trained = model.card.has_unknown_subjects and not store.simulated
        is_kept_to = partition_file or may_have_trained or not dataset.splits
        return _score(model, store, partition if is_kept_to else None)


def _score(model: Model, store: Store, partition: Partition | None) -> pd.DataFrame:
    card = model.card
    seen = seen_subjects(card, store)
    unseen = tuple(subject for subject in store.labels("subject") if subject not in seen)
    if seen:
        log.info(f"Left out: {len(seen)} subjects that the model was trained or selected on.")
    dataset, notes = DATASETS[store.dataset], []
    if partition:
        tested = {*partition.test}
        unseen = tuple(subject for subject in unseen if subject in tested)
        notes.append(partition.test_note(unseen))
        log.info(f"Only the {len(unseen):,} test subjects are scored.")
        if len(unseen) < 2 and not seen & tested:
            raise GaitError(f"There are under two test subjects: {notes[0]}.")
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
    if alike := namesakes(card, store, unseen):
        notes.append(f"{len(alike)} subjects share a name but no walk with the training subjects")
    note, listed = (
        "; ".join(filter(None, notes)),
        (partition.probes, partition.gallery) if partition else ((), ()),
    )
    index, views = store.of_subjects(unseen), tuple(store.labels("view"))
    rows = index.index.to_numpy()
    if chosen := describe_gallery(index, dataset.gallery):
        log.info(f"The gallery is {chosen}.")
    embeddings = embed_rows(model.network.encoder, card, store, rows, dataset.any_direction)
    require_spread(embeddings.values[:: len(rows) // 1000 + 1])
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
                "test" if partition else "all" if card.has_unknown_subjects else "unseen",
                unseen,
                note,
            )
        )
        suites.score_benchmark(
            score_set, index, compare, dataset.benchmark, dataset.gallery, listed
        )
        tables.append(score_set.table("scores"))
    return pd.concat(tables, ignore_index=True)
