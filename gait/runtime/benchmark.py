"""One job's time and memory. Snakemake's `benchmark:` would time the queue and every worker."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

_PROCESS = Path("/proc/self")


def _cpu_seconds() -> float:
    """With those of the helper processes that have ended."""
    return sum(os.times()[:4])


@contextmanager
def benchmarked(file: Path, threads: int) -> Iterator[None]:
    """Write Snakemake's columns of those names. `max_rss`, in MB, is known on Linux alone."""
    peak = "NA"
    with suppress(OSError):
        (_PROCESS / "clear_refs").write_text("5")  # forgets the peak of earlier jobs
    started, cpu = time.monotonic(), _cpu_seconds()
    yield
    seconds = time.monotonic() - started
    with suppress(OSError):
        for kilobytes in re.findall(r"VmHWM:\s*(\d+)", (_PROCESS / "status").read_text()):
            peak = f"{int(kilobytes) / 1024:.0f}"
    row = {
        "s": f"{seconds:.3f}",
        "h:m:s": str(timedelta(seconds=round(seconds))),
        "max_rss": peak,
        "cpu_time": f"{_cpu_seconds() - cpu:.2f}",
        "threads": str(threads),
    }
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join("\t".join(line) + "\n" for line in (row, row.values())))
