"""What a run's folder remembers, so that a later command cannot mix other results into it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gait.config import Config
from gait.errors import GaitError, some
from gait.files import digest, write_text
from gait.planning.run import Run

Record = dict[str, Any]


def _file(root: Path) -> Path:
    return root / "data" / "sources.json"


def _marker(root: Path) -> Path:
    """Lies with Snakemake's metadata, and so shows whether that is still there."""
    return Path(".snakemake") / "gait-runs" / root.name


def _inputs(run: Run) -> str:
    settings = run.config.model_dump(mode="json", exclude={*run.config.paths, "run"})
    return digest([settings, [dataset.listing for dataset in run.datasets.values()]])


def read_record(root: Path) -> Record:
    return json.loads(_file(root).read_bytes()) if _file(root).exists() else {}


def keep_record(run: Run) -> None:
    if not _file(run.root).exists():
        write_text(_marker(run.root), "")
    datasets = {
        name: {"listing": dataset.listing, "survey": asdict(dataset.survey)}
        for name, dataset in run.datasets.items()
    }
    write_text(_file(run.root), json.dumps({"inputs": _inputs(run), "datasets": datasets}))


def require_same_datasets(config: Config, root: Path, record: Record) -> None:
    """Refuse a command that would overwrite results with those of other data."""
    real = [name for name, known in record.get("datasets", {}).items() if known["listing"]]
    if missing := [name for name in real if name not in config.paths]:
        raise GaitError(
            f"{root} was started with {some(missing)}, which this command does not give. "
            f"Add --config {missing[0]}=PATH, or choose another run=NAME."
        )
    if record and not real and not config.is_demo:
        raise GaitError(f"{root} holds the demo. Choose another run=NAME for real data.")


def require_comparable(run: Run, record: Record) -> None:
    """Without its metadata, Snakemake would take the old results for those of new settings."""
    if record and not _marker(run.root).exists() and record["inputs"] != _inputs(run):
        raise GaitError(
            f"{run.root} was made with other settings or data, and the .snakemake folder that "
            "tells which results they affect is gone. Restore it, or choose another run=NAME."
        )
