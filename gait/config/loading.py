"""Laying the user's values over the budget's, and checking the result strictly."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gait.config.schema import Config, FullConfig
from gait.config.settings import Section
from gait.data.store import is_store
from gait.datasets import DATASETS, LAYOUTS
from gait.errors import GaitError
from gait.recipes import ENCODERS, MODELS


def load_config(raw: Mapping[str, Any]) -> Config:
    """A blank value leaves the choice to the budget."""
    typed = _without_blanks(raw)
    config = _validate(typed)
    own = [path for name, path in config.paths.items() if name not in LAYOUTS]
    if bool(own) != bool(config.layout) and not (own and is_store(Path(own[0]))):
        raise GaitError(
            "own and layout go together: --config own=PATH layout='{subject}/{view}_{walk}/*.png'."
        )
    return _budgeted(typed, config, "demo" if config.is_demo else config.budget)


def usual_config(config: Config) -> Config:
    """The full budget's settings for the same data: what a run's changes are told against."""
    return _budgeted({}, config, "full")


def _budgeted(typed: dict[str, Any], config: Config, budget: str) -> Config:
    """A model's budget, then that of the data set it trains on, then the user's values."""
    preset: dict[str, Any] = {"data": {}}
    for name in config.datasets:
        preset["data"] |= DATASETS[name].budgets.get(budget, {}).get("data", {})
    for name, model in MODELS.items():
        dataset = config.training_set("parts" if name in ENCODERS else "two_stage")
        by_data = DATASETS[dataset].budgets.get(budget, {}) if dataset else {}
        by_model = model.budgets.get(budget, {})
        for section in model.sections:
            preset[section] = {**by_model.get(section, {}), **by_data.get(section, {})}
    return _validate(typed | {name: preset[name] | typed.get(name, {}) for name in preset})


def _without_blanks(raw: Mapping[str, Any], model: type[Section] = FullConfig) -> dict[str, Any]:
    """Drop known keys that have no value. Nested `--config` values arrive as text."""
    cleaned = {}
    for key, value in raw.items():
        if key in model.model_fields and value in (None, "", "null", "~"):
            continue
        section = _section(model, key)
        is_nested = section and isinstance(value, Mapping)
        cleaned[key] = _without_blanks(value, section) if section and is_nested else value
    return cleaned


def _section(model: type[Section], key: object) -> type[Section] | None:
    field = model.model_fields.get(str(key))
    kind = field.annotation if field else None
    return kind if isinstance(kind, type) and issubclass(kind, Section) else None


def _validate(values: dict[str, Any]) -> Config:
    try:
        return FullConfig.model_validate(values)
    except ValidationError as error:
        problems = dict.fromkeys(_explain(problem) for problem in error.errors())
        raise GaitError("\n".join(problems)) from None


def _explain(problem: Any) -> str:
    where = [str(part) for part in problem["loc"]]
    section = _section(FullConfig, where[0])
    name = ".".join(where[: 2 if section else 1])
    if problem["type"] == "model_type":
        key = next(iter(section.model_fields)) if section else "key"
        return (
            f"Config: {name} is a section, such as {name}='{{{key}: ...}}', not "
            f"{problem['input']!r}."
        )
    if problem["type"] != "extra_forbidden":
        reason = problem["msg"].removeprefix("Value error, ")
        shown = "" if isinstance(problem["input"], dict) else f" is {problem['input']!r}"
        return f"Config: {name}{shown}: {reason[0].lower()}{reason[1:]}."
    known = list(FullConfig.model_fields)
    for key in FullConfig.model_fields:
        if inner := _section(FullConfig, key):
            known += [f"{key}.{field}" for field in inner.model_fields]
    nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
    return f"Config: there is no key {name}. Did you mean {nearest}?"
