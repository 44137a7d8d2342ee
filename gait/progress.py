"""Progress lines with a rate and the time left, readable in a terminal and in a log."""

import logging
import time

log = logging.getLogger("gait")

SECONDS_BETWEEN_LINES = 10.0


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    """Counts towards `total`, of which `done` was finished by an earlier attempt."""

    def __init__(self, total: int, unit: str, done: int = 0) -> None:
        self.total, self.unit, self.done = total, unit, done
        self._done_before = done
        self._started = self._last_line = time.monotonic()

    def advance(self, amount: int = 1) -> None:
        self.done += amount
        now = time.monotonic()
        if now - self._last_line < SECONDS_BETWEEN_LINES or self.done == self._done_before:
            return
        self._last_line = now
        rate = (self.done - self._done_before) / (now - self._started)
        left = duration(max(self.total - self.done, 0) / rate)
        pace = f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}"
        log.info(f"{self.done:,} of {self.total:,} {self.unit}, {pace} a second, {left} left")
