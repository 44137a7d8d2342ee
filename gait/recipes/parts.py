"""Our part-based models, from a GEI and from clips of frames."""

from typing import Any

from pydantic import PositiveInt

from gait.config.settings import (
    BatchSize,
    Chance,
    EncoderTraining,
    Feeding,
    OptimizerName,
    Rate,
    Walks,
)
from gait.recipes.description import Encoder, Series


class PartsGei(EncoderTraining):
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


class PartsClips(PartsGei):
    batches: PositiveInt = 12_000
    clips: PositiveInt = 8
    test_clips: PositiveInt = 32

    @property
    def feeding(self) -> Feeding:
        return Feeding(inputs="clips", count=self.clips, test_count=self.test_clips)


def _of_gei(settings: PartsGei, height: int, _width: int) -> dict[str, Any]:
    return {"height": height, "inputs": 1, "backbone": "wide", "channels": settings.channels}


def _of_clips(settings: PartsClips, height: int, _width: int) -> dict[str, Any]:
    return {"height": height, "channels": settings.channels}


_QUICK_CLIPS = {
    "batches": 6000,
    "batch_size": 32,
    "channels": 32,
    "clips": 4,
    "test_clips": 24,
    "bodies": 4,
}
_DEMO_CLIPS = {"batches": 200, "channels": 8, "clips": 2, "test_clips": 4, "bodies": 1}

PARTS_GEI = Encoder(
    name="parts_gei",
    title="Parts, GEI",
    series={"parts_gei": Series("Parts, GEI", "#E69F00")},
    networks={"parts": "gait.models.parts:PartsEncoder"},
    sections={"parts_gei": PartsGei},
    budgets={
        "quick": {"parts_gei": {"batches": 4000, "channels": 32, "bodies": 4}},
        "demo": {"parts_gei": {"batches": 300, "channels": 8, "bodies": 1}},
    },
    arguments=_of_gei,
    seconds_a_sample=lambda settings: (settings.channels / 32) ** 2 / 700,
)
PARTS_CLIPS = Encoder(
    name="parts_clips",
    title="Parts, clips",
    series={"parts_clips": Series("Parts, clips", "#D55E00")},
    networks={"clips": "gait.models.clips:ClipsEncoder"},
    sections={"parts_clips": PartsClips},
    budgets={
        "quick": {"parts_clips": _QUICK_CLIPS},
        "demo": {"parts_clips": _QUICK_CLIPS | _DEMO_CLIPS},
    },
    arguments=_of_clips,
    seconds_a_sample=lambda settings: (2 + settings.clips) * (settings.channels / 32) ** 2 / 1400,
)
