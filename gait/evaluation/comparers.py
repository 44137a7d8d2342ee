"""How two sets of walks become similarities: through a model's embeddings, or by raw pixels."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from gait.evaluation.matching import Measure, Similarity, cosine, unit_length
from gait.evaluation.protocols import Walks
from gait.views import Views

Comparer = Callable[[Walks, Views, Walks, Views], Similarity]
"""Compares the probes and the gallery walks that are complete in their views."""

Embed = Callable[[np.ndarray], np.ndarray]
"""Store rows [walk, view] to one embedding a walk."""


def by_embedding(
    embed: Embed, views: int, mirrored: Embed | None = None, measure: Measure = cosine
) -> Comparer:
    """With `mirrored`, probes also try their mirror images, and the higher score counts."""

    # Room for every gallery view and the probes in hand, so that nothing is fused twice.
    @lru_cache(maxsize=(2 * views + 8) * (2 if mirrored else 1))
    def fused(way: Embed, walks: Walks, views: Views) -> np.ndarray:
        return way(walks.complete(views)[1])

    def compare(
        probes: Walks, probe_views: Views, gallery: Walks, gallery_views: Views
    ) -> Similarity:
        enrolled = fused(embed, gallery, gallery_views)
        plain = measure(fused(embed, probes, probe_views), enrolled)
        if mirrored is None:
            return plain
        turned = measure(fused(mirrored, probes, probe_views), enrolled)
        return lambda block: np.maximum(plain(block), turned(block))

    return compare


def leaving_out(compare: Comparer, groups: np.ndarray) -> Comparer:
    """Without the pairs of single walks whose store rows have the same number in `groups`."""

    def without(
        probes: Walks, probe_views: Views, gallery: Walks, gallery_views: Views
    ) -> Similarity:
        similarity = compare(probes, probe_views, gallery, gallery_views)
        ours, theirs = (
            groups[probes.complete(probe_views)[1]],
            groups[gallery.complete(gallery_views)[1]],
        )
        return lambda block: np.where(ours[block] == theirs.T, -np.inf, similarity(block))

    return without


def by_pixels(
    geis: np.ndarray, views: int, mirror: Callable[[np.ndarray], np.ndarray] | None = None
) -> Comparer:
    """The control: cosine on raw pixels, with the GEIs of fused views laid side by side."""
    mirrored = (lambda rows: unit_length(mirror(geis[rows[:, 0]]))) if mirror else None
    single = by_embedding(lambda rows: unit_length(geis[rows[:, 0]]), views, mirrored)

    # Side by side, the cosine is the mean of the views' cosines, which hundreds of sets share.
    @lru_cache(maxsize=3 * views)
    def cosines(probes: Walks, probe_view: str, gallery: Walks, gallery_view: str) -> np.ndarray:
        return single(probes, (probe_view,), gallery, (gallery_view,))(slice(None))

    def among_one_view(walks: Walks, views: Views) -> list[np.ndarray]:
        rows = walks.complete(views)[1]
        whole = np.isin(walks.rows[views[0]], rows[:, 0])
        return [np.flatnonzero(whole[walks.rows[view] >= 0]) for view in views]

    def compare(
        probes: Walks, probe_views: Views, gallery: Walks, gallery_views: Views
    ) -> Similarity:
        if len(probe_views) == 1:
            return single(probes, probe_views, gallery, gallery_views)
        rows, columns = among_one_view(probes, probe_views), among_one_view(gallery, gallery_views)
        pairs = zip(probe_views, gallery_views, strict=True)
        terms = list(
            zip([cosines(probes, a, gallery, b) for a, b in pairs], rows, columns, strict=True)
        )
        return lambda block: np.mean([full[r[block]].take(c, 1) for full, r, c in terms], 0)

    return compare
