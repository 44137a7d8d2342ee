"""Running one stage from its call, with a log, and turning a failure into a message."""

import errno
import json
import logging
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import validate_call

from gait.errors import GaitError
from gait.progress import log
from gait.stages.job import Job

DISK_FULL = "The disk is full. Make room, then run the same command to carry on."


@dataclass(frozen=True)
class Request:
    """`call` is the rule's cache key, which holds every setting that the stage is given."""

    call: str
    files: dict[str, Any]
    job: Job
    log_file: Path

    @property
    def name(self) -> str:
        return f"{self.log_file.parent.name}/{self.log_file.stem}".removeprefix("logs/")

    def memory_advice(self) -> str:
        call = json.loads(self.call)
        stage = call["stage"].partition(":")[0].removeprefix("gait.stages.")
        if stage == "encoders":
            stage = call["arguments"].get("model", "encoder").replace("encoder", "encoder_training")
        elif stage not in ("stage1", "stage2", "smvit"):
            return "Lower --cores, or the height under data in the config."
        also = {"parts_clips": " or parts_clips.clips", "smvit": " or smvit.frames_per_walk"}
        return f"Lower {stage}.batch_size{also.get(stage, '')}."


@cache
def _stage(name: str) -> Callable[..., None]:
    stage: Callable[..., None] = validate_call(pkgutil.resolve_name(name))
    return stage


@contextmanager
def _logging_to(request: Request) -> Iterator[None]:
    """Everything goes to the job's log, and all but the detail to the terminal too."""
    request.log_file.parent.mkdir(parents=True, exist_ok=True)
    to_file = logging.FileHandler(request.log_file, "w", encoding="utf-8")
    to_file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    to_terminal = logging.StreamHandler(sys.stderr)
    to_terminal.setFormatter(logging.Formatter(f"[{request.name.replace('%', '%%')}] %(message)s"))
    to_terminal.setLevel(logging.INFO)
    log.handlers, log.propagate = [to_file, to_terminal], False
    log.setLevel(logging.DEBUG)
    logging.raiseExceptions = False  # a full disk is reported once, by the job
    try:
        yield
    finally:
        log.handlers = []
        to_file.close()


def run_request(request: Request) -> str | None:
    """Run the stage; return None, or what to tell the user. The traceback goes to the log."""
    try:
        with _logging_to(request):
            try:
                call = json.loads(request.call)
                log.debug(request.call)
                stage = _stage(call["stage"])
                if torch := sys.modules.get("torch"):
                    torch.set_num_threads(request.job.threads)
                stage(request.job, **call["arguments"], **request.files)
            except Exception:
                log.debug("The job failed.", exc_info=True)
                raise
    except Exception as error:
        return f"{request.name}: {_explain(error, request)}"
    return None


def _explain(error: Exception, request: Request) -> str:
    if isinstance(error, GaitError):
        return str(error)
    causes = (error, error.__context__)
    if any(getattr(cause, "errno", 0) in (errno.ENOSPC, errno.EDQUOT) for cause in causes):
        return DISK_FULL
    shortage = ("out of memory", "can't allocate memory")
    if isinstance(error, MemoryError) or any(words in str(error) for words in shortage):
        return f"Out of memory. {request.memory_advice()}"
    return f"{type(error).__name__}: {error}\nThe traceback is in {request.log_file}."
