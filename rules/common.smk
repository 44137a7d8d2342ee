from snakemake.exceptions import WorkflowError

from gait.hardware import visible_gpus
from gait.planning.calls import call
from gait.planning.plan import MODELS, PARTIAL_TARGETS, Plan
from gait.planning.execution import Execution, plain_errors

GPUS = visible_gpus()

with plain_errors():
    plan = Plan(
        config,
        targets=lambda: workflow.dag_settings.targets,
        # A cluster is taken to have GPUs, whatever the machine that submits has.
        gpus=lambda: len(GPUS) or int(on_cluster()),
        is_main_process=workflow.is_main_process,
    )

execution = Execution(plan, GPUS)
RUN = plan.root
two_stage, smvit, encoders, scoring = plan.two_stage, plan.smvit, plan.encoders, plan.scoring
step_checkpoint = str if plan.run.config.keep_checkpoints else temp


wildcard_constraints:
    dataset="oumvlp|casia_b|casia_c|own",
    repeat=r"(-seed\d+)?",
    split="frame_split|walk_split",
    variant="smvit_base|smvit_t|smvit_t_no_factor",


def on_cluster():
    return workflow.remote_exec or bool(workflow.executor_plugin and workflow.non_local_exec)


def device_threads(wildcards):
    """A job's share of the cores: one job runs on each GPU at a time, or one on the CPU."""
    return 8 if on_cluster() else max(1, workflow.cores // max(1, len(GPUS)))


def plainly(function):
    """An input function whose refusal ends the run with its message alone."""

    def checked(wildcards):
        with plain_errors():
            return function(wildcards)

    return checked


def files_of(target):
    return plainly(lambda wildcards: plan.files(target))


def score_files(stem):
    companions = [f"{stem}{suffix}" for suffix in (".subjects.csv", ".curves.csv", ".json")]
    return {"scores": f"{stem}.csv", "also_written": companions}


def execute(params, input, output, log, threads):
    if failure := execution.execute(
        params.call, dict(input.items()), dict(output.items()), log[0], threads
    ):
        raise WorkflowError(failure)
