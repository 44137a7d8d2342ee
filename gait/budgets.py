"""What each budget changes in the default settings, by data set. The user's values go on top."""

from typing import Any

Overrides = dict[str, dict[str, Any]]

_MANY_SUBJECTS = {"batch_size": 256}
_SMALL_BATCHES = {"batch_size": 64, "walks_per_subject": 4, "learning_rate": 5e-3}

FULL: dict[str, Overrides] = {
    "oumvlp": {
        "stage2": {"epochs": 12},
        "parts_gei": {"batches": 30_000, "channels": 48, **_MANY_SUBJECTS},
        "parts_clips": {"batches": 40_000, "batch_size": 128, "clips": 8, "coats": False},
        "encoder_training": {"batches": 30_000, **_MANY_SUBJECTS},
    },
}

_QUICK: Overrides = {
    "stage1": {"epochs": 3},
    "stage2": {"epochs": 3},
    "smvit": {"frames_per_walk": 3, "epochs": 6, "batch_size": 64},
    "parts_gei": {"batches": 5000, "channels": 24, **_SMALL_BATCHES},
    "parts_clips": {
        "batches": 3000,
        "channels": 16,
        "clips": 4,
        "test_clips": 24,
        **_SMALL_BATCHES,
        "margin": 0.2,
        "softmax_weight": 1.0,
        "augmentation": 1.0,
        "coats": False,
    },
    "encoder_training": {"batches": 2000},
}

QUICK: dict[str, Overrides] = {
    "casia_b": _QUICK,
    "own": _QUICK,
    "oumvlp": _QUICK
    | {
        "data": {"oumvlp_height": 64},
        "stage1": {"epochs": 2},
        "parts_gei": _QUICK["parts_gei"] | {"batches": 8000},
    },
}

# For simulated walkers only.
DEMO: Overrides = {
    "data": {"oumvlp_height": 32},
    "stage1": {"epochs": 2, "min_batches": 4, "batch_size": 64},
    "stage2": {"epochs": 2, "min_batches": 4, "batch_size": 64},
    "smvit": {"frames_per_walk": 1, "epochs": 3, "pretrain_epochs": 5, "batch_size": 32},
    "parts_gei": {"batches": 300, "channels": 8, **_SMALL_BATCHES},
    "parts_clips": _QUICK["parts_clips"]
    | {"batches": 200, "channels": 8, "batch_size": 32, "clips": 2, "test_clips": 3},
    "encoder_training": {"batches": 100, "batch_size": 64},
}
DEMO_SUBJECTS = {"oumvlp": 200, "casia_b": 40, "casia_c": 12}
DEMO_FRAMES = 6


def overrides(budget: str, dataset: str) -> Overrides:
    return (FULL if budget == "full" else QUICK).get(dataset, {})
