"""OU-MVLP (Takemura et al., 2018): 10,307 subjects in 14 views, with two walks each."""

from collections.abc import Sequence
from dataclasses import replace

from gait.data.layouts import Layout
from gait.data.partitions import Partition
from gait.data.splits import Split, in_ratio
from gait.datasets.description import DEGREES, Dataset, Imitation

STANDARD = Partition(
    train=tuple(f"{number:05}" for number in range(1, 10_306, 2)),
    test=tuple(f"{number:05}" for number in (*range(2, 10_307, 2), 10_307)),
)


def paper_split(subjects: Sequence[str]) -> Split:
    """The two-stage paper's."""
    if len(subjects) < 10_000:
        train, validation, test = in_ratio(subjects, 3, 1, 1)
        return Split(train, validation, test, f"{len(subjects):,} subjects, split 3:1:1")
    return Split(tuple(subjects[:6000]), tuple(subjects[6000:8000]), tuple(subjects[8000:10_000]))


def standard_split(subjects: Sequence[str]) -> Split:
    return replace(STANDARD, note="the standard split, not the two-stage paper's").split(subjects)


OUMVLP = Dataset(
    name="oumvlp",
    title="OU-MVLP",
    layout=Layout(
        "oumvlp",
        (
            "{view}-{walk}/{subject}",
            "Silhouette_{view}-{walk}/{subject}/*",
            "{subject}/{walk}/{view}/*",
        ),
        (("subject", "[0-9]{5}"), ("walk", "0[01]"), DEGREES),
    ),
    imitation=Imitation(
        views=(*range(0, 91, 15), *range(180, 271, 15)),
        walks=("00", "01"),
        subject="{:05}",
        path="GEI/{view}-{walk}/{subject}.png",
        height=128,
        absent=0.036,
    ),
    height=128,
    keeps_frames=False,
    splits={"paper": paper_split, "standard": standard_split},
    partition=STANDARD,
    gallery=("01",),
    budgets={
        "full": {
            "stage2": {"epochs": 12},
            "parts_gei": {"batches": 30_000, "channels": 48, "batch_size": 256},
            "parts_clips": {"batches": 40_000, "batch_size": 128, "coats": False},
            "gaitbase": {
                "batches": 120_000,
                "batch_size": 256,
                "walks_per_subject": 8,
                "milestones": (1 / 2, 2 / 3, 5 / 6),
                "augmentation": 0.0,
            },
        },
        "quick": {
            "data": {"oumvlp_height": 64},
            "stage1": {"epochs": 2},
            "stage2": {"epochs": 12},
            "parts_gei": {"batches": 8000},
        },
        "demo": {"data": {"oumvlp_height": 32}},
    },
    in_papers=True,
    demo_subjects=200,
)
