import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gait.data.alignment import align, are_aligned, energy_image, fit_gei, mirrored
from gait.training.direction import mirror
from tests.sources import masks

BODY = np.pad(masks(height=160)[2], 40)


def test_a_block_is_scaled_to_the_height_and_centred():
    mask = np.zeros((200, 300), np.uint8)
    mask[30:158, 20:60] = 255
    lit = align(mask, 64) >= 128
    assert lit.all(0).nonzero()[0].tolist() == list(range(22, 42))


@given(st.integers(0, 25), st.integers(0, 280), st.integers(1, 4), st.booleans())
def test_a_speck_changes_nothing(top, left, size, below):
    noisy = BODY.copy()
    top = len(BODY) - top - size if below else top
    noisy[top : top + size, left : left + size] = 255
    assert np.array_equal(align(noisy, 64), align(BODY, 64))


@pytest.mark.parametrize("cuts", [(0.13,), (0.9,), (0.13, 0.5, 0.9)])
def test_a_body_in_pieces_stays_whole(cuts):
    _, top, _, height = cv2.boundingRect(BODY)
    broken = BODY.copy()
    for cut in cuts:
        broken[top + int(cut * height) :][:4] = 0
    assert cv2.connectedComponents(broken)[0] > 2
    ours, whole = align(broken, 64) >= 128, align(BODY, 64) >= 128
    assert ours[0].any() and ours[-1].any()
    assert (ours != whole).mean() < 0.03


def test_aligned_frames_are_told_from_small_raw_ones():
    aligned = np.stack([align(mask, 64) >= 128 for mask in masks()]) * np.uint8(255)
    assert are_aligned(aligned)
    small = np.stack([np.pad(cv2.resize(mask, (40, 40)), 12) for mask in aligned])
    assert not are_aligned(small)


def test_the_mirror_of_an_aligned_frame_is_the_aligned_mirror():
    ours, theirs = mirrored(align(BODY, 64)), align(BODY[:, ::-1].copy(), 64)
    assert np.abs(ours.astype(int) - theirs).max() <= 1
    assert np.array_equal(mirror(torch.from_numpy(theirs.copy())), mirrored(theirs))


def test_a_gei_is_the_mean_of_the_middle_columns():
    frames = np.zeros((4, 64, 64), bool)
    frames[:1, :, 10], frames[:, :, 53], frames[:, :, 54] = True, True, True
    gei = energy_image(np.packbits(frames, axis=2))
    assert gei.shape == (64, 44) and gei[0].tolist() == [64, *[0] * 42, 255]


@pytest.mark.parametrize("shape", [(240, 240), (128, 88), (128, 40), (32, 100)])
def test_a_supplied_gei_is_never_stretched(shape):
    gei = np.zeros(shape, np.uint8)
    half = shape[0] // 8
    gei[:, shape[1] // 2 - half : shape[1] // 2 + half] = 255
    assert (fit_gei(gei, 64)[0] > 127).nonzero()[0].tolist() == list(range(14, 30))
