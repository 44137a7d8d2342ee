"""What a user waits for: a chained job, a run with nothing to do, and the commands."""

import os
import shutil
import subprocess
from itertools import product

import numpy as np

from benchmarks.measuring import GAIT, Measurement, command, seconds
from gait.data.simulator import simulate
from gait.datasets.oumvlp import OUMVLP
from gait.models.card import read_card
from gait.recognition.gallery_file import updating

OWN = ["own=walkers", "layout={subject}/{view}_{walk}/*.png"]
ENROLLED, OUMVLP_SUBJECTS = 10_000, 10_307


def _best_of_three(folder, *arguments):
    run = [GAIT, *map(str, arguments)]
    return min(
        seconds(subprocess.run, run, cwd=folder, check=True, capture_output=True) for _ in range(3)
    )


def _chained_job(folder):
    """The time from one step's end to the next's, less its training and validation."""
    settings = f"stage1={{epochs: 1, min_batches: 1, batch_size: 8, curriculum: {[90] * 21}}}"
    command(folder, "run", "stage1", "--config", *OWN, settings)
    first, *_, last = sorted(folder.glob("results/main/checkpoints/stage1/*.safetensors"))
    work = read_card(last).training_seconds - read_card(first).training_seconds
    overhead = (last.stat().st_mtime - first.stat().st_mtime - work) / 20
    return Measurement("A chained job, beyond its own work", overhead, "s")


def _identify(folder):
    model, walk = "results/main/models/parts_gei.safetensors", "walkers/walker001/090_1"
    command(folder, "run", model, "--config", *OWN, "parts_gei={batches: 2}")
    command(folder, "enroll", "gallery", "first", walk, "--model", model)
    with updating(folder / "gallery") as contents:
        contents.names = [f"person {number}" for number in range(ENROLLED)]
        shape = (ENROLLED, contents.embeddings.shape[1])
        contents.embeddings = np.random.default_rng(0).standard_normal(shape, np.float32) / 64
    took = _best_of_three(folder, "identify", "gallery", walk, "--model", model)
    return Measurement(f"gait identify, {ENROLLED:,} people", took, "s")


def _idle_run(folder):
    """The paper's whole plan, trained briefly on few people, beside OU-MVLP's number of files.

    The other files are pictures that fit no layout, so that they are looked at but not scored.
    """
    simulate("oumvlp", folder / "data", 15, frames=4)
    picture = next(folder.glob("data/GEI/*/*.png"))
    for view, walk in product(OUMVLP.imitation.views, ("00", "01")):
        (place := folder / f"data/more/{view:03}_{walk}").mkdir(parents=True)
        shutil.copy(picture, place / "00001.png")
        for subject in range(2, OUMVLP_SUBJECTS + 1):
            os.link(place / "00001.png", place / f"{subject:05}.png")
    brief = "{epochs: 1, min_batches: 1, batch_size: 8}"
    arguments = ["two_stage", "report", "--config", "oumvlp=data", "run=idle"]
    arguments += ["data={oumvlp_height: 32}", f"stage1={brief}", f"stage2={brief}"]
    command(folder, "run", *arguments)
    took, _ = command(folder, "run", *arguments)
    assert "Nothing to be done" in (folder / "output.log").read_text()
    files = (f"{parent}/{name}" for parent, _, names in os.walk(folder / "data") for name in names)
    return Measurement(
        "A run with nothing to do, 288,596 files", took, "s", seconds(list, map(os.stat, files))
    )


def run(folder):
    simulate("own", folder / "walkers", 40)
    yield Measurement("gait --help", _best_of_three(folder, "--help"), "s")
    yield _chained_job(folder)
    yield _identify(folder)
    yield _idle_run(folder)
