"""The two-stage paper on simulated GEIs at OU-MVLP's full size.

With a GPU it trains as the paper's run does. Without one, each stage trains for one epoch of one
step, and all else is at full size.
"""

import subprocess

from benchmarks.measuring import Measurement, command
from gait.evaluation.score_set import read_table
from gait.reporting.results import where
from gait.runtime.hardware import visible_gpus

BRIEF = ["stage1={curriculum: [90], epochs: 1}", "stage2={groups: [[0, 45, 180, 225]], epochs: 1}"]


def run(folder):
    if not (folder / "geis").exists():
        command(
            folder, "simulate", "geis", "--dataset", "oumvlp", "--subjects", 10_307, "--frames", 8
        )
    gpus, gpu_megabytes = visible_gpus(), [0]
    config = ["--config", "oumvlp=geis", *([] if gpus else BRIEF)]

    def look_at_the_gpu():
        query = [
            "nvidia-smi",
            f"--id={gpus[0]}",
            "--query-gpu=memory.used",
            "--format=csv,noheader,nounits",
        ]
        gpu_megabytes.append(int(subprocess.check_output(query)))

    took, memory = command(folder, "run", "preprocess", *config)
    yield Measurement("Full size: GEIs to store", took, "s")
    yield Measurement("Full size: GEIs to store, memory", memory, "GB")
    took, memory = command(
        folder, "run", "two_stage", *config, each_look=look_at_the_gpu if gpus else None
    )
    yield Measurement(f"Full size: store to tables{'' if gpus else ', brief training'}", took, "s")
    yield Measurement("Full size: memory", memory, "GB")
    if gpus:
        yield Measurement("Full size: GPU memory", max(gpu_megabytes) / 1000, "GB")
    disk = sum(path.stat().st_size for path in folder.glob("results/**/*") if path.is_file())
    yield Measurement("Full size: disk", disk / 1e9, "GB")
    yield Measurement(
        "Full size: nothing to do", command(folder, "run", "two_stage", *config)[0], "s"
    )
    scores = read_table([folder / "results/main/scores.csv"])
    triples = where(scores, protocol="same_view", probe_views="mean3", metric="rank1_mated")
    value = triples.set_index("model").value
    yield Measurement(
        "Full size: Stage 2 on triples, beside averaging", value.stage2, "%", value.stage1_mean
    )
