"""Which cells of which protocols a model is scored on."""

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import Literal

from gait.errors import GaitError
from gait.evaluation.comparers import Comparer
from gait.evaluation.protocols import ProbeSet, with_every_view
from gait.evaluation.score_set import Row, ScoreSet
from gait.evaluation.scoring import Cell, score_cells
from gait.views import Views, spread_groups

Fusion = Literal["none", "spread", "all"]
"""No fused sets, pairs and triples spread around the circle, or every pair and triple."""

PAPER_VIEWS = ("0", "90", "180")


def _same(sets: Sequence[Views]) -> list[Cell]:
    return [(views, views) for views in sets]


def score_single_views(
    score_set: ScoreSet, probe_sets: list[ProbeSet], views: Views, compare: Comparer
) -> None:
    singles = [(view,) for view in views]
    for protocol, cells in (
        ("same_view", _same(singles)),
        ("cross_view", permutations(singles, 2)),
    ):
        score_cells(
            score_set, {"protocol": protocol}, probe_sets, list(cells), compare, thorough=True
        )
    if not score_set.scores:
        raise GaitError("There is nothing to score: subjects need a gallery walk and a probe.")


def score_fused_views(
    score_set: ScoreSet, probe_sets: list[ProbeSet], views: Views, compare: Comparer, fusion: Fusion
) -> None:
    """Pairs and triples, then the curve over the number of views."""
    if fusion == "none" or len(views) < 2:
        return
    for size in range(2, min(len(views), 3) + 1):
        spread = spread_groups(views, size)
        sets = list(combinations(views, size)) if fusion == "all" else spread
        score_cells(score_set, {"protocol": "same_view"}, probe_sets, _same(sets), compare)
        neighbours = zip(spread, spread[1:] + spread[:1], strict=True)
        apart = [(probe, gallery) for probe, gallery in neighbours if not {*probe} & {*gallery}]
        score_cells(score_set, {"protocol": "cross_view"}, probe_sets, apart, compare)
    fixed = with_every_view(probe_sets, views)
    for size in range(1, len(views) + 1):
        cells = _same(spread_groups(views, size))
        score_cells(score_set, {"protocol": "view_count"}, fixed, cells, compare, each_cell=False)


def score_triples_for_selection(
    score_set: ScoreSet, probe_sets: list[ProbeSet], views: Views, compare: Comparer
) -> None:
    """Every triple on validation subjects, so that the test subjects do not pick the best."""
    base = {"protocol": "same_view", "split": "validation"}
    score_cells(
        score_set, base, probe_sets, _same(list(combinations(views, 3))), compare, summary=False
    )


def score_same_condition(
    score_set: ScoreSet,
    base: Row,
    probe_sets: list[ProbeSet],
    compare: Comparer,
    single: bool,
    fused: bool,
) -> None:
    base = base | {"protocol": "same_condition"}
    if single:
        score_cells(score_set, base, probe_sets, _same([(view,) for view in PAPER_VIEWS]), compare)
    if fused:
        score_cells(score_set, base, probe_sets, _same([PAPER_VIEWS]), compare, summary=False)
