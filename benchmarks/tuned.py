"""The workflow's own stages, each returning samples through the network a second.

A stage runs for a short and a long time. The difference leaves out what a job costs once, as the
baselines leave out their warm-up.
"""

import numpy as np

from benchmarks.measuring import seconds
from benchmarks.plain import BATCH, WARM_UP
from gait.data.store import open_store
from gait.models import smvit as networks
from gait.models.model_file import load_networks
from gait.settings import SmvitTraining, Stage1, Stage2
from gait.stages import embed, smvit, stage1, stage2
from gait.stages.job import Job
from gait.stages.smvit_frames import Sampling
from gait.stages.subjects import Roles
from gait.training.device import choose_compute
from gait.training.inference import for_inference

COMMON = {"number": 1, "roles": Roles(), "seed": 0, "precision": "auto", "changes": []}


def _rate(work, batches):
    work(WARM_UP)
    short = seconds(work, WARM_UP)
    return batches * BATCH / (seconds(work, WARM_UP + batches) - short)


def stage1_step(store, batches):
    stage1.MOST_WALKS_IN_SURVEY = 0
    files = {"store": store, "checkpoint": store.with_suffix(".stage1")}

    def work(count):
        settings = Stage1(epochs=1, min_batches=count)
        stage1.train_step(
            Job(), model="stage1", views=("90",), settings=settings, **files, **COMMON
        )

    return _rate(work, batches)


def stage2_group(store, batches):
    files = {"store": store, "embeddings": store.with_suffix(".embeddings")}
    embed.embed_store(
        Job(), checkpoint=store.with_suffix(".stage1"), roles=Roles(), everyone=True, **files
    )
    files["checkpoint"] = store.with_suffix(".stage2")

    def work(count):
        settings = Stage2(epochs=1, min_batches=count)
        stage2.train_group(
            Job(), views=("0", "45", "180", "225"), settings=settings, **files, **COMMON
        )

    return _rate(work, batches)


def smvit_view(store, batches, subjects):
    compute, settings = choose_compute(), SmvitTraining()
    frames = Sampling(split=None, frames_per_walk="all").frames(open_store(store), "90")
    extractor, network = for_inference(networks.extractor(), compute), networks.classifier(subjects)

    def work(count):
        some = np.resize(np.arange(len(frames.labels)), count * BATCH)
        chosen = type(frames)(*(values[some] for values in vars(frames).values()))
        smvit.train_classifier(
            Job(),
            network,
            smvit._kept_maps(extractor, chosen, compute),
            chosen,
            subjects,
            settings,
            1,
            0,
            compute,
            validate=False,
        )

    return _rate(work, batches)


def extraction(store, batches):
    data, (loaded, card) = open_store(store), load_networks(store.with_suffix(".stage1"))

    def work(count):
        embed.embed_rows(loaded["encoder"], card, data, np.arange(count * BATCH) % len(data.index))

    return _rate(work, batches)
