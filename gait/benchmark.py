"""How a data set is scored, as its description states it. docs/protocols.md has each in words."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Search:
    """One condition: the walks, by patterns found in their names, that are probes and gallery."""

    condition: str
    probes: str
    gallery: str


@dataclass(frozen=True)
class Benchmark:
    """By default the gallery walks are searched in a grid of views, singly and fused.

    searches: other probes and galleries, in which no views are fused.
    listed: the side that a partition file lists. All other test walks are the other side.
    grid: `dense` keeps it to views that most subjects have, and drops it if those are few.
    camera: a pattern that finds the camera in a view's name. A grid's cells are then cameras, and
        a retrieval leaves out the probe's own subject in its own camera.
    with_mean: whether the conditions' mean in the grid is a score too.
    """

    searches: tuple[Search, ...] = ()
    listed: Literal["probes", "gallery"] | None = None
    grid: bool | Literal["dense"] = True
    retrieval: bool = False
    camera: str = ""
    with_mean: bool = False

    @property
    def fuses_views(self) -> bool:
        return not (self.searches or self.listed)
