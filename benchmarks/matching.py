"""OU-MVLP's standard test: 5,154 subjects over 14x14 views, beside the bare matrix products."""

from itertools import product

import numpy as np
import pandas as pd
import psutil

from benchmarks.measuring import Measurement, isolated, seconds
from gait.evaluation.comparers import by_embedding
from gait.evaluation.matching import unit_length
from gait.evaluation.protocols import standard_probe_sets
from gait.evaluation.score_set import ScoreSet
from gait.evaluation.scoring import score_cells

SUBJECTS, VIEWS, SIZE = 5154, 14, 128


def _measure():
    rng, views = np.random.default_rng(0), [str(view) for view in range(VIEWS)]
    rows = product(map(str, range(SUBJECTS)), ("00", "01"), views, ["nm"])
    index = pd.DataFrame(rows, columns=["subject", "walk", "view", "condition"])
    people = rng.standard_normal((SUBJECTS, SIZE), np.float32).repeat(2 * VIEWS, 0)
    embeddings = unit_length(people + rng.standard_normal(people.shape, np.float32))
    probe_sets, cells = (
        standard_probe_sets(index, ["01"]),
        [((a,), (b,)) for a in views for b in views],
    )

    def ours(thorough):
        compare = by_embedding(lambda rows: embeddings[rows[:, 0]], VIEWS)
        score_cells(ScoreSet(), {"protocol": "all"}, probe_sets, cells, compare, thorough=thorough)

    ranks, everything = seconds(ours, False), seconds(ours, True)
    # Freed memory is kept, so what the process holds now is its peak.
    memory = psutil.Process().memory_info().rss / 1e9
    sides = embeddings.reshape(SUBJECTS, 2, VIEWS, SIZE).transpose(1, 2, 0, 3).copy()
    out = np.zeros((SUBJECTS, SUBJECTS), np.float32)
    bare = sum(seconds(np.matmul, a, b.T, out=out) for a, b in product(*sides))
    return ranks, everything, bare, memory


def run(folder):
    ranks, everything, bare, memory = isolated(_measure, tuned=True)
    yield Measurement("Matching: ranks, with intervals", ranks, "s", bare)
    yield Measurement("Matching: also mAP, ROC and EER over all pairs", everything, "s", bare)
    yield Measurement("Matching: memory", memory, "GB")
