"""Partition files, and lists of test subjects."""

import json

import pytest

from gait.config.loading import load_config
from gait.config.typed import as_typed
from gait.data.partitions import Partition, read_partition
from gait.datasets import DATASETS
from gait.errors import GaitError
from gait.stages.splitting import partition_of, splitting_for


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_partition_is_read_as_it_is_saved(tmp_path, encoding):
    text = '{"TEST_SET": ["José", 7, "José"],\r\n "PROBE_SET": ["7-a-090"]}'
    (tmp_path / "lists.json").write_bytes(text.encode(encoding))
    assert read_partition(tmp_path / "lists.json") == Partition(("7", "José"), None, ("7-a-90",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"TEST_SET": ["a"], "TRAIN_SET": ["a", "b"]}', "lists a both for training and"),
        ('{"TEST_SET": ["a"], "TRAINSET": []}', "has the key TRAINSET"),
        ('{"TEST_SET": ["a"], "TEST_SET": ["b"]}', "a key twice"),
        ('{"TEST_SET": "a"}', "must be a list"),
        ('["a"]', "lists no test subjects"),
        ('{"TEST_SET": ["a",]}', "not valid JSON"),
    ],
)
def test_mistakes_in_a_partition_are_named(tmp_path, text, cause):
    (tmp_path / "lists.json").write_text(text)
    with pytest.raises(GaitError, match=cause):
        read_partition(tmp_path / "lists.json")


def test_only_the_whole_published_split_goes_unmarked(tmp_path):
    everyone = [f"{n:04}" for n in range(1050)]
    for cut, present, note in (
        (250, everyone, ""),
        (250, everyone[250:], ""),
        (250, everyone[:-1], "1 of the 800 listed test subjects are missing (1049)"),
        (300, everyone, "the partition file's split"),
    ):
        (tmp_path / "lists.json").write_text(
            json.dumps({"TRAIN_SET": everyone[:cut], "TEST_SET": everyone[cut:]})
        )
        split = partition_of(DATASETS["sustech1k"], tmp_path / "lists.json").split(present)
        assert split.note == note and {*split.train_without_selection} == {*everyone[:cut]} & {
            *present
        }
    ccgr = DATASETS["ccgr_mini"].partition
    assert (
        not ccgr.split([*ccgr.train[1:], *ccgr.test]).note
        and ccgr.split([*ccgr.train[2:], *ccgr.test]).note
    )


def test_own_test_subjects_may_be_listed_with_their_zeros(tmp_path):
    (tmp_path / "config.yaml").write_text("split: {own_test: [010, 1.10]}")
    typed = as_typed({"split": {"own_test": [8, 1.1]}}, [tmp_path / "config.yaml"], [])
    split = splitting_for(load_config(typed), DATASETS["own"]).among(["008", "010", "1.10", "x"])
    assert (split.train_without_selection, split.test) == (("008", "x"), ("010", "1.10"))
    with pytest.raises(GaitError, match="give one of"):
        splitting_for(load_config(typed | {"partitions": {"own": "x.json"}}), DATASETS["own"])
