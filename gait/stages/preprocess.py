"""Preprocessing a source into a store."""

from pathlib import Path

from gait.data.prepare import Preparation, prepare
from gait.data.summary import summarise, write_skipped
from gait.progress import log
from gait.stages.job import Job


def preprocess(
    job: Job, *, source: Path, store: Path, skipped: Path, preparation: Preparation
) -> None:
    written = prepare(source, store, preparation, job.threads)
    write_skipped(written, skipped)
    log.info(summarise(written, skipped))
