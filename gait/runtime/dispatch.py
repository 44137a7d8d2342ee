"""Running one stage with its log and its benchmark, and turning a failure into a message."""

import errno
import logging
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import validate_call
from threadpoolctl import ThreadpoolController

from gait.errors import GaitError
from gait.progress import PROGRESS, log
from gait.runtime.benchmark import benchmarked
from gait.stages.job import Job

DISK_FULL = "The disk is full. Make room, then run the same command to carry on."

Listener = Callable[[str, int, str], None]
"""Hears a job's name, a logging level and a message."""


@dataclass(frozen=True)
class Request:
    """`section` is where the config has the stage's settings."""

    name: str
    stage: str
    arguments: dict[str, Any]
    section: str
    job: Job
    log_file: Path
    benchmark_file: Path
    on_gpu: bool = False

    def memory_advice(self) -> str:
        if "batch_size" not in self.arguments.get("settings", ()):
            return "Lower --cores, or the height under data in the config."
        inputs = self.arguments.get("feeding", {}).get("inputs", "gei")
        keys = ["batch_size"] if inputs == "gei" else ["batch_size", inputs]
        keys += ["frames_per_walk"] if "sampling" in self.arguments else []
        return f"Lower {' or '.join(f'{self.section}.{key}' for key in keys)}."


@cache
def _stage(name: str) -> tuple[Callable[..., None], ThreadpoolController]:
    """The function, and the thread pools of the libraries that are loaded with it."""
    return validate_call(pkgutil.resolve_name(name)), ThreadpoolController()


@cache
def _require_gpu() -> None:
    """A job that was given a GPU must not fall back to the CPU, at a hundredth of the speed."""
    import torch

    try:
        # A kernel, since PyTorch also sees GPUs for which it has none.
        torch.ones(1, device="cuda").add_(1).item()
    except (AssertionError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise GaitError(
            f"it was given a GPU, which PyTorch {torch.__version__} cannot use: {cause}\nInstall a "
            "build for this GPU and its driver, or add --resources gpu=0 to run on the CPU."
        ) from None


class _Forward(logging.Handler):
    def __init__(self, name: str, listener: Listener) -> None:
        super().__init__(PROGRESS)
        self._job, self._listener = name, listener

    def emit(self, record: logging.LogRecord) -> None:
        self._listener(self._job, record.levelno, record.getMessage())


@contextmanager
def _logging_to(request: Request, listener: Listener) -> Iterator[None]:
    """All but the live progress goes to the job's log, and all but the detail to the listener."""
    request.log_file.parent.mkdir(parents=True, exist_ok=True)
    to_file = logging.FileHandler(request.log_file, "w", encoding="utf-8")
    to_file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    to_file.addFilter(lambda record: record.levelno != PROGRESS)
    before = log.handlers, log.propagate, log.level
    log.handlers, log.propagate = [to_file, _Forward(request.name, listener)], False
    log.setLevel(logging.DEBUG)
    logging.raiseExceptions = False  # a full disk is reported once, by the job
    try:
        yield
    except Exception:
        log.debug("The job failed.", exc_info=True)
        raise
    finally:
        log.handlers, log.propagate, level = before
        log.setLevel(level)
        with suppress(OSError):
            to_file.close()


def run_request(request: Request, listener: Listener) -> str | None:
    """Run the stage; return None, or what to tell the user. The traceback goes to the log."""
    try:
        with _logging_to(request, listener):
            log.debug(f"{request.stage} {request.arguments}")
            stage, pools = _stage(request.stage)
            pools.limit(limits=request.job.threads)
            if torch := sys.modules.get("torch"):
                torch.set_num_threads(request.job.threads)
            if request.on_gpu:
                log.debug(f"On GPU {os.environ.get('CUDA_VISIBLE_DEVICES', 0)}")
                _require_gpu()
            with benchmarked(request.benchmark_file, request.job.threads):
                stage(request.job, **request.arguments)
    except Exception as error:
        return f"{request.name}: {explain(error, request)}"
    return None


def explain(error: Exception, request: Request | None = None) -> str:
    causes = (error, error.__context__)
    if not isinstance(error, GaitError) and any(
        getattr(cause, "errno", 0) in (errno.ENOSPC, errno.EDQUOT) for cause in causes
    ):
        return DISK_FULL
    if isinstance(error, GaitError) or request is None:
        return str(error)
    shortage = ("out of memory", "can't allocate memory")
    if isinstance(error, MemoryError) or any(words in str(error) for words in shortage):
        return f"Out of memory. {request.memory_advice()}"
    return f"{type(error).__name__}: {error}\nThe traceback is in {request.log_file}."
