"""The error that users see."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from gait.terminal import clear_progress


class GaitError(Exception):
    """A problem the user can mend. Its message is shown without a traceback."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with the message alone, even if a library has wrapped the error in one of its own."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, GaitError | OSError):
            cause = cause.__context__
        if cause is None:
            raise
        clear_progress()
        sys.exit(f"Error: {cause}")


def some(names: Iterable[object], most: int = 14) -> str:
    """List names for a message, cutting a long list short."""
    listed = [str(name) for name in names]
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
