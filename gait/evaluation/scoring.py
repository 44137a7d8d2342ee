"""From a protocol's cells to rows of scores: each cell, then their equally weighted mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gait.evaluation.comparers import Comparer
from gait.evaluation.intervals import Tally, tally
from gait.evaluation.matching import BINS, UNMATED, Matches, match, score_bins
from gait.evaluation.protocols import ANY_VIEW, ProbeSet
from gait.evaluation.score_set import Row, ScoreSet, mean_label
from gait.evaluation.verification import roc
from gait.progress import Progress
from gait.views import Views

Cell = tuple[Views, Views]
"""Probe views and gallery views."""

CMC_RANKS = np.arange(1, 21)
ROC_RATES = np.logspace(-4, 0, 41)
CONFUSIONS_KEPT = 8


@dataclass
class _Pool:
    """One condition's matches over all cells."""

    probe_set: ProbeSet
    matches: list[Matches] = field(default_factory=list)
    impostors: np.ndarray = field(default_factory=lambda: np.zeros(BINS, np.int64))


def match_cell(
    probe_set: ProbeSet, cell: Cell, compare: Comparer, thorough: bool = False
) -> Matches | None:
    """None if no walk is complete in the cell's views on one side."""
    probes, gallery = probe_set.probes.complete(cell[0])[0], probe_set.gallery.complete(cell[1])[0]
    if not (len(probes) and len(gallery)):
        return None
    return match(
        compare(probe_set.probes, cell[0], probe_set.gallery, cell[1]), probes, gallery, thorough
    )


def mean_rank1(probe_sets: list[ProbeSet], sets: Sequence[Views], compare: Comparer) -> float:
    """Same-view rank-1 over all conditions, among probes with a mate: the validation score."""
    cells = [
        match_cell(probe_set, (views, views), compare) for views in sets for probe_set in probe_sets
    ]
    ranks = np.concatenate([[UNMATED], *(cell.rank for cell in cells if cell)])
    return float(100 * (ranks == 1).sum() / max((ranks != UNMATED).sum(), 1))


def score_cells(
    score_set: ScoreSet,
    base: Row,
    probe_sets: list[ProbeSet],
    cells: Sequence[Cell],
    compare: Comparer,
    *,
    thorough: bool = False,
    each_cell: bool = True,
    summary: bool = True,
) -> None:
    """Score cells that all fuse the same number of views; `base` names the protocol."""
    pools = [_Pool(probe_set) for probe_set in probe_sets]
    progress = Progress(len(cells), f"{base['protocol']} cells")
    for cell in cells:
        for pool in pools:
            matches = match_cell(pool.probe_set, cell, compare, thorough)
            if matches is None:
                continue
            pool.matches.append(replace(matches, impostors=np.empty(0)))
            if thorough:
                pool.impostors += matches.impostors
                _note_confusion(score_set, base["protocol"], pool.probe_set, cell, matches)
            if each_cell:
                place = _place(
                    base, pool.probe_set, "+".join(cell[0]), "+".join(cell[1]), len(cell[0])
                )
                place["gallery_size"] = matches.gallery_size
                hits = int((matches.rank == 1).sum())
                score_set.add_count(place, "rank1", hits, len(matches.rank))
                score_set.add_count(
                    place, "rank1_mated", hits, int((matches.rank != UNMATED).sum())
                )
        progress.advance()
    for pool in pools:
        if summary and pool.matches:
            views = len(cells[0][0])
            place = _place(base, pool.probe_set, mean_label(views), mean_label(views), views)
            place["gallery_size"] = round(np.mean([cell.gallery_size for cell in pool.matches]))
            _summarise(score_set, place, pool, thorough)


def score_retrieval(score_set: ScoreSet, probe_sets: list[ProbeSet], compare: Comparer) -> None:
    """One ranking over the whole gallery. A probe without a mate there is left out."""
    for given in probe_sets:
        probe_set = replace(given, probes=given.probes.singly(), gallery=given.gallery.singly())
        matches = match_cell(probe_set, (ANY_VIEW, ANY_VIEW), compare, thorough=True)
        if matches and (matches.rank != UNMATED).any():
            _note_confusion(score_set, "retrieval", probe_set, (ANY_VIEW, ANY_VIEW), matches)
            place = _place({"protocol": "retrieval"}, probe_set, "mean", "mean", 1)
            place["gallery_size"] = matches.gallery_size
            _summarise(score_set, place, _Pool(probe_set, [matches], matches.impostors), True)


def add_mean_of_conditions(score_set: ScoreSet, protocol: str, conditions: int) -> None:
    """Of rank-1, if all of them were scored."""
    shares = pd.DataFrame([row for row in score_set.subjects if row["protocol"] == protocol])
    if len(shares) and shares.condition.nunique() == conditions:
        weights = shares.groupby("condition").possible.transform("sum")
        sums = shares[["earned", "possible"]].div(weights, axis=0).groupby(shares.subject).sum()
        pooled = Tally(sums.earned.to_numpy(), sums.possible.to_numpy())
        place = shares.iloc[0][["protocol", "probe_views", "gallery_views", "views"]].to_dict()
        score_set.add_pooled(place | {"condition": "mean"}, "rank1", pooled)
        score_set.add_subjects(place | {"condition": "mean"}, "rank1", pooled, tuple(sums.index))


def _place(base: Row, probe_set: ProbeSet, probe_views: str, gallery_views: str, views: int) -> Row:
    named = {"probe_views": probe_views, "gallery_views": gallery_views, "views": views}
    return base | {"condition": probe_set.condition} | named


def _summarise(score_set: ScoreSet, place: Row, pool: _Pool, thorough: bool) -> None:
    names, cells = pool.probe_set.names, pool.matches
    subjects = np.concatenate([cell.subjects for cell in cells])
    rank = np.concatenate([cell.rank for cell in cells])
    cell_of = np.repeat(np.arange(len(cells)), [len(cell.rank) for cell in cells])

    def weights(counted: np.ndarray) -> np.ndarray:
        """Such that each cell weighs the same, however many probes it has."""
        return counted / np.bincount(cell_of, counted).clip(1)[cell_of]

    everyone, mated = weights(np.ones(len(rank))), weights(rank != UNMATED)
    is_retrieval = place["protocol"] == "retrieval"
    everyone = mated if is_retrieval else everyone
    more = ("rank10", 10, mated) if is_retrieval else ("rank1_mated", 1, mated)
    for metric, depth, weight in sorted(
        [("rank1", 1, everyone), ("rank5", 5, everyone), more], key=lambda each: each[1]
    ):
        pooled = tally(subjects, rank <= depth, len(names), weight)
        counts = {"hits": int((rank <= depth).sum()), "probes": int(np.count_nonzero(weight))}
        score_set.add_pooled(place, metric, pooled, **counts)
        if metric == "rank1" and place["views"] <= 3:
            score_set.add_subjects(place, metric, pooled, names)
    if not thorough:
        return
    precisions = {"mAP": [cell.average_precision for cell in cells]}
    precisions |= {"mINP": [cell.last_precision for cell in cells]} if is_retrieval else {}
    for metric, values in precisions.items():
        pooled = tally(subjects, np.concatenate(values), len(names), mated)
        score_set.add_pooled(place, metric, pooled, probes=int(np.count_nonzero(mated)))
    cmc = [100 * np.average(rank <= depth, weights=everyone) for depth in CMC_RANKS]
    score_set.add_curve(place, "cmc", CMC_RANKS, cmc)
    _verify(score_set, place, pool)


def _verify(score_set: ScoreSet, place: Row, pool: _Pool) -> None:
    real = [np.isfinite(cell.genuine) for cell in pool.matches]
    cells = list(zip(pool.matches, real, strict=True))
    genuine = np.concatenate([cell.genuine[mask] for cell, mask in cells])
    subjects = np.concatenate([np.repeat(cell.subjects, mask.sum(1)) for cell, mask in cells])
    if not (len(genuine) and pool.impostors.any()):
        return
    curve, bins = roc(genuine, pool.impostors), score_bins(genuine)

    def add(metric: str, counted: np.ndarray, **exact: float) -> None:
        pooled = tally(subjects, counted, len(pool.probe_set.names))
        score_set.add_pooled(
            place, metric, pooled, hits=int(counted.sum()), probes=len(bins), **exact
        )

    threshold, rate = curve.equal_error()
    add("eer", bins < threshold, value=100 * rate)
    add("tar_at_1%_far", bins >= curve.threshold_at(0.01))
    add("tar_at_0.1%_far", bins >= curve.threshold_at(0.001))
    accepted = [100 * curve.true_accepts[curve.threshold_at(rate)] for rate in ROC_RATES]
    score_set.add_curve(place, "roc", 100 * ROC_RATES, accepted)


def _note_confusion(
    score_set: ScoreSet, protocol: str, probe_set: ProbeSet, cell: Cell, matches: Matches
) -> None:
    """Keep the probes that another subject won by the widest margins, one for each subject."""
    wrong = np.flatnonzero((matches.rank > 1) & (matches.rank != UNMATED))
    if not len(wrong):
        return
    margins = matches.rival_score[wrong] - matches.genuine[wrong, 0]
    probe = wrong[margins.argmax()]
    subjects, rows = probe_set.gallery.complete(cell[1])
    confusion = {
        "subject": probe_set.names[matches.subjects[probe]],
        "margin": round(float(margins.max()), 4),
        "probe": int(probe_set.probes.complete(cell[0])[1][probe, 0]),
        "rival": int(rows[matches.rival[probe], 0]),
        "mate": int(rows[subjects == matches.subjects[probe], 0][0]),
    }
    confusions = score_set.facts.setdefault("confusions", {})
    known = sorted([*confusions.get(protocol, []), confusion], key=lambda c: c["margin"])
    widest = {confusion["subject"]: confusion for confusion in known}.values()
    confusions[protocol] = sorted(widest, key=lambda c: -c["margin"])[:CONFUSIONS_KEPT]
