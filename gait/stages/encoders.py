"""Training an encoder on all views at once: ours, a published baseline, or the user's own."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gait.config.settings import EncoderTraining, Feeding, Precision
from gait.data.store import open_store
from gait.models.card import Card, Network
from gait.models.clips import ClipsEncoder
from gait.models.embedder import Embedder, split_output
from gait.models.model_file import build, load_networks, save_networks
from gait.stages.job import Job
from gait.stages.splitting import Splitting
from gait.stages.subjects import lineage, require_unseen
from gait.training.augmentation import augment, draw_builds
from gait.training.device import choose_compute
from gait.training.direction import mirror_some
from gait.training.discriminant import solve_last_layers
from gait.training.inference import infer, require_spread
from gait.training.inputs import Walks, inputs_of
from gait.training.loop import History, Schedule, Task, seed_everything, train
from gait.training.losses import CosineSoftmax, triplet_loss
from gait.training.optimisers import Optimiser
from gait.training.samplers import SubjectSampler
from gait.training.step import Batch
from gait.training.traits import with_traits
from gait.training.validation import Validation

BATCHES_AN_EPOCH = 100
MOST_VALIDATIONS = 20
# At a third of the work each, validation then adds a twentieth.
TRAINED_A_VALIDATED_WALK = 7
POINTS_A_CURVE = 100


def train_encoder(
    job: Job,
    *,
    store: Path,
    checkpoint: Path,
    previous: Path | None = None,
    model: str,
    network: Network,
    settings: EncoderTraining,
    further: dict[str, Any],
    feeding: Feeding,
    encoder: str | None = None,
    splitting: Splitting,
    seed: int,
    precision: Precision,
    changes: list[str],
    any_direction: bool = False,
) -> None:
    """A triplet loss and a cosine softmax for each part, and its own. The last epoch is kept.

    `further` has the rest of its section, which shaped `network` and `feeding`, for the model file.
    """
    data, compute = open_store(store), choose_compute(precision)
    split = splitting.of(data)
    seed_everything(seed, model)
    if previous:
        networks, earlier = load_networks(previous, encoder, as_trained=False)
        require_unseen(earlier, data, split)
        trained, network = networks["encoder"], earlier.networks["encoder"]
    else:
        network.user_class = (encoder or "").rpartition(":")[2]
        trained, earlier = build(network, encoder), None

    samples = data.of_subjects(split.train_without_selection)
    rows, people = samples.index.to_numpy(), pd.factorize(samples.subject)[0]
    walks = Walks.stored(data, rows)
    inputs = inputs_of(walks, feeding, compute, hold=True)
    geis = [inputs_of(walks, Feeding(), compute)] if isinstance(trained, ClipsEncoder) else []
    labels, subjects, builds = people, people.max() + 1, None
    if settings.bodies > 1:
        builds = draw_builds(subjects, settings.bodies, data.height)
        labels = (labels + np.arange(0, len(builds), subjects)[:, None]).ravel()
    weights = np.resize(np.where(samples.condition == "cl", 1 + settings.coats, 1), len(labels))
    sampler = SubjectSampler(labels, settings.batch_size, settings.walks_per_subject, weights)

    compute.place(trained)
    with torch.no_grad():
        shape = split_output(trained.eval()(inputs(np.arange(2))))[0].shape
    parts, scale, smoothing = shape[1:-1].numel(), settings.softmax_scale, settings.label_smoothing
    softmax = CosineSoftmax(parts, shape[-1], labels.max() + 1, scale, smoothing)
    whole = nn.ModuleList([trained, softmax])
    whole.register_buffer("builds", builds, persistent=False)
    flip = 0.5 if any_direction else settings.flip

    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        for part in sampler.batches(rng):
            images, *more = (each(part % len(rows), rng) for each in (inputs, *geis))
            yield images, compute.send(labels[part]), *more

    def mirrored(images: Tensor) -> Tensor:
        return mirror_some(images, flip) if flip else images

    def loss(images: Tensor, labels: Tensor, *more: Tensor) -> dict[str, Tensor]:
        theirs = None if builds is None else whole.get_buffer("builds")[labels]
        changed = (augment(mirrored(each), settings, theirs) for each in (images, *more))
        embeddings, its_own = split_output(trained(*changed))
        positives = sampler.per_subject - 1
        losses = {
            "triplet": triplet_loss(
                embeddings, labels, settings.margin, positives, settings.distance
            )
        }
        if settings.softmax_weight:
            losses["softmax"] = settings.softmax_weight * softmax(embeddings, labels)
        return losses | dict(its_own)

    held_out = tuple({*split.validation} - {*split.train_without_selection})
    validation = Validation.of(data.of_subjects(held_out))
    encode = Embedder(trained, distance=settings.distance).encode
    watched = inputs_of(Walks.stored(data, validation.rows), feeding, compute)

    def validate() -> tuple[float, float]:
        with compute.autocast():
            embeddings = infer(encode, watched, np.arange(len(validation.rows)))
        return validation.rank1(embeddings, None if settings.distance == "cosine" else parts), 0.0

    schedule = schedule_of(settings)
    affordable = schedule.total * sampler.batch_size // TRAINED_A_VALIDATED_WALK
    validations = np.clip(affordable // max(len(validation.rows), 1), 2, MOST_VALIDATIONS)
    spread_out = np.arange(len(rows))[:: len(rows) // 64 + 1]
    task = Task(
        whole,
        batches,
        loss,
        validate if held_out else None,
        check=lambda: require_spread(infer(encode, inputs, spread_out)),
        validate_every=int(-(-schedule.epochs // validations)),
    )
    history = train(task, schedule, (seed, model), compute, job)
    if isinstance(trained, ClipsEncoder):
        started = time.monotonic()
        as_tested = feeding.model_copy(update={"count": feeding.test_count})
        whole_walks = inputs_of(walks, as_tested, compute)
        solve_last_layers(trained, lambda some: mirrored(whole_walks(some)), people, compute)
        history.seconds += time.monotonic() - started

    card = Card(
        model=model,
        networks={"encoder": network},
        inputs=feeding.inputs,
        height=data.height,
        width=data.width,
        clips=feeding.test_count,
        distance=settings.distance,
        lineage=lineage(earlier, data, split.train_without_selection),
        seed=seed,
        settings={model: settings.model_dump() | further},
        changes=changes,
        training_seconds=history.seconds,
        devices=history.devices,
        curves=_curves(history),
    )
    save_networks(checkpoint, {"encoder": trained}, with_traits(card, trained, compute))


def schedule_of(settings: EncoderTraining) -> Schedule:
    total, is_cosine = settings.batches, settings.schedule == "cosine"
    steps = () if is_cosine else settings.milestones
    return Schedule(
        total,
        -(-total // -(-total // BATCHES_AN_EPOCH)),
        settings.learning_rate,
        Optimiser(settings.optimizer, settings.weight_decay, settings.momentum),
        settings.warm_up,
        (1 - settings.warm_up) * is_cosine,
        tuple(round(at * total if at < 1 else at) for at in steps),
        settings.step_factor,
    )


def _curves(history: History) -> dict[str, list[tuple[int, float]]]:
    """Each loss as means over equal stretches, and the validation scores."""
    total = len(history.losses)
    stretches = np.array_split(np.arange(total), min(total, POINTS_A_CURVE))
    curves = {
        name: [
            (int(at[-1]) + 1, float(f"{np.mean(part[at[0] : at[-1] + 1]):.4g}")) for at in stretches
        ]
        for name, part in history.parts.items()
    }
    scores = [*zip(history.scored_at, history.scores, strict=True)]
    return curves | ({"validation": scores} if scores else {})
