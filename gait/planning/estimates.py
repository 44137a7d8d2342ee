"""Rough time and disk for each model: enough to tell minutes from hours."""

from dataclasses import dataclass

from gait.planning.encoders import SECTIONS, Encoders
from gait.planning.run import Run
from gait.planning.smvit import Smvit
from gait.planning.two_stage import TwoStage
from gait.processes import usable_cores
from gait.progress import duration

# Training samples a second on one recent core at 64x44, and how many such cores a T4 is worth.
STAGE1_RATE, SMVIT_RATE, GEI_RATE, CLIP_RATE = 400, 500, 200, 150
CORES_A_GPU = 25
MOST_USEFUL_CORES = 12
TRAINING_SHARE = 0.6


@dataclass(frozen=True)
class Estimate:
    seconds: float
    gigabytes: float
    shorten: str

    def __str__(self) -> str:
        time = "under 2 min" if self.seconds < 90 else f"roughly {duration(self.seconds)}"
        return f"{time} and {max(self.gigabytes, 0.1):.1f} GB"


def estimate(
    model: str, run: Run, two_stage: TwoStage, smvit: Smvit, encoders: Encoders, gpus: int
) -> Estimate:
    config = run.config
    if model in ("two_stage", "stage1_all"):
        found, area = two_stage.data.survey, (two_stage.height / 64) ** 2
        a_view = TRAINING_SHARE * found.sequences / len(found.views)
        an_epoch = max(a_view, config.stage1.min_batches * config.stage1.batch_size)
        steps = two_stage.chains["stage1"].values()
        work = sum(map(len, steps)) * config.stage1.epochs * an_epoch * area / STAGE1_RATE
        disk = len(two_stage.chains["stage1" if model == "two_stage" else model]) * 0.024 * area
        shorten = "budget=quick"
    elif model == "smvit":
        found, settings = smvit.data.survey, config.smvit
        a_view = found.frames / len(found.views)
        if settings.frames_per_walk != "all":
            a_view = min(a_view, settings.frames_per_walk * found.sequences / len(found.views))
        jobs = len(settings.splits) * (1 + len(smvit.variants) * (len(smvit.views) - 1))
        work, disk = jobs * settings.epochs * 0.8 * a_view / SMVIT_RATE, jobs * 0.006
        shorten = "budget=quick, or smvit='{frames_per_walk: 10, views: [72, 90]}'"
    else:
        recipe = getattr(config, SECTIONS[model])
        rate = CLIP_RATE / recipe.clips if model == "parts_clips" else GEI_RATE
        work = (
            recipe.batches * recipe.batch_size * (getattr(recipe, "channels", 16) / 32) ** 2 / rate
        )
        disk, shorten = encoders.data.survey.sequences * 0.5 * 16e-6, "budget=quick"
    seeds = len(config.seeds)
    return Estimate(
        seeds * work / (CORES_A_GPU if gpus else min(usable_cores(), MOST_USEFUL_CORES)),
        seeds * disk,
        shorten,
    )
