"""Preprocessing a source into a store."""

from pathlib import Path

from gait.data.layouts import layout_of
from gait.data.prepare import Preparation, prepare
from gait.data.summary import summarise
from gait.progress import log
from gait.stages.job import Job


def preprocess(
    job: Job,
    *,
    store: Path,
    dataset: str,
    layout: str | None,
    height: int,
    keep_frames: bool,
    most_bad_share: float,
) -> None:
    preparation = Preparation(layout_of(dataset, layout), height, keep_frames, most_bad_share)
    written = prepare(job.sources[dataset], store, preparation, job.threads)
    log.info(summarise(written, store.with_suffix(".skipped.csv")))
