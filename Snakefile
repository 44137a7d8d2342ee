from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

if Path("config.yaml").exists():

    configfile: "config.yaml"


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/two_stage.smk"
include: "rules/smvit.smk"
include: "rules/encoders.smk"
include: "rules/scoring.smk"
include: "rules/reporting.smk"


rule all:
    """All that the given data and this machine allow."""
    default_target: True
    input:
        files_of("all"),


for target in (*PARTIAL_TARGETS, *MODELS, "tables", "figures", "report"):

    rule:
        name:
            target
        input:
            files_of(target),


onstart:
    with plain_errors():
        execution.start(set(workflow.dag_settings.targets))


onsuccess:
    execution.finish()


onerror:
    execution.fail()
