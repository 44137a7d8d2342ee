"""One command's jobs: readying the run's folder, and running each job or linking it back."""

import json
import os
import shutil
import signal
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gait.errors import GaitError
from gait.files import digest, write_text
from gait.progress import log
from gait.runtime import keeping
from gait.runtime.cache import SET_ASIDE, UNFINISHED
from gait.runtime.calls import PlannedJob
from gait.runtime.dispatch import Request, explain, run_request
from gait.runtime.graph import Graph
from gait.runtime.hardware import keep_freed_memory
from gait.runtime.lock import hold_run
from gait.runtime.machine import Machine
from gait.runtime.workers import Workers
from gait.stages.job import Job
from gait.terminal import JobBoard

ORDERS = Path(UNFINISHED, "orders.json")


def read_orders(root: Path) -> dict[str, Any]:
    """What only the main process knows, for a cluster's jobs too."""
    orders: dict[str, Any] = json.loads((root / ORDERS).read_bytes())
    return orders


class Session:
    """Under a cluster executor each job has a session of its own, which is never opened."""

    def __init__(self, graph: Graph, machine: Machine) -> None:
        self._graph, self._machine = graph, machine
        self._workers: Workers | None = None
        self._board = JobBoard(0)
        self.failures: list[str] = []

    def lock(self) -> None:
        self._lock = hold_run(self._graph.root)

    def open(
        self, paths: list[Path], running: list[PlannedJob], forced: Iterable[PlannedJob]
    ) -> None:
        """Link back what the cache has, and secure the files that Snakemake is about to delete."""
        graph, set_aside = self._graph, []
        needed = {*graph.making(paths), *(each for job in running for each in graph.parents(job))}
        for job in graph.upstream(paths):
            record = graph.result(job)
            if record is None or job in running:
                set_aside += keeping.make_room(graph, job)
            elif job.temporary and job not in needed:
                if graph.in_place(job, record):
                    keeping.enter(graph, job, record)
                    for path in job.outputs.values():
                        path.unlink()
            elif graph.in_place(job, record):
                keeping.enter(graph, job, record)
            elif graph.in_cache(record):
                set_aside += keeping.make_room(graph, job)
                keeping.link_back(graph, job, record)
        if set_aside:
            log.info(f"{len(set_aside)} earlier file(s) are kept in {graph.root / SET_ASIDE}.")
        orders = {"forced": [job.name for job in forced], "has_gpus": self._machine.has_gpus}
        write_text(graph.root / ORDERS, json.dumps(orders))
        graph.digests.save()
        self._board, self._workers = JobBoard(len(running)), Workers(self._machine.gpus)
        signal.signal(signal.SIGINT, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        assert self._workers
        self._workers.stop()
        self.failures.append("Interrupted. The same command carries on.")
        raise KeyboardInterrupt

    def execute(self, job: PlannedJob, threads: int, on_gpu: bool) -> str | None:
        """Return None, or what went wrong."""
        try:
            with self._board.showing(job.name):
                failure = self._execute(job, threads, on_gpu)
        except (GaitError, OSError) as error:
            failure = f"{job.name}: {explain(error)}"
        self.failures += [failure] if failure else []
        return failure

    def _execute(self, job: PlannedJob, threads: int, on_gpu: bool) -> str | None:
        graph, orders = self._graph, read_orders(self._graph.root)
        on_gpu = on_gpu and orders["has_gpus"]
        wanted = graph.wanted(job, lambda parent: graph.digests.content(parent.outputs))
        # What it reads may have been made anew and come out the same.
        record = graph.look_up(job, wanted)
        if record and graph.in_cache(record) and job.name not in orders["forced"]:
            keeping.link_back(graph, job, record)
            return None
        if not job.call.code_is_unchanged():
            raise GaitError("its code was edited during the run. Run the same command again.")
        unfinished = graph.root / UNFINISHED / digest(job.name)
        context = Job(threads, unfinished / wanted.key, graph.root / "curves" / job.name)
        if failure := self._call(job, context, on_gpu):
            return failure
        if not job.call.data_is_unchanged():
            raise GaitError("its data changed while it ran. Run the same command again.")
        outputs = {name: graph.digests.of(path) for name, path in job.outputs.items()}
        made = {"outputs": outputs, "content": graph.digests.content(job.outputs)}
        keeping.enter(graph, job, wanted.model_copy(update=made))
        shutil.rmtree(unfinished, ignore_errors=True)
        return None

    def _call(self, job: PlannedJob, context: Job, on_gpu: bool) -> str | None:
        files = {**job.inputs, **job.outputs}
        files = {name: each for name, each in files.items() if not name.startswith("also_")}
        benchmark = self._graph.root / "benchmarks" / f"{job.name}.tsv"
        call = job.call
        request = Request(
            job.name,
            call.stage,
            call.arguments | files,
            call.section,
            context,
            job.log,
            benchmark,
            on_gpu,
        )
        if self._workers:
            return self._workers.run(request, self._board.hear)
        if not on_gpu:  # a cluster need not hide the node's GPUs from a job that asked for none
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        keep_freed_memory()
        return run_request(request, self._board.hear)

    def close(self) -> None:
        """From here on, the graph answers for the files as they are now."""
        self._board.close()
        self._graph.result.cache_clear()
        if self._workers:
            self._workers.stop()
