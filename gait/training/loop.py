"""The one training loop."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from gait.errors import GaitError
from gait.files import atomic, digest
from gait.progress import SECONDS_BETWEEN_UPDATES, log
from gait.stages.job import Job
from gait.training.device import Compute
from gait.training.optimisers import Optimiser
from gait.training.step import Batch, Loss, TrainingStep
from gait.training.watching import Watcher

# Epochs shorter than this are quicker to repeat than to save.
SECONDS_BETWEEN_SAVES = 5.0
# Large networks wait longer, so that saving takes about a twentieth of the time.
SECONDS_A_WEIGHT = 2e-6


@dataclass(frozen=True)
class Task:
    """`network` holds all that is trained, on the sum of the named losses.

    After each epoch `check` may stop the training. After every `validate_every` epochs, and after
    the last, `validate` gives (score, tie-breaking loss).
    """

    network: nn.Module
    batches: Callable[[np.random.Generator], Iterator[Batch]]
    loss: Loss
    validate: Callable[[], tuple[float, float]] | None = None
    keep_best: bool = False
    check: Callable[[], None] = lambda: None
    validate_every: int = 1


@dataclass(frozen=True)
class Schedule:
    """`total` batches, in epochs of `batches`.

    The rate rises over the share `warm_up`, is multiplied by `step_factor` after each of the
    batches in `milestones`, and falls on a cosine over the last share `decay`.
    """

    total: int
    batches: int
    learning_rate: float
    optimiser: Optimiser = field(default_factory=Optimiser)
    warm_up: float = 0.0
    decay: float = 0.0
    milestones: tuple[int, ...] = ()
    step_factor: float = 1.0

    @property
    def epochs(self) -> int:
        return -(-self.total // self.batches)

    def rate(self, batch: int) -> float:
        share = (batch + 0.5) / self.total
        rate = self.learning_rate * self.step_factor ** sum(batch >= at for at in self.milestones)
        if share < self.warm_up:
            return rate * share / self.warm_up
        if share > 1 - self.decay:
            return rate * (1 - math.cos(math.pi * (1 - share) / self.decay)) / 2
        return rate


@dataclass
class History:
    """`losses` has each batch's sum of `parts`. `scores` were taken after the batches `scored_at`.

    `kept` counts epochs from 1.
    """

    losses: list[float] = field(default_factory=list)
    parts: dict[str, list[float]] = field(default_factory=dict)
    scores: list[float] = field(default_factory=list)
    scored_at: list[int] = field(default_factory=list)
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


def train(task: Task, schedule: Schedule, seed: object, compute: Compute, job: Job) -> History:
    """Train `task.network` in place. Each epoch is seeded anew, so resuming changes no result."""
    network = task.network
    compute.place(network)
    step = TrainingStep(network, task.loss, schedule.optimiser, compute)
    history, best, first_epoch = History(), {}, 0
    if job.resume and job.resume.exists():
        saved = torch.load(job.resume, map_location=compute.device, weights_only=True)
        step.restore(saved["step"])
        history, best, first_epoch = History(**saved["history"]), saved["best"], saved["epochs"]
        log.info(f"Resuming after epoch {first_epoch} of {schedule.epochs}.")

    weights = sum(parameter.numel() for parameter in network.parameters())
    between_saves = max(SECONDS_BETWEEN_SAVES, SECONDS_A_WEIGHT * weights)
    history.devices = [*dict.fromkeys([*history.devices, compute.title])]
    last_saved = time.monotonic()
    with closing(Watcher(history, schedule, job.curves)) as watcher:
        for epoch in range(first_epoch + 1, schedule.epochs + 1):
            started = time.monotonic()
            network.train()
            batches = task.batches(seed_everything(seed, epoch - 1))
            for losses in _train_epoch(step, batches, schedule, len(history.losses)):
                _record(history, step.names, losses, compute)
                if len(history.losses) < min(epoch * schedule.batches, schedule.total):
                    watcher.update()  # an epoch's last batch waits for its validation score

            network.eval()
            task.check()
            if task.validate and (epoch % task.validate_every == 0 or epoch == schedule.epochs):
                score, validation_loss = task.validate()
                history.scores.append(score)
                history.scored_at.append(len(history.losses))
                history.validation_losses.append(validation_loss)
                log.debug(f"Epoch {epoch}: loss {history.losses[-1]:.4f}, validation {score:.2f}")
            watcher.update()
            if not task.keep_best or history.last_is_best():
                history.kept = epoch
                if task.keep_best:
                    best = {name: value.clone() for name, value in network.state_dict().items()}
            history.seconds += time.monotonic() - started

            is_due = epoch < schedule.epochs and time.monotonic() - last_saved >= between_saves
            if job.resume and is_due:
                state = {"step": step.state(), "history": vars(history), "best": best}
                with atomic(job.resume) as scratch, scratch.open("wb") as file:
                    torch.save(state | {"epochs": epoch}, file)
                last_saved = time.monotonic()

    if task.keep_best:
        network.load_state_dict(best)
    return history


def _train_epoch(
    step: TrainingStep, batches: Iterator[Batch], schedule: Schedule, first: int
) -> Iterator[Tensor]:
    """Yield the losses [batch, name] now and then, since reading them waits for the device."""
    waiting, last_read = [], time.monotonic()
    stop = min(first + schedule.batches, schedule.total)
    for number, batch in enumerate(islice(batches, stop - first), first):
        waiting.append(step(batch, schedule.rate(number)))
        if number + 1 == stop or time.monotonic() - last_read >= SECONDS_BETWEEN_UPDATES:
            yield torch.stack(waiting)
            waiting, last_read = [], time.monotonic()


def _record(history: History, names: list[str], losses: Tensor, compute: Compute) -> None:
    values = losses.cpu().numpy()
    if len(broken := np.argwhere(~np.isfinite(values))):
        batch, name = broken[0]
        overflow = ", or set precision to fp32"
        raise GaitError(
            f"Training diverged: the {names[name]} loss was {values[batch, name]} at batch "
            f"{len(history.losses) + batch + 1}. Lower this model's learning_rate"
            f"{overflow if compute.dtype == torch.float16 else ''}."
        )
    history.losses += values.sum(1).tolist()
    for name, part in zip(names, values.T.tolist(), strict=True):
        history.parts.setdefault(name, []).extend(part)
