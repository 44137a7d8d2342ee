"""On real CASIA silhouettes, where GAIT_TEST_DATA names them."""

import cv2
import numpy as np
import pytest

from gait.data.alignment import align
from gait.data.levels import are_geis
from gait.data.prepare import Preparation, prepare
from gait.data.summary import summarise
from gait.datasets import DATASETS, LAYOUTS
from gait.evaluation.comparers import by_pixels
from gait.evaluation.score_set import ScoreSet
from gait.evaluation.suites import score_single_views
from gait.reporting.results import where
from gait.stages.splitting import Splitting


def store_of(source, dataset="casia_b"):
    return prepare(source, source.parent / "store.h5", Preparation(LAYOUTS[dataset], 64), 2)


@pytest.fixture(scope="module")
def casia_b(unpack):
    return store_of(unpack("gei"))


def test_alignment_matches_the_standard_method(real_data):
    raws = sorted((real_data / "alignment").glob("*.raw.png"))
    assert len(raws) == 10
    for raw in raws:
        expected = cv2.imread(str(raw).replace(".raw.", ".aligned."), cv2.IMREAD_GRAYSCALE)
        ours = align(cv2.imread(str(raw), cv2.IMREAD_GRAYSCALE), 64)
        assert np.abs(ours.astype(int) - expected).max() <= 1
        assert not are_geis([expected], 1)


def test_the_pixel_control_matches_the_reference(casia_b):
    rule, gallery = "gait.datasets.casia_b:standard_split", DATASETS["casia_b"].gallery
    splitting = Splitting(rule=rule, gallery=gallery)
    score_set, probe_sets = ScoreSet(), splitting.probe_sets(casia_b, splitting.of(casia_b).test)
    score_single_views(
        score_set, probe_sets, tuple(casia_b.labels("view")), by_pixels(casia_b.geis, 11)
    )
    means = where(score_set.table("scores"), metric="rank1", probe_views="mean").value.tolist()
    assert means == pytest.approx([97.73, 60.40, 13.45, 23.87, 15.95, 6.91], abs=0.05)


def test_real_geis_are_told_from_frames(casia_b):
    assert np.mean([are_geis([gei], 1) for gei in casia_b.geis[::7]]) > 0.997


def test_pickles_and_aligned_frames_give_the_supplied_geis(unpack, casia_b):
    pickled, pictures = store_of(unpack("pkl", 1)), store_of(unpack("png", 1))
    assert pickled.digest == pictures.digest
    assert np.array_equal(pickled.geis, casia_b.geis[:110])


def test_the_zip_and_its_unpacked_copy_give_equal_stores(unpack):
    assert store_of(unpack("zip", 1)).digest == store_of(unpack("raw", 1)).digest


def test_the_oddities_of_casia_c_are_reported(unpack):
    source = unpack("casia-c")
    store = store_of(source, "casia_c")
    summary = summarise(store)
    # As 0.1.0 makes it with AVX2 and with AVX-512, under which OpenCV rounds a rare pixel apart.
    assert store.digest in ("5af4720a3da547a6", "6e608eeda59bbedc")
    assert "005/fb00/90 = 005/fb01/90" in summary and "7 subjects lack walks" in summary
    places = list(source.glob("040/**/fs00"))
    assert len(places) == 2
    frames = {frame.name for place in places for frame in place.iterdir()}
    assert where(store.index, subject="040", walk="fs00").frames.item() == len(frames)
