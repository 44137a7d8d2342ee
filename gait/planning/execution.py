"""One execution of a plan: the lock, the workers, and what is said at the start and the end."""

import shutil
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from gait.data.store import open_store
from gait.errors import GaitError
from gait.files import digest, stamp, write_text
from gait.hardware import describe_machine, keep_freed_memory
from gait.planning.plan import MODELS, REPORTING_TARGETS, Plan
from gait.planning.record import keep_record
from gait.processes import usable_cores
from gait.reporting.summary import closing_summary
from gait.stages.dispatch import Request, run_request
from gait.stages.job import Job
from gait.workers import Workers

LONG_RUN_SECONDS = 1800


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with the message alone: Snakemake would wrap an exception in a traceback."""
    try:
        yield
    except (GaitError, OSError) as error:
        sys.exit(f"Error: {error}")


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Execution:
    def __init__(self, plan: Plan, gpus: list[str]) -> None:
        self._plan, self._gpus = plan, gpus
        self._workers: Workers | None = None
        self._failures: list[str] = []
        self._lock = FileLock(plan.root / ".lock")
        self._reports_scores = False

    def start(self, targets: set[str]) -> None:
        """Only the main process calls this; a cluster's jobs run in their own process."""
        plan = self._plan
        plan.root.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise GaitError(
                f"Another run is writing to {plan.root}. Wait for it, or choose another run=NAME."
            ) from None
        keep_record(plan.run)
        self._write_config()
        self._workers = workers = Workers(self._gpus)

        def interrupt(*_: object) -> None:
            workers.stop()
            raise KeyboardInterrupt

        signal.signal(signal.SIGINT, interrupt)
        self._reports_scores = not targets or bool(targets & {*MODELS, *REPORTING_TARGETS})
        self._announce(bool(targets & set(MODELS)))

    def _announce(self, models_were_named: bool) -> None:
        plan = self._plan
        data = (
            "simulated walkers (the demo)"
            if plan.run.config.is_demo
            else ", ".join(plan.run.datasets)
        )
        device = f"{len(self._gpus)} GPU(s)" if self._gpus else "the CPU"
        say(f"Running on {data} with {device}, into {plan.root}.")
        for model in MODELS if self._reports_scores else ():
            if model in plan.models:
                cost = plan.estimate(model)
                hint = f" To shorten it: {cost.shorten}." * (cost.seconds > LONG_RUN_SECONDS)
                say(f"  {model}: {cost} from scratch.{hint}")
            elif not models_were_named and model != "encoder":
                say(f"  Left out: {model} {plan.left_out(model)}.")

    def _write_config(self) -> None:
        plan = self._plan
        stores = {name: plan.run.store(dataset) for name, dataset in plan.run.datasets.items()}
        record = {
            "machine": describe_machine(),
            "data_digests": {name: _store_digest(path) for name, path in stores.items()},
        }
        # As comments, so that the file can be passed back as --configfile.
        comments = "".join(f"# {line}\n" for line in yaml.safe_dump(record).splitlines())
        resolved = yaml.safe_dump(plan.run.config.model_dump(mode="json"), sort_keys=False)
        write_text(plan.root / "config.yaml", comments + resolved)

    def execute(
        self,
        call: str,
        inputs: Mapping[str, Any],
        outputs: Mapping[str, Any],
        log: str,
        threads: int,
    ) -> str | None:
        """Run one job; return None, or what went wrong. The stage is not given `also_` files."""
        plan = self._plan
        files = {
            name: str(paths) if isinstance(paths, str) else [str(path) for path in paths]
            for name, paths in {**inputs, **outputs}.items()
            if paths and not name.startswith("also_")
        }
        # Unfinished work is resumed only under the same settings, code and inputs.
        read = [
            path
            for paths in inputs.values()
            for path in ([paths] if isinstance(paths, str) else paths)
        ]
        unfinished = plan.root / ".resume" / digest(str(log))
        resume = unfinished / digest([call, [stamp(Path(path)) for path in read]])
        sources = {name: dataset.source for name, dataset in plan.run.datasets.items()}
        job = Job(
            min(threads, max(1, usable_cores() // max(1, len(self._gpus)))),
            resume,
            sources,
            plan.run.config.encoder,
        )
        request = Request(call, files, job, Path(log))
        if self._workers:
            failure = self._workers.run(request)
        else:
            keep_freed_memory()
            failure = run_request(request)
        if failure:
            self._failures.append(failure)
        else:
            shutil.rmtree(unfinished, ignore_errors=True)
        return failure

    def finish(self) -> None:
        self._write_config()
        if self._reports_scores and (self._plan.root / "scores.csv").exists():
            say(closing_summary([path for path in self._plan.scores() if path.exists()]))
        listed = ("report.html", "scores.csv", "tables", "figures", "models", "checkpoints", "data")
        found = [name for name in listed if (self._plan.root / name).exists()]
        say(f"Results are in {self._plan.root}: {', '.join(found)}.")

    def fail(self) -> None:
        for failure in dict.fromkeys(self._failures):
            say(f"Error: {failure}")


def _store_digest(path: Path) -> str | None:
    try:
        return open_store(path).digest
    except GaitError:  # not made yet, or about to be made again
        return None
