"""The error that users see."""

from collections.abc import Iterable


class GaitError(Exception):
    """A problem the user can mend. Its message is shown without a traceback."""


def some(names: Iterable[object], most: int = 14) -> str:
    """List names for a message, cutting a long list short."""
    listed = [str(name) for name in names]
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
