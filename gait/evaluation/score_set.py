"""A model's scores on one data set, and the files that hold them."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from gait.evaluation.intervals import Tally, wilson
from gait.files import write_text
from gait.spreadsheets import as_written, write_csv

IDENTITY = ["dataset", "model", "trained_on", "split", "seed"]
PLACE = ["protocol", "condition", "probe_views", "gallery_views", "views", "metric"]
NUMBERS = ["value", "low", "high", "hits", "probes", "gallery_size"]
COLUMNS = {
    "scores": [*IDENTITY, *PLACE, *NUMBERS, "simulated", "note"],
    "subjects": [*IDENTITY, *PLACE, "subject", "earned", "possible"],
    "curves": [*IDENTITY, "protocol", "condition", "curve", "view", "x", "y"],
}
SUFFIXES = {"scores": ".csv", "subjects": ".subjects.csv", "curves": ".curves.csv"}
_NUMERIC = {*NUMBERS, "seed", "views", "earned", "possible", "x", "y", "simulated"}

Row = dict[str, Any]


def mean_label(views: int) -> str:
    return "mean" if views == 1 else f"mean{views}"


@dataclass
class ScoreSet:
    """`subjects` splits pooled scores by subject, for paired comparisons; `facts` is the rest."""

    scores: list[Row] = field(default_factory=list)
    subjects: list[Row] = field(default_factory=list)
    curves: list[Row] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)

    def add_note(self, note: str) -> None:
        """Of something in the subjects or walks that is not as published."""
        if note:
            self.facts["notes"] = [*self.facts.get("notes", []), note]
            self.facts["split_note"] = "; ".join(filter(None, [self.facts.get("split_note"), note]))

    def add_count(self, place: Row, metric: str, hits: int, probes: int) -> None:
        if probes:
            low, high = wilson(hits, probes)
            numbers = {"value": 100 * hits / probes, "low": low, "high": high}
            self.scores.append(place | numbers | {"metric": metric, "hits": hits, "probes": probes})

    def add_pooled(self, place: Row, metric: str, tally: Tally, **counts: float) -> None:
        if tally.possible.any():
            low, high = tally.interval()
            numbers = {"value": tally.value, "low": low, "high": high}
            self.scores.append(place | numbers | {"metric": metric} | counts)

    def add_subjects(self, place: Row, metric: str, tally: Tally, names: tuple[str, ...]) -> None:
        self.subjects += [
            place | {"metric": metric, "subject": name, "earned": earned, "possible": possible}
            for name, earned, possible in zip(names, tally.earned, tally.possible, strict=True)
        ]

    def add_curve(self, place: Row, curve: str, xs: Any, ys: Any) -> None:
        self.curves += [
            place | {"curve": curve, "x": x, "y": y} for x, y in zip(xs, ys, strict=True)
        ]

    def table(self, name: str) -> pd.DataFrame:
        """One of `COLUMNS`, with the facts filling what a row leaves open."""
        shared = {key: value for key, value in self.facts.items() if key in COLUMNS[name]}
        shared["note"] = "; ".join(self.facts.get("notes", []))
        table = pd.DataFrame([shared | row for row in getattr(self, name)], columns=COLUMNS[name])
        return _typed(table.round({"value": 4, "low": 4, "high": 4, "y": 5}))

    def write(self, scores: Path) -> None:
        """Write `scores` and its three companions."""
        for name, suffix in SUFFIXES.items():
            write_csv(scores.with_suffix(suffix), self.table(name))
        write_text(scores.with_suffix(".json"), json.dumps(self.facts, indent=1))


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    whole = [name for name in ("seed", "hits", "probes", "gallery_size") if name in table]
    return table.astype(dict.fromkeys(whole, "Int64"))


def read_table(scores: list[Path], name: str = "scores") -> pd.DataFrame:
    """Join one of `COLUMNS` over these score files. Labels stay text, even `001` and `NA`."""
    labels = {column: str for column in COLUMNS[name] if column not in _NUMERIC}
    blanks = {column: [""] for column in _NUMERIC}
    tables = [
        pd.read_csv(
            path.with_suffix(SUFFIXES[name]), dtype=labels, keep_default_na=False, na_values=blanks
        )
        for path in scores
    ]
    filled = [as_written(table) for table in tables if len(table)]
    return _typed(pd.concat(filled) if filled else pd.DataFrame(columns=COLUMNS[name])).reset_index(
        drop=True
    )


def read_facts(scores: Path) -> dict[str, Any]:
    facts: dict[str, Any] = json.loads(scores.with_suffix(".json").read_bytes())
    return facts
