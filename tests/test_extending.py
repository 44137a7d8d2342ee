"""A new data set takes two files and a new model three, and neither retrains anything."""

from gait.data.simulator import simulate
from tests.running import edited_checkout, trainings

DATASET = """
from gait.data.layouts import Layout
from gait.datasets.description import Dataset
from gait.datasets.own import OWN, hashed_split

HALL = Dataset(
    name="hall",
    title="The hall",
    layout=Layout("hall", ("{subject}/{view}_{walk}/*",), (("subject", "walker[0-9]+"),)),
    imitation=OWN.imitation,
    height=32,
    splits={"standard": hashed_split},
    gallery=("2",),
)
"""
NETWORK = """
from torch import nn

def flat(pixels, size):
    return nn.Sequential(nn.Flatten(), nn.Linear(pixels, size))
"""
RECIPE = """
from gait.config.settings import EncoderTraining
from gait.recipes.description import Encoder, Series

class Flat(EncoderTraining):
    size: int = 16

FLAT = Encoder(
    name="flat",
    title="One layer",
    series={"flat": Series("One layer", "#000000")},
    networks={"flat": "gait.models.flat:flat"},
    sections={"flat": Flat},
    budgets={},
    arguments=lambda settings, height, width: {"pixels": height * width, "size": settings.size},
    seconds_a_sample=lambda _: 1e-5,
)
"""
EDITS = {
    "gait/datasets/hall.py": DATASET,
    "gait/datasets/__init__.py": (
        "\nLAYOUTS",
        "\nfrom gait.datasets.hall import HALL\nDATASETS['hall'] = HALL\nLAYOUTS",
    ),
    "gait/models/flat.py": NETWORK,
    "gait/recipes/flat.py": RECIPE,
    "gait/recipes/__init__.py": (
        "\nMODELS",
        "\nfrom gait.recipes.flat import FLAT\nENCODERS['flat'] = FLAT\nMODELS",
    ),
}


def test_a_new_model_trains_on_a_new_data_set(own_run, tmp_path, monkeypatch):
    edited_checkout(tmp_path / "code", monkeypatch, EDITS)
    assert not trainings(own_run.planned("two_stage", "stage1_all", "parts_gei", "parts_clips"))
    simulate("own", tmp_path / "hall", 10, frames=4)
    project = type(own_run)(tmp_path, {"hall": "hall", "flat": {"batches": 3, "size": 8}})
    assert trainings(project.ran("flat", "tables")) == {"train/flat"}
    table = (project.results / "tables/leaderboard.md").read_text()
    assert "| simulated The hall | One layer |" in table and "flat.size=8" in table
