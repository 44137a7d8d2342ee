"""A model's embeddings of a whole source, with their labels."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from gait.data.layouts import Layout
from gait.data.prepare import Preparation, prepare
from gait.data.store import LABELS, Store, is_store
from gait.data.summary import summarise
from gait.data.survey import open_source_store
from gait.errors import GaitError
from gait.files import atomic
from gait.processes import usable_cores
from gait.progress import log
from gait.recognition.model import Model, warn_if_simulated
from gait.stages.embed import embed_rows, fusers
from gait.stages.facts import model_notes


@contextmanager
def store_for(model: Model, source: Path, layout: Layout) -> Iterator[Store]:
    """The source as this model takes it. A store of the right size is read where it lies."""
    card = model.card
    with tempfile.TemporaryDirectory() as folder:
        store = open_source_store(source, layout.dataset) if is_store(source) else None
        if store is None or store.height != card.height:
            preparation = Preparation(layout, card.height, keep_frames=card.inputs != "gei")
            store = prepare(source, Path(folder) / "store.h5", preparation, usable_cores())
            log.info(summarise(store))
        if card.inputs != "gei" and not store.has_frames:
            raise GaitError(
                f"{card.model} needs silhouette frames, and this source holds only GEIs."
            )
        warn_if_simulated(card, store.simulated)
        yield store


def write_embeddings(model: Model, source: Path, layout: Layout, out: Path) -> tuple[int, ...]:
    """Each walk as it was recorded, in the order of a store. Returns the embeddings' shape."""
    card = model.card
    with store_for(model, source, layout) as store:
        rows = store.index.index.to_numpy()
        embedded = embed_rows(model.network.encoder, card, store, rows)
    values = embedded.values
    if model.network.re_embedder:
        values = fusers(embedded, model.network.re_embedder)[0](rows[:, None])
    if card.parts > 1:
        values = values.reshape(len(rows), card.parts, -1)
    arrays = {name: store.index[name].to_numpy(str) for name in LABELS}
    arrays |= {
        "distance": np.array(card.distance),
        "notes": np.array(model_notes(card, store), str),
    }
    with atomic(out) as scratch, scratch.open("wb") as file:
        np.savez(file, embeddings=values, allow_pickle=False, **arrays)
    return values.shape
