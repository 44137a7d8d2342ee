"""The two-stage paper (Le and Ngo), and its control."""

from gait.config.settings import Stage1, Stage2
from gait.recipes.description import Model, Series

CNN = "gait.models.cnn:GaitCnn"
_DEMO = {"epochs": 2, "min_batches": 4, "batch_size": 64}

TWO_STAGE = Model(
    name="two_stage",
    title="Two-stage paper",
    series={
        "stage1": Series("Stage 1", "#56B4E9"),
        "stage1_mean": Series("Mean of Stage 1", "#56B4E9"),
        "stage2": Series("Stage 2", "#0072B2"),
    },
    networks={"cnn": CNN, "re_embedder": "gait.models.re_embedder:ReEmbedder"},
    sections={"stage1": Stage1, "stage2": Stage2},
    budgets={
        "quick": {"stage1": {"epochs": 3}, "stage2": {"epochs": 3}},
        "demo": {"stage1": _DEMO, "stage2": _DEMO},
    },
)
STAGE1_ALL = Model(
    name="stage1_all",
    title="Stage 1, all views at once",
    series={"stage1_all": Series("Stage 1, all views at once", "#009E73")},
    networks={"cnn": CNN},
    sections={},
    budgets={},
)
