"""Our part-based models, from a GEI and from clips of frames."""

from typing import Any, Literal

from pydantic import PositiveInt

from gait.config.settings import (
    Amount,
    BatchSize,
    Chance,
    EncoderTraining,
    Feeding,
    OptimizerName,
    Rate,
    Walks,
)
from gait.recipes.description import Encoder, Series

Backbone = Literal["rows", "plain", "residual"]


class Parts(EncoderTraining):
    backbone: Backbone = "residual"
    channels: PositiveInt = 32


class PartsGei(Parts):
    backbone: Backbone = "rows"
    channels: PositiveInt = 48
    batches: PositiveInt = 10_000
    batch_size: BatchSize = 64
    walks_per_subject: Walks = 4
    optimizer: OptimizerName = "muon"
    learning_rate: Rate = 5e-3
    margin: Rate = 0.1
    softmax_scale: Rate = 6.0
    rotate: Chance = 0.0
    zoom: Chance = 0.0
    shift: Chance = 0.0
    erase: Chance = 0.0
    coats: bool = True
    bags: bool = True
    bodies: PositiveInt = 8


class PartsClips(Parts):
    batches: PositiveInt = 8000
    batch_size: BatchSize = 64
    margin: Rate = 0.05
    softmax_weight: Amount = 3.0
    augmentation: Amount = 1.5
    coats: bool = True
    clips: PositiveInt = 16
    test_clips: PositiveInt = 32

    @property
    def feeding(self) -> Feeding:
        return Feeding(inputs="clips", count=self.clips, test_count=self.test_clips)


def _arguments(settings: Parts, height: int, _width: int) -> dict[str, Any]:
    inputs = 3 if isinstance(settings, PartsClips) else 1
    shape = settings.model_dump(include={"backbone", "channels"})
    return {"height": height, "inputs": inputs} | shape


_NETWORKS = {"parts": "gait.models.parts:PartsEncoder"}
_QUICK_CLIPS = {
    "walks_per_subject": 4,
    "learning_rate": 5e-3,
    "batches": 3000,
    "channels": 16,
    "clips": 4,
    "test_clips": 24,
    "margin": 0.2,
    "softmax_weight": 1.0,
    "augmentation": 1.0,
    "coats": False,
}
_DEMO_CLIPS = {"batches": 200, "channels": 8, "batch_size": 32, "clips": 2, "test_clips": 3}

PARTS_GEI = Encoder(
    name="parts_gei",
    title="Parts, GEI",
    series={"parts_gei": Series("Parts, GEI", "#E69F00")},
    networks=_NETWORKS,
    sections={"parts_gei": PartsGei},
    budgets={
        "quick": {"parts_gei": {"batches": 4000, "channels": 32, "bodies": 4}},
        "demo": {"parts_gei": {"batches": 300, "channels": 8, "bodies": 1}},
    },
    arguments=_arguments,
    seconds_a_sample=lambda settings: (settings.channels / 32) ** 2 / 700,
)
PARTS_CLIPS = Encoder(
    name="parts_clips",
    title="Parts, clips",
    series={"parts_clips": Series("Parts, clips", "#D55E00")},
    networks=_NETWORKS,
    sections={"parts_clips": PartsClips},
    budgets={
        "quick": {"parts_clips": _QUICK_CLIPS},
        "demo": {"parts_clips": _QUICK_CLIPS | _DEMO_CLIPS},
    },
    arguments=_arguments,
    seconds_a_sample=lambda settings: settings.clips * (settings.channels / 32) ** 2 / 150,
)
