# Jobs are handed to warm workers from Snakemake's own threads.
force-use-threads: true
# The workflow locks each run's folder itself, with a lock that dies with its process.
nolock: true
# Each result's key tells whether it is whole and current.
ignore-incomplete: true
scheduler: greedy
cores: all
# Each job reports its own progress; --quiet host brings back Snakemake's block for every job.
quiet: [rules, progress, host]
