"""Score files as tables and figures ask for them, and the published scores to set beside them."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from gait.datasets import DATASETS, LAYOUTS
from gait.evaluation.protocols import in_order
from gait.evaluation.score_set import read_facts, read_table
from gait.files import Stamp, stamp
from gait.names import (
    BEFORE,
    SCORED_ON_SIMULATED,
    UNKNOWN_SUBJECTS,
    natural_key,
    without_variant,
)
from gait.recipes import ENCODERS, SERIES
from gait.reporting.cells import Better, Row, Score
from gait.reporting.table import Table

MISSING = "n/a"


@dataclass(frozen=True, eq=False)
class Results:
    files: tuple[Path, ...]

    @cached_property
    def scores(self) -> pd.DataFrame:
        return read_table(list(self.files))

    @cached_property
    def curves(self) -> pd.DataFrame:
        return read_table(list(self.files), "curves")

    @cached_property
    def facts(self) -> list[dict[str, Any]]:
        return [read_facts(path) for path in self.files]

    @property
    def dataset(self) -> str:
        return str(self.facts[0]["dataset"])

    def of(self, dataset: str) -> "Results":
        pairs = zip(self.files, self.facts, strict=True)
        return Results(tuple(path for path, facts in pairs if facts["dataset"] == dataset))

    def facts_of(self, model: str) -> list[dict[str, Any]]:
        """One entry for each seed."""
        return [facts for facts in self.facts if facts["model"] == model]

    def title(self, model: str, with_varied: bool = True) -> str:
        facts = next(iter(self.facts_of(model)), {})
        if facts.get("is_from_a_file"):
            return model
        user_class = model != BEFORE and facts.get("user_class")
        title = f"{user_class} (yours)" if user_class else SERIES[without_variant(model)].title
        varied = (facts.get("varied") or {}).items() if with_varied else ()
        return ", ".join(
            [title, *(f"{key.removeprefix('arguments.')}={value}" for key, value in varied)]
        )

    @property
    def scored(self) -> pd.DataFrame:
        """Without the validation scores that only serve to choose a triple."""
        if self.facts[0]["split"] == "validation":
            return self.scores
        return where(self.scores, split=("test", "all", "held_out"))

    @property
    def protocol(self) -> str:
        """The one that leads: the grid across views, or else what the data allows."""
        found = {*self.scores.protocol}
        return next((each for each in ("cross_view", "same_view") if each in found), "retrieval")

    @property
    def is_standard(self) -> bool:
        """Whether the data and the split are those of published scores."""
        return not any(
            f["simulated"] or f["split_note"] or f["split"] == "validation" for f in self.facts
        )

    def provenance(self, subjects: str = "") -> str:
        """Where the scores come from, and all that is not as published."""

        def who(facts: dict[str, Any]) -> str:
            part = "" if facts["split"] == "held_out" else f"{facts['split']} "
            return subjects or f"{facts['subjects']:,} {part}subjects"

        scored = dict.fromkeys(f"{data_title(facts)} ({who(facts)})" for facts in self.facts)
        trained = dict.fromkeys(
            name for facts in self.facts for name in facts["trained_on"].split("+")
        )
        text = f"Data: {', '.join(scored)}"
        if titles := [title_of(name) for name in trained if name]:
            text += f"; trained on {', '.join(titles)}"
        if chosen := dict.fromkeys(f["gallery"] for f in self.facts if f.get("gallery")):
            text += f"; gallery: {', '.join(chosen)}"
        seeds = sorted({facts["seed"] for facts in self.facts if "seed" in facts})
        if len(seeds) > 1:
            text += f"; mean ± standard deviation over seeds {', '.join(map(str, seeds))}"
        # Only the papers' own models were published.
        others = dict.fromkeys(n for f in self.facts if not _is_a_papers(f) for n in f["notes"])
        theirs = dict.fromkeys(n for f in self.facts for n in f["notes"] if n not in others)
        for heading, notes in (("Notes", others), ("Not as published", theirs)):
            text += f". {heading}: {'; '.join(notes)}" if notes else ""
        return f"{text}."

    @property
    def mark(self) -> str:
        """What must follow a table or a figure wherever it is pasted, in a few words."""
        marks = {
            "simulated data": any(f["simulated"] for f in self.facts),
            "training subjects unknown": any(UNKNOWN_SUBJECTS in f["notes"] for f in self.facts),
            "validation subjects": any(f["split"] == "validation" for f in self.facts),
            "not the published split": any(
                f["split_note"] and f["dataset"] in LAYOUTS and not f["simulated"]
                for f in self.facts
            ),
            "reduced or altered training": any(
                f.get("changes") for f in self.facts if not f.get("user_class")
            ),
        }
        return ", ".join(mark for mark, applies in marks.items() if applies)

    def table(self, title: str, caption: str, rows: list[Row], **more: Any) -> Table:
        """With these results' provenance and mark."""
        provenance = more.pop("provenance", self.provenance())
        return Table(title, caption, provenance, rows, mark=self.mark, **more)


def _is_a_papers(facts: dict[str, Any]) -> bool:
    return without_variant(facts["model"]) in SERIES.keys() - {"pixels", BEFORE, *ENCODERS}


def title_of(dataset: str) -> str:
    return DATASETS[dataset].title if dataset in DATASETS else f"{dataset} data"


def data_title(facts: dict[str, Any]) -> str:
    return "simulated " * (SCORED_ON_SIMULATED in facts["notes"]) + DATASETS[facts["dataset"]].title


@lru_cache(maxsize=4)
def _load(files: tuple[Path, ...], _stamps: tuple[Stamp, ...]) -> Results:
    return Results(files)


def load_results(files: list[Path]) -> Results:
    return _load(tuple(files), tuple(map(stamp, files)))


def where(table: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """The rows whose columns have these values; a tuple allows any of its values."""
    for column, value in wanted.items():
        table = table[
            table[column].isin(value) if isinstance(value, tuple) else table[column] == value
        ]
    return table


def models_in(table: pd.DataFrame) -> list[str]:
    """In the usual order, and a sweep's combinations in their own."""
    return sorted(table.model.unique(), key=lambda model: [*SERIES].index(without_variant(model)))


def conditions_in(table: pd.DataFrame) -> list[str]:
    return in_order(list(table.condition.unique()))


def drawn_conditions(table: pd.DataFrame) -> list[str]:
    """As many as fit side by side: the overall one alone, if there are more."""
    conditions = conditions_in(table)
    return (
        conditions if len(conditions) <= 5 else ["all"] if "all" in conditions else conditions[:5]
    )


def views_in(table: pd.DataFrame, column: str = "probe_views") -> list[str]:
    """The single views, without the summary rows."""
    single = table[table.views == 1] if "views" in table else table
    return sorted(set(single[column]) - {"mean"}, key=natural_key)


def shown(rows: pd.DataFrame, interval: bool = False, better: Better = "higher") -> Score | str:
    """One score for a table: its mean and spread over seeds, or else its interval if asked."""
    if rows.empty:
        return MISSING
    if len(rows) > 1:
        return Score(rows.value.mean(), rows.value.std(), better=better)
    row = rows.iloc[0]
    return Score(row.value, None, (row.low, row.high) if interval else None, better)


@cache
def published() -> pd.DataFrame:
    """The two papers' scores: `value` is the number, and `printed` its digits as published."""
    table = pd.read_csv(Path(__file__).with_name("published.csv"), dtype=str)
    return table.assign(printed=table.value, value=table.value.astype(float))


def quoted(**wanted: Any) -> str:
    rows = where(published(), **wanted)
    return str(rows.printed.iloc[0]) if len(rows) else MISSING
