"""What a command says before its jobs and after them."""

import textwrap
from collections.abc import Collection
from pathlib import Path

import yaml

from gait.errors import some
from gait.files import write_text
from gait.planning.run import Run
from gait.planning.selection import Selection
from gait.progress import duration, log, size
from gait.recipes import ENCODERS, MODELS
from gait.runtime.calls import PlannedJob
from gait.runtime.hardware import describe_machine
from gait.runtime.machine import Machine
from gait.runtime.reasons import Reason

LONG_RUN_SECONDS = 1800
MOST_CAUSES = 8
KEEP_OLD_RESULTS = "If that code changes no result, --config ignore_code_changes=true keeps them."


def _cost(machine: Machine, jobs: Collection[PlannedJob]) -> str:
    seconds = max(1, machine.seconds(jobs))
    return f"about {duration(seconds)} and {size(sum(job.cost.size for job in jobs))}"


def list_jobs(machine: Machine, reasons: dict[PlannedJob, Reason], linked: int) -> None:
    """The dry run."""
    for job, reason in reasons.items():
        print(f"{job.name}: {reason.text} ({_cost(machine, [job])})")
    if linked:
        print(f"{linked} result(s) would be linked back from the cache.")
    if any(reason.only_code and job.trains for job, reason in reasons.items()):
        print(KEEP_OLD_RESULTS)
    total = f"{len(reasons)} job(s), {_cost(machine, reasons)}."
    print(total if reasons else "Nothing to be done.")


def announce(selection: Selection, reasons: dict[PlannedJob, Reason]) -> None:
    run, machine = selection.run, selection.machine
    data = "simulated walkers (the demo)" if run.config.is_demo else some(run.sources)
    log.info(f"Running {len(reasons)} job(s) on {data} with {machine.title}, into {run.root}.")
    for source in run.sources.values():
        listed = source.splitting.partition
        if listed and (missing := listed.missing(source.survey.subjects)):
            log.info(f"  {source.name}: {missing}.")
    for name, model in MODELS.items():
        if name in selection.made:
            jobs = [job for job in selection.own_jobs(name, run.repeats) if job in reasons]
            is_long = run.config.budget == "full" and machine.seconds(jobs) > LONG_RUN_SECONDS
            hint = f" To shorten it: {model.shorten}." if is_long else ""
            if name in ENCODERS and len(run.sources) > 1:
                name += f" on {run.training_set(name).name}"
            log.info(f"  {name}: {_cost(machine, jobs) if jobs else 'finished'}.{hint}")
        elif selection.takes_defaults and name not in selection.shown and model.is_usual:
            log.info(f"  Left out: {name} {selection.left_out(name)}.")
    causes: dict[Reason, list[str]] = {}
    for job in sorted(reasons, key=lambda job: not job.trains):
        if reasons[job].is_cause:
            causes.setdefault(reasons[job], []).append(job.name)
    for reason, names in [*causes.items()][:MOST_CAUSES]:
        log.info(f"  Again: {some(names, 2)}: {reason.text}.")
    if any(reason.only_code and job.trains for job, reason in reasons.items()):
        log.info(f"  The old results stay in the cache. {KEEP_OLD_RESULTS}")


def write_config(run: Run) -> None:
    # As comments, so that the file can be passed back as --configfile.
    comments = textwrap.indent(yaml.safe_dump({"machine": describe_machine()}), "# ")
    settings = run.config.model_dump(mode="json", exclude={"ignore_code_changes"})
    write_text(run.root / "config.yaml", comments + yaml.safe_dump(settings, sort_keys=False))


def conclude(selection: Selection, scores: list[Path]) -> None:
    """Name what is current, and apart from it what earlier commands left behind."""
    from gait.reporting.summary import closing_summary

    def is_current(path: Path) -> bool:
        try:
            return selection.graph.is_current(path)
        except (Exception, SystemExit):  # a rule refuses, as these settings make no such file
            return False

    root, scores = selection.run.root, [*filter(selection.graph.is_current, scores)]
    if scores:
        log.info(closing_summary(scores))
    for model in MODELS:
        if scores and model not in selection.shown and selection.was_scored(model):
            log.info(f"Not shown: {model}, which was trained under other settings, data or code.")
    patterns = ("report.html", "scores.csv", "tables/*.tex", "figures/*.png", "models/[!.]*")
    found = {path: is_current(path) for each in patterns for path in sorted(root.glob(each))}
    current = dict.fromkeys(path.relative_to(root).parts[0] for path in found if found[path])
    folders = [name for name in ("checkpoints", "data") if (root / name).exists()]
    log.info(f"Results are in {root}: {some([*current, *folders])}.")
    if stale := [path.relative_to(root) for path in found if not found[path]]:
        log.info(f"Left from other settings, data or code: {some(stale, 5)}.")
