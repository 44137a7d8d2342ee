"""GaitPart and GaitBase. Their `full` budgets are the recipes behind their published scores."""

from typing import Any, Literal

from pydantic import PositiveInt

from gait.config.settings import (
    Amount,
    Chance,
    Distance,
    Milestones,
    OptimizerName,
    Rate,
    Sampling,
    SequenceTraining,
    Share,
    Walks,
)
from gait.recipes.description import Encoder, Series


class Baseline(SequenceTraining):
    """`channels` are the first layer's, and `size` is that of each part's embedding."""

    walks_per_subject: Walks = 16
    schedule: Literal["cosine", "steps"] = "steps"
    warm_up: Share = 0.0
    distance: Distance = "euclidean"
    zoom: Chance = 0.0
    shift: Chance = 0.0
    channels: PositiveInt = 64
    size: PositiveInt = 256


class GaitBase(Baseline):
    batches: PositiveInt = 60_000
    optimizer: OptimizerName = "sgd"
    learning_rate: Rate = 0.1
    weight_decay: Amount = 5e-4
    augmentation: Amount = 1.75
    rotate: Chance = 0.3
    sampling: Sampling = "random"


class GaitPart(Baseline):
    batches: PositiveInt = 120_000
    optimizer: OptimizerName = "adam"
    learning_rate: Rate = 1e-4
    weight_decay: Amount = 0.0
    milestones: Milestones = (5 / 6,)
    softmax_weight: Amount = 0.0
    rotate: Chance = 0.0
    erase: Chance = 0.0
    sampling: Sampling = "window"
    channels: PositiveInt = 32
    size: PositiveInt = 128


def _arguments(settings: Baseline, height: int, _width: int) -> dict[str, Any]:
    stages = 4 if isinstance(settings, GaitBase) else 3
    channels = [settings.channels * 2**stage for stage in range(stages)]
    return {"height": height, "channels": channels, "size": settings.size}


# Narrow networks on short stretches, with the optimiser that learns most from few batches.
_QUICK = {
    "batch_size": 32,
    "walks_per_subject": 4,
    "frames": 8,
    "channels": 8,
    "size": 64,
    "optimizer": "adamw",
    "learning_rate": 5e-3,
    "weight_decay": 0.05,
    "schedule": "cosine",
    "warm_up": 0.05,
    "softmax_weight": 1.0,
    "augmentation": 0.0,
}
_DEMO = _QUICK | {"batches": 50, "frames": 3, "channels": 4}

GAITBASE = Encoder(
    name="gaitbase",
    title="GaitBase",
    series={"gaitbase": Series("GaitBase", "#A6761D")},
    networks={"gaitbase": "gait.models.gaitbase:GaitBase"},
    sections={"gaitbase": GaitBase},
    budgets={"quick": {"gaitbase": _QUICK | {"batches": 1200}}, "demo": {"gaitbase": _DEMO}},
    arguments=_arguments,
    seconds_a_sample=lambda settings: settings.frames * (settings.channels / 64) ** 1.6 / 50,
    on_request=True,
)
GAITPART = Encoder(
    name="gaitpart",
    title="GaitPart",
    series={"gaitpart": Series("GaitPart", "#F0E442")},
    networks={"gaitpart": "gait.models.gaitpart:GaitPart"},
    sections={"gaitpart": GaitPart},
    budgets={
        "quick": {"gaitpart": _QUICK | {"batches": 2000, "learning_rate": 2e-3}},
        "demo": {"gaitpart": _DEMO},
    },
    arguments=_arguments,
    seconds_a_sample=lambda settings: settings.frames * (settings.channels / 32) ** 1.6 / 350,
    on_request=True,
)
