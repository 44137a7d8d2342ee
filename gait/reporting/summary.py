"""The main scores, for the end of a run or a command."""

from pathlib import Path

import pandas as pd

from gait.reporting.cells import Row
from gait.reporting.model_tables import PROTOCOL_TITLES, cross_dataset, leaderboard
from gait.reporting.results import Results, shown, where
from gait.reporting.smvit_tables import splits
from gait.reporting.table import Table


def closing_summary(scores: list[Path]) -> str:
    by_frame = [path for path in scores if "_split" in path.stem]
    by_walk = [path for path in scores if path not in by_frame and "open_set" not in path.stem]
    several = by_walk if len({path.stem.partition("-")[0] for path in by_walk}) > 1 else []
    tables = [
        make(Results(tuple(files)))
        for make, files in ((leaderboard, by_walk), (cross_dataset, several), (splits, by_frame))
        if files
    ]
    return "".join(f"\n{table.terminal()}\n" for table in tables)


def summary_table(scores: pd.DataFrame) -> Table:
    """Of the rows that `gait evaluate` or `gait score` gives."""
    means = where(scores, probe_views="mean", protocol=(*PROTOCOL_TITLES,))
    rows: list[Row] = []
    last = scores.iloc[-1]
    for (protocol, condition), here in means.groupby(["protocol", "condition"], sort=False):
        size = here.gallery_size.iloc[0]
        row: Row = {"Protocol": protocol, "Condition": condition}
        row |= {} if pd.isna(size) else {"Gallery size": size, "Chance": f"{100 / size:.1f}"}
        for name in here.model.unique():
            row[name] = shown(where(here, model=name, metric="rank1"), interval=True)
        for metric in ("mAP", "mINP") if protocol == "retrieval" else ():
            row[f"Its {metric}"] = shown(where(here, model=last.model, metric=metric))
        rows.append(row)
    notes = f" Notes: {last.note}." if last.note else ""
    provenance = f"Data: {last.dataset}; trained on {last.trained_on}.{notes}"
    title = {"unseen": "Unseen subjects", "test": "Test subjects"}.get(last.split, "All subjects")
    return Table(title, "Rank-1 in percent, with its 95% interval.", provenance, rows)
