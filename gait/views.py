"""Groups of views spread around the circle, for training and scoring fusion."""

from collections.abc import Sequence

Views = tuple[str, ...]


def spread_groups(views: Sequence[str], size: int) -> list[Views]:
    """Ring positions `floor(k n / size)`, shifted by one until a group repeats."""
    count = len(views)
    size = min(size, count)
    groups = (
        tuple(views[at] for at in sorted((shift + k * count // size) % count for k in range(size)))
        for shift in range(count)
    )
    return list(dict.fromkeys(groups))
