"""Which results are current, which lie in the cache, and so which jobs must run. It only reads."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from gait.runtime.cache import cached_files, cached_record
from gait.runtime.calls import PlannedJob
from gait.runtime.records import KEYS_FOLDER, Digests, Record, read_record, record_path


class Graph:
    """`job_making` gives the job that writes a path, or None for a file that is simply there."""

    def __init__(
        self, root: Path, job_making: Callable[[Path], PlannedJob | None], ignore_code: bool
    ) -> None:
        self.root, self.ignores_code = root, ignore_code
        self.digests = Digests(root / KEYS_FOLDER / "digests")
        self._job_making, self._jobs = job_making, dict[Path, PlannedJob | None]()
        self.result = cache(self._result)

    def job(self, path: Path) -> PlannedJob | None:
        if path not in self._jobs:
            job = self._jobs[path] = self._job_making(path)
            self._jobs |= dict.fromkeys(job.outputs.values() if job else (), job)
        return self._jobs[path]

    def making(self, paths: Iterable[Path]) -> list[PlannedJob]:
        return list(dict.fromkeys(job for path in paths if (job := self.job(path))))

    def parents(self, job: PlannedJob) -> list[PlannedJob]:
        return self.making(path for paths in job.reads.values() for path in paths)

    def upstream(self, paths: Iterable[Path]) -> list[PlannedJob]:
        """The jobs behind these files, each after those that it reads from."""
        ordered: dict[PlannedJob, None] = {}
        waiting = self.making(paths)[::-1]
        while waiting:
            if first := [parent for parent in self.parents(waiting[-1]) if parent not in ordered]:
                waiting += first[::-1]
            else:
                ordered[waiting.pop()] = None
        return list(ordered)

    def record_path(self, job: PlannedJob) -> Path:
        return record_path(self.root, next(iter(job.outputs.values())))

    def recorded(self, job: PlannedJob) -> Record | None:
        """What this run's folder last held for the job."""
        return read_record(self.record_path(job))

    def wanted(self, job: PlannedJob, content: Callable[[PlannedJob], str]) -> Record:
        """The job's key, given the content of each job that it reads from."""

        def of(name: str, path: Path) -> str:
            parent = self.job(path)
            return content(parent) if parent else self.digests.content({name: path})

        inputs = {name: [of(name, path) for path in paths] for name, paths in job.reads.items()}
        return Record.wanted(job, inputs)

    def look_up(self, job: PlannedJob, wanted: Record) -> Record | None:
        """A result of this key: one whose files are there, or else one whose digests are known."""
        own = self.recorded(job)
        if own and self.ignores_code and own.key != wanted.key:
            own = own.model_copy(update={"code": wanted.code, "made_as": own.address})
        found = [each for each in (own, cached_record(wanted.key)) if each]
        found = [each for each in found if each.key == wanted.key]
        return next((each for each in found if self.has_files(job, each)), next(iter(found), None))

    def _result(self, job: PlannedJob) -> Record | None:
        known = {parent: self.result(parent) for parent in self.parents(job)}
        contents = {parent: record.content for parent, record in known.items() if record}
        if len(contents) < len(known):
            return None
        return self.look_up(job, self.wanted(job, contents.__getitem__))

    def in_place(self, job: PlannedJob, record: Record | None) -> bool:
        return record is not None and self.digests.match(record, job.outputs)

    def in_cache(self, record: Record) -> bool:
        return self.digests.match(record, cached_files(record))

    def has_files(self, job: PlannedJob, record: Record | None) -> bool:
        return record is not None and (self.in_place(job, record) or self.in_cache(record))

    def to_run(self, paths: list[Path], forced: Iterable[PlannedJob] = ()) -> list[PlannedJob]:
        """The jobs without a result, those whose files are needed and gone, and all that follow."""
        jobs = self.upstream(paths)
        running = {job for job in jobs if self.result(job) is None} | {*forced}
        needed = {*self.making(paths)}
        while True:
            count = len(running)
            for job in jobs:
                if not running.isdisjoint(self.parents(job)):
                    running.add(job)
            for job in reversed(jobs):
                if job in needed and not self.has_files(job, self.result(job)):
                    running.add(job)
                needed.update(self.parents(job) if job in running else ())
            if len(running) == count:
                return [job for job in jobs if job in running]

    def is_current(self, path: Path) -> bool:
        jobs = self.upstream([path])
        results = [self.result(job) for job in jobs]
        return bool(jobs) and self.in_place(jobs[-1], results[-1])
