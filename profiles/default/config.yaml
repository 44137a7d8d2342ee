# Jobs are handed to warm workers from Snakemake's own threads.
force-use-threads: true
# The workflow locks each run's folder itself, with a lock that dies with its process.
nolock: true
rerun-incomplete: true
scheduler: greedy
cores: all
# Each job reports its own progress; --quiet host brings back Snakemake's block for every job.
quiet: [rules, host]
