"""Sections of the config. Defaults are the `full` budget on CASIA-B; docs/config.md has all."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, model_validator

from gait.names import view_label


def _as_view(value: Any) -> Any:
    return view_label(str(value)) if isinstance(value, int | str) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _in_lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


OneOrMore = BeforeValidator(_as_list)
View = Annotated[str, BeforeValidator(_as_view)]
ViewGroup = Annotated[tuple[View, ...], OneOrMore, Field(min_length=1)]
Curriculum = Annotated[tuple[ViewGroup, ...], OneOrMore, Field(min_length=1)]
Rate = Annotated[float, Field(gt=0)]
Amount = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
BatchSize = Annotated[int, Field(ge=4)]
Height = Annotated[int, Field(ge=32, le=256, multiple_of=16)]
Chance = Annotated[float, Field(ge=0, le=1)]
Walks = Annotated[int, Field(ge=2)]
Milestones = Annotated[tuple[Rate, ...], OneOrMore]
OptimizerName = Annotated[Literal["adam", "adamw", "muon", "sgd"], BeforeValidator(_in_lower_case)]
Distance = Literal["cosine", "euclidean"]
Sampling = Literal["consecutive", "window", "random"]
Precision = Literal["auto", "bf16", "fp16", "fp32"]
FrameSplit = Literal["frame_split", "walk_split"]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    def only(self, part: type["Section"]) -> dict[str, Any]:
        """The settings that `part` has keys for."""
        return self.model_dump(include=set(part.model_fields))

    def changes_from(self, usual: Self, prefix: str) -> list[str]:
        """`key=value` for each setting that is not as in `usual`."""
        ours, theirs = self.model_dump(mode="json"), usual.model_dump(mode="json")
        changed = {key: value for key, value in ours.items() if value != theirs[key]}
        return [f"{prefix}.{key}={value}".replace("'", "") for key, value in changed.items()]


class TripletStage(Section):
    epochs: PositiveInt = 6
    min_batches: PositiveInt = 8
    batch_size: BatchSize = 128
    learning_rate: Rate = 1e-4
    margin: Rate = 0.2
    dropout: Share = 0.5


class Stage1Step(TripletStage):
    positives: Literal["same_view", "any_view"] = "same_view"


class Stage1(Stage1Step):
    curriculum: Curriculum | None = None


class Stage2Step(TripletStage):
    layers: PositiveInt = 12
    heads: PositiveInt = 8
    feed_forward: PositiveInt = 512

    @model_validator(mode="after")
    def _heads_divide_the_embedding(self) -> Self:
        if 128 % self.heads:
            raise ValueError("heads must divide the embedding size, 128")
        return self


class Stage2(Stage2Step):
    groups: Curriculum | None = None


class SmvitTraining(Section):
    epochs: PositiveInt = 15
    batch_size: BatchSize = 128
    learning_rate: Rate = 1e-3
    class_weights: Literal["unit", "balanced"] = "unit"


class Smvit(SmvitTraining):
    frames_per_walk: PositiveInt | Literal["all"] = "all"
    pretrain_epochs: PositiveInt = 3
    views: ViewGroup | None = None
    splits: Annotated[tuple[FrameSplit, ...], OneOrMore, Field(min_length=1)] = (
        "frame_split",
        "walk_split",
    )
    variants: Annotated[tuple[Literal["base", "t"], ...], OneOrMore, Field(min_length=1)] = (
        "base",
        "t",
    )
    ablation: bool = False


class Feeding(Section):
    """What an encoder gets of a walk: its GEI, or `count` clips or frames.

    A `count` of 0 is the whole walk, which starts again if it has under `least` frames.
    """

    inputs: Literal["gei", "clips", "frames"] = "gei"
    count: int = 0
    test_count: int = 0
    sampling: Sampling = "consecutive"
    least: int = 1


class EncoderTraining(Section):
    """How an encoder is trained on all views at once."""

    batches: PositiveInt = 3000
    batch_size: BatchSize = 128
    walks_per_subject: Walks = 8
    optimizer: OptimizerName = "adamw"
    learning_rate: Rate = 2e-3
    weight_decay: Amount = 0.1
    momentum: Share = 0.9
    schedule: Literal["cosine", "steps"] = "cosine"
    warm_up: Share = 0.05
    milestones: Milestones = (1 / 3, 2 / 3, 5 / 6)
    step_factor: Annotated[float, Field(gt=0, le=1)] = 0.1
    distance: Distance = "cosine"
    margin: Rate = 0.2
    softmax_weight: Amount = 1.0
    softmax_scale: Rate = 16.0
    label_smoothing: Share = 0.1
    augmentation: Amount = 1.0
    rotate: Chance = 0.5
    zoom: Chance = 0.5
    shift: Chance = 0.5
    erase: Chance = 0.3
    flip: Chance = 0.0
    coats: bool = False
    bags: bool = False
    bodies: PositiveInt = 1

    @property
    def feeding(self) -> Feeding:
        return Feeding()


class SequenceTraining(EncoderTraining):
    frames: PositiveInt = 30
    sampling: Sampling = "consecutive"

    @property
    def feeding(self) -> Feeding:
        return Feeding(inputs="frames", count=self.frames, sampling=self.sampling)


class OpenSet(Section):
    false_accept_rate: Annotated[float, Field(gt=0, lt=1)] = 0.01


class Figures(Section):
    dpi: Annotated[int, Field(ge=50, le=1200)] = 130
