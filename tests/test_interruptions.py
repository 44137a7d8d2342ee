"""What happens to long runs: kills, a second run, a full disk, damaged files."""

import errno
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import psutil
import pytest
import safetensors.numpy
from threadpoolctl import ThreadpoolController

from gait.files import atomic
from gait.models.card import METADATA_KEY, read_card
from gait.processes import usable_cores
from gait.runtime import dispatch, hardware, machine
from gait.runtime.workers import Workers
from gait.stages.job import Job
from tests.running import Project, gait, wait_for

SCORES = "results/main/scores/stage1/own.csv"


def request(files, stage, on_gpu=False, **arguments):
    log, benchmark = files.with_suffix(".log"), files.with_suffix(".tsv")
    return dispatch.Request(
        files.name, stage, arguments, "parts_clips", Job(), log, benchmark, on_gpu
    )


def test_the_same_command_carries_on_after_any_kill(own_run, tmp_path):
    project = Project(tmp_path, own_run.config)
    stops = {
        1: lambda run, _: os.killpg(run.pid, signal.SIGKILL),
        2: lambda run, _: run.kill(),
        3: lambda run, _: os.killpg(run.pid, signal.SIGINT),
        4: lambda _, children: [child.kill() for child in children],
    }
    for step, stop in stops.items():
        run = project.start(SCORES)
        wait_for(lambda step=step: list(project.results.glob(f"benchmarks/stage1/0{step}-*")), run)
        children = psutil.Process(run.pid).children(recursive=True)
        stop(run, children)
        assert "Traceback" not in run.communicate()[0]
        _, alive = psutil.wait_procs(children, timeout=1)
        assert children and all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
    project.run(SCORES)
    assert (tmp_path / SCORES).read_text() == (own_run.folder / SCORES).read_text()


def test_one_run_at_a_time_in_each_folder(own_run, tmp_path):
    project = Project(tmp_path, own_run.config | {"parts_gei": {"batches": 10**6, "channels": 4}})
    first = project.start("parts_gei", "--cores", "1")
    try:
        wait_for((project.results / "config.yaml").exists, first)
        assert "Another run is writing to results/main" in project.run("parts_gei", fails=True)
        project.run("preprocess", "--config", "run=other")
        assert first.poll() is None
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.communicate()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError), atomic(tmp_path / "file") as scratch:
        scratch.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("file", ["data/own.h5", "checkpoints/stage1/01-090.safetensors"])
def test_a_full_disk_is_said_and_survived(own_run, tmp_path, file):
    project = Project(tmp_path, own_run.config)
    target = project.results / file
    target.parent.mkdir(parents=True)
    target.with_name(f".{target.name}.partial").symlink_to("/dev/full")
    assert "The disk is full" in project.run(f"results/main/{file}", fails=True)
    assert not target.exists()
    project.run(f"results/main/{file}")
    assert gait("inspect", target).error is None


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (RuntimeError("CUDA out of memory."), "Lower parts_clips.batch_size or parts_clips.clips."),
        (MemoryError(), "Out of memory"),
        (ZeroDivisionError("oops"), "The traceback is in"),
    ],
)
def test_a_failed_job_explains_itself_and_logs_the_traceback(tmp_path, monkeypatch, error, message):
    def fail(job, **arguments):
        raise error

    monkeypatch.setattr(dispatch, "_stage", lambda name: (fail, ThreadpoolController()))
    arguments = {"settings": {"batch_size": 8}, "feeding": {"inputs": "clips"}}
    assert message in dispatch.run_request(request(tmp_path / "job", "", **arguments), print)
    assert "raise error" in (tmp_path / "job.log").read_text()


def meet(job, *, folder, megabytes=0):
    """A stage that ends only once four run at once, and notes the GPU that it sees."""
    folder, held = Path(folder), np.ones(megabytes * 2**20, np.uint8)
    (folder / f"{os.getpid()}.gpu").write_text(os.environ["CUDA_VISIBLE_DEVICES"])
    for _ in range(3000):
        if len(list(folder.glob("*.gpu"))) == 4:
            return
        time.sleep(0.02)
    raise TimeoutError(len(held))


meet_again = meet
if os.environ.get("GAIT_TEST_PRETENDS_GPUS"):  # in the workers of the test below
    dispatch._require_gpu = lambda: None


def test_cpu_jobs_run_beside_gpu_jobs_and_each_has_its_own_benchmark(tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "_installed_gpus", lambda: ["T4"] * 4)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,1,-1,0")
    monkeypatch.setenv("GAIT_TEST_PRETENDS_GPUS", "1")
    workers = Workers(hardware.visible_gpus())

    def run(number, on_gpu, megabytes=0, stage="meet"):
        arguments = {"folder": str(tmp_path), "megabytes": megabytes}
        job = request(tmp_path / f"{number}", f"{__name__}:{stage}", on_gpu, **arguments)
        return workers.run(job, print)

    with ThreadPoolExecutor(5) as pool:
        assert not any(
            pool.map(run, range(5), [True, True, True, False, False], [0, 0, 0, 600, 600])
        )
    assert run(5, False, stage="meet_again") is None
    workers.stop()
    assert sorted(path.read_text() for path in tmp_path.glob("*.gpu")) == ["", "", "1", "3"]
    peaks = [pd.read_csv(tmp_path / f"{n}.tsv", sep="\t").max_rss.item() for n in (3, 5)]
    assert peaks[1] < 400 and peaks[0] > 600


@pytest.mark.parametrize(
    ("listed", "usable"),
    [
        ("NoDevFiles", []),
        ("", []),
        ("1,2,0", ["1"]),
        ("GPU-8a, 0", ["GPU-8a", "0"]),
        (None, ["0", "1"]),
    ],
)
def test_only_gpus_that_are_there_count(monkeypatch, listed, usable):
    monkeypatch.setattr(hardware, "_installed_gpus", lambda: ["T4"] * 2)
    monkeypatch.setattr(os, "environ", {} if listed is None else {"CUDA_VISIBLE_DEVICES": listed})
    assert hardware.visible_gpus() == usable


def test_a_job_that_was_given_a_gpu_never_runs_without_it(tmp_path):
    workers = Workers(["99"])
    job = request(tmp_path / "job", "gait.stages.simulate:simulate", on_gpu=True)
    assert "it was given a GPU, which PyTorch" in workers.run(job, print)
    workers.stop()


@pytest.mark.parametrize(
    ("cores", "gpus", "at_once"), [(2, 0, 1), (48, 0, 4), (4, 2, 4), (8, 8, 8), (16, 2, 8)]
)
def test_how_many_trainings_fit_the_cores(cores, gpus, at_once):
    shared = machine.Machine(cores, ["gpu"] * gpus)
    assert cores // shared.device_share == at_once and shared.most_cores == cores - bool(gpus)


def test_no_more_jobs_run_at_once_than_there_are_cores(own_run, tmp_path):
    project = own_run.copied_to(tmp_path / "copy")
    output = project.run("-f", "tables", "--cores", "999", "--quiet", "host")
    assert f"Provided cores: {usable_cores()}" in output


def test_damaged_foreign_and_newer_files_are_refused_by_name(own_run, tmp_path):
    store, model = own_run.results / "data/own.h5", own_run.model("parts_gei")
    (tmp_path / "cut.h5").write_bytes(store.read_bytes()[:-999])
    (tmp_path / "cut.safetensors").write_bytes(model.read_bytes()[:-999])
    h5py.File(tmp_path / "foreign.h5", "w").close()
    safetensors.numpy.save_file({"x": np.zeros(1)}, tmp_path / "foreign.safetensors")
    (tmp_path / "newer.h5").write_bytes(store.read_bytes())
    with h5py.File(tmp_path / "newer.h5", "r+") as file:
        file.attrs["version"] = 2
    card = {METADATA_KEY: read_card(model).model_copy(update={"version": 99}).model_dump_json()}
    safetensors.numpy.save_file({"x": np.zeros(1)}, tmp_path / "newer.safetensors", card)
    causes = {"cut": "cut off", "foreign": "not a multiview-gait", "newer": "Upgrade"}
    for path in tmp_path.iterdir():
        error = gait("inspect", path).error
        assert path.name in error and causes[path.stem] in error
