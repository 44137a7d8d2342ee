import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from gait.data.simulator import simulate
from tests.running import TINY, Project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Each of pytest-xdist's workers keeps to one core, where they would otherwise crowd each other.
if (worker := os.environ.get("PYTEST_XDIST_WORKER")) and hasattr(os, "sched_setaffinity"):
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[int(worker.removeprefix("gw")) % len(cores)]])
    os.environ["OMP_NUM_THREADS"] = "1"


def shared_run(factory, name, config, make):
    """One worker makes the run, and each gets a copy of its own."""
    base = factory.getbasetemp()
    first = Project((base.parent if worker else base) / f"first-{name}", config)
    with FileLock(f"{first.folder}.lock"):
        if not (first.folder / "output.txt").exists():
            first.folder.mkdir(exist_ok=True)
            (first.folder / "output.txt").write_text(make(first))
    return Project(Path(shutil.copytree(first.folder, base / name)), config)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("GAIT_TEST_DATA"):
        pytest.skip("GAIT_TEST_DATA does not name the real data")
    return Path(os.environ["GAIT_TEST_DATA"])


@pytest.fixture(scope="session")
def peer(real_data):
    if not (real_data.parent / "peer").is_dir():
        pytest.skip("OpenGait's answers do not lie in peer/, beside GAIT_TEST_DATA")
    return real_data.parent / "peer"


@pytest.fixture(scope="session")
def unpack(real_data, tmp_path_factory):
    def unpack(layout, subjects=124):
        out = tmp_path_factory.mktemp(layout) / ("data.zip" if layout == "zip" else "data")
        command = [
            sys.executable,
            real_data / "unpack.py",
            layout,
            out,
            "--subjects",
            str(subjects),
        ]
        subprocess.run(command, check=True)
        return out

    return unpack


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    root = tmp_path_factory.mktemp("simulated")
    for dataset, subjects in {"oumvlp": 15, "casia_b": 8, "casia_c": 3, "own": 45}.items():
        simulate(dataset, root / dataset, subjects, frames=5)
    return root


@pytest.fixture(scope="session")
def own_run(simulated, tmp_path_factory, request):
    """Every embedding model, trained briefly on 45 walkers in three views."""
    if worker == "gw1":  # or it would only wait for the first worker
        request.getfixturevalue("casia_run")
    config = TINY | {
        "own": str(simulated / "own"),
        "layout": "{subject}/{view}_{walk}/*.png",
        "parts_gei": {"batches": 200, "channels": 8, "batch_size": 48, "learning_rate": 5e-3},
    }

    def make(project):
        project.copy_example()
        output = project.run("all", "two_stage", "stage1_all", encoder="geinet.py:GEINet")
        # A run remembers its encoder and tries it at each command, which few tests need wait for.
        memory = project.results / "data/sources.json"
        memory.write_text(json.dumps(json.loads(memory.read_text()) | {"encoder": None}))
        return output

    return shared_run(tmp_path_factory, "own", config, make)


@pytest.fixture(scope="session")
def casia_run(simulated, tmp_path_factory):
    """SMViT with its ablation, on four views of four simulated subjects of CASIA-B."""
    config = TINY | {
        "casia_b": "casia_b",
        "casia_c": str(simulated / "casia_c"),
        "smvit": TINY["smvit"] | {"views": [54, 72, 108], "ablation": True},
    }

    def make(project):
        for subject in sorted((simulated / "casia_b").glob("00[1-4]")):
            shutil.copytree(subject, project.folder / "casia_b" / subject.name)
        return project.run("smvit")

    return shared_run(tmp_path_factory, "casia", config, make)
