"""Paired differences between models, with intervals from a bootstrap over subjects."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gait.config.sweep import flattened
from gait.datasets import DATASETS
from gait.errors import GaitError, some
from gait.evaluation.intervals import Tally, percentile_interval
from gait.evaluation.score_set import read_facts, read_table
from gait.files import digest
from gait.names import SCORED_ON_SIMULATED, natural_key, without_variant
from gait.progress import log
from gait.recipes import SERIES
from gait.reporting.cells import Row, Score
from gait.reporting.results import Results, conditions_in, where
from gait.reporting.table import Table
from gait.runtime.records import read_record, record_path


@dataclass(frozen=True, eq=False)
class Entry:
    """One model of one run on one data set, with each subject's share of its scores."""

    run: str
    model: str
    results: Results
    subjects: pd.DataFrame
    code: str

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
    def on(self) -> str:
        """A data set, or one of SMViT's splits."""
        return (
            self.results.dataset if self.facts.get("is_from_a_file") else self.results.files[0].stem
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


def _differing(entries: list[Entry]) -> dict[Entry, Row]:
    """The settings in which two entries of one model differ, as columns."""
    settings = {
        entry: flattened(entry.results.facts[0].get("settings", {}))
        | ({"code": entry.code} if entry.code else {})
        for entry in entries
    }
    keys: dict[str, None] = {}
    for model in dict.fromkeys(entry.kind for entry in entries):
        alike = [found for entry, found in settings.items() if entry.kind == model and found]
        keys |= {
            key: None
            for one in alike
            for key in one
            if any(one[key] != other.get(key) for other in alike)
        }
    return {
        entry: {
            key.removeprefix("arguments.")
            if key.removeprefix("arguments.") not in keys
            else key: found.get(key, "")
            for key in keys
        }
        for entry, found in settings.items()
    }


def _entries(run: str, views: int) -> list[Entry]:
    if run.lower().endswith(".csv") and not Path(run).is_dir():
        file = Path(run)
        if not all(file.with_suffix(suffix).is_file() for suffix in (".json", ".subjects.csv")):
            raise GaitError(
                f"{run} is not from `gait score --out`, or lacks the files written beside it."
            )
        subjects = where(read_table([file], "subjects"), views=views)
        return [Entry(run, read_facts(file)["model"], Results((file,)), subjects, "")] * (
            len(subjects) > 0
        )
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
                files = _seed_files(folder, first)
                subjects = where(read_table(files, "subjects"), views=views)
                subjects = subjects[~subjects.protocol.isin(["view_count", "same_condition"])]
                if len(subjects):
                    entries.append(
                        Entry(
                            run.rstrip("/"),
                            model,
                            Results(tuple(files)),
                            subjects,
                            _code(folder, model),
                        )
                    )
    return entries


def compare(
    runs: Sequence[str],
    models: Sequence[str] = (),
    baseline: str | None = None,
    views: int = 1,
    dataset: str | None = None,
) -> Table:
    """Set each entry against `baseline`, as MODEL or RUN:MODEL; by default the first model."""
    entries = [entry for run in dict.fromkeys(runs) for entry in _entries(run, views)]
    available = some(dict.fromkeys(entry.model for entry in entries)) or "none"
    if missing := set(models) - {name for entry in entries for name in (entry.model, entry.kind)}:
        raise GaitError(
            f"No run scores {some(missing)} on {views} view(s). They have: {available}."
        )
    files = [entry for entry in entries if entry.facts.get("is_from_a_file")]
    if models:
        chosen = (e for model in models for e in entries if model in (e.model, e.kind))
        entries = [*dict.fromkeys([*chosen, *files])]
    if not dataset and entries:
        dataset = Counter(entry.on for entry in files or entries).most_common(1)[0][0]
    entries = [entry for entry in entries if entry.on == dataset]
    for run in runs:
        if not any(entry.run == run.rstrip("/") for entry in entries):
            raise GaitError(f"{run} has no such scores on {dataset}, so its test subjects differ.")

    named = [entry for entry in entries if baseline in (entry.model, entry.name)]
    named = named or [e for e in entries if baseline in (e.kind, f"{e.run}:{e.kind}")]
    if baseline and not named:
        raise GaitError(f"The baseline {baseline} is not among {some(e.name for e in entries)}.")
    base = (named or [entry for entry in entries if entry.model != "pixels"] or entries)[0]
    if len({entry.facts.get("walks") for entry in entries} - {None}) > 1 and files:
        log.warning("Warning: these were not scored on exactly the same walks.")
    settings = _differing(entries)
    rows = [
        _row(entry, base, protocol, condition, settings[entry])
        for protocol in sorted(base.subjects.protocol.unique())
        for condition in conditions_in(where(base.subjects, protocol=protocol))
        for entry in entries
    ]
    everything = Results(tuple(path for entry in entries for path in entry.results.files))
    return everything.table(
        "Comparison",
        f"Rank-1 in percent from {views} view(s), and its difference from the baseline.",
        rows,
        notes="The 95% interval resamples subjects, seeds averaged; ± is the spread over seeds.",
        blocks=("Protocol", "Condition"),
    )


def _require_pairs(entry: Entry, base: Entry) -> None:
    facts, both = (entry.facts, base.facts), f"{entry.name} and {base.name}"
    # A file of embeddings knows nothing of the pictures, so only its labels can be checked.
    knows_pictures = not any(each.get("is_from_a_file") for each in facts)
    kinds = {SCORED_ON_SIMULATED in each["notes"] for each in facts}
    if {*entry.subjects.subject} != {*base.subjects.subject} or (knows_pictures and len(kinds) > 1):
        raise GaitError(
            f"{both} were scored on different test subjects, so their scores cannot be paired. Use "
            "the same data, split and score_on."
        )
    # Frames and their GEIs give equal pictures, and one source may be read at two heights.
    keys = ("digest", "pictures", "source")
    if knows_pictures and not any(facts[0].get(k) and facts[0][k] == facts[1].get(k) for k in keys):
        raise GaitError(
            f"{both} were scored on different data: the subjects have the same names, but other "
            "pictures. Run both on one source."
        )


def _row(entry: Entry, base: Entry, protocol: str, condition: str, settings: Row) -> Row:
    _require_pairs(entry, base)
    ours, theirs = entry.tallies(protocol, condition), base.tallies(protocol, condition)
    # Another tool may keep or drop a few of the shortest walks.
    slack = 0.02 if any(each.facts.get("is_from_a_file") for each in (entry, base)) else 1e-6
    if (
        not ours
        or abs(ours[0].possible - theirs[0].possible).sum() > slack * theirs[0].possible.sum()
    ):
        raise GaitError(
            f"{entry.name} and {base.name} were scored on different walks or sets of views under "
            f"{protocol}, so their scores cannot be paired. Choose models with --model."
        )
    values = [tally.value for tally in ours]
    spread = float(np.std(values, ddof=1)) if len(values) > 1 else None
    row: Row = {
        "Protocol": protocol,
        "Condition": condition,
        "Run": entry.run,
        "Model": entry.results.title(entry.model, with_varied=False),
        **settings,
        "Seeds": len(values) if entry.model != "pixels" else "",
        "Score": Score(float(np.mean(values)), spread),
    }
    if entry is base:
        return row | {"Difference": "baseline", "Low": "", "High": "", "Verdict": ""}
    resampled = [np.mean([tally.resampled() for tally in side], 0) for side in (ours, theirs)]
    low, high = percentile_interval(resampled[0] - resampled[1])
    difference = np.mean(values) - np.mean([tally.value for tally in theirs])
    verdict = "better" if low > 0 else "worse" if high < 0 else "not shown to differ"
    numbers = {"Difference": difference, "Low": low, "High": high}
    return row | {name: f"{number:+.1f}" for name, number in numbers.items()} | {"Verdict": verdict}
