"""No result outlives what it was made from, and none is lost when it is replaced."""

import os
import random
import shutil
import signal
import time
from functools import partial

import numpy as np
import pytest

from gait.data.simulator import simulate
from gait.stages.embedding_file import read_embeddings
from tests.running import TINY, Project, gait, trainings

ENCODER = "geinet.py:GEINet"
LAYOUT = "{subject}/{view}_{walk}/*.png"
NET = """
import pathlib, sys, torch
sys.path.insert(0, "library")
import backbone, scales
class Net(torch.nn.Linear):
    def __init__(self, height, width):
        super().__init__(height * width, backbone.SIZE)
        self.shift = float(pathlib.Path(__file__).with_name("shift.txt").read_text())
    def forward(self, geis):
        return super().forward(geis.flatten(1) ** scales.POWER + self.shift)
"""
FILES = {
    "code/net.py": NET,
    "code/backbone.py": "SIZE = 8",
    "code/backbone/notes.txt": "A folder that is no package.",
    "code/shift.txt": "0",
    "library/scales.py": "POWER = 1",
}
SCORES = "results/main/scores/encoder/own.csv"


def small_project(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    simulate("own", folder / "data", 10, frames=4)
    given = {"own": "data", "layout": LAYOUT, "encoder": "code/net.py:Net"}
    return Project(folder, TINY | given | {"stage1": TINY["stage1"] | {"curriculum": [90]}})


@pytest.fixture(scope="module")
def small_run(tmp_path_factory):
    project = small_project(tmp_path_factory.mktemp("small"))
    project.run("encoder", "report", seeds=[0, 1])
    return project


@pytest.fixture
def project(small_run, tmp_path):
    return small_run.copied_to(tmp_path / "copy")


def test_every_file_that_the_encoder_reads_counts(project):
    edits = {
        "code/backbone.py": "SIZE = 9",
        "library/scales.py": "POWER = 2",
        "code/shift.txt": "1",
    }
    for name, text in {**edits, "code/net.py": f"{NET}# a comment"}.items():
        (project.folder / name).write_text(text)
    why = project.reasons("encoder")["train/encoder"]
    assert all(name.rpartition("/")[2] in why for name in edits) and "net.py" not in why


def test_an_edit_is_seen_and_what_it_outdates_is_neither_announced_nor_compared(project, tmp_path):
    assert "± " in gait("compare", project.results, "--model", "encoder").out
    (project.folder / "code/net.py").write_text(NET.replace("+ self.shift", "- 1"))
    shutil.copytree(project.results, tmp_path / "backup")
    assert "train/encoder" in project.ran(SCORES)
    assert "the code in net.py changed" in project.output
    assert "Results are in results/main: checkpoints, data." in project.output
    assert "other settings, data or code: report.html, scores.csv, tables/" in project.output
    compared = gait("compare", project.results, "--model", "encoder")
    assert "± " not in compared.out.partition("\n")[2] and "own-seed1.csv" in compared.err

    # Restored, the old results are newer than anything, and Snakemake's records call them current.
    new = (project.folder / SCORES).read_text()
    shutil.rmtree(project.results)
    shutil.copytree(tmp_path / "backup", project.results, copy_function=shutil.copyfile)
    assert (project.folder / SCORES).read_text() != new
    assert project.ran(SCORES) == set() and (project.folder / SCORES).read_text() == new


def test_touch_records_nothing(project):
    assert "--touch" in project.run(
        "encoder", "--touch", fails=True, encoder_training={"margin": 1}
    )
    assert "train/encoder" in project.planned("encoder", encoder_training={"margin": 1})


def test_files_without_a_key_are_set_aside(project):
    shutil.rmtree(project.results / ".keys")
    shutil.rmtree(project.folder / "results/.cache")
    checkpoint = project.results / "checkpoints/encoder.safetensors"
    before = checkpoint.read_bytes()
    project.run(checkpoint.relative_to(project.folder))
    (kept,) = project.results.glob("set-aside/checkpoints/encoder.*")
    assert kept.read_bytes() == before != checkpoint.read_bytes()


def test_a_runs_own_store_is_a_source_that_needs_no_layout(own_run, tmp_path):
    project = own_run.copied_to(tmp_path / "copy")
    store, given = (
        project.results / "data/own.h5",
        {"own": "results/main/data/own.h5", "layout": None},
    )
    before = store.read_bytes()
    assert not trainings(project.ran("parts_gei", "-R", "preprocess", **given))
    assert "Choose another run" in project.run(fails=True, data={"own_height": 48}, **given)
    assert store.read_bytes() == before


def test_a_source_does_not_hold_the_results_inside_it(project):
    shutil.move(project.folder / "results", project.folder / "data")
    inside = Project(project.folder / "data", project.config | {"own": ".", "encoder": None})
    assert list(inside.results.glob("figures/*.png")) and inside.planned("preprocess") == set()


def test_a_report_covers_the_named_and_the_finished_and_trains_nothing_else(own_run, tmp_path):
    project = own_run.copied_to(tmp_path / "copy")
    changes = {"parts_clips": {"margin": 0.3}, "seeds": [0, 1], "encoder": ENCODER}
    assert trainings(project.planned("encoder", "report", **changes)) == {"train/encoder-seed1"}
    assert not trainings(project.ran("parts_gei", "tables", parts_clips={"margin": 0.3}))
    assert {"stage2", "stage1_all", "parts_gei"} <= set(project.scores().model)
    leaderboard = (project.results / "tables/leaderboard.md").read_text()
    assert "Stage 2" in leaderboard and "clips" not in leaderboard
    assert "Not shown: parts_clips" in project.output


def test_an_error_is_said_once(project):
    (project.folder / "data/walker001/090_1/001.png").write_bytes(b"no picture")
    output = project.run("preprocess", fails=True, data={"most_bad_share": 0})
    assert output.count("cannot be used") == 1 and len(output.splitlines()) < 8


@pytest.mark.parametrize("seed", os.environ.get("GAIT_TEST_SEEDS", "0").split())
def test_any_history_ends_with_the_scores_of_a_fresh_run(small_run, tmp_path, seed):
    rng, project = random.Random(seed), small_run.copied_to(tmp_path / "start")
    targets, backup = (SCORES, "results/main/scores/stage1/own.csv"), tmp_path / "backup"
    shutil.copytree(project.results, backup)

    def edit_code():
        name, text = rng.choice([("code/backbone.py", "SIZE = {}"), ("code/shift.txt", "{}")])
        (project.folder / name).write_text(text.format(rng.randint(6, 8)))

    def edit_settings():
        steps = [90, 54, 126][: rng.randint(1, 3)]
        project.config = project.config | rng.choice(
            [
                {"encoder_training": TINY["encoder_training"] | {"margin": rng.choice([0.2, 0.3])}},
                {"stage1": TINY["stage1"] | {"curriculum": steps}},
                {"keep_checkpoints": rng.random() < 0.5},
                {"seeds": [rng.randint(0, 1)]},
            ]
        )

    def edit_data():
        shutil.copyfile(*rng.sample(sorted(project.folder.glob("data/*/*/*.png")), 2))

    def copy():
        nonlocal project
        project = project.copied_to(tmp_path / f"copy{rng.random()}")
        if rng.random() < 0.5:
            shutil.rmtree(project.folder / "results/.cache", ignore_errors=True)

    def restore(part=""):
        """In place, and so through any hard links: everything, or one folder."""
        part = part or rng.choice([".", "checkpoints", "scores", "data", ".keys"])
        shutil.copytree(
            backup / part, project.results / part, dirs_exist_ok=True, copy_function=shutil.copyfile
        )

    def kill():
        shutil.rmtree(project.results / "benchmarks", ignore_errors=True)
        run, jobs = project.start(*targets), rng.randint(1, 4)
        while run.poll() is None and len(list(project.results.glob("benchmarks/*/*"))) < jobs:
            time.sleep(0.005)
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
        run.communicate()

    # The data is edited so that keeping all cannot pass. That remakes everything, which would hide
    # a stale file: so it comes first, and old files come back last.
    events = [edit_code, edit_settings, edit_settings, copy, restore, kill]
    for first, last in ((edit_data, kill), (copy, partial(restore, "."))):
        for event in (first, *rng.sample(events, 4), last):
            event()
        project.run(*targets)
    fresh = project.copied_to(tmp_path / "fresh")
    shutil.rmtree(fresh.folder / "results")
    fresh.run(*targets)
    for target in targets:
        for suffix in (".csv", ".curves.csv"):
            ours, theirs = (run.folder / target.replace(".csv", suffix) for run in (project, fresh))
            assert ours.read_text() == theirs.read_text()
        # Few subjects can score alike by chance, but their embeddings cannot be equal so.
        files = (run.folder / target.replace("scores", "embeddings") for run in (project, fresh))
        ours, theirs = (read_embeddings(file.with_suffix(".h5")).values for file in files)
        assert np.array_equal(ours, theirs)
