#!/usr/bin/env bash
# Start a one-node SLURM on loopback and finish a small run under it.
# Needs root and Debian's packages: apt-get install slurmctld slurmd munge
set -euo pipefail
work=$(mktemp -d)
chmod 755 "$work"
daemons=()
finish() {
  [ "$?" = 0 ] || find "$work" -name "*.log" -exec tail -n 20 {} +
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$work"
}
trap finish EXIT
cd "$work"
mkdir state spool

node=$(hostname -s)
export SLURM_CONF="$work/slurm.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=loopback
SlurmctldHost=$node(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
# The node claims what the rules ask for. Its GPU is a name only, which no job can use.
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=$node NodeAddr=127.0.0.1 CPUs=8 RealMemory=32000 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=cpu Nodes=ALL State=UP
PartitionName=gpu Nodes=ALL State=UP
CONF
echo "partitions: {gpu: {max_gpu: 1}, cpu: {max_gpu: 0}}" >partitions.yaml
echo "Name=gpu File=/dev/null" >gres.conf

# The executor plugin clears SLURM_* variables, so each command is told of this cluster anew.
mkdir bin
for tool in sbatch srun squeue scancel sinfo scontrol sacct sacctmgr; do
  printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v $tool)" >"bin/$tool"
done
chmod +x bin/*
export PATH="$work/bin:$PATH"

mungekey --create --keyfile munge.key
munged --foreground --force --key-file munge.key --socket "$work/munge.socket" \
  --pid-file munge.pid --seed-file munge.seed >munge.log 2>&1 &
daemons+=($!)
sleep 1
slurmctld -D >slurmctld.log 2>&1 &
daemons+=($!)
slurmd -D -N "$node" >slurmd.log 2>&1 &
daemons+=($!)
for _ in $(seq 30); do
  [ "$(sinfo --noheader --format %t 2>/dev/null)" != idle ] || break
  sleep 1
done

gait simulate walkers --subjects 10 --frames 6
run() {
  timeout 900 gait run --slurm parts_gei --seconds-between-status-checks 2 "$@" \
    --slurm-partition-config partitions.yaml \
    --config own=walkers layout='{subject}/{view}_{walk}/*.png' parts_gei='{batches: 20, channels: 8}' \
    2>&1 | tee run.log
}
if run; then
  echo "A job that was given a GPU trained without one." && exit 1
fi
grep -q 'it was given a GPU' results/main/logs/train/parts_gei.log
partitions=$(squeue --noheader --states all --Format Partition,tres-per-job | sed 's/ .*gpu.*/+gpu/; s/ .*//' | sort -u | xargs)
[ "$partitions" = "cpu gpu+gpu" ] || { echo "Jobs went to the partitions $partitions." && exit 1; }
run --resources gpu=0

test -s results/main/models/parts_gei.safetensors
echo "$(scontrol show jobs | grep -c JobState=COMPLETED) jobs finished under $(sinfo --version)."
