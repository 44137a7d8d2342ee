"""Score files as tables and figures ask for them, and the published scores to set beside them."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from gait.datasets import DATASETS
from gait.evaluation.protocols import in_order
from gait.evaluation.score_set import read_facts, read_table
from gait.files import Stamp, stamp
from gait.names import SCORED_ON_SIMULATED, natural_key
from gait.recipes import SERIES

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

    def title(self, model: str) -> str:
        user_class = next((facts.get("user_class") for facts in self.facts_of(model)), "")
        return f"{user_class} (yours)" if user_class else SERIES[model].title

    @property
    def scored(self) -> pd.DataFrame:
        """Without the validation scores that only serve to choose a triple."""
        if self.facts[0]["split"] == "validation":
            return self.scores
        return where(self.scores, split=("test", "all", "held_out"))

    @property
    def protocol(self) -> str:
        """The harder of the standard protocols that the data allows."""
        return "cross_view" if (self.scores.protocol == "cross_view").any() else "same_view"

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
        if titles := [DATASETS[name].title for name in trained if name]:
            text += f"; trained on {', '.join(titles)}"
        if chosen := dict.fromkeys(f["gallery"] for f in self.facts if f.get("gallery")):
            text += f"; gallery: {', '.join(chosen)}"
        seeds = sorted({facts["seed"] for facts in self.facts if "seed" in facts})
        if len(seeds) > 1:
            text += f"; mean ± standard deviation over seeds {', '.join(map(str, seeds))}"
        if notes := dict.fromkeys(note for facts in self.facts for note in facts["notes"]):
            text += f". Not as published: {'; '.join(notes)}"
        return f"{text}."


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
    return [model for model in SERIES if (table.model == model).any()]


def conditions_in(table: pd.DataFrame) -> list[str]:
    return in_order(list(table.condition.unique()))


def views_in(table: pd.DataFrame, column: str = "probe_views") -> list[str]:
    """The single views, without the summary rows."""
    single = table[table.views == 1] if "views" in table else table
    return sorted(set(single[column]) - {"mean"}, key=natural_key)


def shown(rows: pd.DataFrame, interval: bool = False) -> str:
    """One score for a table: its mean and spread over seeds, or else its interval if asked."""
    if rows.empty:
        return MISSING
    if len(rows) > 1:
        return f"{rows.value.mean():.1f} ± {rows.value.std():.1f}"
    row = rows.iloc[0]
    return f"{row.value:.1f} ({row.low:.1f}-{row.high:.1f})" if interval else f"{row.value:.1f}"


@cache
def published() -> pd.DataFrame:
    """The two papers' scores: `value` is the number, and `printed` its digits as published."""
    table = pd.read_csv(Path(__file__).with_name("published.csv"), dtype=str)
    return table.assign(printed=table.value, value=table.value.astype(float))


def quoted(**wanted: Any) -> str:
    rows = where(published(), **wanted)
    return str(rows.printed.iloc[0]) if len(rows) else MISSING
