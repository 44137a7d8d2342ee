"""The config's keys: those that all runs share, and those of each data set and each encoder."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, JsonValue, NonNegativeInt, create_model

from gait.config import settings
from gait.config.settings import Height, OneOrMore, Precision, Section, Share
from gait.datasets import DATASETS, TRAINABLE
from gait.datasets.oumvlp import OUMVLP
from gait.datasets.own import OWN
from gait.errors import GaitError
from gait.recipes import ENCODERS


def _distinct(seeds: tuple[int, ...]) -> tuple[int, ...]:
    if not seeds or len(set(seeds)) < len(seeds):
        raise ValueError("give one or more different seeds")
    return seeds


def _folder_name(name: str) -> str:
    if name.startswith(".") or not all(letter.isalnum() or letter in "._-" for letter in name):
        raise ValueError("use letters, digits, '.', '_' and '-', and do not start with '.'")
    return name


def _trainable(name: str) -> str:
    if name not in TRAINABLE:
        raise ValueError(f"give one of {', '.join(TRAINABLE)}")
    return name


class Data(Section):
    """`NAME_height` and `NAME_frames` override the description of the data set NAME."""

    oumvlp_height: Height = OUMVLP.height
    own_height: Height = OWN.height
    oumvlp_frames: bool = OUMVLP.keeps_frames
    most_bad_share: Share = 0.05


class Splits(Section):
    """`NAME` chooses among the splits of the data set NAME, and `NAME_gallery` its gallery.

    `NAME_test` lists its test subjects instead.
    """

    oumvlp: Literal["paper", "standard"] = "paper"
    own: Literal["hashed", "all"] = "hashed"
    own_test: Annotated[tuple[str, ...], OneOrMore] = ()
    own_gallery: Annotated[tuple[str, ...], OneOrMore] = ()


class TrainOn(Section):
    two_stage: Annotated[str, AfterValidator(_trainable)] | None = None
    parts: Annotated[str, AfterValidator(_trainable)] | None = None


class Config(Section):
    layout: str | None = None
    run: Annotated[str, AfterValidator(_folder_name)] | None = None
    budget: Literal["full", "quick"] = "full"
    seeds: Annotated[tuple[NonNegativeInt, ...], OneOrMore, AfterValidator(_distinct)] = (0,)
    score_on: Literal["test", "validation"] = "test"
    precision: Precision = "auto"
    keep_checkpoints: bool = True
    ignore_code_changes: bool = False
    sweep: dict[str, Annotated[tuple[JsonValue, ...], OneOrMore]] = Field({})
    init_from: str | None = None
    encoder: str | None = None
    data: Data = Data()
    split: Splits = Splits()
    partitions: dict[Annotated[str, AfterValidator(_trainable)], str] = Field({})
    train_on: TrainOn = TrainOn()
    stage1: settings.Stage1 = settings.Stage1()
    stage2: settings.Stage2 = settings.Stage2()
    smvit: settings.Smvit = settings.Smvit()
    open_set: settings.OpenSet = settings.OpenSet()
    figures: settings.Figures = settings.Figures()

    @property
    def paths(self) -> dict[str, str]:
        return {name: path for name in DATASETS if (path := getattr(self, name))}

    @property
    def is_demo(self) -> bool:
        return not self.paths

    @property
    def datasets(self) -> list[str]:
        return [*self.paths] or [name for name in DATASETS if DATASETS[name].demo_subjects]

    def training_set(self, family: str) -> str | None:
        """The data set that `two_stage` or `parts` trains on."""
        chosen: str | None = getattr(self.train_on, family)
        if chosen and chosen not in self.datasets:
            raise GaitError(f"train_on.{family} is {chosen}, but no path is given for {chosen}.")
        given = [name for name in self.datasets if name in TRAINABLE]
        if family != "two_stage":
            return chosen or next(reversed(given), None)
        fused = [name for name in given if DATASETS[name].benchmark.fuses_views]
        if chosen and chosen not in fused:
            raise GaitError(f"train_on.two_stage is {chosen}, whose views cannot be fused.")
        return chosen or next(iter(fused), None)


_described: dict[str, Any] = dict.fromkeys(DATASETS, (str | None, None)) | {
    name: (section, Field(default_factory=section))
    for encoder in ENCODERS.values()
    for name, section in encoder.sections.items()
}
FullConfig = create_model("FullConfig", __base__=Config, **_described)
