"""The cores, child processes that never outlive their parent, and a parallel map on them."""

import atexit
import gc
import multiprocessing
import os
import platform
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path
from typing import TypeVar

from gait.errors import GaitError

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def limit_spinning() -> None:
    """Before torch is imported. Threads that spin as long as by default crawl on a busy machine."""
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")


@cache
def collect_rarely() -> None:
    """Full collections find nothing among the libraries being imported, or at the exit."""
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)


@cache
def _cpu_facts() -> dict[str, str]:
    """Linux's, of the first core."""
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().partition("\n\n")[0].splitlines() if listing.exists() else []
    return {name.strip(): fact.strip() for name, _, fact in (each.partition(":") for each in lines)}


def cpu_name() -> str:
    return _cpu_facts().get("model name") or platform.processor() or platform.machine()


def cpu_has(feature: str) -> bool:
    return feature in _cpu_facts().get("flags", "").split()


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and exit as soon as it has gone, however it went."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], processes: int
) -> Iterator[Result]:
    """`map` on several processes, reading only a few items ahead so that memory stays flat."""
    if processes <= 1:
        yield from map(function, items)
        return
    others = {*multiprocessing.active_children()}
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), follow_parent)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > 4 * processes:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
        pool.shutdown()
    except BrokenProcessPool:
        raise GaitError("A helper process was killed. Run the same command to carry on.") from None
    finally:
        # After an error nobody should wait for an archive that takes an hour to read.
        for process in {*multiprocessing.active_children()} - others:
            process.kill()
        pool.shutdown(cancel_futures=True)
