"""Embedding a store's sequences, and fusing those embeddings, always in fp32."""

from functools import partial
from pathlib import Path

import numpy as np
from torch import nn

from gait.data.store import Store, open_store
from gait.evaluation.comparers import Comparer, Embed, by_embedding
from gait.models.card import Card
from gait.models.embedder import Embedder
from gait.models.model_file import load_networks
from gait.stages.embedding_file import Embeddings, measure_of, write_embeddings
from gait.stages.job import Job
from gait.stages.splitting import Splitting
from gait.stages.subjects import seen_subjects
from gait.training import direction
from gait.training.device import choose_compute
from gait.training.inference import for_inference, infer, require_spread
from gait.training.inputs import Walks, feeding_of, inputs_of


def embed_store(
    job: Job,
    *,
    store: Path,
    checkpoint: Path,
    embeddings: Path,
    splitting: Splitting | None = None,
    encoder: str | None = None,
    any_direction: bool = False,
    as_trained: bool = True,
) -> None:
    """Embed the subjects whom `splitting` holds out, or without it everyone."""
    data = open_store(store)
    networks, card = load_networks(checkpoint, encoder, as_trained)
    index = data.index
    if splitting:
        split = splitting.of(data)
        unseen = {*split.validation} - seen_subjects(card, data, count_selection=False)
        index = data.of_subjects(
            (*unseen, *split.scored) if card.lineage[-1].dataset == data.dataset else split.scored
        )
    rows = index.index.to_numpy()
    embedded = embed_rows(networks["encoder"], card, data, rows, any_direction)
    require_spread(embedded.values[:: len(rows) // 1000 + 1])
    write_embeddings(embeddings, embedded)


def embed_rows(
    encoder: nn.Module, card: Card, store: Store, rows: np.ndarray, any_direction: bool = False
) -> Embeddings:
    compute = choose_compute("fp32")
    inputs = inputs_of(Walks.stored(store, rows), feeding_of(card), compute)
    encode, mirrored = Embedder(for_inference(encoder, compute), None, card.distance).encode, None
    if any_direction:
        values, mirrored = direction.both_ways(encode, inputs, len(rows))
        direction.face_left(values, mirrored, direction.leftward(encode, card, compute))
    else:
        values = infer(encode, inputs, np.arange(len(rows)))
    return Embeddings(rows, values, card, mirrored)


def fusers(embeddings: Embeddings, re_embedder: nn.Module | None) -> list[Embed]:
    """Store rows [walk, view] to fused embeddings: by the re-embedder, or else by their mean.

    Where direction must not matter, a second gives those of the mirror images.
    """
    compute = choose_compute("fp32")
    model = for_inference(Embedder(nn.Identity(), re_embedder, embeddings.card.distance), compute)

    def embed(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        positions = embeddings.positions[rows]
        if re_embedder is None and rows.shape[1] == 1:
            return values[positions[:, 0]]
        return infer(model.fuse, lambda part: compute.send(values[part]), positions)

    ways = (embeddings.values, embeddings.mirrored)
    return [partial(embed, values) for values in ways if values is not None]


def comparer(embeddings: Embeddings, re_embedder: nn.Module | None, views: int) -> Comparer:
    plain, *mirrored = fusers(embeddings, re_embedder)
    return by_embedding(plain, views, next(iter(mirrored), None), measure_of(embeddings.card))
