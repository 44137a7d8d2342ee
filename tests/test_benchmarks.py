"""The rules of CCPG, SUSTech1K, Gait3D and CCGR-MINI: by hand, and against OpenGait."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gait.config.loading import load_config
from gait.data.layouts import SequenceId
from gait.data.store_writer import write_store
from gait.datasets import DATASETS, LAYOUTS
from gait.errors import GaitError
from gait.evaluation.matching import match
from gait.evaluation.score_set import read_table
from gait.models.card import Card, Lineage
from gait.reporting.results import where
from gait.stages.embedding_file import Embeddings, write_embeddings
from gait.stages.job import Job
from gait.stages.score import score_model
from gait.stages.splitting import splitting_for
from tests.running import gait

NAMES = ["ccpg", "sustech1k", "gait3d", "ccgr_mini"]


def scored(folder, dataset, walks, *options, **lists):
    """`walks` maps `subject/walk/view` to a place on a line."""
    labels = np.array([name.split("/") for name in walks]).T
    places = np.array([*walks.values()], float)[:, None]
    np.savez(
        folder / "mine.npz",
        embeddings=places,
        **dict(zip(("subject", "walk", "view"), labels, strict=True)),
    )
    (folder / "lists.json").write_text(json.dumps(lists))
    options = [
        *options,
        *["--partition", folder / "lists.json"] * bool(lists),
        "--out",
        folder / "mine.csv",
    ]
    answer = gait(
        "score", folder / "mine.npz", "--dataset", dataset, "--distance", "euclidean", *options
    )
    if answer.error:
        raise GaitError(answer.error)
    scores = where(read_table([folder / "mine.csv"]), probe_views="mean")
    return scores.set_index(["protocol", "condition", "metric"]).value.to_dict()


@given(st.lists(st.integers(0, 2), min_size=1, max_size=9), st.integers(0, 99))
def test_the_precision_at_the_last_mate(gallery, seed):
    gallery, scores = np.array(gallery), np.random.default_rng(seed).permutation(len(gallery)) / 10
    found = match(lambda _: scores[None].astype(np.float32), gallery[:1], gallery, True)
    ranks = np.flatnonzero(gallery[np.argsort(-scores)] == gallery[0]) + 1
    assert found.last_precision[0] == pytest.approx(len(ranks) / ranks[-1])


def test_gait3d_ranks_all_but_the_listed_probes_and_drops_those_without_a_mate(tmp_path):
    walks = {
        "0001/camid1_videoid1/seq0": 0,
        "0001/camid1_videoid1/seq1": 1,
        "0001/camid2_videoid1/seq0": 9,
    }
    walks |= {"0002/camid1_videoid1/seq0": 2, "0002/camid3_videoid1/seq0": 5}
    walks |= {"0003/camid1_videoid1/seq0": 0.5, "0004/camid1_videoid1/seq0": 0.1}
    probes = [f"000{n}-camid1_videoid1-seq0" for n in (1, 2, 3)]
    found = scored(
        tmp_path,
        "gait3d",
        walks,
        TRAIN_SET=["0004"],
        TEST_SET=["0001", "0002", "0003"],
        PROBE_SET=probes,
    )
    # 0001 finds its mates first and third, and 0002 its one second.
    expected = {
        "rank1": 50,
        "rank5": 100,
        "mAP": 100 * (5 / 6 + 1 / 2) / 2,
        "mINP": 100 * (2 / 3 + 1 / 2) / 2,
    }
    assert {key: found["retrieval", "all", key] for key in expected} == pytest.approx(
        expected, abs=1e-3
    )
    assert {protocol for protocol, _, _ in found} == {"retrieval"}


def test_ccgr_mini_searches_the_listed_gallery_with_all_other_walks(tmp_path):
    walks = {"601/NM1/over.avi": 0, "601/CL1/0_1.avi": 1, "601/BG1/0_1.avi": 8}
    walks |= {"602/NM1/90_1.avi": 10, "602/CL1/over.avi": 9}
    lists = {"TEST_SET": ["601", "602"], "GALLERY_SET": ["601-NM1-over.avi", "602-NM1-90_1.avi"]}
    found = scored(tmp_path, "ccgr_mini", walks, **lists)
    assert (found["retrieval", "all", "rank1"], found["retrieval", "all", "mAP"]) == pytest.approx(
        (200 / 3, 250 / 3), abs=1e-3
    )


def test_ccpg_grids_by_camera_and_never_matches_oneself_in_one_camera(tmp_path):
    walks = {
        "100/U0_D0_BG/01_0": 0,
        "100/U0_D0/01_1": 0.1,
        "100/U0_D0/02_0": 5,
        "100/U0_D0_BG/01_1": 5.1,
    }
    walks |= {
        "101/U0_D0_BG/02_0": 1.1,
        "101/U0_D0/01_0": 1,
        "101/U0_D0/02_0": 3,
        "099/U0_D0/02_0": 0,
    }
    found = scored(tmp_path, "ccpg", walks)
    # Camera 1 against 2 has two takes, of which one is right. Camera 2 against 1 is right.
    assert found["cross_view", "bg", "rank1"] == 75
    # The first probe's nearest walk is its own subject in its own camera. Its other mate is third.
    assert found["retrieval", "bg", "mAP"] == pytest.approx(100 * (1 / 3 + 1 + 1) / 3, abs=1e-3)
    assert {condition for _, condition, _ in found} == {"bg"}


def test_sustech1k_counts_a_walk_under_each_condition_in_its_name(tmp_path):
    walks = {
        "0001/00-nm/000": 0,
        "0002/00-nm/000": 10,
        "0001/01-bg/000-far": 1,
        "0002/04-bg-ub/000-far": 2,
    }
    walks |= {"0001/03-nm-nt/000-far": 1, "0003/01-nm/000-far": 0}
    found = scored(tmp_path, "sustech1k", walks, TEST_SET=["0001", "0002", "0003"])
    ranks = {
        c: value
        for (p, c, metric), value in found.items()
        if (p, metric) == ("cross_view", "rank1")
    }
    assert ranks == {"bg": 50, "ub": 0, "nt": 100, "nm": 0, "all": 50}


def test_own_data_in_sparse_views_has_no_grid_of_tiny_galleries(tmp_path):
    sparse = {
        f"s{n}/{walk}/cam{n}": n + 5 * (walk == 2) * (n < 2) for n in range(8) for walk in (1, 2)
    }
    found = scored(tmp_path, "own", sparse)
    assert {key[0] for key in found} == {"retrieval"} and found["retrieval", "nm", "rank1"] == 75
    dense = {f"s{n}/{walk}/door": n for n in range(8) for walk in (1, 2)} | {
        "s0/1/roof": 7,
        "s0/2/roof": 3,
    }
    assert {key[0] for key in scored(tmp_path, "own", dense)} == {"same_view", "retrieval"}
    assert "only retrieval has the views roof" in (tmp_path / "mine.csv").read_text()


@pytest.mark.parametrize(
    ("walks", "lists", "cause"),
    [
        ({}, {}, "datasets/Gait3D/Gait3D.json"),
        ({}, {"TEST_SET": ["0001", "0002"]}, "no PROBE_SET"),
        ({}, {"TEST_SET": ["0001", "0002"], "PROBE_SET": ["x-y-z"]}, "no probe or no gallery"),
        ({}, {"TEST_SET": [1, 2], "PROBE_SET": ["x"]}, "under two test subjects"),
        ({"0001/nm-01/090": 0}, {"TEST_SET": ["0001"], "PROBE_SET": ["x"]}, "no name of Gait3D"),
        (
            {"0003/camid1_videoid1/seq0": np.nan},
            {"TEST_SET": ["0001"], "PROBE_SET": ["x"]},
            "not finite",
        ),
    ],
)
def test_mistakes_in_scoring_are_named(tmp_path, walks, lists, cause):
    usual = {f"000{n}/camid1_videoid1/seq{m}": n for n in (1, 2) for m in (0, 1)}
    with pytest.raises(GaitError, match=cause):
        scored(tmp_path, "gait3d", usual | walks, **lists)


def test_files_that_are_not_embeddings_are_named(tmp_path):
    labels = dict.fromkeys(("subject", "walk", "view"), np.array(["a", "a"]))
    for arrays, cause in (
        (labels, "lacks embeddings"),
        (labels | {"embeddings": np.ones((2, 3))}, "a/a/a twice"),
        (labels | {"embeddings": np.ones((3, 3))}, "for each of its 3"),
        (
            labels | {"embeddings": np.ones((2, 3)), "walk": np.array(["a", "b"], object)},
            "labels, str",
        ),
    ):
        np.savez(tmp_path / "file.npz", **arrays)
        assert cause in gait("score", tmp_path / "file.npz", "--dataset", "own").error
    (tmp_path / "file.json").write_text("{}")
    arguments = ("--dataset", "own", "--out", tmp_path / "file.csv")
    assert "which is another file" in gait("score", tmp_path / "file.npz", *arguments).error


def workflow_scores(folder, dataset, file, lists, distance):
    """The workflow's own stage, on a store that has these walks."""
    found = np.load(file)
    values = found["embeddings"].astype(np.float32)
    walks = [
        LAYOUTS[dataset].named(*map(str, names))
        for names in zip(found["subject"], found["walk"], found["view"], strict=True)
    ]
    if dataset == "casia_b":  # its rule takes a copy without the earlier subjects for a small set
        walks += [SequenceId(f"{n:03}", "nm-01", "0", "nm") for n in range(1, 75)]
    geis = np.random.default_rng(0).integers(0, 256, (len(walks), 32, 22), np.uint8)
    write_store(
        folder / "store.h5", dataset, 32, walks, ((gei, gei[:0]) for gei in geis), False, False, []
    )
    if distance == "cosine":
        values /= np.linalg.norm(values, axis=2, keepdims=True) * 3**0.5
    origin = Lineage(dataset="own", simulated=False, digest="", trained={})
    card = Card(
        model="encoder",
        networks={},
        inputs="gei",
        height=32,
        width=22,
        lineage=[origin],
        seed=0,
        settings={},
        training_seconds=0,
        distance=distance,
        parts=3,
        usual_distance=4,
    )
    write_embeddings(
        folder / "e.h5", Embeddings(np.arange(len(values)), values.reshape(len(values), -1), card)
    )
    config = load_config(
        {dataset: "x", "partitions": dict.fromkeys([dataset][: len(lists)], str(*lists))}
    )
    score_model(
        Job(),
        store=folder / "store.h5",
        embeddings=folder / "e.h5",
        scores=folder / "workflow.csv",
        model="encoder",
        splitting=splitting_for(config, DATASETS[dataset]),
        benchmark=DATASETS[dataset].benchmark,
        single=True,
        fusion="none",
        paper_tables=False,
        source="",
    )
    return folder / "workflow.csv"


@pytest.mark.parametrize("distance", ["cosine", "euclidean"])
@pytest.mark.parametrize("dataset", [*NAMES, "casia_b"])
def test_the_scores_are_opengaits(peer, tmp_path, dataset, distance):
    expected = where(pd.read_csv(peer / "expected.csv"), dataset=dataset, distance=distance)
    file, lists = peer / f"{dataset}.npz", [*peer.glob(f"{dataset}.json")]
    options = [
        "--dataset",
        dataset,
        "--distance",
        distance,
        *(f"--partition={path}" for path in lists),
    ]
    assert not gait("score", file, *options, "--out", tmp_path / "command.csv").error
    for path in (
        tmp_path / "command.csv",
        workflow_scores(tmp_path, dataset, file, lists, distance),
    ):
        ours = where(read_table([path]), probe_views="mean", gallery_views="mean")
        both = expected.merge(ours, on=["protocol", "condition", "metric"])
        assert len(both) == len(expected) > 0 and (both.value_x - both.value_y).abs().max() <= 0.02
