"""Using a trained model through the command and the API."""

import json
import pickle
import shutil
import stat
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import safetensors.numpy
import torch
from PIL import Image, ImageOps

import gait as api
from gait.data.alignment import energy_image, mirrored
from gait.data.simulator import simulate
from gait.data.store import open_store
from gait.recognition.gallery_file import read_gallery, updating
from gait.stages.embed import fusers
from gait.stages.embedding_file import read_embeddings
from tests.running import gait
from tests.sources import encode, masks, photograph, write_tree, zipped

LAYOUT = "{subject}/{view}_{walk}/*.png"
MODELS = ["two_stage", "parts_gei", "parts_clips", "encoder"]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    """24 walkers that no model has seen."""
    root = tmp_path_factory.mktemp("people") / "walkers"
    simulate("own", root, 24, frames=5, seed=7)
    return root


@pytest.fixture(scope="module")
def model(own_run):
    return own_run.model("parts_gei")


@pytest.fixture(scope="module")
def enrolled(people, model, tmp_path_factory):
    """The first twelve, without their fourth walks."""
    folder = tmp_path_factory.mktemp("enrolled")
    for person in sorted(people.iterdir())[:12]:
        shutil.copytree(
            person, folder / "staff" / person.name, ignore=shutil.ignore_patterns("*_4")
        )
    answer = gait("enroll", folder / "gallery", "--people", folder / "staff", "--model", model)
    assert "12 people and 108 walks" in answer.out
    return folder / "gallery"


@pytest.fixture
def gallery(enrolled, tmp_path):
    return shutil.copy(enrolled, tmp_path / "gallery")


def load(own_run, name):
    return api.load_model(own_run.model(name), f"{own_run.folder}/geinet.py:GEINet")


def test_people_are_found_and_strangers_are_unknown(people, gallery, model):
    loaded, opened = api.load_model(model), api.Gallery(gallery)
    walks = {person.name: sorted(person.glob("*_4")) for person in sorted(people.iterdir())}
    answers = {name: opened.identify(loaded, *walks[name]) for name in walks}
    known, strangers = list(walks)[:12], list(walks)[12:]
    assert sum(answers[name].candidates[0].name == name for name in known) >= 8
    assert sum(answers[name].match is None for name in strangers) >= 11
    assert all(answers[name].match in (name, None) for name in known)
    # So small a model is seldom sure of a new walk; test_strangers.py holds the rates.
    assert [opened.identify(loaded, people / name / "090_1").match for name in known] == known


def test_the_threshold_follows_the_gallery_and_needs_three_people(people, gallery, model):
    walk, loaded, opened = people / "walker001/090_4", api.load_model(model), api.Gallery(gallery)
    thresholds = [opened.identify(loaded, walk).threshold]
    for kept in (3, 2):
        opened.remove(*list(opened.people())[kept:])
        thresholds.append(opened.identify(loaded, walk).threshold)
    assert thresholds[0] != thresholds[1] and thresholds[2] is None
    answer = gait("identify", gallery, walk, "--model", model)
    assert answer.out.startswith("no verdict\n") and "walker002" in answer.out
    assert "enrol 3 people" in answer.err
    assert "match: " in gait("identify", gallery, walk, "--model", model, "--threshold", 0).out
    assert (
        "from -1 to 1" in gait("identify", gallery, walk, "--model", model, "--threshold", 80).error
    )
    assert opened.verify(loaded, walk, walk).same is None
    loaded.card.calibration = None
    opened.enroll(loaded, {"third": [people / "walker003/090_1"]})
    assert opened.identify(loaded, walk).threshold is not None


def turned(walk):
    frames = np.packbits(mirrored(np.unpackbits(walk.frames, axis=2)), axis=2)
    return api.Walk(walk.name, energy_image(frames), frames, True)


@pytest.mark.parametrize("name", MODELS)
def test_the_direction_of_no_walk_matters(own_run, people, tmp_path, name):
    loaded = load(own_run, name)
    walks = [
        [loaded.read(path) for path in sorted(p.glob("*_1"))] for p in sorted(people.iterdir())[:4]
    ]
    probe = [loaded.read(path) for path in sorted(people.glob("walker001/*_2"))]
    answers = []
    for gallery, turn in (("plain", lambda walk: walk), ("mixed", turned)):
        opened = api.Gallery(tmp_path / gallery)
        opened.enroll(loaded, {str(n): [turn(a), b, turn(c)] for n, (a, b, c) in enumerate(walks)})
        found = opened.identify(loaded, turn(probe[0]), probe[1], turn(probe[2]))
        pair = opened.verify(loaded, turn(probe[1]), walks[0][1])
        answers.append([found.threshold, *(c.score for c in found.candidates), pair.score])
    assert answers[0] == pytest.approx(answers[1], abs=2e-3)


def test_mirrored_probes_are_evaluated_as_plain_ones(people, model, tmp_path):
    shutil.copytree(people, tmp_path / "turned", ignore=shutil.ignore_patterns("walker02*"))
    tables = []
    for _ in range(2):
        gait(
            "evaluate", model, tmp_path / "turned", "--layout", LAYOUT, "--out", tmp_path / "s.csv"
        )
        scores = pd.read_csv(tmp_path / "s.csv").query("metric == 'rank1' and probes > 100")
        tables.append(scores.value.tolist())
        for path in tmp_path.glob("turned/*/*_[23]/*"):
            ImageOps.mirror(Image.open(path)).save(path)
    assert len(tables[0]) > 4 and tables[0] == pytest.approx(tables[1], abs=2)


def test_a_large_gallery_is_held_in_memory_once(people, gallery, model):
    loaded, walk = api.load_model(model), people / "walker001/090_4"
    with updating(gallery) as contents:
        rows = np.random.default_rng(0).standard_normal(
            (20_000, contents.embeddings.shape[1]), "f4"
        )
        contents.names, contents.embeddings = [f"{n // 4}" for n in range(len(rows))], rows / 99
    opened = api.Gallery(gallery)
    for use in (
        lambda: opened.identify(loaded, walk),
        lambda: opened.enroll(loaded, {"a": [walk]}),
    ):
        tracemalloc.start()
        use()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert rows.nbytes < peak < 1.2 * rows.nbytes
    assert safetensors.numpy.load_file(gallery)["embeddings"].shape == (20_001, rows.shape[1])


def test_identify_and_verify_from_the_command(people, gallery, model):
    walk = people / "walker003/090_1"
    answer = json.loads(gait("identify", gallery, walk, "--model", model, "--top", 2, "--json").out)
    assert list(answer) == ["match", "threshold", "candidates"]
    assert answer["match"] == "walker003" and len(answer["candidates"]) == 2
    assert answer["candidates"][0] == {"name": "walker003", "score": pytest.approx(1)}
    verify, stranger = ["verify", "--model", model, walk], people / "walker020/054_1"
    assert gait(*verify, walk, "--gallery", gallery).out.startswith("same person")
    assert gait(*verify, stranger, "--gallery", gallery).out.startswith("not shown")
    assert gait(*verify, stranger, "--threshold", -1).out.startswith("same person")
    unjudged = gait(*verify, walk)
    assert unjudged.out == "no verdict (score 1.000)\n" and "--gallery" in unjudged.err


def test_a_tie_between_two_people_is_no_match(people, gallery, model):
    walk = people / "walker003/090_1"
    gait("enroll", gallery, "twin", walk, "--model", model)
    assert gait("identify", gallery, walk, "--model", model).out.startswith("unknown")


@pytest.mark.parametrize("name", MODELS)
def test_embeddings_are_the_workflows_in_any_order(own_run, simulated, name):
    loaded, store = load(own_run, name), open_store(own_run.results / "data/own.h5")
    stored = read_embeddings(
        own_run.results / f"embeddings/{name.replace('two_stage', 'stage1')}/own.h5"
    )
    rows = stored.rows[:3]
    walks = [
        simulated / f"own/{r.subject}/{r.view:0>3}_{r.walk}"
        for r in store.index.loc[rows].itertuples()
    ]
    for way, embed in enumerate(fusers(stored, loaded.network.re_embedder)):
        each = np.stack([loaded.embed_both_ways(walk)[way] for walk in walks])
        assert each == pytest.approx(embed(rows[:, None]), abs=1e-5)
        assert loaded.embed_both_ways(*walks)[way] == pytest.approx(embed(rows[None])[0], abs=1e-5)
    assert np.abs(loaded.embed_both_ways(walks[0]) - loaded.embed(walks[0])).max(1).min() < 1e-6
    assert len({loaded.embed(*order).tobytes() for order in permutations(walks)}) == 1


def test_a_walk_in_any_form_embeds_alike(people, model, tmp_path):
    loaded, folder = api.load_model(model), people / "walker001/090_1"
    walk = loaded.read(folder)
    forms = {
        "walk.zip": zipped({f"w/{path.name}": path.read_bytes() for path in folder.iterdir()}),
        "walk.pkl": pickle.dumps(np.unpackbits(walk.frames, axis=2) * np.uint8(255)),
        "gei.png": encode(walk.gei),
    }
    for path in write_tree(tmp_path, forms).iterdir():
        assert np.array_equal(loaded.embed(path), loaded.embed(folder))


@pytest.mark.parametrize("name", MODELS)
def test_onnx_agrees_with_pytorch(own_run, people, tmp_path, name):
    out, loaded = tmp_path / "model.onnx", load(own_run, name)
    assert (
        gait(
            "export", own_run.model(name), out, "--encoder", f"{own_run.folder}/geinet.py:GEINet"
        ).error
        is None
    )
    session = onnxruntime.InferenceSession(out)
    inputs = np.stack([loaded.inputs(walk) for walk in sorted(people.glob("*/*"))[:42]])
    for batch, views in ((1, 1), (5, 2), (2, 3), (3, 14)):
        walks = inputs[: batch * views].reshape(batch, views, *inputs.shape[1:])
        expected = loaded.network.cpu()(torch.from_numpy(walks)).numpy()
        assert session.run(None, {"walks": walks})[0] == pytest.approx(expected, abs=1e-4)


def test_removing_a_person_removes_their_data(gallery):
    before = read_gallery(gallery)
    theirs = before.embeddings[before.names.index("walker005")].tobytes()
    assert theirs in gallery.read_bytes()
    assert "Did you mean walker005" in gait("remove", gallery, "walker001", "Walker005").error
    gait("remove", gallery, "walker005")
    left = b"".join(path.read_bytes() for path in gallery.parent.iterdir())
    assert theirs not in left and b"walker005" not in left
    assert len(json.loads(gait("list", gallery, "--json").out)) == 11
    assert stat.S_IMODE(gallery.stat().st_mode) == 0o600


def test_writers_at_once_lose_nobody(people, model, tmp_path):
    loaded, opened = api.load_model(model), api.Gallery(tmp_path / "new")
    walk = loaded.read(people / "walker001/090_1")

    def enrol_and_read(number):
        opened.enroll(loaded, {f"p{number}": [walk, walk]})
        return opened.people()[f"p{number}"]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(enrol_and_read, range(24))) == [1] * 24
    assert len(opened.people()) == 24


def test_calibrating_on_the_gallery(people, gallery, model):
    loaded, walk = api.load_model(model), people / "walker001/090_4"
    usual = api.Gallery(gallery).identify(loaded, walk).threshold
    calibrate = ["calibrate", gallery, "--model", model, "--json", "--false-accept-rate"]
    answer = gait(*calibrate, 0.2)
    report = json.loads(answer.out)
    assert report["false_accepts"] <= 0.3 and report["false_rejects"] < 0.5 and not answer.err
    assert api.Gallery(gallery).identify(loaded, walk).threshold < usual
    assert "walks would be unknown" in gait(*calibrate, 1e-9).err
    assert "between 0 and 1" in gait(*calibrate, 5).error


def test_real_walks_get_a_warning_from_a_simulated_model(people, gallery, model, tmp_path):
    unmarked = write_tree(tmp_path / "walk", {f"{n}.png": encode(m) for n, m in enumerate(masks())})
    assert (
        "trained on simulated walkers" in gait("identify", gallery, unmarked, "--model", model).err
    )
    assert not gait("identify", gallery, people / "walker001/090_4", "--model", model).err


def test_bad_input_is_named_and_changes_nothing(
    own_run, casia_run, people, gallery, model, tmp_path
):
    walk, before = people / "walker001/090_4", gallery.read_bytes()
    write_tree(
        tmp_path, {"photo.jpg": encode(photograph(), "JPEG"), "one/1.png": encode(masks()[0])}
    )
    write_tree(
        tmp_path,
        {
            "grey.png": encode(photograph(colour=False)),
            "gei.png": encode(api.load_model(model).read(walk).gei),
        },
    )
    (tmp_path / "empty").mkdir()
    for source, cause in {
        tmp_path / "empty": "is empty",
        tmp_path / "photo.jpg": "a colour photograph",
        tmp_path / "grey.png": "a grey photograph",
        tmp_path / "one": "only one frame",
        tmp_path / "one/1.png": "only one frame",
        tmp_path / "nowhere": "does not exist",
    }.items():
        assert cause in gait("identify", gallery, source, "--model", model).error
        assert cause in gait("enroll", gallery, "new", walk, source, "--model", model).error
    assert "holds 12 walks" in gait("identify", gallery, walk.parent, "--model", model).error
    for other, cause in {
        casia_run.model("smvit"): "wrong kind of model",
        own_run.model("two_stage"): "another model",
    }.items():
        assert cause in gait("identify", gallery, walk, "--model", other).error
        assert cause in gait("enroll", gallery, "new", walk, "--model", other).error
    assert (
        "wrong kind of model"
        in gait("classify", walk / "001.png", "--view", 90, "--model", model).error
    )
    assert (
        "needs silhouette frames"
        in gait("verify", walk, tmp_path / "gei.png", "--model", own_run.model("parts_clips")).error
    )
    assert (
        "not a multiview-gait gallery" in gait("enroll", model, "new", walk, "--model", model).error
    )
    assert "does not end in .onnx" in gait("export", model, gallery).error
    assert gallery.read_bytes() == before
    gait("remove", gallery, *api.Gallery(gallery).people())
    assert "is empty" in gait("identify", gallery, walk, "--model", model).error


def test_prepare_inspect_and_init(simulated, own_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "CASIA-C (simulated)" in gait("prepare", simulated / "casia_c", "c.h5").out
    facts = json.loads(gait("inspect", "c.h5", "--json", "--sheet", "sheet.png").out)
    walks = len(list(simulated.glob("casia_c/*/*")))
    counts = [facts[key] for key in ("subjects", "sequences", "frames", "skipped", "views")]
    assert counts == [3, walks, 5 * walks, 0, [90]] and (tmp_path / "sheet.png").exists()
    assert (
        "trained_on: own (simulated), 27 subjects" in gait("inspect", own_run.model("encoder")).out
    )
    assert gait("init").error is None and "# Data:" in (tmp_path / "config.yaml").read_text()
    assert "exists already" in gait("init").error
