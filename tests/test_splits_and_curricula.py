import pytest
from hypothesis import given
from hypothesis import strategies as st

from gait.data import splits
from gait.datasets import DATASETS
from gait.errors import GaitError
from gait.training import curricula

OUMVLP = [str(view) for view in (*range(0, 91, 15), *range(180, 271, 15))]
CASIA_B = [str(view) for view in range(0, 181, 18)]


def split_subjects(dataset, subjects, kind="", tuning=False):
    rules = DATASETS[dataset].splits
    return splits.split_subjects(rules.get(kind, next(iter(rules.values()))), subjects, tuning)


def subjects(count, digits=5):
    return [str(number).zfill(digits) for number in range(1, count + 1)]


@given(
    st.sampled_from(["oumvlp", "casia_b", "own"]),
    st.sampled_from(["paper", "standard"]),
    st.integers(12, 400),
)
def test_no_subject_is_in_two_splits(dataset, kind, count):
    split = split_subjects(dataset, subjects(count), kind)
    together = split.train + split.validation + split.test
    assert len(set(together)) == len(together)
    assert min(map(len, (split.train, split.validation, split.test))) >= 2
    assert not set(split.train_without_selection) & set(split.test)
    tuning = split_subjects(dataset, subjects(count), kind, tuning=True)
    assert tuning.train + tuning.scored == split.train + split.validation
    assert len(tuning.scored) == len(split.validation) + split.lent_to_tuning
    assert not set(tuning.train_without_selection) & set(tuning.scored)


def test_the_published_splits():
    everyone = subjects(10_307)
    paper = split_subjects("oumvlp", everyone)
    assert [(part[0], part[-1]) for part in (paper.train, paper.validation, paper.test)] == [
        ("00001", "06000"),
        ("06001", "08000"),
        ("08001", "10000"),
    ]
    standard = split_subjects("oumvlp", everyone, "standard")
    assert list(standard.train + standard.validation) == everyone[:10_305:2]
    assert list(standard.test) == [*everyone[1::2], "10307"]
    assert len(standard.validation) == 515
    casia = split_subjects("casia_b", subjects(124, 3))
    assert (casia.validation[0], casia.train_without_selection[-1], casia.test[0]) == (
        "063",
        "074",
        "075",
    )
    tuning = split_subjects("casia_b", subjects(124, 3), tuning=True)
    assert (tuning.train_without_selection[-1], tuning.scored[0]) == ("050", "051")
    assert not paper.note and not casia.note
    assert "3:1:1" in split_subjects("oumvlp", subjects(100)).note


def test_too_few_subjects():
    with pytest.raises(GaitError, match="too few subjects: 5"):
        split_subjects("own", subjects(5))


def degrees(steps):
    return ["+".join(step) for step in steps]


def test_stage1_on_oumvlp():
    cycle = "90 75 60 45 30 15 0 270 255 240 225 210 195 180 "
    expansion = "90 270 255 75 240 60 225 45 210 30 195 15 180 0"
    assert degrees(curricula.stage1_steps(OUMVLP)) == (2 * cycle + expansion).split()


def test_stage1_on_casia_b():
    cycle = "90 72 54 36 18 0 180 162 144 126 108 "
    expansion = "90 108 72 126 54 144 36 162 18 180 0"
    assert degrees(curricula.stage1_steps(CASIA_B)) == (2 * cycle + expansion).split()


def test_stage2_groups():
    assert degrees(curricula.stage2_groups(OUMVLP)) == [
        "0+45+180+225",
        "15+60+195+240",
        "30+75+210+255",
        "45+90+225+270",
        "0+60+180+240",
        "15+75+195+255",
        "30+90+210+270",
        "0+45+90+180+225+270",
    ]
    groups = degrees(curricula.stage2_groups(CASIA_B))
    assert (len(groups), groups[0], groups[-1]) == (12, "0+36+90+144", "0+36+72+108+144+180")


@pytest.mark.parametrize("views", [["any"], ["door", "hall"], ["a", "b", "c", "d", "e"]])
def test_views_that_are_not_degrees(views):
    steps = degrees(curricula.stage1_steps(views))
    assert steps[0] == views[len(views) // 2] and sorted(steps) == sorted(3 * views)
    assert all(len(set(group)) == len(group) for group in curricula.stage2_groups(views))
