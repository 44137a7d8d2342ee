"""SMViT's Algorithm 1 (pretraining and view factors) and Algorithm 2 (one view a job)."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gait.config.settings import Precision, SmvitTraining
from gait.data.frame_splits import Frames
from gait.data.store import open_store
from gait.files import atomic, write_text
from gait.models import smvit
from gait.models.card import Card, Network
from gait.models.model_file import load_networks, save_networks
from gait.progress import log
from gait.stages.job import Job
from gait.stages.smvit_frames import Sampling
from gait.stages.subjects import lineage
from gait.training.device import Compute, DeviceArray, choose_compute
from gait.training.inference import for_inference, infer
from gait.training.inputs import unpack_frames
from gait.training.loop import History, Schedule, Task, seed_everything, train
from gait.training.samplers import shuffled_batches
from gait.training.step import Batch

# The rate falls to zero over the last third, since the last epoch is the one reported.
DECAY = 1 / 3


def _inputs(frames: Frames, compute: Compute) -> Callable[[np.ndarray], Tensor]:
    on_device = DeviceArray(frames.packed, compute)
    return lambda rows: unpack_frames(on_device[rows])[:, None]


def _kept_maps(
    features: Callable[[Tensor], Tensor], frames: Frames, compute: Compute
) -> Callable[[np.ndarray], Tensor]:
    """The frozen extractor's maps, made once for all epochs: channels-last, 25 kB a frame."""
    rows = np.arange(len(frames.packed))
    with compute.autocast():
        maps = infer(
            lambda x: features(x).permute(0, 2, 3, 1), _inputs(frames, compute), rows, torch.float16
        )
    on_device = DeviceArray(maps, compute)
    return lambda rows: on_device[rows].to(compute.dtype).permute(0, 3, 1, 2)


def train_classifier(
    job: Job,
    network: nn.Module,
    inputs: Callable[[np.ndarray], Tensor],
    frames: Frames,
    classes: int,
    settings: SmvitTraining,
    seed: object,
    compute: Compute,
    validate: bool,
) -> History:
    """Train by weighted cross-entropy on the frames that are not held out."""
    training, held_out = np.flatnonzero(~frames.held_out), np.flatnonzero(frames.held_out)
    weights = None
    if settings.class_weights == "balanced":
        counts = np.bincount(frames.labels[training], minlength=classes).clip(1)
        weights = compute.send((counts.mean() / counts).astype(np.float32))

    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        for chosen in shuffled_batches(len(training), settings.batch_size, rng):
            yield inputs(training[chosen]), compute.send(frames.labels[training[chosen]])

    def accuracy() -> tuple[float, float]:
        with compute.autocast():
            named = infer(network, inputs, held_out, least_batch=settings.batch_size).argmax(1)
        return 100 * float((named == frames.labels[held_out]).mean()), 0.0

    task = Task(
        network,
        batches,
        lambda images, labels: {"softmax": F.cross_entropy(network(images), labels, weights)},
        accuracy if validate else None,
    )
    an_epoch = -(-len(training) // settings.batch_size)
    schedule = Schedule(settings.epochs * an_epoch, an_epoch, settings.learning_rate, decay=DECAY)
    return train(task, schedule, seed, compute, job)


def pretrain(
    job: Job,
    *,
    store: Path,
    extractor: Path,
    view: str,
    sampling: Sampling,
    settings: SmvitTraining,
    seed: int,
    precision: Precision,
) -> None:
    """Train the extractor under a classifier of its own, and keep the extractor alone."""
    data, compute = open_store(store), choose_compute(precision)
    subjects = sampling.subjects(data)
    seed_everything(seed, "smvit")
    network = nn.Sequential(smvit.extractor(), smvit.classifier(len(subjects)))
    frames = sampling.frames(data, view)
    inputs = _inputs(frames, compute)
    history = train_classifier(
        job, network, inputs, frames, len(subjects), settings, seed, compute, validate=False
    )
    card = Card(
        model="smvit_extractor",
        networks={"extractor": Network(architecture="smvit_extractor")},
        inputs="frame",
        height=smvit.FRAME_SIZE,
        width=smvit.FRAME_SIZE,
        lineage=lineage(None, data, subjects),
        seed=seed,
        settings={"smvit": settings.model_dump()},
        training_seconds=history.seconds,
        devices=history.devices,
    )
    save_networks(extractor, {"extractor": network[0]}, card)


def _frozen(extractor: Path, compute: Compute) -> tuple[nn.Module, Card]:
    networks, card = load_networks(extractor)
    return for_inference(networks["extractor"], compute), card


def mean_feature(
    job: Job, *, store: Path, extractor: Path, mean: Path, view: str, sampling: Sampling
) -> None:
    """A view's mean map, from its training frames alone and without their labels."""
    compute, frames = choose_compute("fp32"), sampling.frames(open_store(store), view)
    network, inputs = _frozen(extractor, compute)[0], _inputs(frames, compute)
    training = np.flatnonzero(~frames.held_out)
    total = torch.zeros(smvit.FEATURE_SHAPE, dtype=torch.float64, device=compute.device)
    for rows in np.array_split(training, len(training) // 128 + 1):
        total += network(inputs(rows)).sum(0)
    with atomic(mean) as scratch:
        scratch.write_bytes(safetensors.torch.save({"mean": (total / len(training)).float().cpu()}))


def load_factor(reference_mean: Path, mean: Path) -> Tensor:
    reference, view = (safetensors.torch.load_file(path)["mean"] for path in (reference_mean, mean))
    return smvit.view_factor(reference, view)


def train_view(
    job: Job,
    *,
    store: Path,
    extractor: Path,
    reference_mean: Path,
    mean: Path,
    previous: Path | None = None,
    checkpoint: Path,
    outcome: Path,
    view: str,
    convert: bool,
    sampling: Sampling,
    settings: SmvitTraining,
    seed: int,
    precision: Precision,
) -> None:
    """Train one view's classifier, afresh or from its neighbour's, and name the held-out frames."""
    data, compute = open_store(store), choose_compute(precision)
    subjects, frames = sampling.subjects(data), sampling.frames(data, view)
    frozen, pretrained = _frozen(extractor, compute)
    factor = load_factor(reference_mean, mean).to(compute.device) * convert
    seed_everything(seed, "smvit", view)
    network = (
        load_networks(previous)[0]["classifier"] if previous else smvit.classifier(len(subjects))
    )

    def features(images: Tensor) -> Tensor:
        return smvit.convert_view(frozen(images), factor)

    history = train_classifier(
        job,
        network,
        _kept_maps(features, frames, compute),
        frames,
        len(subjects),
        settings,
        (seed, view),
        compute,
        validate=True,
    )
    log.debug(
        f"{history.scores[0]:.1f}% after the first epoch, {history.scores[-1]:.1f}% after the last."
    )
    # Through the extractor again, in fp32, so that the model file gives the same answers.
    held_out = np.flatnonzero(frames.held_out)
    named = infer(lambda x: network(features(x)), _inputs(frames, compute), held_out).argmax(1)
    classifier = Network(architecture="smvit_classifier", arguments={"subjects": len(subjects)})
    update = {
        "model": "smvit_classifier",
        "networks": {"classifier": classifier},
        "lineage": lineage(pretrained, data, subjects),
        "settings": {
            "smvit": settings.model_dump() | {"frames_per_walk": sampling.frames_per_walk},
            "split": sampling.split,
        },
        "training_seconds": history.seconds,
        "devices": pretrained.devices_and(history.devices),
        "views": [view],
        "subjects": subjects,
    }
    save_networks(checkpoint, {"classifier": network}, pretrained.model_copy(update=update))
    write_text(outcome, json.dumps(asdict(history) | {"named": named.tolist()}))


def package_model(
    job: Job,
    *,
    extractor: Path,
    reference_mean: Path,
    means: list[Path],
    classifiers: list[Path],
    model_file: Path,
    changes: list[str],
) -> None:
    loaded = [load_networks(path) for path in classifiers]
    views, card = [card.views[0] for _, card in loaded], loaded[0][1]
    shape = {"views": len(views), "subjects": len(card.subjects)}
    network, (frozen, pretrained) = smvit.Smvit(**shape), load_networks(extractor)
    network.extractor = frozen["extractor"]
    network.classifiers = nn.ModuleList(networks["classifier"] for networks, _ in loaded)
    network.factors = torch.stack([load_factor(reference_mean, mean) for mean in means])
    seconds = pretrained.training_seconds + sum(card.training_seconds for _, card in loaded)
    update = {
        "model": "smvit",
        "networks": {"smvit": Network(architecture="smvit", arguments=shape)},
        "views": views,
        "changes": changes,
        "training_seconds": seconds,
        "devices": card.devices_and(name for _, each in loaded for name in each.devices),
    }
    save_networks(model_file, {"smvit": network}, card.model_copy(update=update))
