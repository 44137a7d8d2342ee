"""The matcher, the protocols and the metrics, against cases worked by hand and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_curve, top_k_accuracy_score

from gait.datasets.casia_b import CASIA_B
from gait.evaluation import matching, suites
from gait.evaluation.closed_set import ViewResult
from gait.evaluation.comparers import by_embedding, by_pixels
from gait.evaluation.intervals import Tally, wilson
from gait.evaluation.matching import UNMATED, cosine, match, unit_length
from gait.evaluation.protocols import same_condition_probe_sets, standard_probe_sets
from gait.evaluation.score_set import ScoreSet
from gait.reporting.results import where


def match_scores(scores, probes, gallery):
    scores = np.array(scores, np.float32)
    return match(lambda block: scores[block].copy(), np.array(probes), np.array(gallery), True)


def test_ranks_ties_and_missing_mates():
    found = match_scores(
        [
            [0.9, 0.1, 0.2, 0.8],  # mates first and second
            [0.5, 0.5, 0.1, 0.1],  # tied with another subject
            [0.9, 0.8, 0.1, 0.7],  # last
            [0.9, 0.8, 0.7, 0.6],  # not in the gallery
            [0.6, 0.7, 0.1, 0.6],  # two mates that tie with each other, second and third
        ],
        probes=[0, 1, 2, 3, 0],
        gallery=[0, 1, 2, 0],
    )
    assert found.rank.tolist() == [1, 2, 4, UNMATED, 2]
    assert found.average_precision == pytest.approx([1, 1 / 2, 1 / 4, 0, (1 / 2 + 2 / 3) / 2])
    assert (found.gallery_size, found.impostors.sum()) == (3, 20 - 6)


def test_equal_embeddings_never_hit():
    same = unit_length(np.tile(np.random.default_rng(0).normal(size=128), (37, 1)))
    assert (match(cosine(same, same), np.arange(37), np.arange(37)).rank == 37).all()


def index_of(subjects, walks, views):
    rows = [
        (f"s{s}", w, v, w[:2] if "-" in w else "nm")
        for s in range(subjects)
        for w in walks
        for v in views
    ]
    return pd.DataFrame(rows, columns=["subject", "walk", "view", "condition"])


def scores_of(index, embeddings, fusion="none"):
    views, score_set = tuple(index.view.unique()), ScoreSet()
    probe_sets = standard_probe_sets(index, ["01"])
    compare = by_embedding(lambda rows: unit_length(embeddings[rows].mean(1)), len(views))
    suites.score_single_views(score_set, probe_sets, views, compare)
    suites.score_fused_views(score_set, probe_sets, views, compare, fusion)
    return score_set


def value(score_set, protocol, metric, views="mean"):
    return where(
        score_set.table("scores"), protocol=protocol, metric=metric, probe_views=views
    ).value.item()


@pytest.mark.parametrize("count", [2, 11, 14])
def test_cells_are_averaged_equally(count):
    """Four subjects. In view 0, s0's probe looks like s1, and s3 has no gallery walk."""
    index = index_of(4, ["00", "01"], [str(view) for view in range(count)])
    embeddings = np.eye(4)[index.subject.str[1].astype(int)]
    embeddings[where(index, subject="s0", walk="00", view="0").index] = np.eye(4)[1]
    index = index.drop(where(index, subject="s3", walk="01", view="0").index)
    score_set, others = scores_of(index, embeddings), count - 1
    assert value(score_set, "same_view", "rank1") == pytest.approx(
        (50 + 100 * others) / count, abs=1e-3
    )
    assert value(score_set, "same_view", "rank1_mated", "0") == pytest.approx(200 / 3, abs=1e-3)
    # One probe in four fails in the cells of probe view 0, and in those of gallery view 0.
    cells = count * others
    assert value(score_set, "cross_view", "rank1") == pytest.approx(
        100 - 25 * 2 * others / cells, abs=1e-3
    )
    assert value(score_set, "cross_view", "rank1_mated") == pytest.approx(
        100 - 25 * others / cells, abs=1e-3
    )
    assert len(where(score_set.table("scores"), protocol="cross_view", metric="rank1")) == cells + 1


def test_fusion_takes_complete_sets_and_its_curve_one_group():
    index = index_of(5, ["00", "01"], ["0", "1", "2"])
    embeddings = np.eye(5)[index.subject.str[1].astype(int)]
    index = index.drop(where(index, subject="s4", walk="00", view="2").index)
    scores = where(scores_of(index, embeddings, "all").table("scores"), metric="rank1")
    fused = where(scores, protocol="same_view", probe_views=("0+1", "0+2", "0+1+2"))
    assert fused.probes.tolist() == [5, 4, 4]
    assert where(scores, protocol="view_count").gallery_size.tolist() == [4, 4, 4]


def test_casia_b_roles():
    walks = ["bg-01", "bg-02", "nm-01", "nm-02", "nm-03", "nm-04", "nm-05", "nm-06"]
    index = index_of(1, walks, ["90"])

    def named(probe_sets):
        return [
            [
                index.walk[side.complete(("90",))[1][:, 0]].tolist()
                for side in (probe_set.probes, probe_set.gallery)
            ]
            for probe_set in probe_sets
        ]

    assert named(standard_probe_sets(index, CASIA_B.gallery)) == [
        [walks[6:], walks[2:6]],
        [walks[:2], walks[2:6]],
    ]
    assert named(same_condition_probe_sets(index)) == [
        [["nm-02"], ["nm-01"]],
        [["bg-02"], ["bg-01"]],
    ]
    assert named(standard_probe_sets(index, ["nm-06"]))[0][1] == ["nm-06"]


def test_fused_pixels_are_pixels_side_by_side():
    index = index_of(6, ["00", "01"], ["0", "1", "2"])
    geis = np.random.default_rng(0).integers(0, 255, (len(index), 4, 3), np.uint8)
    (probe_set,) = standard_probe_sets(index.drop([0, 7, 10, 29]), ["01"])
    unit, asked = unit_length(geis), (probe_set.probes, ("0", "1"), probe_set.gallery, ("1", "2"))
    expected = by_embedding(lambda rows: unit_length(unit[rows]), 3)(*asked)(slice(None))
    assert by_pixels(geis, 3)(*asked)(slice(None)) == pytest.approx(expected, abs=1e-6)


@given(st.integers(0, 10_000), st.integers(1, 4))
def test_average_precision_agrees_with_scikit_learn(seed, mates):
    rng = np.random.default_rng(seed)
    gallery, probes = rng.permutation(np.arange(8).repeat(mates)), rng.integers(8, size=9)
    scores = np.stack([rng.permutation(len(gallery)) for _ in probes]) / len(gallery)
    expected = [
        average_precision_score(gallery == p, row) for p, row in zip(probes, scores, strict=True)
    ]
    assert match_scores(scores, probes, gallery).average_precision == pytest.approx(expected)


def test_pooled_metrics_agree_with_scikit_learn_when_streamed(monkeypatch):
    monkeypatch.setattr(matching, "PAIRS_A_BLOCK", 1)
    rng, people = np.random.default_rng(0), 500
    embeddings = unit_length(
        rng.normal(size=(people, 16)).repeat(2, 0) + 0.7 * rng.normal(size=(2 * people, 16))
    )
    score_set = scores_of(index_of(people, ["00", "01"], ["0"]), embeddings)
    scores = embeddings[::2] @ embeddings[1::2].T
    cmc = where(score_set.table("curves"), curve="cmc").set_index("x").y
    for rank in (1, 5, 20):
        assert cmc[rank] == pytest.approx(100 * top_k_accuracy_score(range(people), scores, k=rank))
    assert value(score_set, "same_view", "rank5") == pytest.approx(cmc[5])
    far, tar, _ = roc_curve(np.eye(people).ravel(), scores.ravel(), drop_intermediate=False)
    for rate, metric in ((0.01, "tar_at_1%_far"), (0.001, "tar_at_0.1%_far")):
        assert value(score_set, "same_view", metric) == pytest.approx(
            100 * tar[far <= rate].max(), abs=0.21
        )
    eer = 100 * far[np.abs(far - (1 - tar)).argmin()]
    assert value(score_set, "same_view", "eer") == pytest.approx(eer, abs=0.02)


def test_intervals():
    assert wilson(81, 263) == pytest.approx((25.53, 36.62), abs=0.01)
    # Ten probes that agree within each subject say no more than one would.
    right = np.arange(100) % 2
    assert Tally(10.0 * right, np.full(100, 10.0)).interval() == pytest.approx(
        (40.2, 59.8), abs=1.3
    )
    assert Tally(np.ones(10), np.ones(10)).interval() == pytest.approx((72.25, 100), abs=0.01)


def test_a_tied_vote_is_not_a_hit():
    subjects, named = np.array([0, 0, 0, 1, 1]), np.array([0, 0, 2, 1, 0])
    result = ViewResult(
        "90", subjects, subjects + 7, np.array(["nm"] * 5), named < 0, named == subjects, named
    )
    assert result.trials("vote")[2].tolist() == [True, False]
