"""Our tables on SMViT, and what the scripts of its paper's tables share."""

import pandas as pd

from gait.names import view_title
from gait.reporting.cells import Row, Score
from gait.reporting.results import (
    Results,
    conditions_in,
    models_in,
    published,
    shown,
    views_in,
    where,
)
from gait.reporting.table import Table


def quoted_rows(results: Results) -> pd.DataFrame:
    """The paper's Table 2, unless our data is not the paper's."""
    rows = where(published(), source="smvit")
    return rows if results.is_standard else rows[:0]


def splits(results: Results) -> Table:
    scores = where(results.scores, probe_views="mean")
    conditions = [condition for condition in conditions_in(scores) if condition != "mixed"]
    rows: list[Row] = []
    for split in scores.protocol.unique():
        for model in models_in(scores):
            ours = where(scores, protocol=split, model=model)
            frames, mixed = where(ours, metric="accuracy"), where(ours, condition="mixed")
            row: Row = {"Split": split, "Model": results.title(model)}
            row["Frames"] = shown(where(frames, condition="mixed"), interval=True)
            row |= {
                condition: shown(where(frames, condition=condition)) for condition in conditions
            }
            row["Vote over a walk"] = shown(where(mixed, metric="vote"))
            neighbours = where(mixed, metric="neighbour_in_training")[:1]
            rows.append(row | {"Neighbour in training": shown(neighbours, better=None)})
    return results.table(
        "SMViT under both splits",
        f"Accuracy in percent, averaged over {len(views_in(results.scores))} view(s).",
        rows,
        notes="The last column is the share of held-out frames whose next or previous frame was "
        "trained on.",
        blocks=("Split",),
    )


def epoch_marks(results: Results, split: str, reference: str) -> pd.DataFrame:
    """Accuracy after the first epoch, at its peak and after the last, by model and view."""
    curves = where(results.curves, curve="accuracy", protocol=split)
    by_run = curves[curves.view != reference].groupby(["model", "view", "seed"]).y
    return by_run.agg(["first", "max", "last"]).groupby(["model", "view"]).mean()


def transfer(results: Results, reference: str) -> Table:
    rows: list[Row] = []
    for split in results.curves.protocol.unique():
        marks = epoch_marks(results, split, reference).groupby("model").mean()
        for model in models_in(results.curves):
            values = zip(("First epoch", "Peak", "Last epoch"), marks.loc[model], strict=True)
            row: Row = {"Split": split, "Model": results.title(model)}
            rows.append(row | {name: Score(value) for name, value in values})
    return results.table(
        "SMViT, Base against T",
        f"Accuracy in percent, averaged over the views other than {view_title(reference)}.",
        rows,
        notes="T starts each view from its neighbour's weights; Base starts afresh.",
        blocks=("Split",),
    )
