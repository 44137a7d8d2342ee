"""Files that released versions wrote, from simulated walkers, with the answers that they gave."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import gait
from gait.data.alignment import mirrored
from gait.data.store import open_store
from tests.running import TINY, Project

RELEASED = Path(__file__).parent / "released/0.1.0"
ANSWERS = json.loads((RELEASED / "answers.json").read_text())


@pytest.fixture(scope="module")
def walks():
    store = open_store(RELEASED / "store.h5")
    assert (store.digest, len(store.index)) == (ANSWERS["digest"], 12)
    return [
        gait.Walk(str(row), store.geis[row], store.frames(np.array([row])), True)
        for row in store.index.index
    ]


@pytest.mark.parametrize("name", ["parts_gei", "parts_clips"])
def test_a_released_model_gives_the_same_scores(walks, name):
    embeddings = gait.load_model(RELEASED / f"{name}.safetensors").embed_each(walks)
    assert embeddings[0] @ embeddings.T == pytest.approx(ANSWERS[name], abs=1e-5)


def test_a_released_model_of_clips_is_fine_tuned_as_the_network_that_it_is(simulated, tmp_path):
    start = RELEASED / "parts_clips.safetensors"
    given = {"casia_b": str(simulated / "casia_b"), "init_from": str(start)}
    project = Project(tmp_path, TINY | given)
    project.run("results/main/models/parts_clips.safetensors")
    before, after = (gait.load_model(each) for each in (start, project.model("parts_clips")))
    assert after.card.networks == before.card.networks
    assert not after.network.encoder.part_weights.equal(before.network.encoder.part_weights)


def test_a_released_gallery_finds_a_walk_in_the_other_direction(walks):
    model, walk = gait.load_model(RELEASED / "parts_gei.safetensors"), walks[0]
    turned = gait.Walk("", mirrored(walk.gei), None, True)
    best = gait.Gallery(RELEASED / "staff.gallery").identify(model, turned).candidates[0]
    assert (best.name, best.score) == ("Ada", pytest.approx(1, abs=1e-4))


def test_a_released_gallery_is_searched_and_added_to(walks, tmp_path):
    model = gait.load_model(RELEASED / "parts_gei.safetensors")
    gallery = gait.Gallery(shutil.copy(RELEASED / "staff.gallery", tmp_path))
    found = {each.name: each.score for each in gallery.identify(model, walks[2]).candidates}
    assert found == pytest.approx(ANSWERS["identify"], abs=1e-5)
    gallery.enroll(model, {"Bo": walks[6:7]})
    assert gallery.people() == {"Ada": 2, "Bo": 3, "Zoë": 2}
