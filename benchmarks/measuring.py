"""What the benchmarks share."""

import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from gait.runtime.hardware import keep_freed_memory

GAIT = str(Path(sys.executable).with_name("gait"))


@dataclass(frozen=True)
class Measurement:
    work: str
    ours: float
    unit: str
    baseline: float | None = None

    @property
    def ratio(self):
        return self.ours / self.baseline if self.baseline else None

    def __str__(self):
        beside = f"baseline {self.baseline:,.5g}, ratio {self.ratio:.2f}" if self.baseline else ""
        return f"{self.work:<52}{self.ours:>10,.5g} {self.unit:<12}{beside}"


def seconds(function, *arguments, **options):
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def isolated(function, *arguments, tuned):
    """Run in a new process; a `tuned` one is set up as the workflow's workers are."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, keep_freed_memory if tuned else None) as pool:
        return pool.submit(function, *arguments).result()


def command(folder, *arguments, each_look=None):
    """Run `gait`; return its seconds, and the peak GB of memory over all its processes."""
    started, peak = time.perf_counter(), 0
    with (folder / "output.log").open("w") as log:
        process = psutil.Popen([GAIT, *map(str, arguments)], cwd=folder, stdout=log, stderr=log)
    while True:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        if each_look:
            each_look()
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.2):
                raise subprocess.SubprocessError((folder / "output.log").read_text()[-3000:])
            return time.perf_counter() - started, peak / 1e9
