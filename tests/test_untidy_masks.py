"""Each form of a mask gives one answer, whether it is prepared or enrolled."""

import random

import cv2
import numpy as np
import pytest
from matplotlib import colormaps

from gait.data import sources
from gait.data.alignment import align
from gait.data.summary import summarise
from gait.errors import GaitError
from gait.recognition.walks import find_people, read_walk
from tests import awkward
from tests.sources import encode, masks, store_of, write_tree, zipped

LAYOUT = "{subject}/{walk}/*"
SAME, REFUSED = awkward.same_walk(), awkward.refused()


def cosine(first, second):
    first, second = first.ravel().astype(float), second.ravel().astype(float)
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


def read_both_ways(folder, files, layout=LAYOUT, walk="ann/1"):
    store = store_of(folder, files, layout)
    read = read_walk(store.path.with_suffix("") / walk, 64)
    assert np.array_equal(store.geis[0], read.gei)
    return read, store


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    files = awkward.files(awkward.scene(), "ann/1")
    walk, store = read_both_ways(tmp_path_factory.mktemp("clean"), files)
    assert len(walk.frames) == 24 and not store.skipped()
    return walk


@pytest.mark.parametrize("form", SAME)
def test_a_form_gives_the_clean_walk(tmp_path, clean, form):
    walk, _ = read_both_ways(tmp_path, awkward.files(SAME[form], "ann/1"))
    assert len(walk.frames) == 24
    assert cosine(walk.gei, clean.gei) > (0.99 if "soft" in form else 0.9995)


@pytest.mark.parametrize("form", REFUSED)
def test_a_form_is_refused_with_its_cause(tmp_path, form):
    pictures, cause = REFUSED[form]
    files = awkward.files(pictures, "ann/1")
    with pytest.raises(GaitError, match=cause):
        store_of(tmp_path, files, LAYOUT)
    with pytest.raises(GaitError, match=cause):
        read_walk(tmp_path / "source0/ann/1", 64)


def test_only_the_whole_frames_of_an_entering_walker_are_kept(tmp_path):
    narrow = [mask[:, 130:330] for mask in awkward.scene()]
    whole = [mask for mask in narrow if mask.any() and not mask[:, [0, -1]].any()]
    assert 8 < len(whole) < 20
    walk, store = read_both_ways(tmp_path, awkward.files(narrow, "ann/1"))
    assert np.array_equal(walk.gei, read_both_ways(tmp_path, awkward.files(whole, "ann/1"))[0].gei)
    assert "the body is partly outside the picture" in summarise(store)


def test_tight_crops_and_a_walker_on_the_spot_lose_nothing(tmp_path):
    crops = [awkward._cropped(mask, 0) for mask in awkward.scene()]
    centred = [np.pad(align(mask, 128) >= 128, 30) for mask in crops]
    loose_head = [mask & (np.arange(188) // 3 != 16)[:, None] for mask in centred]
    for frames in (crops, centred, loose_head):
        walk, _ = read_both_ways(tmp_path, awkward.files(frames, "ann/1"))
        assert len(walk.frames) == 24 and walk.gei[:4].max() == 255


def test_two_walks_in_a_folder_are_refused_and_times_of_day_are_not(tmp_path):
    walk, other = awkward.scene(), awkward.scene(1)
    for first, second in (("a-", "b-"), ("cam1_", "cam2_")):
        files = awkward.files(walk, "ann/1", first) | awkward.files(other, "ann/1", second)
        with pytest.raises(GaitError, match="two walks in one folder"):
            store_of(tmp_path, files, LAYOUT)
    timed = awkward.files(walk[:12], "ann/1", "1200_") | awkward.files(walk[12:], "ann/1", "1201_")
    assert len(read_both_ways(tmp_path, timed)[0].frames) == 24


def test_a_walk_is_judged_whole_however_its_files_are_scattered(tmp_path, clean, monkeypatch):
    monkeypatch.setattr(sources, "FILES_A_SHARD", 3)
    files = awkward.files(SAME["a bystander overhead"], "ann/1")
    files |= awkward.files(SAME["speckle at the ends"], "bo/1")
    shuffled = dict(random.Random(0).sample(list(files.items()), len(files)))
    for arrangement in (files, {"all.zip": zipped(shuffled)}):
        store = store_of(tmp_path, arrangement, LAYOUT)
        assert store.index.frames.tolist() == [24, 24]
        assert min(cosine(gei, clean.gei) for gei in store.geis) > 0.9995


def test_short_empty_and_refused_walks_are_left_out_and_named(tmp_path):
    walk = awkward.scene()
    files = awkward.files(walk, "ann/1") | awkward.files(walk[:3], "ann/2")
    files |= awkward.files([0 * walk[0]] * 5, "ann/3") | awkward.files(
        REFUSED["speckle"][0], "ann/4"
    )
    store = store_of(tmp_path, files, LAYOUT, most_bad_share=0.3)
    assert {name: why for name, why in store.skipped() if name.endswith("any")} == {
        "ann/2/any": "a walk of under 4 frames",
        "ann/3/any": "a walk with no usable picture",
        "ann/4/any": "only speckle or noise, and no body",
    }
    official = {
        name.replace("ann/", "001/fn0"): file for name, file in files.items() if "/4/" not in name
    }
    assert "1 sequences have under 4 frames" in summarise(store_of(tmp_path, official, "casia_c"))


def test_geis_with_margins_in_colour_and_close_up(tmp_path, clean):
    def read(picture):
        files = {"ann/1.png": encode(picture)}
        return read_both_ways(tmp_path, files, "{subject}/{walk}.png", "ann/1.png")[0].gei

    large = cv2.resize(clean.gei, (88, 128))
    assert np.array_equal(read(clean.gei), clean.gei)
    assert cosine(read(np.pad(large, ((30, 9), (8, 8)))), read(large)) > 0.999
    assert cosine(read(np.pad(large, ((0, 0), (40, 0)))), read(large)) > 0.98
    for picture, cause in (
        (colormaps["jet"](large, bytes=True), "colour-mapped GEI; save it in grey"),
        (cv2.resize(large[:56, 25:63], (88, 128)), "not a whole body"),
    ):
        with pytest.raises(GaitError, match=cause):
            read(picture)
        with pytest.raises(GaitError, match=cause):
            read_walk(write_tree(tmp_path, {"one.png": encode(picture)}) / "one.png", 64)


def test_people_one_folder_too_high_or_lying_loose_are_refused(tmp_path):
    walk = masks()
    write_tree(
        tmp_path, awkward.files(walk, "top/staff/ann/1") | awkward.files(walk, "top/staff/bo/1")
    )
    assert list(find_people(tmp_path / "top/staff")) == ["ann", "bo"]
    with pytest.raises(GaitError, match=r"use --people \S+/top/staff\."):
        find_people(tmp_path / "top")
    write_tree(tmp_path, {"top/staff/cy.pkl": b"", "top/staff/notes.txt": b""})
    with pytest.raises(GaitError, match=r"cy\.pkl lies loose"):
        find_people(tmp_path / "top/staff")
