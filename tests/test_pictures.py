"""One picture file to its grey levels."""

import io
import random

import numpy as np
import pytest
from PIL import Image

from gait.data import pictures
from tests.sources import encode, masks


def test_a_damaged_png_is_refused_or_read_as_it_was():
    rng, mask = random.Random(0), masks()[0]
    refused = 0
    for _ in range(200):
        content = bytearray(encode(mask))
        content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        try:
            assert np.array_equal(pictures.decode("", bytes(content)).grey, mask)
        except pictures.Unusable:
            refused += 1
    assert refused > 150


@pytest.mark.parametrize("options", [{"transparency": 0}, {"save_all": True}, {"optimize": True}])
def test_a_grey_png_gives_its_levels_however_it_was_saved(options):
    grey = np.random.default_rng(0).integers(256, size=(37, 23), dtype=np.uint8)
    later = [Image.fromarray(~grey)]
    Image.fromarray(grey).save(file := io.BytesIO(), "PNG", append_images=later, **options)
    assert np.array_equal(pictures.decode("", file.getvalue()).grey, grey)
