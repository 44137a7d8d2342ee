"""CCPG, SUSTech1K, Gait3D and CCGR-MINI, from their stand-ins to their tables."""

import io
import json

import pandas as pd
import pytest

from gait.data.partitions import read_partition
from gait.data.prepare import Preparation, prepare
from gait.data.simulator import simulate
from gait.data.store import open_store
from gait.datasets import LAYOUTS
from gait.evaluation.score_set import read_table
from gait.models.card import read_card
from gait.reporting.results import where
from tests.running import TINY, Project, gait, trainings

NAMES = ["ccpg", "sustech1k", "gait3d", "ccgr_mini"]


@pytest.mark.parametrize(
    ("dataset", "taken", "ignored"),
    [
        ("ccpg", "006/U0_D0_BG/07_0/07_0-aligned-sils.pkl", "006/U0_D0_BG/07_0/07_0-sils.pkl"),
        ("ccpg", "CCPG_G_SIL/006/U0_D0/07_0/1.png", "CCPG_D_MASK_FACE_SHOE/006/U0_D0/07_0/1.png"),
        (
            "sustech1k",
            "0000/00-nm/000/06-000-Camera-Sils_aligned.pkl",
            "0000/00-nm/000/14-sync-000-Camera-Sils_aligned.pkl",
        ),
        ("sustech1k", "0000/00-nm/000-far/Sils_aligned/1.png", "0000/00-nm/000-far/Sils_raw/1.png"),
        ("gait3d", "0000/camid0_videoid2/seq0/seq0.pkl", "0000/camid0_videoid2/seq0/pars-seq0.pkl"),
        ("ccgr_mini", "601/CL1/180_1.avi/180_1.avi-sil.pkl", "601/CL1/180_1.avi/180_1.avi-par.pkl"),
    ],
)
def test_the_silhouettes_are_picked_by_name(dataset, taken, ignored):
    assert [name for name, layout in LAYOUTS.items() if layout.place(taken)] == [dataset]
    assert LAYOUTS[dataset].ignores(ignored) and not LAYOUTS[dataset].place(ignored)


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    root = tmp_path_factory.mktemp("stand-ins")
    for name in NAMES:
        simulate(name, root / name, 8, frames=4)
        simulate(name, root / f"{name}-pickles", 8, frames=4, pickles=True)
    return root


@pytest.mark.parametrize("name", NAMES)
def test_a_download_and_its_pickles_give_one_store(stand_ins, tmp_path, name):
    assert not gait("prepare", stand_ins / f"{name}-pickles", tmp_path / "pickles.h5").error
    pickled = open_store(tmp_path / "pickles.h5")
    download = prepare(stand_ins / name, tmp_path / "download.h5", Preparation(LAYOUTS[name], 64))
    assert (pickled.dataset, pickled.digest) == (name, download.digest)
    assert pickled.simulated and download.simulated and not pickled.skipped()


@pytest.fixture(scope="module")
def across(stand_ins, tmp_path_factory):
    """One model, trained on Gait3D and scored on all four."""
    lists = {name: str(stand_ins / name / "partition.json") for name in NAMES[1:]}
    given = {name: str(stand_ins / name) for name in NAMES} | {"partitions": lists}
    project = Project(
        tmp_path_factory.mktemp("across"),
        TINY
        | given
        | {"parts_gei": TINY["parts_gei"] | {"batches": 40}}
        | {"train_on": {"parts": "gait3d"}},
    )
    project.output = project.run("parts_gei", "report")
    return project


def test_one_training_is_scored_on_every_data_set(across):
    scores = where(across.scores(), model="parts_gei", metric="rank1", probe_views="mean")
    found = {name: {*rows.protocol} - {"same_view"} for name, rows in scores.groupby("dataset")}
    assert found == {
        "ccpg": {"cross_view", "retrieval"},
        "sustech1k": {"cross_view"},
        "gait3d": {"retrieval"},
        "ccgr_mini": {"retrieval"},
    }
    grid = where(scores, dataset="ccpg", protocol="cross_view").set_index("condition").value
    assert grid["mean"] == pytest.approx(grid[["cl", "up", "dn", "bg"]].mean(), abs=1e-3)
    table = pd.read_csv(across.results / "tables/cross_dataset.csv").set_index("Model")
    assert table.loc["Parts, GEI", "CCPG mean"] == pytest.approx(grid["mean"], abs=0.051)
    assert table.loc["Parts, GEI", "Trained on"] == "Gait3D" and "Across data sets" in across.output
    assert (
        "quoted" not in across.output
        and "96 of the 100 listed test subjects are missing" in across.output
    )
    listed = read_partition(across.folder / across.config["partitions"]["gait3d"])
    assert (*read_card(across.model("parts_gei")).lineage[0].trained,) == listed.train


def test_a_missing_list_is_explained_and_other_probes_train_nothing(across, tmp_path):
    assert "datasets/SUSTech1K/SUSTech1K.json" in Project(
        across.folder,
        across.config
        | {
            "partitions": {
                "gait3d": across.config["partitions"]["gait3d"],
                "ccgr_mini": across.config["partitions"]["ccgr_mini"],
            }
        },
    ).run("parts_gei", "-n", fails=True)
    lists = json.loads((across.folder / across.config["partitions"]["gait3d"]).read_text())
    (tmp_path / "fewer.json").write_text(json.dumps(lists | {"PROBE_SET": lists["PROBE_SET"][1:]}))
    jobs = across.planned("parts_gei", partitions={"gait3d": str(tmp_path / "fewer.json")})
    assert "score/parts_gei-gait3d" in jobs and not trainings(jobs)


@pytest.mark.parametrize("name", ["ccpg", "gait3d"])
def test_embed_score_evaluate_and_the_workflow_agree(across, tmp_path, name):
    store, model = across.results / f"data/{name}.h5", across.model("parts_gei")
    lists = ["--partition", across.config["partitions"][name]] if name != "ccpg" else []
    assert not gait("embed", model, store, tmp_path / "theirs.npz").error
    assert not gait(
        "score",
        tmp_path / "theirs.npz",
        "--dataset",
        name,
        *lists,
        "--out",
        tmp_path / "theirs.csv",
    ).error
    assert not gait("evaluate", model, store, *lists, "--out", tmp_path / "evaluated.csv").error
    expected = read_table([across.results / f"scores/parts_gei/{name}.csv"]).value.tolist()
    evaluated = where(read_table([tmp_path / "evaluated.csv"]), model="parts_gei")
    for scores in (read_table([tmp_path / "theirs.csv"]), evaluated):
        assert scores.value.tolist() == pytest.approx(expected, abs=0.2) and scores.simulated.all()
    answer = gait(
        "compare",
        across.results,
        tmp_path / "theirs.csv",
        "--model",
        "parts_gei",
        "--format",
        "csv",
    )
    theirs = where(pd.read_csv(io.StringIO(answer.out)), Model="theirs")
    assert len(theirs) and {*theirs.Difference.astype(float)} == {0}
