"""The orders in which views are trained, derived from the views that the data has."""

from collections.abc import Sequence
from itertools import zip_longest

from gait.views import Views, spread_groups

SIDE_VIEW = "90"
SIX_VIEW_GROUPS = (("0", "45", "90", "180", "225", "270"), ("0", "36", "72", "108", "144", "180"))


def start_view(views: Sequence[str]) -> str:
    return SIDE_VIEW if SIDE_VIEW in views else views[len(views) // 2]


def sweep(views: Sequence[str]) -> list[str]:
    """One cycle of phase 1: from the start down to the lowest view, then from the highest down."""
    start = views.index(start_view(views))
    return [views[start - step] for step in range(len(views))]


def chains(views: Sequence[str]) -> tuple[list[str], list[str]]:
    """The views below the start and those above it, each in order outward."""
    start = views.index(start_view(views))
    return list(views[:start][::-1]), list(views[start + 1 :])


def expansion(views: Sequence[str]) -> list[str]:
    """Phase 2: 90, 270, 255, 75, 240, 60 ...; without opposite views 90, 108, 72, 126 ..."""
    start = start_view(views)
    below, above = chains(views)
    opposite = str(int(start) + 180) if start.isdecimal() else None
    if above and above[-1] == opposite:
        first, above = [start, opposite], above[-2::-1]
    else:
        first = [start]
    return first + [view for pair in zip_longest(above, below) for view in pair if view]


def stage1_steps(views: Sequence[str]) -> list[Views]:
    return [(view,) for view in 2 * sweep(views) + expansion(views)]


def stage2_groups(views: Sequence[str]) -> list[Views]:
    """The four-view groups, then the six-view group."""
    published = (group for group in SIX_VIEW_GROUPS if set(group) <= set(views))
    return [*spread_groups(views, 4), next(published, spread_groups(views, 6)[0])]
