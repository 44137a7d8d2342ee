"""Rough time and disk for each kind of job: enough to tell minutes from hours."""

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
    settings = run.settings(model)
    samples = settings.batches * settings.batch_size
    return Cost(samples * ENCODERS[model].seconds_a_sample(settings), 4e6)


def smvit_training(run: Run, source: Source, epochs: float) -> Cost:
    found, per_walk = source.survey, run.config.smvit.frames_per_walk
    frames = found.frames if per_walk == "all" else min(found.frames, per_walk * found.sequences)
    return Cost(epochs * 0.8 * frames / len(found.views) / SMVIT_SAMPLES, 6e6)


def embedding(run: Run, model: str, source: Source) -> Cost:
    walks = source.survey.sequences
    if model not in ENCODERS:
        return Cost(walks * (run.height(model) / 64) ** 2 / EMBEDDINGS, 512 * walks)
    settings = run.settings(model)
    clips = getattr(settings, "test_clips", 1) / getattr(settings, "clips", 1)
    return Cost(walks / 6 * clips * ENCODERS[model].seconds_a_sample(settings), 8000 * walks)


def scoring(source: Source) -> Cost:
    return Cost(2 + source.survey.sequences / 1500, 3e5)


def encoder_megabytes(run: Run, model: str) -> int:
    """A fixed part, and the frames, which a model of clips holds at one bit a pixel."""
    source, takes_frames = (
        run.training_set(model),
        model in ENCODERS and ENCODERS[model].inputs != "gei",
    )
    return 16_000 + takes_frames * source.survey.frames * run.height(model) ** 2 // 8_000_000
