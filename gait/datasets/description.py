"""What there is to say about a data set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gait.data.layouts import Layout
from gait.data.splits import Split

DEGREES = ("view", "[0-9]{3}")


@dataclass(frozen=True)
class Imitation:
    """How the simulator writes a stand-in.

    `absent` is the chance that a walk is missing whole, and again that one view of it is.
    """

    views: tuple[int, ...]
    walks: tuple[str, ...]
    path: str
    height: int
    absent: float
    unrest: float = 1.0


@dataclass(frozen=True)
class Dataset:
    """`name` is its key in the config.

    layout: None if the user gives it.
    splits: by name, the default first. Without any, models are only tested on it.
    gallery: the walks to enrol; by default each subject's first.
    budgets: for `full` or `quick`, what it changes in each section of the config.
    published: cross-view rank-1 under the default split, by model and condition.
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
    gallery: tuple[str, ...] = ()
    budgets: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    published: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    any_direction: bool = False
    in_papers: bool = False
    demo_subjects: int = 0
