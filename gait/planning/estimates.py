"""Rough time and disk for each kind of job: enough to tell minutes from hours."""

from gait.data.store import MOST_BYTES_HELD
from gait.planning.run import Run
from gait.planning.sources import Source
from gait.recipes import ENCODERS
from gait.runtime.calls import Cost
from gait.views import Views

# A second's work on one recent core, at 64x44.
STAGE1_SAMPLES, STAGE2_SAMPLES, SMVIT_SAMPLES, EMBEDDINGS, PICTURES = 400, 1000, 500, 800, 3000
TRAINING_SHARE = 0.6


def preprocessing(source: Source) -> Cost:
    found = source.survey
    size = source.height**2 * (0.7 * found.sequences + 0.08 * found.frames * source.keeps_frames)
    return Cost(max(found.frames, found.sequences) / PICTURES, size)


def chain_step(run: Run, chain: str, views: Views) -> Cost:
    found, area = run.training_set(chain).survey, (run.height(chain) / 64) ** 2
    settings = getattr(run.config, chain.removesuffix("_all"))
    a_view = TRAINING_SHARE * found.sequences / len(found.views)
    samples = settings.epochs * max(a_view, settings.min_batches * settings.batch_size)
    if chain == "stage2":
        return Cost(samples / STAGE2_SAMPLES, 8e5 * settings.layers)
    return Cost(len(views) * samples * area / STAGE1_SAMPLES, 24e6 * area)


def encoder_training(run: Run, model: str) -> Cost:
    settings, recipe = run.settings(model), ENCODERS[run.model_of(model)]
    return Cost(settings.batches * settings.batch_size * recipe.seconds_a_sample(settings), 4e6)


def smvit_training(run: Run, source: Source, epochs: float) -> Cost:
    found, per_walk = source.survey, run.config.smvit.frames_per_walk
    frames = found.frames if per_walk == "all" else min(found.frames, per_walk * found.sequences)
    return Cost(epochs * 0.8 * frames / len(found.views) / SMVIT_SAMPLES, 6e6)


def embedding(run: Run, model: str, source: Source) -> Cost:
    walks = source.survey.sequences
    if not (recipe := run.recipe(model)):
        return Cost(walks * (run.height(model) / 64) ** 2 / EMBEDDINGS, 512 * walks)
    settings = run.settings(model)
    tested, trained = settings.feeding.test_count, settings.feeding.count
    longer = (tested or source.survey.frames / walks) / trained if trained else 1
    return Cost(walks / 6 * longer * recipe.seconds_a_sample(settings), 8000 * walks)


def scoring(source: Source) -> Cost:
    return Cost(2 + source.survey.sequences / 1500, 3e5)


def megabytes(source: Source, height: int, maps: bool = False) -> int:
    """A fixed part, each walk's GEI and embedding, and the frames held or SMViT's `maps`."""
    found = source.survey
    frames = min(found.frames * height**2 // 8, MOST_BYTES_HELD)
    held = 40_000 * found.frames // len(found.views) if maps else frames
    return 6000 + (found.sequences * (2 * height**2 + 20_000) + held) // 1_000_000
