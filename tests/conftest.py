import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from gait.data.simulator import simulate
from tests.running import TINY, Project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("GAIT_TEST_DATA"):
        pytest.skip("GAIT_TEST_DATA does not name the real data")
    return Path(os.environ["GAIT_TEST_DATA"])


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
def own_run(simulated, tmp_path_factory):
    """Every embedding model, trained briefly on 45 walkers in three views."""
    project = Project(tmp_path_factory.mktemp("own"))
    project.config = TINY | {
        "own": str(simulated / "own"),
        "layout": "{subject}/{view}_{walk}/*.png",
        "encoder": f"{project.copy_example()}:GEINet",
        "parts_gei": {"batches": 200, "channels": 8, "batch_size": 48, "learning_rate": 5e-3},
    }
    project.run("all", "two_stage", "stage1_all")
    return project


@pytest.fixture(scope="session")
def casia_run(simulated, tmp_path_factory):
    """SMViT with its ablation, on four views of simulated CASIA-B."""
    project = Project(tmp_path_factory.mktemp("casia"))
    project.config = TINY | {
        "casia_b": str(simulated / "casia_b"),
        "casia_c": str(simulated / "casia_c"),
        "smvit": TINY["smvit"] | {"views": [54, 72, 108], "ablation": True},
    }
    project.run("smvit")
    return project
