"""Laying the user's values over the budget's, and checking the result strictly."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from gait.config import sweep
from gait.config.schema import Config, FullConfig
from gait.config.settings import EncoderTraining, Section, SequenceTraining
from gait.data.store import is_store
from gait.datasets import DATASETS, LAYOUTS
from gait.errors import GaitError, some
from gait.recipes import ENCODERS, MODELS
from gait.recipes.user import USER_ENCODER


class Variant(NamedTuple):
    """An encoder's `settings`, those that the sweep `varied`, and its `changes` from `full`."""

    settings: Any
    varied: dict[str, Any]
    changes: list[str]

    @property
    def further(self) -> dict[str, Any]:
        """The settings beyond those of the training, which shape the network and its inputs."""
        return dict(self.settings.model_dump(exclude={*EncoderTraining.model_fields, "like"}))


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
    kind = getattr(config, USER_ENCODER.section).model_dump(include={"inputs", "like"})
    return _budgeted({USER_ENCODER.section: kind}, config, "full")


def variants_of(raw: Mapping[str, Any], model: str) -> dict[str, Variant]:
    """An encoder under its own name or, if the sweep has keys of it, each combination."""
    typed, section, found = _without_blanks(raw), ENCODERS[model].section, {}
    for values in sweep.combinations(_validate(typed).sweep, section):
        config = load_config(typed | {section: sweep.with_values(typed.get(section, {}), values)})
        settings = getattr(config, section)
        chosen = sweep.flattened(settings.model_dump(mode="json"))
        varied = {key: chosen.get(key, value) for key, value in values.items()}
        changes = settings.changes_from(getattr(usual_config(config), section), section)
        found[sweep.variant_name(model, varied)] = Variant(settings, varied, changes)
    return found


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
    values = typed | {name: preset[name] | typed.get(name, {}) for name in preset}
    config = _validate(values | _inherited(_validate(values), values[USER_ENCODER.section]))
    for section in (encoder.section for encoder in ENCODERS.values()):
        settings = getattr(config, section)
        if (
            settings.schedule == "steps"
            and max(settings.milestones, default=0) >= settings.batches > 1
        ):
            raise GaitError(
                f"Config: {section}.milestones reach beyond its {settings.batches:,} batches. "
                "Give earlier batches, or shares of the training such as [0.5, 0.8]."
            )
    return config


def _inherited(config: Config, own: dict[str, Any]) -> dict[str, Any]:
    """The user's encoder gets the recipe of the model that it is compared with."""
    section, ours = USER_ENCODER.section, [name for name in ENCODERS if ENCODERS[name].networks]
    if (like := getattr(config, section).compared_with) not in ours:
        raise GaitError(f"Config: {section}.like is {like!r}: give one of {some(ours)}.")
    return {section: getattr(config, ENCODERS[like].section).only(SequenceTraining) | own}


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
    name = ".".join(where[: 2 if section or where[0] == "partitions" else 1])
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
    return f"Config: there is no key {name}.{_suggestion(name)}"


def _suggestion(name: str) -> str:
    """A key that is spelt nearly so: in the same section if there is one, or else elsewhere."""
    known = list(FullConfig.model_fields)
    for key in FullConfig.model_fields:
        if inner := _section(FullConfig, key):
            known += [f"{key}.{field}" for field in inner.model_fields]
    if name in known:  # as a key with a dot, which YAML does not nest
        return f" Write it as {name.replace('.', ': {')}: ...}}."
    section, _, word = name.rpartition(".")
    words = {key: key.rpartition(".")[2] for key in known}
    beside = {words[key]: key for key in known if key.rpartition(".")[0] == section}
    anywhere = {words[key]: key for key in reversed(known)}
    for keys, cutoff in ((beside, 0.72), (anywhere, 0.85)):
        if near := difflib.get_close_matches(word.lower(), keys, 1, cutoff):
            return f" Did you mean {keys[near[0]]}?"
    if section == USER_ENCODER.section:
        return f" Your network's own settings go under {section}.arguments."
    return " docs/config.md lists the keys."
