"""Finished work is kept through all that does not change it."""

import os
import shutil
import signal

import pytest

from gait.runtime.cache import CACHE
from tests.running import TINY, Project, edited_checkout, gait, trainings, wait_for

EVERYTHING = ("all", "two_stage", "stage1_all")
ENCODER = "geinet.py:GEINet"
STEPS = [90, 54, 126, 90, 54, 126, 90, 126, 54]


def test_a_copy_with_new_times_and_no_snakemake_folder_does_nothing(own_run, simulated, tmp_path):
    project = own_run.copied_to(tmp_path / "copy")
    shutil.copytree(simulated / "own", project.folder / "moved", copy_function=shutil.copyfile)
    assert project.ran(*EVERYTHING, own="moved", encoder=ENCODER) == set()
    assert "Nothing to be done" in project.output
    # The run's folder alone is enough, and it fills the cache again.
    shutil.rmtree(project.folder / CACHE)
    assert project.ran("parts_gei", "report", own="moved") == set()
    assert "GEINet (yours)" in project.output  # though this command does not name it
    assert list(project.folder.glob(f"{CACHE}/*/model_file"))


def test_a_new_download_trains_nothing_and_a_renamed_one_does_nothing(own_run, simulated, tmp_path):
    project, checkpoint = own_run.copied_to(tmp_path / "copy"), "checkpoints/parts_gei.safetensors"
    archive = shutil.make_archive(tmp_path / "walkers", "zip", simulated / "own")
    assert project.ran(f"results/main/{checkpoint}", own=archive) == {"preprocess/own"}
    renamed = shutil.move(archive, tmp_path / "walkers (1).zip")
    assert project.planned(f"results/main/{checkpoint}", own=str(renamed)) == set()


def test_a_killed_run_carries_on_in_a_copy(own_run, tmp_path):
    (tmp_path / "first").mkdir()
    endless = {"parts_gei": TINY["parts_gei"] | {"batches": 10**6}}
    project = Project(tmp_path / "first", own_run.config | endless)
    for attempt in range(2):
        run = project.start("parts_gei")
        log = project.results / "logs/train/parts_gei.log"
        try:
            if attempt:
                wait_for(lambda log=log: log.exists() and "Resuming after" in log.read_text(), run)
            else:
                wait_for(lambda: list(tmp_path.glob("first/results/main/.resume/*/[!.]*")), run)
        finally:
            os.killpg(run.pid, signal.SIGKILL)
            run.communicate()
        project = project.copied_to(tmp_path / f"copy{attempt}")


def test_words_and_other_code_train_nothing(own_run, tmp_path, monkeypatch):
    edits = {
        "gait/training/loop.py": (", or set precision to fp32", "; or use fp32 precision"),
        "gait/training/inference.py": ("Training diverged", "It blew up"),
        "gait/data/survey.py": ("no images under", "nothing under"),
        "gait/config/settings.py": ("class OpenSet", "class New(Section): ...\nclass OpenSet"),
        "gait/evaluation/score_set.py": ('"y": 5', '"y": 6'),
        "gait/datasets/casia_b.py": ("(63, 74)", "(60, 74)"),
        "gait/models/smvit.py": ("POOLED = 512", "POOLED = 256"),
    }
    edited_checkout(tmp_path, monkeypatch, edits)
    reasons = own_run.reasons(*EVERYTHING)
    assert not trainings(reasons) and not [job for job in reasons if job.startswith(("pre", "emb"))]
    assert reasons["score/parts_gei-own"] == "the code in gait/evaluation/score_set.py changed"


def test_changed_code_is_named_and_one_flag_keeps_the_results(own_run, tmp_path, monkeypatch):
    project = own_run.copied_to(tmp_path / "copy")
    edited_checkout(tmp_path, monkeypatch, {"gait/models/parts.py": ("**0.5", "** (1 / 2)")})
    output = project.run(*EVERYTHING, "--dry-run")
    assert "train/parts_gei: the code in gait/models/parts.py changed" in output
    assert "ignore_code_changes=true" in output and "\nstage1" not in output
    assert not trainings(project.ran("parts_gei", ignore_code_changes=True))
    assert project.planned("parts_gei") <= {"join_scores"}
    # It vouches for nothing else: not for a setting, and not for another run.
    changed = {"ignore_code_changes": True, "parts_gei": {"margin": 0.3}}
    assert "train/parts_gei" in project.planned("parts_gei", **changed)
    assert "train/parts_gei" in project.planned("parts_gei", run="other")


def test_later_steps_and_other_data_sets_keep_what_is_done(own_run):
    jobs = own_run.planned("stage1", stage1={"curriculum": [*STEPS, "all"]})
    assert jobs == {"stage1/10-all", "stage1/last"}
    jobs = own_run.planned(*EVERYTHING, split={"oumvlp": "standard"})
    assert not [job for job in jobs if job.startswith(("train", "stage", "embed", "score"))]
    assert not trainings(own_run.planned("parts_gei", split={"own_gallery": ["2"]}))


def test_one_more_smvit_view_trains_that_view_alone(casia_run):
    jobs = trainings(casia_run.planned("smvit", smvit={"views": [54, 72, 108, 126]}))
    assert len(jobs) == 6 and all(job.endswith("-126") for job in jobs)


def test_runs_share_work_a_setting_changed_back_is_free_and_clean_frees_the_rest(
    own_run, tmp_path, monkeypatch
):
    project, target = (
        own_run.copied_to(tmp_path / "copy"),
        "results/{}/models/parts_gei.safetensors",
    )
    first = project.model("parts_gei").read_bytes()
    output = project.run(target.format("main"), parts_gei={"batches": 3})
    assert "Again: train/parts_gei: parts_gei.batches from 200 to 3" in output
    (set_aside,) = project.results.glob("set-aside/models/parts_gei.*.safetensors")
    assert set_aside.read_bytes() == first != project.model("parts_gei").read_bytes()

    assert "Nothing to be done" in project.run(target.format("1.10"), "--config", "run=1.10")
    assert (project.folder / target.format("1.10")).read_bytes() == first
    assert project.ran(target.format("main")) == set()
    assert project.model("parts_gei").read_bytes() == first

    monkeypatch.chdir(project.folder)
    entries = len(list(CACHE.iterdir()))
    assert "3 result(s)" in gait("clean", "--dry-run").out and len(list(CACHE.iterdir())) == entries
    assert "Freed" in gait("clean").out and len(list(CACHE.iterdir())) == entries - 3
    assert not trainings(project.planned(*EVERYTHING)) and set_aside.exists()


@pytest.mark.parametrize(
    ("arguments", "forced"),
    [
        (("-f", "preprocess"), {"preprocess/own"}),
        (("-f", "embed"), {"embed/stage1-own"}),
        (("parts_gei", "-R", "parts_gei"), {"train/parts_gei"}),
        (("-f", "stage2"), {"stage2/01-054+090+126", "stage2/02-054+090+126", "stage2/last"}),
        (("-f", "report"), {"report"}),
    ],
)
def test_forcing_a_target_reruns_its_stage(own_run, arguments, forced):
    assert {job for job, why in own_run.reasons(*arguments).items() if why == "forced"} == forced


def test_a_forced_training_passes_the_cache_and_all_made_from_it_is_stale(own_run, tmp_path):
    project = own_run.copied_to(tmp_path / "copy")
    checkpoint = "results/main/checkpoints/parts_clips.safetensors"
    assert project.ran("-f", checkpoint) == {"train/parts_clips"}
    reasons = project.reasons("parts_clips")
    assert reasons["embed/parts_clips-own"] == "its input changed: checkpoint"
