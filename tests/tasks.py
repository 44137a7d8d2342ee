"""Each model's training task, as its own stage sets it up on a small simulated store."""

from functools import partial
from unittest import mock

from gait.config.settings import EncoderTraining, Feeding, SmvitTraining, Stage1Step, Stage2Step
from gait.data.prepare import Preparation, prepare
from gait.data.simulator import simulate
from gait.datasets import DATASETS, LAYOUTS
from gait.models.card import Network
from gait.stages import embed, encoders, smvit, stage1, stage2
from gait.stages.job import Job
from gait.stages.smvit_frames import Sampling
from gait.stages.splitting import Splitting
from tests.running import CHECKOUT

NAMES = ["stage1", "stage2", "smvit_extractor", "smvit", "parts_gei", "parts_clips", "encoder"]
NAMES += ["gaitbase", "gaitpart"]
SPLITTING = Splitting(
    rule="gait.datasets.casia_b:standard_split", gallery=DATASETS["casia_b"].gallery
)
BRIEF = {"epochs": 1, "batch_size": 16}


def stages(folder):
    """For each name, its module and its stage, which still takes `precision`."""
    simulate("casia_b", folder / "walkers", 8, frames=4)
    store = prepare(
        folder / "walkers", folder / "store.h5", Preparation(LAYOUTS["casia_b"], 64)
    ).path
    first, embeddings, extractor, mean, out = (folder / name for name in "abcde")
    job, shared = Job(), {"store": store, "seed": 0}
    steps = shared | {"splitting": SPLITTING, "number": 1}
    frames = shared | {"view": "90", "settings": SmvitTraining(**BRIEF)}
    sampling = frames["sampling"] = Sampling(split="frame_split", frames_per_walk=2)
    cnn = partial(
        stage1.train_step, job, model="stage1", views=("90",), any_direction=True, **steps
    )
    cnn = partial(cnn, settings=Stage1Step(min_batches=1, **BRIEF))
    cnn(checkpoint=first, precision="fp32")
    embed.embed_store(job, store=store, checkpoint=first, embeddings=embeddings)
    smvit.pretrain(job, extractor=extractor, precision="fp32", **frames)
    smvit.mean_feature(
        job, store=store, extractor=extractor, mean=mean, view="90", sampling=sampling
    )

    def encoder(network, optimizer="adamw", distance="cosine", **more):
        settings = EncoderTraining(
            batch_size=16, coats=True, bags=True, bodies=2, optimizer=optimizer, distance=distance
        )
        more = {"feeding": Feeding(), "further": {}} | more
        given = shared | {"splitting": SPLITTING, "changes": [], "any_direction": True} | more
        stage = partial(encoders.train_encoder, job, checkpoint=out, model="", network=network)
        return encoders, partial(stage, settings=settings, **given)

    def ours(architecture, feeding, **shape):
        network = Network(
            architecture=architecture, arguments={"height": 64, "channels": 8} | shape
        )
        return encoder(network, "muon", feeding=feeding)

    def baseline(name, channels, optimizer):
        network = Network(
            architecture=name, arguments={"height": 64, "channels": channels, "size": 16}
        )
        return encoder(network, optimizer, "euclidean", feeding=Feeding(inputs="frames", count=3))

    second = partial(stage2.train_group, job, embeddings=embeddings, checkpoint=out, **steps)
    means = {"extractor": extractor, "mean": mean, "reference_mean": mean, "convert": True}
    geinet = Network(architecture="user", arguments={"height": 64, "width": 44})
    return {
        "stage1": (stage1, partial(cnn, checkpoint=out)),
        "stage2": (
            stage2,
            partial(second, views=("0", "90"), settings=Stage2Step(layers=2, **BRIEF)),
        ),
        "smvit_extractor": (smvit, partial(smvit.pretrain, job, extractor=out, **frames)),
        "smvit": (
            smvit,
            partial(smvit.train_view, job, checkpoint=out, outcome=out, **means, **frames),
        ),
        "parts_gei": ours("parts", Feeding(), inputs=1, backbone="wide"),
        "parts_clips": ours("clips", Feeding(inputs="clips", count=2, test_count=2)),
        "gaitbase": baseline("gaitbase", [8, 8, 16, 16], "sgd"),
        "gaitpart": baseline("gaitpart", [8, 8, 16], "adam"),
        "encoder": encoder(geinet, encoder=f"{CHECKOUT}/examples/geinet.py:GEINet"),
    }


class _Taken(Exception):
    pass


def task_of(module, stage, compute):
    """What the stage would hand to the training loop, with its data on `compute`'s device."""

    def take(task, *_):
        raise _Taken(task)

    with mock.patch.multiple(module, train=take, choose_compute=lambda _: compute):
        try:
            stage(precision="auto")
        except _Taken as taken:
            return taken.args[0]
    raise AssertionError("the stage did not train")
