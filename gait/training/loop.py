"""The one training loop."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gait.errors import GaitError
from gait.files import atomic, digest
from gait.progress import Progress, log
from gait.training.device import Compute
from gait.training.step import Batch, TrainingStep

# Epochs shorter than this are quicker to repeat than to save.
SECONDS_BETWEEN_SAVES = 5.0
# Large networks wait longer, so that saving takes about a twentieth of the time.
SECONDS_A_WEIGHT = 2e-6


@dataclass(frozen=True)
class Task:
    """`network` holds all that is trained.

    After each epoch `check` may stop the training, and `validate` gives (score, tie-breaking loss).
    """

    network: nn.Module
    batches: Callable[[np.random.Generator], Iterator[Batch]]
    loss: Callable[..., Tensor]
    validate: Callable[[], tuple[float, float]] | None = None
    keep_best: bool = False
    check: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Schedule:
    """The rate rises over the share `warm_up`, and falls on a cosine over the last `decay`."""

    epochs: int
    batches: int
    learning_rate: float
    weight_decay: float = 0.0
    warm_up: float = 0.0
    decay: float = 0.0

    def rate(self, batch: int) -> float:
        share = (batch + 0.5) / (self.epochs * self.batches)
        if share < self.warm_up:
            return self.learning_rate * share / self.warm_up
        if share > 1 - self.decay:
            return self.learning_rate * (1 - math.cos(math.pi * (1 - share) / self.decay)) / 2
        return self.learning_rate


@dataclass
class History:
    """`losses` has one entry a batch, `scores` one an epoch; `kept` counts epochs from 1."""

    losses: list[float] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    validation_losses: list[float] = field(default_factory=list)
    kept: int = 0
    seconds: float = 0.0
    devices: list[str] = field(default_factory=list)

    def last_is_best(self) -> bool:
        merits = [(s, -loss) for s, loss in zip(self.scores, self.validation_losses, strict=True)]
        return merits[-1] == max(merits)

    def still_improving(self) -> bool:
        return len(self.scores) > 1 and self.scores[-1] > max(self.scores[:-1])


def seed_everything(*key: object) -> np.random.Generator:
    """Seed torch from `key` alone, whatever this process did before, and return a NumPy stream."""
    seed = int(digest(key), 16)
    torch.manual_seed(seed)
    return np.random.default_rng(seed)


def train(
    task: Task, schedule: Schedule, seed: object, compute: Compute, resume: Path | None = None
) -> History:
    """Train `task.network` in place. Each epoch is seeded anew, so resuming changes no result."""
    network = task.network
    compute.place(network)
    step = TrainingStep(network, task.loss, schedule.weight_decay, compute)
    history, best, first_epoch = History(), {}, 0
    if resume and resume.exists():
        saved = torch.load(resume, map_location=compute.device, weights_only=True)
        step.restore(saved["step"])
        history, best, first_epoch = History(**saved["history"]), saved["best"], saved["epochs"]
        log.info(f"Resuming after epoch {first_epoch} of {schedule.epochs}.")

    progress = Progress(schedule.epochs * schedule.batches, "batches", len(history.losses))
    weights = sum(parameter.numel() for parameter in network.parameters())
    between_saves = max(SECONDS_BETWEEN_SAVES, SECONDS_A_WEIGHT * weights)
    history.devices = [*dict.fromkeys([*history.devices, compute.title])]
    last_saved = time.monotonic()
    for epoch in range(first_epoch, schedule.epochs):
        started = time.monotonic()
        network.train()
        losses = []
        for batch in islice(task.batches(seed_everything(seed, epoch)), schedule.batches):
            losses.append(step(batch, schedule.rate(progress.done)))
            progress.advance()
        history.losses += torch.stack(losses).tolist()
        _require_finite(history.losses, compute)

        network.eval()
        task.check()
        if task.validate:
            score, validation_loss = task.validate()
            history.scores.append(score)
            history.validation_losses.append(validation_loss)
            log.debug(f"Epoch {epoch + 1}: loss {history.losses[-1]:.4f}, validation {score:.2f}")
        if not task.keep_best or history.last_is_best():
            history.kept = epoch + 1
            if task.keep_best:
                best = {name: value.clone() for name, value in network.state_dict().items()}
        history.seconds += time.monotonic() - started

        more_to_do = epoch + 1 < schedule.epochs
        if resume and more_to_do and time.monotonic() - last_saved >= between_saves:
            state = {"step": step.state(), "history": asdict(history), "best": best}
            with atomic(resume) as scratch, scratch.open("wb") as file:
                torch.save(state | {"epochs": epoch + 1}, file)
            last_saved = time.monotonic()

    if task.keep_best:
        network.load_state_dict(best)
    return history


def _require_finite(losses: list[float], compute: Compute) -> None:
    broken = np.flatnonzero(~np.isfinite(losses))
    if len(broken):
        overflow = ", or set precision to fp32" if compute.dtype == torch.float16 else ""
        raise GaitError(
            f"Training diverged: the loss was {losses[broken[0]]} at batch {broken[0] + 1}. "
            f"Lower this model's learning_rate{overflow}."
        )
