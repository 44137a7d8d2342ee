"""Stage 2: one view group of the re-embedder, on frozen Stage 1 embeddings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from torch import Tensor

from gait.config.settings import Precision, Stage2Step
from gait.data.store import open_store
from gait.evaluation.protocols import walks_of
from gait.models.card import Network
from gait.models.embedder import unit_embedding
from gait.models.model_file import load_networks, save_networks
from gait.models.re_embedder import ReEmbedder
from gait.stages.embedding_file import read_embeddings
from gait.stages.job import Job
from gait.stages.splitting import Splitting
from gait.stages.triplet_steps import MOST_WALKS_A_SUBJECT, Validator, finish_step, step_schedule
from gait.training.device import DeviceArray, choose_compute
from gait.training.inference import infer
from gait.training.loop import Task, seed_everything, train
from gait.training.losses import triplet_loss
from gait.training.samplers import SubjectSampler
from gait.training.step import Batch
from gait.views import Views


def train_group(
    job: Job,
    *,
    store: Path,
    embeddings: Path,
    checkpoint: Path,
    previous: Path | None = None,
    number: int,
    views: Views,
    settings: Stage2Step,
    splitting: Splitting,
    seed: int,
    precision: Precision,
) -> None:
    """Train on the group from the one before, masking the views that a walk lacks."""
    data, compute, stage1 = (
        open_store(store),
        choose_compute(precision),
        read_embeddings(embeddings),
    )
    split = splitting.of(data)
    seed_everything(seed, "stage2")
    if previous:
        networks, earlier = load_networks(previous)
        network, design = networks["re_embedder"], earlier.networks["re_embedder"]
    else:
        shape = {"size": stage1.values.shape[1]}
        shape |= settings.model_dump(include={"layers", "heads", "feed_forward", "dropout"})
        design = Network(architecture="re_embedder", arguments=shape)
        network, earlier = ReEmbedder(**shape), None

    samples = data.of_subjects(split.train)
    walks = walks_of(samples[samples.view.isin(views)], split.train)
    rows = np.stack(list(walks.rows.values()), 1)
    sampler = SubjectSampler(walks.subjects, settings.batch_size, MOST_WALKS_A_SUBJECT)
    on_device = DeviceArray(stage1.values, compute)

    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        for chosen in sampler.batches(rng):
            slots = rng.permuted(rows[chosen], axis=1)
            # Absent views go last, so that those present fill the first slots, as in use.
            slots = np.take_along_axis(slots, np.argsort(slots < 0, 1, kind="stable"), 1)
            tokens = on_device[stage1.positions[slots.clip(0)]]
            yield tokens, compute.send(slots >= 0), compute.send(walks.subjects[chosen])

    def loss(tokens: Tensor, present: Tensor, labels: Tensor) -> dict[str, Tensor]:
        fused = network(tokens, present)
        return {"triplet": triplet_loss(fused, labels, settings.margin, sampler.per_subject - 1)}

    def embed(rows: np.ndarray) -> np.ndarray:
        return infer(
            lambda x: unit_embedding(network(x)), on_device.__getitem__, stage1.positions[rows]
        )

    validate = Validator(splitting.probe_sets(data, split.validation), [views], settings.margin)
    task = Task(network, batches, loss, lambda: validate(embed), keep_best=True)
    schedule = step_schedule(settings, len(rows), sampler.batch_size)
    history = train(task, schedule, (seed, "stage2", number), compute, job)

    before = earlier if earlier and number > 1 else stage1.card.model_copy(update={"steps": []})
    step = finish_step(views, history, {"+".join(views): history.scores[history.kept - 1]})
    update = {
        "model": "stage2",
        "networks": {"re_embedder": design},
        "settings": stage1.card.settings | {"stage2": settings.model_dump()},
        "training_seconds": before.training_seconds + history.seconds,
        "devices": before.devices_and(history.devices),
        "steps": [*before.steps, step],
    }
    save_networks(checkpoint, {"re_embedder": network}, stage1.card.model_copy(update=update))
