"""Keeping the end of a chain of steps, whose own checkpoints the user may choose to drop."""

import shutil
from pathlib import Path

from gait.files import atomic
from gait.models.card import read_card
from gait.progress import log
from gait.stages.job import Job


def keep_last(job: Job, *, last: Path, checkpoint: Path) -> None:
    with atomic(checkpoint) as scratch:
        shutil.copyfile(last, scratch)
    steps = read_card(checkpoint).steps
    if improving := sum(step.still_improving for step in steps):
        log.info(f"{improving} of {len(steps)} steps were still improving: more epochs may help.")
