# How Snakemake and the cache meet: keys decide what is stale, and Snakemake runs it.
import logging
from functools import cache

from snakemake.exceptions import WorkflowError
from snakemake.logging import logger
from snakemake.settings.enums import Quietness

from gait.config.typed import as_typed
from gait.errors import GaitError, plain_errors
from gait.files import require_utf8
from gait.planning.command import Command
from gait.planning.run import Run
from gait.planning.selection import TARGETS, Selection
from gait.processes import collect_rarely, usable_cores
from gait.runtime.calls import Call, Cost, PlannedJob
from gait.runtime.graph import Graph
from gait.runtime.hardware import visible_gpus
from gait.runtime.machine import CLUSTER_THREADS, Machine
from gait.runtime.session import read_orders
from gait.terminal import log_to_terminal

collect_rarely()
log_to_terminal()
told = []  # once a command is under way, its own failures; Snakemake would repeat them
if Quietness.RULES in (workflow.output_settings.quiet or ()):
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(lambda line: line.levelno > logging.INFO and not any(told))

CONFIG_FILES = [*Path().glob("config.yaml")]
for file in CONFIG_FILES:
    with plain_errors():
        require_utf8(file)

    configfile: file


with plain_errors():
    CONFIG_FILES += workflow.config_settings.configfiles
    typed = as_typed(config, CONFIG_FILES, workflow.config_settings.config_args)
    plan = Run(typed, rescan=workflow.is_main_process)
RUN = plan.root


def job_making(path):
    """What the rule that writes `path` says about that job."""
    for each in workflow.rules:
        if any(output.match(str(path)) for output in each.output):
            wildcards = each.get_wildcards(str(path))
            inputs, outputs = each.expand_input(wildcards)[0], each.expand_output(wildcards)[0]
            params = each.expand_params(wildcards, inputs, outputs, None)[0]
            resources = each.expand_resources(wildcards, inputs, 1, {"tmpdir"})
            log = Path(each.expand_log(wildcards)[0])
            is_temporary = outputs[0].is_temp
            return PlannedJob(
                name=str(log.relative_to(RUN / "logs").with_suffix("")),
                kind=each.name,
                call=params.call,
                inputs={
                    name: Path(files) if isinstance(files, str) else [*map(Path, files)]
                    for name, files in inputs.items()
                    if files
                },
                outputs={name: Path(file) for name, file in outputs.items()},
                log=log,
                cost=params.get("cost", Cost()),
                threads=resources["_cores"],
                on_gpu=bool(resources.get("gpu")),
                temporary=is_temporary,
                cached=params.get("cached", not is_temporary),
            )


remade = set()
graph = Graph(RUN, job_making, plan.config.ignore_code_changes)


@cache
def machine():
    """Snakemake knows its executor and its targets only after it has read the rules."""
    asked, limit = workflow.resource_settings, workflow.global_resources.get("gpu").value
    # A dry run hides its executor, but a cluster's takes --jobs and sets a default memory.
    as_if = workflow.dryrun and asked.nodes and "mem_mb" in [*(asked.default_resources or ())]
    if workflow.remote_exec and not read_orders(RUN)["has_gpus"]:
        workflow.register_resource("gpu", 0)  # or its step asks for one that the job lacks
    if as_if or workflow.remote_exec or (workflow.executor_plugin and workflow.non_local_exec):
        return Machine(CLUSTER_THREADS, [], is_cluster=True, cluster_has_gpus=limit != 0)
    cores, gpus = min(asked.cores or 1, usable_cores()), visible_gpus()[:limit]
    workflow.register_resource("_cores", cores)
    if gpus:  # or jobs that wait for a GPU would hold cores
        workflow.register_resource("gpu", len(gpus))
    return Machine(cores, gpus)


@cache
def command():
    dag = workflow.dag
    targets = {each.name for each in dag.targetrules} | {*map(str, dag.targetfiles)}
    return Command(Selection(plan, targets, graph, machine(), score_path))


@plain_errors()
def make_plan():
    """Once, just before Snakemake decides what to run: force all that the keys call stale."""
    if told or not workflow.is_main_process:
        return
    dag = workflow.dag
    told.append(command().session.failures)
    workflow.dag_settings.rerun_triggers = frozenset()
    if workflow.touch:
        raise GaitError(
            "--touch would pass old results off as new. To keep them through a change of code "
            "that alters no result, use --config ignore_code_changes=true."
        )
    targets = [each for each in dag.targetrules if each.name in TARGETS]
    paths = [*dag.targetfiles, *(file for each in dag.targetrules for file in each.output)]
    forced = {each.name for each in dag.forcerules} | {*map(str, dag.forcefiles)}
    mode = "dry_run" if workflow.dryrun else "run" if workflow.executor_plugin else "look"
    files = [*map(Path, paths), *(file for each in targets for file in files_of(each.name))]
    remade.update(map(str, command().plan([*map(Path, files)], forced, mode)))
    dag.forcefiles.update(remade)


def planned(function):
    """An input function that comes after the plan, and whose refusal is a plain message."""

    def checked(wildcards):
        with plain_errors():
            make_plan()
            return function(wildcards)

    return checked


def timeless(file):
    """A file's time never makes a job stale. Being made anew does, which `ancient` would hide."""
    if workflow.dag is not None:
        make_plan()
    return file if callable(file) or str(file) in remade else ancient(file)


inputflags:
    timeless,


def plan_before_any_job():
    for each in workflow.rules:
        each.set_input(planned(lambda wildcards: []))
        # Light jobs wait until the end, where they fill the cores side by side.
        each.priority = int(not each.name.startswith(("score", "package", "make", "draw", "join")))


def execute(output, threads, resources):
    """Make the job's call on a warm worker, or link its result back from the cache."""
    job, on_gpu = graph.job(Path(output[0])), bool(resources.get("gpu"))
    if failure := command().session.execute(job, min(threads, usable_cores()), on_gpu):
        raise WorkflowError(failure)
