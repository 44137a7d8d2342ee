"""Keeping the end of a chain of steps, and the model that a fine-tuning starts from."""

import shutil
from pathlib import Path
from typing import Any

import safetensors.numpy

from gait.files import atomic
from gait.models.card import METADATA_KEY, read_card
from gait.progress import log
from gait.stages.job import Job


def keep_initial(job: Job, *, previous: Path, checkpoint: Path) -> None:
    with atomic(checkpoint) as scratch:
        shutil.copyfile(previous, scratch)


def keep_last(
    job: Job, *, last: Path, checkpoint: Path, chain: dict[str, Any], changes: list[str]
) -> None:
    """Add the settings of the whole `chain`, which no step knows, so that it can be continued."""
    card = read_card(last)
    update = {"settings": card.settings | chain, "changes": card.changes + changes}
    metadata = {METADATA_KEY: card.model_copy(update=update).model_dump_json()}
    with atomic(checkpoint) as scratch:
        scratch.write_bytes(safetensors.numpy.save(safetensors.numpy.load_file(last), metadata))
    if improving := sum(step.still_improving for step in card.steps):
        log.info(
            f"{improving} of {len(card.steps)} steps were still improving: more epochs may help."
        )
