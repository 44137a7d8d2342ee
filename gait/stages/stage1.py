"""Stage 1: one curriculum step of the CNN."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from torch import Tensor, nn

from gait.config.settings import Precision, Stage1Step
from gait.data.store import Store, open_store
from gait.models.card import Card, Network
from gait.models.cnn import GaitCnn
from gait.models.embedder import Embedder
from gait.models.model_file import load_networks, save_networks
from gait.stages.job import Job
from gait.stages.splitting import Splitting
from gait.stages.subjects import lineage
from gait.stages.triplet_steps import MOST_WALKS_A_SUBJECT, Validator, finish_step, step_schedule
from gait.training.device import Compute, choose_compute
from gait.training.direction import mirror_some
from gait.training.inference import infer
from gait.training.inputs import GeiInputs
from gait.training.loop import Task, seed_everything, train
from gait.training.losses import triplet_loss
from gait.training.samplers import SubjectSampler
from gait.training.step import Batch
from gait.views import Views

# Every view is scored after every step, on few enough walks that training stays the main cost.
MOST_WALKS_IN_SURVEY = 400


def train_step(
    job: Job,
    *,
    store: Path,
    checkpoint: Path,
    previous: Path | None = None,
    model: str,
    number: int,
    views: Views,
    settings: Stage1Step,
    splitting: Splitting,
    seed: int,
    precision: Precision,
    any_direction: bool = False,
) -> None:
    """Train on `views` from the step before, and keep the epoch that validates best."""
    data, compute = open_store(store), choose_compute(precision)
    split = splitting.of(data)
    seed_everything(seed, "stage1")
    if previous:
        networks, earlier = load_networks(previous)
        network, design = networks["encoder"], earlier.networks["encoder"]
    else:
        shape = {"height": data.height, "width": data.width, "dropout": settings.dropout}
        design = Network(architecture="cnn", arguments=shape)
        network, earlier = GaitCnn(data.height, data.width, settings.dropout), None

    samples = data.of_subjects(split.train)
    in_step = samples.view.isin(views).to_numpy()
    if settings.positives == "same_view":
        samples, weights = samples[in_step], None
    else:  # half of each subject's samples from the step's views, half from the others
        weights = np.where(in_step, max((~in_step).sum(), 1), in_step.sum()) / len(in_step)
    labels = pd.factorize(samples.subject)[0]
    sampler = SubjectSampler(labels, settings.batch_size, MOST_WALKS_A_SUBJECT, weights)
    inputs = GeiInputs(data.geis[samples.index], compute)

    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        return ((inputs(rows), compute.send(labels[rows])) for rows in sampler.batches(rng))

    def validator(subjects: tuple[str, ...], views: Views) -> Validator:
        return Validator(
            splitting.probe_sets(data, subjects), [(view,) for view in views], settings.margin
        )

    def embed(rows: np.ndarray) -> np.ndarray:
        return _embed(network, data, rows[:, 0], compute)

    validate = validator(split.validation, views)

    def loss(geis: Tensor, labels: Tensor) -> dict[str, Tensor]:
        embeddings = network(mirror_some(geis) if any_direction else geis)
        return {
            "triplet": triplet_loss(embeddings, labels, settings.margin, sampler.per_subject - 1)
        }

    task = Task(network, batches, loss, lambda: validate(embed), keep_best=True)
    schedule = step_schedule(settings, int(in_step.sum()), sampler.batch_size, len(views))
    history = train(task, schedule, (seed, "stage1", number), compute, job)

    started = time.monotonic()
    walks_each = len(data.index) / len(data.labels("subject")) / len(data.labels("view"))
    surveyed = splitting.probe_sets(
        data, split.validation[: max(2, int(MOST_WALKS_IN_SURVEY / walks_each))]
    )
    by_view = {
        view: Validator(surveyed, [(view,)], settings.margin)(embed)[0]
        for view in data.labels("view")
    }
    continued = earlier if earlier and number > 1 else None
    seconds = history.seconds + time.monotonic() - started
    card = Card(
        model=model,
        networks={"encoder": design},
        inputs="gei",
        height=data.height,
        width=data.width,
        lineage=lineage(earlier, data, split.train, split.validation),
        seed=seed,
        settings={"stage1": settings.model_dump()},
        training_seconds=seconds + (continued.training_seconds if continued else 0),
        devices=continued.devices_and(history.devices) if continued else history.devices,
        steps=[*(continued.steps if continued else []), finish_step(views, history, by_view)],
    )
    save_networks(checkpoint, {"encoder": network}, card)


def _embed(network: nn.Module, data: Store, rows: np.ndarray, compute: Compute) -> np.ndarray:
    with compute.autocast():
        inputs = GeiInputs(data.geis[rows], compute)
        return infer(Embedder(network).encode, inputs, np.arange(len(rows)))
