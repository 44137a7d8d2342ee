"""The two-stage paper's Table 2: every pair of views."""

import pandas as pd

from gait.names import view_title
from gait.reporting.cells import Row, Score
from gait.reporting.results import (
    MISSING,
    Results,
    conditions_in,
    quoted,
    shown,
    views_in,
    where,
)
from gait.reporting.scripts import main
from gait.reporting.table import Table
from gait.reporting.two_stage_tables import (
    pair_matrix,
    same_view_scores,
    why_not_published,
)


def make(results: Results) -> Table:
    scores, rows = same_view_scores(results), list[Row]()
    views, conditions = views_in(scores), conditions_in(scores)
    for condition in conditions:
        matrix = pair_matrix(where(scores, condition=condition, model="stage2"), views)
        for view, values in matrix.iterrows():
            row: Row = {"Condition": condition, "View": view_title(str(view))}
            for other, value in values.items():
                row[view_title(other)] = MISSING if pd.isna(value) else Score(value)
            rows.append(row)
    means = "; ".join(
        f"{results.title(model)} "
        + " / ".join(
            str(shown(where(scores, model=model, condition=condition, probe_views="mean2")))
            for condition in conditions
        )
        for model in ("stage2", "stage1_mean", "pixels")
    )
    notes = f"The diagonal is one view. Mean over pairs: {means}."
    if results.dataset == "oumvlp" and not why_not_published(results, "oumvlp"):
        notes += f" Published for 0°+45°: {quoted(source='two_stage', views='0+45')}."
    caption = "Rank-1 in percent of Stage 2 on each pair of views."
    return results.table(
        "Two-stage, Table 2", caption, rows, notes=notes, blocks=("Condition",), across=True
    )


if __name__ == "__main__":
    main(make)
