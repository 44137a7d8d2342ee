"""Progress with a rate and the time left."""

import logging
import time

log = logging.getLogger("gait")

PROGRESS = 15
"""The logging level of a line that the next one replaces. An empty one ends the work."""
SECONDS_BETWEEN_UPDATES = 0.5
UPDATES_TO_A_LOG_LINE = 20


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def size(count: float) -> str:
    """Of so many bytes."""
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{max(count / 1e6, 0.1):.3g} MB"


class Progress:
    """Counts towards `total`, of which `done` was finished by an earlier attempt."""

    def __init__(self, total: int, unit: str, done: int = 0) -> None:
        self.total, self.unit, self.done = total, unit, done
        self._done_before = done
        self._updates = 0
        self._started = self._last_line = time.monotonic()

    def advance(self, amount: int = 1, detail: str = "") -> None:
        self.done += amount
        now = time.monotonic()
        if self._updates and self.done >= self.total:
            log.log(PROGRESS, "")
            return
        if now - self._last_line < SECONDS_BETWEEN_UPDATES or self.done >= self.total:
            return
        self._last_line = now
        rate = (self.done - self._done_before) / (now - self._started)
        left = duration(max(self.total - self.done, 0) / rate)
        pace = f"{rate:,.0f}" if rate >= 10 else f"{rate:.2g}"
        count = f"{self.done:,} of {self.total:,} {self.unit}"
        line = ", ".join(filter(None, [count, detail, f"{left} left", f"{pace} a second"]))
        log.log(PROGRESS, line)
        self._updates += 1
        if self._updates % UPDATES_TO_A_LOG_LINE == 0:
            log.debug(line)
