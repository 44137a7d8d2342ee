# snakemake --workflow-profile profiles/slurm, or gait run --slurm. See docs/running.md.
executor: slurm
jobs: 8
nolock: true
ignore-incomplete: true
force-use-threads: true
scheduler: greedy
latency-wait: 60
# squeue works on every cluster; sacct needs an accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
