import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch

from gait.config.settings import SmvitTraining
from gait.data.frame_splits import Frames
from gait.data.store import open_store
from gait.models.model_file import load_networks
from gait.reporting.results import where
from gait.runtime.records import read_record
from gait.stages import smvit
from gait.stages.job import Job
from gait.stages.smvit_frames import Sampling
from gait.training.inputs import unpack_frames
from tests.running import gait, trainings

SETTINGS = SmvitTraining(epochs=1, batch_size=32)
TRAINING = {"settings": SETTINGS, "seed": 0, "precision": "auto"}


@pytest.fixture
def files(casia_run):
    folder = casia_run.results / "checkpoints/smvit"
    return {
        "store": casia_run.results / "data/casia_b.h5",
        "extractor": folder / "extractor-casia_c.safetensors",
        "reference_mean": folder / "frame_split/means/090.safetensors",
        "mean": folder / "frame_split/means/054.safetensors",
    }


def test_the_splits(files):
    store = open_store(files["store"])
    by_frame = Sampling(split="frame_split", frames_per_walk="all").frames(store, "90")
    assert by_frame.held_out.mean() == pytest.approx(0.3, abs=0.003)
    by_walk = Sampling(split="walk_split", frames_per_walk=2).frames(store, "90")
    assert set(store.index.walk[by_walk.rows[by_walk.held_out]]) == {"nm-06", "bg-02", "cl-02"}
    assert by_walk.numbers[:4].tolist() == [1, 3, 1, 3]
    assert np.array_equal(by_walk.packed[:2], store.frames(by_walk.rows[:1])[[1, 3]])


def test_the_share_with_a_neighbour():
    rows, numbers = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 1, 2, 3, 4, 9])
    held_out = np.array([True, False, True, True, False, True])
    frames = Frames(rows, rows, rows, numbers, rows, held_out)
    assert frames.with_neighbour_in_training().tolist() == [True, True, False, False]


def test_a_converted_views_mean_is_the_reference_mean(files):
    store, reference = open_store(files["store"]), files["reference_mean"]
    means = {"90": reference, "54": files["mean"]}
    factors = {view: smvit.load_factor(reference, mean) for view, mean in means.items()}
    extractor = load_networks(files["extractor"])[0]["extractor"]

    def mean(view):
        frames = Sampling(split="frame_split", frames_per_walk=2).frames(store, view)
        images = unpack_frames(torch.from_numpy(frames.packed[~frames.held_out]))[:, None]
        return smvit.smvit.convert_view(extractor(images), factors[view]).mean(0)

    assert not factors["90"].any() and factors["54"].abs().max() > 1e-3
    torch.testing.assert_close(mean("54"), mean("90"), atol=1e-4, rtol=0)


@pytest.mark.parametrize("split", ["frame_split", "walk_split"])
def test_no_held_out_frame_reaches_pretraining_or_a_factor(files, tmp_path, monkeypatch, split):
    given = {"store": files["store"], "sampling": Sampling(split=split, frames_per_walk=1)}
    frames = Sampling.frames

    def fitted(spoil):
        def spoilt(self, store, view):
            real = frames(self, store, view)
            return replace(
                real, packed=np.where(spoil(real.held_out)[:, None, None], 85, real.packed)
            )

        monkeypatch.setattr(Sampling, "frames", spoilt)
        extractor, factors = tmp_path / "extractor", tmp_path / "factors"
        smvit.pretrain(Job(), extractor=extractor, view="90", **given, **TRAINING)
        smvit.mean_feature(Job(), extractor=extractor, mean=factors, view="54", **given)
        return factors.read_bytes(), safetensors.torch.save(safetensors.torch.load_file(extractor))

    clean = fitted(np.zeros_like)
    assert fitted(lambda held_out: held_out) == clean
    assert fitted(lambda held_out: ~held_out) != clean


def test_each_t_step_is_wired_to_its_neighbour(casia_run):
    jobs = casia_run.planned("smvit", "--forceall")
    assert len(trainings(jobs)) == 1 + 2 * (1 + 3 * 3)
    folder, started_from = casia_run.results / ".keys/checkpoints/smvit/frame_split", {}
    records = {
        f"{path.parent.name}/{path.name[:3]}": read_record(path) for path in folder.glob("smvit*/*")
    }
    for after, record in records.items():
        for before in records:
            if record.inputs.get("previous") == [records[before].content]:
                started_from[after] = before
    assert started_from["smvit_t/054"] == "smvit_t/072"
    assert started_from["smvit_t/072"] == started_from["smvit_t/108"] == "smvit_base/090"
    assert started_from["smvit_t_no_factor/054"] == "smvit_t_no_factor/072"
    assert "smvit_base/054" in records.keys() - started_from.keys()


def test_a_step_starts_from_its_neighbour_and_the_extractor_stays(files, tmp_path, monkeypatch):
    previous = files["mean"].parent.with_name("smvit_t") / "072.safetensors"
    frozen, train, seen = smvit._frozen, smvit.train, {}

    def watch_extractor(*arguments):
        seen["extractor"], card = frozen(*arguments)
        seen["before"] = {
            name: value.clone() for name, value in seen["extractor"].state_dict().items()
        }
        return seen["extractor"], card

    def watch_start(task, *arguments):
        seen["start"] = {name: value.clone() for name, value in task.network.state_dict().items()}
        return train(task, *arguments)

    monkeypatch.setattr(smvit, "_frozen", watch_extractor)
    monkeypatch.setattr(smvit, "train", watch_start)
    sampling = Sampling(split="frame_split", frames_per_walk=1)
    outputs = {"checkpoint": tmp_path / "a", "outcome": tmp_path / "b"}
    smvit.train_view(
        Job(),
        previous=previous,
        view="54",
        convert=True,
        sampling=sampling,
        **files,
        **outputs,
        **TRAINING,
    )
    exact = {"rtol": 0, "atol": 0}
    torch.testing.assert_close(
        seen["start"], load_networks(previous)[0]["classifier"].state_dict(), **exact
    )
    torch.testing.assert_close(seen["extractor"].state_dict(), seen["before"], **exact)
    # The batch norms are folded in, so their statistics show in what the extractor computes.
    frames, pretrained = torch.rand(2, 1, 64, 64), load_networks(files["extractor"])[0]["extractor"]
    torch.testing.assert_close(
        seen["extractor"].cpu()(frames), pretrained(frames), atol=1e-4, rtol=0
    )
    assert not any(module.training for module in seen["extractor"].modules())


def test_the_scores_cover_splits_variants_and_conditions(casia_run):
    means = where(casia_run.scores(), probe_views="mean", metric="accuracy")
    assert len(means) == 2 * 4 * 4
    assert set(means.model) == {"pixels", "smvit_base", "smvit_t", "smvit_t_no_factor"}
    assert means.note.str.contains("smvit.frames_per_walk=2").all()


def test_the_model_file_alone_classifies_as_the_workflow_did(casia_run, files, simulated, tmp_path):
    model = shutil.copy(casia_run.model("smvit"), tmp_path)
    store = open_store(files["store"])
    frames = Sampling(split="frame_split", frames_per_walk=2).frames(store, "54")
    paths = [
        sorted(
            (
                simulated / "casia_b" / store.index.subject[row] / store.index.walk[row] / "054"
            ).iterdir()
        )[number]
        for row, number in zip(
            frames.rows[frames.held_out], frames.numbers[frames.held_out], strict=True
        )
    ]
    answers = json.loads(gait("classify", *paths, "--view", "054", "--model", model, "--json").out)
    named = json.loads((files["mean"].parent.with_name("smvit_t") / "054.json").read_text())[
        "named"
    ]
    assert [answer["subject"] for answer in answers] == [f"{label + 1:03}" for label in named]
    assert "has no view 18" in gait("classify", paths[0], "--view", 18, "--model", model).error


def test_one_variant_alone_is_trained_shown_and_packaged(casia_run, tmp_path):
    project = casia_run.copied_to(tmp_path / "copy")
    jobs = project.ran(
        "smvit", smvit={"variants": "base", "ablation": False, "splits": "frame_split"}
    )
    assert not trainings(jobs) and "package/smvit" in jobs
    assert set(project.scores().model) == {"pixels", "smvit_base"}
