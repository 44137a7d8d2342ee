"""The main scores, for the end of a run."""

from pathlib import Path

from gait.reporting.model_tables import leaderboard
from gait.reporting.results import Results
from gait.reporting.smvit_tables import splits


def closing_summary(scores: list[Path]) -> str:
    by_frame = [path for path in scores if "_split" in path.stem]
    by_walk = [path for path in scores if path not in by_frame and "open_set" not in path.stem]
    tables = [
        make(Results(tuple(files)))
        for make, files in ((leaderboard, by_walk), (splits, by_frame))
        if files
    ]
    return "".join(f"\n{table.terminal()}\n" for table in tables)
