"""Which cells of which protocols a model is scored on."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import Literal

import numpy as np
import pandas as pd

from gait.benchmark import Benchmark
from gait.errors import GaitError, some
from gait.evaluation import protocols
from gait.evaluation.comparers import Comparer, leaving_out
from gait.evaluation.protocols import ProbeSet, with_every_view
from gait.evaluation.score_set import Row, ScoreSet
from gait.evaluation.scoring import Cell, add_mean_of_conditions, score_cells, score_retrieval
from gait.files import digest
from gait.names import natural_key
from gait.views import Views, spread_groups

Fusion = Literal["none", "spread", "all"]
"""No fused sets, pairs and triples spread around the circle, or every pair and triple."""

PAPER_VIEWS = ("0", "90", "180")
# A grid that leaves out more of the walks than this says too little about the data.
MOST_OUTSIDE_A_GRID = 0.2


def score_benchmark(
    score_set: ScoreSet,
    index: pd.DataFrame,
    compare: Comparer,
    benchmark: Benchmark,
    gallery_walks: Sequence[str] = (),
    listed: tuple[Sequence[str], Sequence[str]] = ((), ()),
    single: bool = True,
    fusion: Fusion = "spread",
) -> None:
    """All of a data set's protocols. `listed` has a partition's probes and gallery."""
    score_set.facts["walks"] = digest(sorted(protocols.keys_of(index)))
    if benchmark.grid == "dense" and any(listed):
        benchmark = replace(benchmark, listed="probes", grid=False)
    if benchmark.camera:
        cameras = index.view.str.extract(benchmark.camera, expand=False)
        index = index.assign(take=index.view, view=cameras)
    if benchmark.listed:
        probe_sets = [protocols.listed_probe_set(index, benchmark.listed, *listed)]
        score_set.add_note(protocols.missing_walks(index, [*listed[0], *listed[1]]))
    elif benchmark.searches:
        probe_sets = protocols.searched_probe_sets(index, benchmark.searches)
    else:
        probe_sets = protocols.standard_probe_sets(index, gallery_walks)
        score_set.facts["gallery"] = protocols.describe_gallery(index, gallery_walks)

    views = tuple(sorted(index.view.unique(), key=natural_key)) if benchmark.grid else ()
    if benchmark.grid == "dense" and probe_sets:
        views = _dense_views(score_set, index, probe_sets[0], views)
    if single and views:
        score_single_views(score_set, probe_sets, views, compare)
    if benchmark.with_mean:
        add_mean_of_conditions(score_set, "cross_view", len(benchmark.searches))
    if benchmark.fuses_views:
        score_fused_views(score_set, probe_sets, views, compare, fusion)
    if single and benchmark.retrieval:
        if benchmark.camera:
            groups = np.full(index.index.max() + 1, -1)
            groups[index.index] = index.groupby(["subject", "view"]).ngroup()
            compare = leaving_out(compare, groups)
        score_retrieval(score_set, probe_sets, compare)
    if single and not score_set.scores:
        raise GaitError("There is nothing to score: subjects need a gallery walk and a probe.")


def _dense_views(score_set: ScoreSet, index: pd.DataFrame, first: ProbeSet, views: Views) -> Views:
    """Those in which half of the subjects are enrolled: a smaller gallery would flatter."""
    least = max(2, len(first.names) / 2)
    dense = tuple(v for v in views if len({*first.gallery.complete((v,))[0]}) >= least)
    if (~index.view.isin(dense)).mean() > MOST_OUTSIDE_A_GRID:
        return ()
    if rare := [view for view in views if view not in dense]:
        score_set.add_note(f"only retrieval has the views {some(rare, 4)}, which few subjects have")
    return dense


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
