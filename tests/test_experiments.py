"""A user's encoder, fine-tuning, `gait evaluate` and `gait compare`."""

import io
import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from gait import Walk, load_model
from gait.data.simulator import simulate
from gait.data.store import open_store
from gait.errors import GaitError
from gait.evaluation.intervals import Tally
from gait.evaluation.score_set import ScoreSet
from gait.models.card import read_card
from gait.models.model_file import load_networks
from gait.models.user_encoder import build_user_encoder, check_contract
from gait.reporting.results import where
from gait.stages.embedding_file import read_embeddings
from tests.running import CHECKOUT, Project, gait

LAYOUT = "{subject}/{view}_{walk}/*.png"


def test_the_documented_steps_take_a_sequence_network_to_a_table(own_run, tmp_path, monkeypatch):
    page = (CHECKOUT / "docs/experiments.md").read_text().replace("\\\n", "")
    config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    brief = {"batches": 6, "batch_size": 16, "frames": 3}
    config["encoder_training"] |= brief
    project = Project(tmp_path, own_run.config | config | {"casia_b": None, "gaitpart": brief})
    shutil.copy(CHECKOUT / "examples/sequence_net.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    outputs = []
    for command in re.findall(
        r"^gait .*", "".join(re.findall(r"```sh\n(.*?)```", page, re.S)), re.M
    ):
        _, verb, *arguments = shlex.split(command, comments=True)
        outputs.append(project.run(*arguments) if verb == "run" else gait(verb, *arguments).out)
    swept = [line.split() for line in outputs[1].splitlines() if line.startswith("cross_view")]
    assert "learning_rate" in outputs[1] and "optimizer" not in outputs[1].splitlines()[1]
    assert [line[5] for line in swept] == ["0.1", "0.3", "1.0"]
    assert "SequenceNet (yours)" in outputs[-1] and r"\toprule" in outputs[-1]
    assert set(pd.read_csv("results/tune/scores.csv").split) == {"validation"}

    place = tmp_path / "results/tune/curves/train/encoder+learning_rate-0.3"
    curves = pd.read_csv(f"{place}.csv")
    assert [*curves] == ["batch", "learning_rate", "triplet", "softmax", "smoothness", "validation"]
    assert curves.batch.tolist() == [1, 2, 3, 4, 5, 6] and 0 < curves.validation.iloc[-1] <= 100
    event = EventAccumulator(str(place)).Reload().Tensors("validation")[-1]
    assert make_ndarray(event.tensor_proto) == pytest.approx(curves.validation.iloc[-1], 0.01)
    assert (tmp_path / "results/tune/figures/encoder_training.png").exists()


def test_the_examples_normalisation_is_torchs():
    norm = build_user_encoder(f"{CHECKOUT}/examples/geinet.py:GEINet", 64, 44).features[3]
    maps = 50 * torch.randn(2, 18, 5, 5)
    torch.testing.assert_close(norm(maps), torch.nn.LocalResponseNorm(5)(maps))


NET = """
import torch
class Net(torch.nn.Conv2d):
    def __init__(self, height, width):
        super().__init__(1, 4, 3)
    def forward(self, geis):
        return super().forward(geis){}
"""


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import no_such_module", "cannot be imported"),
        ("def broken(:", "SyntaxError"),
        ("", "no attribute 'Net'"),
        (NET.format(""), r"returns the shape \[2, 4, 62, 42\]"),
        (NET.format(".mean((2, 3)).T"), "returns the shape"),
        (NET.format(", 1"), "returns a tuple"),
        (NET.format(".mean((2, 3)), {'triplet': self.bias.sum()}"), "choose another name"),
        (NET.format(".mean((2, 3)), {'mine': self.bias}"), "not one number with a gradient"),
        (NET.format(".view(7, 7)"), "fails on"),
    ],
)
def test_a_broken_encoder_is_reported_with_the_contract(tmp_path, code, cause):
    (tmp_path / "net.py").write_text(code)
    name = f"{tmp_path}/net.py:Net"
    with pytest.raises(GaitError, match=rf"(?s){cause}.*\[batch, 1, height, width\]"):
        check_contract(name, 64, 44)


def test_a_broken_encoder_stops_the_run_before_any_training(own_run, tmp_path):
    (tmp_path / "net.py").write_text(NET.format(""))
    project = Project(tmp_path, own_run.config | {"encoder": "net.py:Net"})
    assert "returns the shape" in project.run(fails=True)
    assert not list(project.results.glob("**/*.safetensors"))


def test_an_encoder_that_views_its_maps_and_waits_for_values_still_trains(own_run, tmp_path):
    (tmp_path / "net.py").write_text(NET.format(".view(len(geis), -1) * (1 + geis.mean().item())"))
    project = Project(tmp_path, own_run.config | {"encoder": "net.py:Net"})
    project.run("results/main/models/encoder.safetensors")
    assert read_card(project.model("encoder")).networks["encoder"].user_class == "Net"


def test_a_collapse_ends_the_training_at_once(own_run, tmp_path):
    (tmp_path / "net.py").write_text(NET.format(".mean((2, 3)) * 0 + 1"))
    project = Project(tmp_path, own_run.config | {"encoder": "net.py:Net"})
    assert "collapsed" in project.run("encoder", fails=True, encoder_training={"batches": 10**7})


def test_loading_imports_no_code_unless_it_is_named(own_run, monkeypatch):
    monkeypatch.chdir(own_run.folder)
    with pytest.raises(GaitError, match=r"--encoder FILE\.py:GEINet"):
        load_networks(own_run.model("encoder"))


def test_a_model_refuses_code_that_computes_something_else(own_run, tmp_path):
    code = (CHECKOUT / "examples/geinet.py").read_text()
    (tmp_path / "moved.py").write_text(f"{code}\nUNUSED = 1\n")
    assert load_networks(own_run.model("encoder"), f"{tmp_path}/moved.py:GEINet")[1].parameters
    (tmp_path / "other.py").write_text(code.replace("nn.ReLU", "nn.GELU", 1))
    with pytest.raises(GaitError, match=r"code of .*other\.py:GEINet has changed"):
        load_networks(own_run.model("encoder"), f"{tmp_path}/other.py:GEINet")


def test_fine_tuning_never_replaces_the_model_that_it_starts_from(own_run):
    model = "results/main/models/parts_gei.safetensors"
    assert "Choose another run=NAME" in own_run.run("parts_gei", init_from=model, fails=True)


@pytest.mark.parametrize("target", ["stage1_all", "two_stage"])
def test_a_stage1_all_file_starts_the_cnn(own_run, tmp_path, target):
    file = shutil.copy(own_run.results / "checkpoints/stage1_all.safetensors", tmp_path)
    causes = [job for job, why in own_run.reasons(target, init_from=file).items() if file in why]
    assert causes == ["stage1_all/01-all" if target == "stage1_all" else "stage1/01-090"]


@pytest.mark.parametrize("name", ["parts_gei", "parts_clips", "two_stage"])
def test_fine_tuning_starts_from_the_model_and_remembers_its_subjects(
    own_run, simulated, tmp_path, name
):
    still = {"learning_rate": 1e-9, "batch_size": 8}
    project = Project(tmp_path, own_run.config | {"own": None, "layout": None, "encoder": None})
    project.run(
        f"results/main/models/{name}.safetensors",
        casia_b=str(simulated / "casia_b"),
        init_from=str(own_run.model(name)),
        parts_gei=still | {"batches": 2, "channels": 99},
        parts_clips=still | {"batches": 2, "clips": 2, "test_clips": 2},
        stage1=still | {"curriculum": [90]},
        stage2=still | {"groups": [[0, 90]], "layers": 1},
    )
    before, after = (safetensors.torch.load_file(run.model(name)) for run in (own_run, project))
    for key in (key for key in before if key.endswith("weight")):
        torch.testing.assert_close(after[key], before[key])
    assert [data.dataset for data in read_card(project.model(name)).lineage] == ["own", "casia_b"]


def test_fine_tuning_shows_the_scores_before_and_can_take_everyone(own_run, tmp_path):
    simulate("own", tmp_path / "lab", 10, frames=4, seed=5)
    for person in (tmp_path / "lab").iterdir():
        person.rename(person.with_name(f"lab-{person.name}"))
    start = str(own_run.model("parts_gei"))
    project = Project(tmp_path, own_run.config | {"own": "lab", "init_from": start})
    output = project.run("parts_gei", parts_gei={"batches": 1, "learning_rate": 1e-9})
    assert "Before fine-tuning" in output
    before = read_embeddings(project.results / "embeddings/before/own.h5")
    gei = open_store(project.results / "data/own.h5").geis[before.rows[0]]
    ways = load_model(start).embed_both_ways(Walk("", gei, None, True))
    np.testing.assert_allclose(before.values[0], ways[0], atol=1e-5)

    for person in sorted((tmp_path / "lab").iterdir())[4:]:
        shutil.rmtree(person)
    assert "split='{own: all}'" in project.run("parts_gei", fails=True)
    output = project.run("parts_gei", "report", split={"own": "all"}, parts_gei={"batches": 2})
    assert len(read_card(project.model("parts_gei")).lineage[-1].trained) == 4
    assert "Leaderboard" not in output and project.scores().empty


def test_a_model_that_saw_the_test_subjects_is_refused(own_run, simulated, tmp_path):
    # Under other names the same people fall into other parts of the split.
    for person in (simulated / "own").iterdir():
        shutil.copytree(person, tmp_path / "renamed" / f"x{person.name}")
    project = Project(
        tmp_path, own_run.config | {"own": "renamed", "init_from": str(own_run.model("parts_gei"))}
    )
    assert "was trained on test subjects" in project.run("parts_gei", fails=True)


def test_evaluate_scores_only_unseen_subjects(own_run, simulated, tmp_path):
    model, out = own_run.model("parts_gei"), tmp_path / "scores.csv"
    answer = gait("evaluate", model, simulated / "own", "--layout", LAYOUT, "--out", out)
    assert "Left out: 27 subjects" in answer.err and re.search(
        r"cross_view +nm +18 +5\.6 ", answer.out
    )
    assert set(pd.read_csv(out).model) == {"pixels", "parts_gei"}
    answer = gait("evaluate", own_run.model("parts_clips"), simulated / "casia_c")
    assert re.search(r"same_view +fb +3 +33\.3 ", answer.out)
    simulate("oumvlp", tmp_path / "geis", 3)
    assert (
        "needs silhouette frames"
        in gait("evaluate", own_run.model("parts_clips"), tmp_path / "geis").error
    )


def write_run(folder, right, names=None, pictures="the same"):
    """A run of `parts_gei` in which each subject has one probe."""
    facts = {
        "dataset": "own",
        "model": "parts_gei",
        "trained_on": "own",
        "split": "test",
        "seed": 0,
    }
    score_set = ScoreSet(
        facts=facts
        | {
            "notes": [],
            "digest": pictures,
            "subjects": len(right),
            "simulated": False,
            "split_note": "",
        }
    )
    place = {"protocol": "cross_view", "condition": "nm", "views": 1}
    tally = Tally(np.array(right, float), np.ones(len(right)))
    score_set.add_subjects(place, "rank1", tally, names or [f"{n:03}" for n in range(len(right))])
    score_set.write(folder / "scores/parts_gei/own.csv")
    return folder


def test_compare_pairs_the_subjects(tmp_path):
    right = np.arange(100) < 50
    runs = [write_run(tmp_path / "a", right), write_run(tmp_path / "b", np.arange(100) < 60)]
    runs.append(write_run(tmp_path / "c", np.arange(100) >= 40))
    table = pd.read_csv(io.StringIO(gait("compare", *runs, "--format", "csv").out))
    assert table.Score.tolist() == [50, 60, 60]
    # Ten subjects gained and none lost; against fifty gained and forty lost.
    assert table.loc[1, ["Low", "High"]].tolist() == pytest.approx([4.5, 16], abs=1.1)
    assert table.loc[2, ["Low", "High"]].tolist() == pytest.approx([-8.5, 28.5], abs=1.6)
    assert table.Verdict[1:].tolist() == ["better", "not shown to differ"]
    assert "| +10.0 |" in gait("compare", *runs, "--format", "markdown").out
    others = write_run(tmp_path / "d", right, [f"x{n}" for n in range(100)])
    assert "different test subjects" in gait("compare", runs[0], others).error
    namesakes = write_run(tmp_path / "e", right, pictures="other")
    assert "scored on different data" in gait("compare", runs[0], namesakes).error


def test_compare_gives_the_scores_of_the_run(own_run):
    arguments = ["--model", "stage1_mean", "--model", "stage2", "--views", 2, "--format", "csv"]
    table = pd.read_csv(io.StringIO(gait("compare", own_run.results, *arguments).out))
    scores = where(own_run.scores(), probe_views="mean2", metric="rank1", protocol="same_view")
    expected = [where(scores, model=model).value.item() for model in ("stage1_mean", "stage2")]
    assert table.Score.tolist() == pytest.approx(expected, abs=0.051)
