"""A model is scored on people whom it has not seen, and on all of those."""

import shutil

import pandas as pd
import pytest

from gait.data.simulator import simulate
from gait.data.store import open_store
from gait.models.card import read_card
from gait.stages.splitting import Splitting
from tests.running import gait

LAYOUT = "{subject}/{view}_{walk}/*.png"
SPLITTING = Splitting(rule="gait.datasets.own:hashed_split")


@pytest.fixture(scope="module")
def model(own_run):
    return own_run.model("parts_gei")


@pytest.mark.parametrize("prefix", ["", "renamed-"])
def test_training_subjects_are_known_by_any_of_their_walks(model, simulated, tmp_path, prefix):
    for walk in simulated.glob("own/*/090_[34]"):
        shutil.copytree(walk, tmp_path / f"{prefix}{walk.parent.name}" / walk.name)
    assert "Left out: 27 subjects" in gait("evaluate", model, tmp_path, "--layout", LAYOUT).err


def test_other_people_under_the_same_names_are_scored(model, tmp_path):
    simulate("own", tmp_path / "others", 6, frames=5, seed=3)
    alike = {path.name for path in tmp_path.glob("others/*")} & {
        *read_card(model).lineage[0].trained
    }
    answer = gait("evaluate", model, tmp_path / "others", "--layout", LAYOUT)
    assert alike and "Left out" not in answer.err and " nm         6  " in answer.out
    assert f"{len(alike)} subjects share a name but no walk" in answer.out
    for other in sorted(tmp_path.glob("others/*"))[1:]:
        shutil.rmtree(other)
    assert (
        "only one subject" in gait("evaluate", model, tmp_path / "others", "--layout", LAYOUT).error
    )


def test_a_test_subject_who_copies_a_training_subject_is_left_out(own_run, simulated, tmp_path):
    split = SPLITTING.of(open_store(own_run.results / "data/own.h5"))
    shutil.copytree(
        simulated / "own", tmp_path / "data", ignore=shutil.ignore_patterns("054_*", "126_*")
    )
    source, copy = (
        tmp_path / f"data/{subject}/090_2" for subject in (split.train[0], split.test[0])
    )
    shutil.copytree(source, copy, dirs_exist_ok=True)
    gait("prepare", tmp_path / "data", tmp_path / "store.h5", "--layout", LAYOUT)
    found = SPLITTING.of(open_store(tmp_path / "store.h5"))
    assert (found.train, found.test) == (split.train, split.test[1:])
    assert f"without {split.test[0]}, whose walks copy a training subject's" in found.note


def test_own_conditions_enrol_a_plain_walk_and_say_so(model, tmp_path):
    simulate("casia_b", tmp_path / "data", 3, frames=4)
    layout, out = "{subject}/{condition}-{walk}/090/*", tmp_path / "scores.csv"
    answer = gait("evaluate", model, tmp_path / "data", "--layout", layout, "--out", out)
    assert "The gallery is each subject's first nm walk" in answer.err
    probes = pd.read_csv(out).query("metric == 'rank1'").groupby("condition").probes.max()
    assert probes.to_dict() == {"nm": 15, "bg": 6, "cl": 6}
