"""A simulated Gait3D, at a tenth of its size and at all of it, from its download to its tables."""

import os

import numpy as np
import pandas as pd

from benchmarks.measuring import Measurement, command, seconds
from gait.data.simulator import PARTITION_FILE, simulate
from gait.datasets.gait3d import GAIT3D
from gait.evaluation.comparers import by_embedding
from gait.evaluation.matching import Euclidean, cosine, unit_length
from gait.evaluation.score_set import ScoreSet
from gait.evaluation.suites import score_benchmark
from gait.experiments.score import score_file
from gait.processes import usable_cores

SUBJECTS, CYCLE, CYCLES = 4000, 13, 10
BRIEFLY = "{batches: 100, channels: 8, test_clips: 4}"


def _download(folder, subjects):
    """Each walk repeats its one gait cycle as hard links, which spares drawing 3 million frames."""
    if not folder.exists():
        simulate("gait3d", folder, subjects, CYCLE, processes=usable_cores())
        for frame in list(folder.rglob("*.png")):
            for cycle in range(1, CYCLES):
                number = int(frame.stem[-5:]) + cycle * CYCLE
                os.link(frame, frame.with_stem(f"{frame.stem[:-5]}{number:05}"))


def _scoring(folder):
    """At the size of its test set, with embeddings as wide as GaitBase's."""
    rng, walks = np.random.default_rng(0), np.arange(6369)
    labels = {
        "subject": np.char.zfill((walks % 1000).astype(str), 4),
        "view": np.full(len(walks), "seq0"),
    }
    labels["walk"] = np.char.add(np.char.add("camid", (walks // 1000).astype(str)), "_videoid1")
    values = rng.standard_normal((len(walks), 16, 256), np.float32)
    np.savez(folder / "embeddings.npz", embeddings=values, **labels)
    names = [f"{n:04}" for n in range(1000)]
    lists = {"TEST_SET": names, "PROBE_SET": [f"{name}-camid0_videoid1-seq0" for name in names]}
    pd.Series(lists).to_json(folder / "lists.json")
    flat = values.reshape(len(walks), -1)
    bare = min(seconds(np.matmul, flat[:1000], flat[1000:].T) for _ in range(3))
    index, listed = pd.DataFrame(labels).assign(condition="all"), (lists["PROBE_SET"], ())

    def score(values, measure):
        compare = by_embedding(lambda rows: values[rows[:, 0]], 1, None, measure)
        score_benchmark(ScoreSet(), index, compare, GAIT3D.benchmark, listed=listed)

    ways = {"cosine": (unit_length(flat), cosine), "euclidean": (flat, Euclidean.fitting(flat, 16))}
    for distance, way in ways.items():
        taken = min(seconds(score, *way) for _ in range(3))
        yield Measurement(f"Scoring Gait3D, {distance}", taken, "s", bare)
        given = folder / "embeddings.npz", GAIT3D, folder / "lists.json", distance
        yield Measurement(
            "  with reading and checking a file", seconds(score_file, *given), "s", bare
        )


def run(folder):
    yield from _scoring(folder)
    tenth = None
    for subjects in (SUBJECTS // 10, SUBJECTS):
        _download(source := folder / f"gait3d-{subjects}", subjects)
        config = [f"gait3d={source}", f"partitions={{gait3d: {source / PARTITION_FILE}}}"]
        config += ["budget=quick", f"run={subjects}", f"parts_clips={BRIEFLY}"]
        taken, peak = command(folder, "run", "parts_clips", "--config", *config)
        yield Measurement(f"Gait3D of {subjects:,} subjects, to its tables", taken, "s", tenth)
        yield Measurement("  memory of all its processes", peak, "GB")
        tenth = tenth or taken
