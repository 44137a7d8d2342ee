"""What there is to say about a data set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gait.benchmark import Benchmark
from gait.data.layouts import Layout
from gait.data.partitions import Partition
from gait.data.splits import Split

DEGREES = ("view", "[0-9]{3}")
FOLDERS = ("{subject}/{walk}/{view}/*",)
MANY_SUBJECTS: Mapping[str, Mapping[str, Mapping[str, Any]]] = {
    "full": {
        "parts_gei": {"batches": 20_000},
        "parts_clips": {"batches": 20_000},
    }
}


@dataclass(frozen=True)
class Imitation:
    """How the simulator writes a stand-in.

    `absent` is the chance that a walk is missing whole, and again that one view of it is.

    view_names: a folder's name for each of `views`, if that is not its degrees.
    walks_each, views_each: the range of a subject's walks, and a walk's views, if it has only some.
    dress: patterns for the walks with a bag (`bg`) and in a coat (`cl`).
    pickles: OpenGait's files in a walk's folder, the silhouettes first.
    """

    views: tuple[int, ...]
    walks: tuple[str, ...]
    path: str
    height: int
    absent: float
    unrest: float = 1.0
    subject: str = "{:03}"
    view_names: tuple[str, ...] = ()
    walks_each: tuple[int, int] | None = None
    views_each: int = 0
    dress: Mapping[str, str] = field(default_factory=dict)
    pickles: tuple[str, ...] = ("{view}",)


class Listed(NamedTuple):
    """A partition that the user must give: its file among OpenGait's, and its subjects."""

    file: str
    train: int
    test: int


@dataclass(frozen=True)
class Dataset:
    """`name` is its key in the config.

    layout: None if the user gives it.
    splits: rules by name, the default first.
    partition: the field's split as lists. It serves where there is no rule, and for embeddings and
        weights from elsewhere. With none of these two, nor `listed`, models are only tested on it.
    gallery: the walks to enrol; by default each subject's first.
    budgets: for `full` or `quick`, what it changes in each section of the config.
    published: rank-1 in the leading protocol under the default split, by model and condition.
    any_direction: whether scores must not depend on which way people walk. Not for a published
        benchmark, in which the direction is part of the view.
    in_papers: whether the papers' models train on it without being asked for.
    demo_subjects: how many the demo simulates.
    """

    name: str
    title: str
    layout: Layout | None
    imitation: Imitation
    height: int = 64
    keeps_frames: bool = True
    splits: Mapping[str, Callable[[Sequence[str]], Split]] = field(default_factory=dict)
    partition: Partition | None = None
    listed: Listed | None = None
    benchmark: Benchmark = field(default_factory=Benchmark)
    gallery: tuple[str, ...] = ()
    budgets: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    any_direction: bool = False
    in_papers: bool = False
    demo_subjects: int = 0
