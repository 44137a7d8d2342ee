"""GaitPart and GaitBase, and OpenGait's checkpoints of them."""

import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import gait
from gait.evaluation.matching import Euclidean, all_scores
from gait.models import pooling
from gait.models.card import Network, read_card
from gait.models.model_file import build
from gait.recipes import ENCODERS
from gait.training.losses import CosineSoftmax
from tests.running import TINY, Project, trainings
from tests.running import gait as command


def network_of(name, **settings):
    recipe = ENCODERS[name]
    arguments = recipe.arguments(recipe.sections[name](**settings), 64, 44)
    return build(Network(architecture=name, arguments=arguments))


def count(module):
    return sum(weight.numel() for weight in module.parameters())


def test_the_parameter_counts_are_the_published_ones():
    assert count(network_of("gaitbase")) + count(CosineSoftmax(16, 256, 74)) == 7_305_408
    assert count(network_of("gaitpart")) == 1_204_000


@pytest.mark.parametrize("name", ["gaitbase", "gaitpart"])
def test_a_long_walk_in_stretches_gives_what_it_does_at_once(name, monkeypatch):
    network, walks = network_of(name, channels=4, size=8).eval(), torch.rand(2, 11, 1, 64, 44)
    at_once = network(walks)
    monkeypatch.setattr(pooling, "FRAMES_A_PASS", 4)
    torch.testing.assert_close(network(walks), at_once)
    assert torch.allclose(network(walks[:, torch.randperm(11)]), at_once, atol=1e-7) == (
        name == "gaitbase"
    )


def test_euclidean_scores_follow_the_mean_distance_of_parts():
    parts = 1000 + np.random.default_rng(0).normal(size=(9, 3, 5)).astype(np.float32)
    distances = np.linalg.norm(parts[:4, None] - parts[4:], axis=3).mean(2)
    scores = all_scores(Euclidean(3, 2.0), parts[:4].reshape(4, -1), parts[4:].reshape(5, -1))
    np.testing.assert_allclose(scores, (4 - distances**2) / (4 + distances**2), atol=1e-5)


def gaitpart_weights():
    """Random, under the names that OpenGait's GaitPart has."""
    widths = {
        0: (8, 1, 5),
        2: (8, 8, 3),
        5: (8, 8, 3),
        7: (8, 8, 3),
        10: (12, 8, 3),
        12: (12, 12, 3),
    }
    shapes = {
        f"Backbone.forward_block.feature.{n}.conv.weight": (*s, s[2]) for n, s in widths.items()
    }
    for part in range(16):
        for kind, taps in (("conv1d3x1", 1), ("conv1d3x3", 3)):
            shapes[f"TFA.pooling_func.{kind}.{part}.0.conv.weight"] = (3, 12, 3)
            shapes[f"TFA.pooling_func.{kind}.{part}.2.conv.weight"] = (12, 3, taps)
    torch.manual_seed(0)
    return {
        name: 0.2 * torch.randn(shape)
        for name, shape in (shapes | {"Head.fc_bin": (16, 12, 6)}).items()
    }


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    torch.save({"model": gaitpart_weights(), "iteration": 1}, folder / "theirs.pt")
    assert (
        "8, 8, 12 channels"
        in command("import", folder / "theirs.pt", folder / "ours.safetensors").out
    )
    return folder / "ours.safetensors"


class Runs:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_other_files_are_refused_by_name(imported, tmp_path):
    one, deeper = torch.zeros(1), {"Backbone.forward_block.feature.14.conv.weight": torch.zeros(1)}
    for content, cause in (
        ({"model": {"set_block1.forward_block.0.conv.weight": one}}, "OpenGait's GaitSet"),
        ({"model": {"layer0.forward_block.0.weight": one}}, "OpenGait's DeepGaitV2"),
        ({"model": gaitpart_weights() | deeper}, "a GaitPart with other layers"),
        ({"stem.weight": one, "neck.weight": one}, "made of stem, neck"),
        ([1, 2], "no weights under 'model'"),
        ({"model": Runs(tmp_path / "ran")}, "asks to run"),
    ):
        torch.save(content, tmp_path / "file.pt")
        assert cause in command("import", tmp_path / "file.pt", tmp_path / "out.safetensors").error
    for content in (b"", b"text", imported.with_name("theirs.pt").read_bytes()[:999]):
        (tmp_path / "file.pt").write_bytes(content)
        assert (
            "checkpoint"
            in command("import", tmp_path / "file.pt", tmp_path / "out.safetensors").error
        )
    assert [path.name for path in tmp_path.iterdir()] == ["file.pt"]
    assert "exists already" in command("import", imported.with_name("theirs.pt"), imported).error


def test_an_imported_model_searches_under_its_own_distance(imported, simulated, tmp_path):
    model, gallery = gait.load_model(imported), gait.Gallery(tmp_path / "staff")
    walks = {f"walker00{n}": simulated / f"own/walker00{n}/090_1" for n in range(1, 6)}
    gallery.enroll(model, {name: [walk] for name, walk in walks.items()})
    probe = model.embed_both_ways(simulated / "own/walker002/090_2").reshape(2, 16, 6)
    distances = {
        name: np.linalg.norm(probe - model.embed_both_ways(walk)[0].reshape(16, 6), axis=2)
        .mean(1)
        .min()
        for name, walk in walks.items()
    }
    answer, usual = (
        gallery.identify(model, simulated / "own/walker002/090_2"),
        model.card.usual_distance,
    )
    expected = {name: (usual**2 - d**2) / (usual**2 + d**2) for name, d in distances.items()}
    assert {each.name: each.score for each in answer.candidates} == pytest.approx(
        expected, abs=1e-4
    )
    assert gallery.identify(model, walks["walker003"]).match == "walker003"
    assert gallery.calibrate(model).people == 5


def test_an_imported_model_is_scored_with_its_caveat_and_exports(imported, simulated, tmp_path):
    answer = command("evaluate", imported, simulated / "casia_c", "--out", tmp_path / "scores.csv")
    assert "training subjects are unknown" in answer.out and "Unseen" not in answer.out
    assert "are unknown" in pd.read_csv(tmp_path / "scores.csv").note.iloc[-1]
    assert "agrees with PyTorch" in command("export", imported, tmp_path / "model.onnx").out


def test_baselines_train_on_request_and_from_an_imported_model(imported, simulated, tmp_path):
    brief = {
        "batches": 3,
        "batch_size": 8,
        "walks_per_subject": 2,
        "frames": 3,
        "channels": 8,
        "size": 8,
    }
    given = {"casia_b": str(simulated / "casia_b"), "gaitbase": brief, "gaitpart": brief}
    project = Project(tmp_path, TINY | given | {"init_from": str(imported)})
    assert {job for job in project.planned() if "train/gait" in job} == {"train/gaitpart"}
    also = ["results/main/models/gaitbase.safetensors"]
    output = project.run("gaitpart", *also)
    assert "Before fine-tuning" in output and "subjects are unknown" in output
    tuned, fresh = (read_card(project.model(name)) for name in ("gaitpart", "gaitbase"))
    assert tuned.networks == read_card(imported).networks and tuned.has_unknown_subjects
    assert (fresh.distance, fresh.parts, fresh.has_unknown_subjects) == ("euclidean", 16, False)
    for name in ("gaitbase", "gaitpart"):
        jobs = project.planned("gaitpart", *also, **{name: {"margin": 0.3}})
        assert trainings(jobs) == {f"train/{name}"}


@pytest.mark.parametrize("name", ["gaitbase", "gaitpart"])
def test_imported_checkpoints_give_opengaits_embeddings(name, peer, tmp_path):
    walk, model = np.load(peer / "walk.npz"), tmp_path / "model.safetensors"
    assert not command("import", peer / f"{name}.pt", model).error
    file = Path(tmp_path, "data/001/nm-01/090/090.pkl")
    file.parent.mkdir(parents=True)
    file.write_bytes(pickle.dumps(walk["frames"]))
    for options in ([], ["--layout", "{subject}/{walk}/{view}/*.pkl"]):
        assert not command("embed", model, tmp_path / "data", tmp_path / "out.npz", *options).error
        assert np.abs(np.load(tmp_path / "out.npz")["embeddings"][0] - walk[name]).max() < 1e-4
    assert np.abs(gait.load_model(model).embed(walk["frames"]) - walk[name].ravel()).max() < 1e-4
