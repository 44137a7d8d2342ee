"""Which walks are probes and which the gallery. docs/protocols.md states the protocols in full."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from gait.benchmark import Search
from gait.errors import GaitError, some
from gait.names import natural_key
from gait.views import Views

PLAIN_CONDITIONS = ("nm", "fn", "normal", "plain", "regular", "baseline", "none")
CONDITION_ORDER = (
    "nm",
    "bg",
    "cl",
    "up",
    "dn",
    "cr",
    "ub",
    "uf",
    "oc",
    "nt",
    "fn",
    "fs",
    "fq",
    "fb",
)
OVERALL = ("all", "mean")
ANY_VIEW = ("any",)


@dataclass(frozen=True, eq=False)
class Walks:
    """Per walk, its subject's number and, for each view, its row in the store or -1."""

    subjects: np.ndarray
    rows: dict[str, np.ndarray]

    def complete(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        """The subjects [walk] and rows [walk, view] of the walks that have all these views."""
        absent = np.full(len(self.subjects), -1)
        rows = np.stack([self.rows.get(view, absent) for view in views], 1)
        whole = (rows >= 0).all(1)
        return self.subjects[whole], rows[whole]

    def singly(self) -> "Walks":
        """Every view of every walk as a walk of its own, in the one view `ANY_VIEW`."""
        rows = np.stack([*self.rows.values()]) if self.rows else np.empty((0, 0), int)
        view, walk = np.nonzero(rows >= 0)
        return Walks(self.subjects[walk], {ANY_VIEW[0]: rows[view, walk]})

    def only(self, keep: np.ndarray) -> "Walks":
        return Walks(self.subjects[keep], {view: rows[keep] for view, rows in self.rows.items()})


@dataclass(frozen=True)
class ProbeSet:
    """One condition's probes against a gallery. `names` gives each subject number's label."""

    condition: str
    probes: Walks
    gallery: Walks
    names: tuple[str, ...]


def walks_of(index: pd.DataFrame, names: Sequence[str]) -> Walks:
    """`index` holds rows of a store's index, under their row numbers."""
    # Several takes of one walk by one camera are walks of their own.
    walk = index.groupby(["subject", "walk", *{"take"} & {*index}], sort=False).ngroup().to_numpy()
    subjects = np.zeros(walk.max(initial=-1) + 1, np.int64)
    subjects[walk] = pd.Index(names).get_indexer(index.subject)
    views, labels = pd.factorize(index.view)
    rows = np.full((len(labels), len(subjects)), -1)
    rows[views, walk] = index.index
    return Walks(subjects, dict(zip(labels, rows, strict=True)))


def in_order(conditions: Sequence[str]) -> list[str]:
    known = [condition for condition in CONDITION_ORDER if condition in conditions]
    rest = set(conditions) - set(known)
    return known + sorted(rest, key=lambda name: (name in OVERALL, natural_key(name)))


def _plain_condition(index: pd.DataFrame) -> str:
    """The one whose name says so, or else the one with the most walks."""
    counts = index.condition.value_counts()
    ordered = in_order([*counts.index])
    return max(
        ordered, key=lambda name: (name.lower() in PLAIN_CONDITIONS, counts[name]), default=""
    )


def describe_gallery(index: pd.DataFrame, gallery_walks: Sequence[str] = ()) -> str:
    """What `standard_probe_sets` chose to enrol, where that was a choice."""
    if gallery_walks or index.condition.nunique() < 2:
        return ""
    return f"each subject's first {_plain_condition(index)} walk"


def standard_probe_sets(index: pd.DataFrame, gallery_walks: Sequence[str] = ()) -> list[ProbeSet]:
    """The walks of `same_view` and `cross_view`. By default each subject enrols one walk."""
    names = tuple(index.subject.unique())
    if gallery_walks:
        enrolled = index.walk.isin(gallery_walks)
    else:
        plain = index.walk.where(index.condition == _plain_condition(index))
        first = index.groupby("subject").walk.transform("first")
        enrolled = index.walk == plain.groupby(index.subject).transform("first").fillna(first)
    gallery, probes = walks_of(index[enrolled], names), index[~enrolled]
    return [
        ProbeSet(condition, walks_of(probes[probes.condition == condition], names), gallery, names)
        for condition in in_order(list(probes.condition.unique()))
    ]


def searched_probe_sets(index: pd.DataFrame, searches: Sequence[Search]) -> list[ProbeSet]:
    names, labels = tuple(index.subject.unique()), index.walk.unique()

    @cache  # so that a gallery which conditions share is embedded once
    def found(pattern: str) -> Walks:
        return walks_of(index[index.walk.isin([w for w in labels if re.search(pattern, w)])], names)

    return [
        ProbeSet(each.condition, found(each.probes), found(each.gallery), names)
        for each in searches
    ]


def keys_of(index: pd.DataFrame) -> pd.Series:
    """The rows as a partition file names them."""
    return index.subject + "-" + index.walk + "-" + index.view


def listed_probe_set(
    index: pd.DataFrame, side: str, probes: Sequence[str], gallery: Sequence[str]
) -> ProbeSet:
    """A side that is not listed has all the other walks.

    With no list at all, as for validation subjects, `side` has each subject's first walk.
    """
    keys, names = keys_of(index), tuple(index.subject.unique())
    if probes or gallery:
        searched = keys.isin(probes) if probes else ~keys.isin(gallery)
        enrolled = keys.isin(gallery) & ~searched if gallery else ~searched
    else:
        searched = index.subject.duplicated() ^ (side == "probes")
        enrolled = ~searched
    if not (searched.any() and enrolled.any()):
        raise GaitError(
            f"The partition's walks, such as {some([*probes, *gallery][:1])}, leave no probe or no "
            f"gallery among the test subjects', such as {keys.iloc[0]}."
        )
    return ProbeSet(
        "all", walks_of(index[searched], names), walks_of(index[enrolled], names), names
    )


def missing_walks(index: pd.DataFrame, listed: Sequence[str]) -> str:
    absent = sorted({*listed} - {*keys_of(index)})
    return f"{len(absent):,} listed walks are missing ({some(absent, 2)})" if absent else ""


def same_condition_probe_sets(index: pd.DataFrame) -> list[ProbeSet]:
    """The two-stage paper's CASIA-B tables: per condition, walk 02 is matched to walk 01."""
    names = tuple(index.subject.unique())
    return [
        ProbeSet(
            condition,
            walks_of(index[index.walk == f"{condition}-02"], names),
            walks_of(index[index.walk == f"{condition}-01"], names),
            names,
        )
        for condition in in_order(list(index.condition.unique()))
    ]


def with_every_view(probe_sets: list[ProbeSet], views: Views) -> list[ProbeSet]:
    """Keep the walks that lack no view, and the subjects who have such walks on both sides."""

    def whole(walks: Walks) -> Walks:
        subjects, rows = walks.complete(views)
        return Walks(subjects, dict(zip(views, rows.T, strict=True)))

    kept = []
    for probe_set in probe_sets:
        probes, gallery = whole(probe_set.probes), whole(probe_set.gallery)
        probes = probes.only(np.isin(probes.subjects, gallery.subjects))
        gallery = gallery.only(np.isin(gallery.subjects, probes.subjects))
        kept.append(ProbeSet(probe_set.condition, probes, gallery, probe_set.names))
    return kept
