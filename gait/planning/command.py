"""One command, from its targets to its closing words."""

import re
from collections.abc import Collection
from pathlib import Path

from gait.planning import announcing
from gait.planning.selection import TARGETS, Selection
from gait.planning.sources import remember
from gait.progress import log
from gait.runtime.calls import PlannedJob
from gait.runtime.reasons import Reason, why
from gait.runtime.session import Session


class Command:
    def __init__(self, selection: Selection) -> None:
        self.selection, self.session = selection, Session(selection.graph, selection.machine)
        self._scores: list[Path] = []
        self._is_open = False

    def plan(self, paths: list[Path], forced: Collection[str], mode: str) -> list[Path]:
        """Return the files that Snakemake must make. `mode` is `run`, `dry_run` or `look`.

        `forced` holds the names of targets and rules, and paths.
        """
        run, graph = self.selection.run, self.selection.graph
        jobs = graph.upstream(paths)
        again = [job for job in jobs if _is_among(job, forced)]
        if mode == "run":
            graph.to_run(paths)  # a mistake in any job's settings is found before a file is written
            self.session.lock()
            graph.result.cache_clear()
        running = graph.to_run(paths, again)
        reasons = {
            job: Reason("forced") if job in again else why(graph, job, running) for job in running
        }
        if mode == "dry_run":
            waiting = [(job, graph.result(job)) for job in jobs if job not in running]
            linked = sum(graph.has_files(*each) and not graph.in_place(*each) for each in waiting)
            announcing.list_jobs(self.selection.machine, reasons, linked)
        elif mode == "run":
            joins = [job for job in jobs if job.kind == "join_scores"]
            self._scores = [path for job in joins for path in job.reads["scores"]]
            remember(run.sources, run.encoder, run.root)
            announcing.write_config(run)
            if running:
                announcing.announce(self.selection, reasons)
            self.session.open(paths, running, again)
            self._is_open = True
            if not running:
                log.info("Nothing to be done.")
                self.finish()
        return [path for job in running for path in job.outputs.values()]

    def finish(self) -> None:
        if self._is_open:
            self._is_open = False
            self.session.close()
            announcing.conclude(self.selection, self._scores)
            self.selection.graph.digests.save()

    def fail(self) -> None:
        self.session.close()
        for failure in dict.fromkeys(self.session.failures):
            log.error(f"Error: {failure}")


def _is_among(job: PlannedJob, forced: Collection[str]) -> bool:
    by_target = any(re.fullmatch(TARGETS[name], job.name) for name in forced if name in TARGETS)
    return by_target or job.kind in forced or any(str(f) in forced for f in job.outputs.values())
