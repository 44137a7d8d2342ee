"""The workflow's own stages, each returning samples through the network a second.

A stage runs for a short and a long time. The difference leaves out what a job costs once, as the
baselines leave out their warm-up.
"""

from dataclasses import replace

import numpy as np

from benchmarks.measuring import seconds
from benchmarks.plain import BATCH, FRAMES, WALKS, WARM_UP
from gait.config.settings import SmvitTraining, Stage1Step, Stage2Step
from gait.data.frame_splits import HELD_OUT_SHARE
from gait.data.store import open_store
from gait.models import smvit as networks
from gait.models.card import Network, read_card
from gait.models.model_file import load_networks
from gait.recipes import ENCODERS
from gait.stages import embed, encoders, smvit, stage1, stage2
from gait.stages.job import Job
from gait.stages.smvit_frames import Sampling
from gait.stages.splitting import Splitting
from gait.training.device import choose_compute
from gait.training.inference import for_inference

SPLITTING = Splitting(rule="gait.datasets.oumvlp:paper_split", gallery=("01",))
COMMON = {"number": 1, "splitting": SPLITTING, "seed": 0, "precision": "auto"}


def _rate(work, batches):
    work(WARM_UP)
    short = seconds(work, WARM_UP)
    return batches * BATCH / (seconds(work, WARM_UP + batches) - short)


def stage1_step(store, batches):
    stage1.MOST_WALKS_IN_SURVEY = 0
    files = {"store": store, "checkpoint": store.with_suffix(".stage1")}

    def work(count):
        settings = Stage1Step(epochs=1, min_batches=count)
        stage1.train_step(
            Job(), model="stage1", views=("90",), settings=settings, **files, **COMMON
        )

    return _rate(work, batches)


def stage2_group(store, batches):
    files = {"store": store, "embeddings": store.with_suffix(".embeddings")}
    embed.embed_store(
        Job(),
        checkpoint=store.with_suffix(".stage1"),
        **files,
    )
    files["checkpoint"] = store.with_suffix(".stage2")

    def work(count):
        settings = Stage2Step(epochs=1, min_batches=count)
        stage2.train_group(
            Job(), views=("0", "45", "180", "225"), settings=settings, **files, **COMMON
        )

    return _rate(work, batches)


def smvit_view(store, batches, subjects):
    """A whole job with `batches` in each of its epochs: the maps, training and validation."""
    compute, settings = choose_compute(), SmvitTraining()
    frames = Sampling(split=None, frames_per_walk="all").frames(open_store(store), "90")
    extractor, network = for_inference(networks.extractor(), compute), networks.classifier(subjects)
    places = np.arange(round(batches * BATCH / (1 - HELD_OUT_SHARE)))
    frames = type(frames)(*(values[places % len(values)] for values in vars(frames).values()))
    frames = replace(frames, held_out=places >= batches * BATCH)

    def work():
        maps = smvit._kept_maps(extractor, frames, compute)
        smvit.train_classifier(
            Job(), network, maps, frames, subjects, settings, 0, compute, validate=True
        )

    return settings.epochs * batches * BATCH / seconds(work)


def train_baseline(store, name, changes):
    """Returns the seconds that the training itself took."""
    recipe = ENCODERS[name]
    settings = recipe.sections[name](batch_size=WALKS, walks_per_subject=2, **changes)
    encoders.train_encoder(
        Job(),
        store=store,
        checkpoint=store.with_suffix(f".{name}"),
        model=name,
        network=Network(architecture=name, arguments=recipe.arguments(settings, 64, 44)),
        settings=settings,
        further={},
        feeding=settings.feeding,
        splitting=Splitting(rule="gait.data.splits:everyone_trains"),
        seed=0,
        precision="auto",
        changes=[],
    )
    return read_card(store.with_suffix(f".{name}")).training_seconds


def baseline_training(store, name, batches):
    encoders.require_spread = encoders.infer = lambda *_: None  # once in 100 batches
    train_baseline(store, name, {"batches": 1})
    return batches * WALKS * FRAMES / train_baseline(store, name, {"batches": batches})


def extraction(store, batches):
    data, (loaded, card) = open_store(store), load_networks(store.with_suffix(".stage1"))

    def work(count):
        embed.embed_rows(loaded["encoder"], card, data, np.arange(count * BATCH) % len(data.index))

    return _rate(work, batches)
