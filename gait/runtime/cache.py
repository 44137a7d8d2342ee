"""`results/.cache`: finished work by key, shared by all runs and hard-linked into them."""

import os
import shutil
import uuid
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from gait.files import atomic
from gait.runtime.lock import hold_run
from gait.runtime.records import KEYS_FOLDER, Record, read_record

RESULTS = Path("results")
CACHE = RESULTS / ".cache"
SET_ASIDE, UNFINISHED = "set-aside", ".resume"
_RECORD = "record.json"


def share(source: Path, target: Path) -> None:
    """Give `target` the same content. Files that people edit are copied, to keep runs apart."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    if {source.suffix, target.suffix} & {".h5", ".safetensors"}:
        with suppress(OSError):  # many mounted drives have no hard links
            return os.link(source, target)
    with atomic(target) as scratch:
        shutil.copyfile(source, scratch)
    return None


def cached_record(address: str) -> Record | None:
    return read_record(CACHE / address / _RECORD)


def cached_files(record: Record) -> dict[str, Path]:
    return {name: CACHE / record.address / name for name in record.outputs}


def keep(record: Record, files: Mapping[str, Path]) -> None:
    """Enter a result whole, or not at all. Without `files`, only its digests are remembered."""
    scratch, entry = CACHE / f".{uuid.uuid4().hex}", CACHE / record.address
    try:
        scratch.mkdir(parents=True)
        for name, path in files.items():
            share(path, scratch / name)
        (scratch / _RECORD).write_text(record.model_dump_json(), encoding="utf-8")
        shutil.rmtree(entry, ignore_errors=True)
        with suppress(OSError):  # another run has just entered the same key
            scratch.rename(entry)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


class Cleaning(NamedTuple):
    results: int
    size: int


def clean(dry_run: bool = False) -> Cleaning:
    """Free the results that no run's folder holds."""
    runs = [folder.parent for folder in RESULTS.glob(f"*/{KEYS_FOLDER}")]
    with ExitStack() as locks:
        used = set()
        for root in runs:
            locks.enter_context(hold_run(root))
            for path in (root / KEYS_FOLDER).rglob("*.*.json"):
                output = root / path.relative_to(root / KEYS_FOLDER).with_suffix("")
                if output.exists() and (record := read_record(path)):
                    used.add(record.address)
        unused = [entry for entry in CACHE.glob("*") if entry.name not in used]
        states = [file.stat() for entry in unused for file in entry.iterdir()]
        for entry in [] if dry_run else unused:
            shutil.rmtree(entry)
    return Cleaning(len(unused), sum(state.st_size for state in states if state.st_nlink == 1))
