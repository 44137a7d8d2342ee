"""What there is to compare: the scores in a run's folder, or in a file from `gait score`."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gait.config.sweep import flattened
from gait.datasets import DATASETS
from gait.errors import GaitError
from gait.evaluation.intervals import Tally
from gait.evaluation.score_set import read_facts, read_table
from gait.files import digest
from gait.names import natural_key, without_variant
from gait.progress import log
from gait.recipes import SERIES
from gait.reporting.results import Results, where
from gait.runtime.records import read_record, record_path


@dataclass(frozen=True, eq=False)
class Entry:
    """One model of one run on one data set, with each subject's share of its scores."""

    run: str
    model: str
    results: Results
    subjects: pd.DataFrame
    code: str = ""

    @property
    def name(self) -> str:
        return f"{self.run}:{self.model}"

    @property
    def kind(self) -> str:
        return without_variant(self.model)

    @property
    def facts(self) -> dict[str, Any]:
        return self.results.facts[0]

    @property
    def is_from_a_file(self) -> bool:
        return bool(self.facts.get("is_from_a_file"))

    @property
    def on(self) -> str:
        """A data set, or one of SMViT's splits."""
        return self.results.dataset if self.is_from_a_file else self.results.files[0].stem

    @cached_property
    def settings(self) -> dict[str, Any]:
        return flattened(self.facts.get("settings", {})) | (
            {"code": self.code} if self.code else {}
        )

    def tallies(self, protocol: str, condition: str) -> list[Tally]:
        """One for each seed."""
        rows = where(self.subjects, protocol=protocol, condition=condition).sort_values("subject")
        return [
            Tally(part.earned.to_numpy(), part.possible.to_numpy())
            for _, part in rows.groupby("seed", dropna=False)
        ]


def _seed_files(root: Path, first: Path) -> list[Path]:
    """`first` and its other seeds, but for those left over from other code, settings or data."""

    def lineage(path: Path) -> object:
        record = read_record(record_path(root, path))
        return (record.lineage, read_facts(path)["digest"]) if record else path

    others = sorted(first.parent.glob(f"{first.stem}-seed*.json"))
    by_seed: dict[object, Path] = {}
    for path in [first, *(other.with_suffix(".csv") for other in others)]:
        if lineage(path) == lineage(first):
            by_seed.setdefault(read_facts(path).get("seed"), path)
        else:
            log.info(f"Left out: {path}, which was not made as {first.name} was.")
    return list(by_seed.values())


def _code(root: Path, model: str) -> str:
    """A digest of the code that trained an encoder, where the run has its record."""
    record = read_record(record_path(root, root / "checkpoints" / f"{model}.safetensors"))
    return digest(sorted(record.code.values()))[:6] if record else ""


def _of_file(run: str, views: int) -> list[Entry]:
    file = Path(run)
    if not all(file.with_suffix(suffix).is_file() for suffix in (".json", ".subjects.csv")):
        raise GaitError(f"{run} is not from `gait score --out`, or lacks the files beside it.")
    subjects = where(read_table([file], "subjects"), views=views)
    return (
        [Entry(run, read_facts(file)["model"], Results((file,)), subjects)] if len(subjects) else []
    )


def entries_of(run: str, views: int) -> list[Entry]:
    if run.lower().endswith(".csv") and not Path(run).is_dir():
        return _of_file(run, views)
    folder = Path(run) if (Path(run) / "scores").is_dir() else Path("results") / run
    if not (folder / "scores").is_dir():
        raise GaitError(
            f"{run} is not a run with scores: give its folder, or its name in results/."
        )
    entries = []
    names = sorted((path.name for path in (folder / "scores").iterdir()), key=natural_key)
    for model in [name for each in SERIES for name in names if without_variant(name) == each]:
        for stem in (*DATASETS, "frame_split", "walk_split"):
            if (first := folder / "scores" / model / f"{stem}.csv").exists():
                files, code = _seed_files(folder, first), _code(folder, model)
                subjects = where(read_table(files, "subjects"), views=views)
                subjects = subjects[~subjects.protocol.isin(["view_count", "same_condition"])]
                if len(subjects):
                    entries.append(Entry(run, model, Results(tuple(files)), subjects, code))
    return entries
