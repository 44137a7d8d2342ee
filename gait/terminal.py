"""Messages on standard error, with one live line for progress where that is a terminal."""

import logging
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gait.progress import PROGRESS, log

SECONDS_BETWEEN_LINES = 20.0
_ERASE_LINE = "\r\x1b[K"


class Terminal(logging.Handler):
    """Progress overwrites itself. In a file or a pipe it gets a line now and then instead."""

    def __init__(self) -> None:
        super().__init__(PROGRESS)
        self._last_line = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        text, is_live = record.getMessage(), sys.stderr.isatty()
        if record.levelno != PROGRESS:
            text = f"{_ERASE_LINE if is_live else ''}{text}\n"
        elif is_live:
            text = _ERASE_LINE + text[: shutil.get_terminal_size().columns - 1]
        elif text and time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            text, self._last_line = f"{text}\n", time.monotonic()
        else:
            return
        print(text, end="", file=sys.stderr, flush=True)


def log_to_terminal() -> None:
    log.handlers, log.propagate = [Terminal()], False
    log.setLevel(PROGRESS)


def clear_progress() -> None:
    log.log(PROGRESS, "")


class JobBoard:
    """The progress of all running jobs, as one line."""

    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0
        self._running: dict[str, str] = {}
        self._lock = threading.Lock()
        self._terminal = log.handlers.copy()  # a job in this process takes over the logger

    @contextmanager
    def showing(self, job: str) -> Iterator[None]:
        self.hear(job, PROGRESS, "")
        try:
            yield
        finally:
            with self._lock:
                del self._running[job]
                self._done += 1

    def hear(self, job: str, level: int, message: str) -> None:
        with self._lock:
            if level == PROGRESS:
                self._running[job] = f"{job} {message}".rstrip()
            else:
                self._show(level, f"[{job}] {message}")
            count = f"{self._done} of {self._total} jobs done. " if self._total else ""
            self._show(PROGRESS, count + "; ".join(self._running.values()))

    def _show(self, level: int, text: str) -> None:
        for handler in self._terminal:
            handler.handle(logging.makeLogRecord({"levelno": level, "msg": text}))

    def close(self) -> None:
        self._show(PROGRESS, "")
