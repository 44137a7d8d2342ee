"""Training an encoder on all views at once: our parts models, or the user's own."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gait.config.settings import EncoderTraining, Precision
from gait.data.store import open_store
from gait.models.card import Card, Network
from gait.models.embedder import Embedder
from gait.models.model_file import build, load_networks, save_networks
from gait.stages.job import Job
from gait.stages.subjects import Splitting, lineage, require_unseen
from gait.training.augmentation import augment
from gait.training.device import choose_compute
from gait.training.direction import mirror_some
from gait.training.inference import infer, require_spread
from gait.training.inputs import ClipInputs, GeiInputs, Inputs
from gait.training.loop import Schedule, Task, seed_everything, train
from gait.training.losses import CosineSoftmax, triplet_loss
from gait.training.samplers import SubjectSampler
from gait.training.step import Batch

BATCHES_AN_EPOCH = 100
WARM_UP = 0.05


def train_encoder(
    job: Job,
    *,
    store: Path,
    checkpoint: Path,
    previous: Path | None = None,
    model: str,
    network: Network,
    settings: EncoderTraining,
    encoder: str | None = None,
    clips: int = 0,
    test_clips: int = 0,
    splitting: Splitting,
    seed: int,
    precision: Precision,
    changes: list[str],
    any_direction: bool = False,
) -> None:
    """A triplet loss and a cosine softmax for each part. The last epoch is kept."""
    data, compute = open_store(store), choose_compute(precision)
    split = splitting.of(data)
    seed_everything(seed, model)
    if previous:
        networks, earlier = load_networks(previous, encoder, as_trained=False)
        require_unseen(earlier, data, split)
        trained, network = networks["encoder"], earlier.networks["encoder"]
    else:
        trained, earlier = build(network, encoder), None

    samples = data.of_subjects(split.train_without_selection)
    rows, labels = samples.index.to_numpy(), pd.factorize(samples.subject)[0]
    inputs: Inputs
    if clips:
        inputs = ClipInputs(
            data.frames(rows), samples.frames.to_numpy(), clips, data.width, compute
        )
    else:
        inputs = GeiInputs(data.geis[rows], compute)
    weights = np.where(samples.condition == "cl", 1 + settings.coats, 1)
    sampler = SubjectSampler(labels, settings.batch_size, settings.walks_per_subject, weights)

    compute.place(trained)
    with torch.no_grad():
        shape = trained.eval()(inputs(np.arange(2))).shape
    softmax = CosineSoftmax(shape[1:-1].numel(), shape[-1], labels.max() + 1)

    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        return ((inputs(part, rng), compute.send(labels[part])) for part in sampler.batches(rng))

    def loss(images: Tensor, labels: Tensor) -> Tensor:
        images = mirror_some(images) if any_direction else images
        embeddings = trained(augment(images, settings.augmentation, settings.coats))
        triplets = triplet_loss(embeddings, labels, settings.margin, sampler.per_subject - 1)
        return triplets + settings.softmax_weight * softmax(embeddings, labels)

    epochs = -(-settings.batches // BATCHES_AN_EPOCH)
    schedule = Schedule(
        epochs,
        settings.batches // epochs,
        settings.learning_rate,
        settings.weight_decay,
        WARM_UP,
        1 - WARM_UP,
    )
    spread_out = np.arange(len(rows))[:: len(rows) // 64 + 1]
    task = Task(
        nn.ModuleList([trained, softmax]),
        batches,
        loss,
        check=lambda: require_spread(infer(Embedder(trained).encode, inputs, spread_out)),
    )
    history = train(task, schedule, (seed, model), compute, job.resume)

    card = Card(
        model=model,
        networks={"encoder": network},
        inputs="clips" if clips else "gei",
        height=data.height,
        width=data.width,
        clips=test_clips,
        lineage=lineage(earlier, data, split.train_without_selection),
        seed=seed,
        settings={model: settings.model_dump()},
        changes=changes,
        training_seconds=history.seconds,
        devices=history.devices,
    )
    save_networks(checkpoint, {"encoder": trained}, card)
