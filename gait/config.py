"""The whole config: read as people type it, then checked strictly."""

import difflib
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, ValidationError

from gait import budgets
from gait import settings as sections
from gait.errors import GaitError
from gait.names import DATASET_TITLES
from gait.settings import OneOrMore, Precision, Section

# Which data set a model trains on, if several are given.
PREFERENCE = {"two_stage": ("oumvlp", "casia_b", "own"), "parts": ("own", "casia_b", "oumvlp")}


def _distinct(seeds: tuple[int, ...]) -> tuple[int, ...]:
    if not seeds or len(set(seeds)) < len(seeds):
        raise ValueError("give one or more different seeds")
    return seeds


def _folder_name(name: str) -> str:
    if name.startswith(".") or not all(letter.isalnum() or letter in "._-" for letter in name):
        raise ValueError("use letters, digits, '.', '_' and '-', and do not start with '.'")
    return name


class Config(Section):
    oumvlp: str | None = None
    casia_b: str | None = None
    casia_c: str | None = None
    own: str | None = None
    layout: str | None = None
    run: Annotated[str, AfterValidator(_folder_name)] | None = None
    budget: Literal["full", "quick"] = "full"
    seeds: Annotated[tuple[NonNegativeInt, ...], OneOrMore, AfterValidator(_distinct)] = (0,)
    score_on: Literal["test", "validation"] = "test"
    precision: Precision = "auto"
    keep_checkpoints: bool = True
    init_from: str | None = None
    encoder: str | None = None
    data: sections.Data = Field(default_factory=sections.Data)
    split: sections.Splitting = Field(default_factory=sections.Splitting)
    train_on: sections.TrainOn = Field(default_factory=sections.TrainOn)
    stage1: sections.Stage1 = Field(default_factory=sections.Stage1)
    stage2: sections.Stage2 = Field(default_factory=sections.Stage2)
    smvit: sections.Smvit = Field(default_factory=sections.Smvit)
    parts_gei: sections.PartsGei = Field(default_factory=sections.PartsGei)
    parts_clips: sections.PartsClips = Field(default_factory=sections.PartsClips)
    encoder_training: sections.Recipe = Field(default_factory=sections.Recipe)
    open_set: sections.OpenSet = Field(default_factory=sections.OpenSet)
    figures: sections.Figures = Field(default_factory=sections.Figures)

    @property
    def paths(self) -> dict[str, str]:
        return {name: path for name in DATASET_TITLES if (path := getattr(self, name))}

    @property
    def is_demo(self) -> bool:
        return not self.paths

    def training_set(self, family: str) -> str | None:
        """The data set that `two_stage` or `parts` trains on."""
        given = budgets.DEMO_SUBJECTS if self.is_demo else self.paths
        chosen: str | None = getattr(self.train_on, family)
        if chosen and chosen not in given:
            raise GaitError(f"train_on.{family} is {chosen}, but no path is given for {chosen}.")
        return chosen or next((name for name in PREFERENCE[family] if name in given), None)

    def usual(self) -> "Config":
        """The full budget's settings for the same data: what a run's changes are told against."""
        keep = {*DATASET_TITLES, "layout", "train_on"}
        typed = _without_blanks(self.model_dump(include=keep))
        return _validate(_budgeted(typed, _validate(typed), demo=False))


def load_config(raw: Mapping[str, Any]) -> Config:
    """Lay the user's values over the budget's. A blank value leaves the choice to the budget."""
    typed = _without_blanks(raw)
    config = _validate(typed)
    if bool(config.own) != bool(config.layout):
        raise GaitError(
            "own and layout go together: --config own=PATH layout='{subject}/{view}_{walk}/*.png'."
        )
    return _validate(_budgeted(typed, config, config.is_demo))


def _budgeted(typed: dict[str, Any], config: Config, demo: bool) -> dict[str, Any]:
    two_stage, parts = config.training_set("two_stage"), config.training_set("parts")
    datasets = {"stage1": two_stage, "stage2": two_stage, "smvit": "casia_b", "data": "oumvlp"}
    merged = dict(typed)
    for name in budgets.DEMO:
        dataset = datasets.get(name, parts) or ""
        preset = budgets.DEMO if demo else budgets.overrides(config.budget, dataset)
        merged[name] = preset.get(name, {}) | typed.get(name, {})
    return merged


def _without_blanks(raw: Mapping[str, Any], model: type[Section] = Config) -> dict[str, Any]:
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
        return Config.model_validate(values)
    except ValidationError as error:
        problems = dict.fromkeys(_explain(problem) for problem in error.errors())
        raise GaitError("\n".join(problems)) from None


def _explain(problem: Any) -> str:
    where = [str(part) for part in problem["loc"]]
    section = _section(Config, where[0])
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
    known = list(Config.model_fields)
    for key in Config.model_fields:
        if inner := _section(Config, key):
            known += [f"{key}.{field}" for field in inner.model_fields]
    nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
    return f"Config: there is no key {name}. Did you mean {nearest}?"
