"""SMViT (Yang, Yun, Li and Cheng)."""

from gait.config.settings import Smvit
from gait.recipes.description import Model, Series

SMVIT = Model(
    name="smvit",
    title="SMViT",
    series={
        "smvit_base": Series("SMViT Base", "#0072B2"),
        "smvit_t": Series("SMViT T", "#D55E00"),
        "smvit_t_no_factor": Series("SMViT T, no view factor", "#009E73"),
    },
    networks={
        "smvit_extractor": "gait.models.smvit:extractor",
        "smvit_classifier": "gait.models.smvit:classifier",
        "smvit": "gait.models.smvit:Smvit",
    },
    sections={"smvit": Smvit},
    budgets={
        "quick": {
            "smvit": {
                "views": (72, 90),
                "splits": "frame_split",
                "frames_per_walk": 30,
                "epochs": 4,
                "pretrain_epochs": 2,
                "batch_size": 64,
                "learning_rate": 2e-3,
            }
        },
        "demo": {
            "smvit": {"frames_per_walk": 1, "epochs": 3, "pretrain_epochs": 5, "batch_size": 32}
        },
    },
    shorten="budget=quick, or smvit='{frames_per_walk: 10, views: [72, 90]}'",
)
