from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/files.smk"
include: "rules/data.smk"
include: "rules/two_stage.smk"
include: "rules/smvit.smk"
include: "rules/encoders.smk"
include: "rules/scoring.smk"
include: "rules/reporting.smk"


for target in TARGETS:

    rule:
        name:
            target
        default_target: target == "all"
        input:
            planned(lambda w, target=target: files_of(target)),


plan_before_any_job()


onstart:
    # The limit is for clusters. Each job leaves it a timer that wakes the scheduler every second
    # for good, which soon takes a whole core.
    if not machine().is_cluster:
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    command().finish()


onerror:
    command().fail()
