"""The user's own data, in the layout that they give."""

from collections.abc import Sequence

from gait.benchmark import Benchmark
from gait.data.splits import Split, everyone_trains, in_ratio
from gait.datasets.description import Dataset, Imitation
from gait.files import digest


def hashed_split(subjects: Sequence[str]) -> Split:
    """Ordered by a hash: a seeded shuffle that no library version can change."""
    train, validation, test = in_ratio(sorted(subjects, key=digest), 3, 1, 1)
    return Split(train, validation, test, "subjects split 3:1:1")


OWN = Dataset(
    name="own",
    title="own data",
    layout=None,
    imitation=Imitation(
        views=(54, 90, 126),
        walks=("1", "2", "3", "4"),
        subject="walker{:03}",
        path="{subject}/{view}_{walk}/{frame:03}.png",
        height=96,
        absent=0,
        unrest=0.4,
    ),
    splits={"hashed": hashed_split, "all": everyone_trains},
    benchmark=Benchmark(grid="dense", retrieval=True),
    any_direction=True,
)
