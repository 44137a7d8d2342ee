"""The two-stage paper's Table 2: every pair of views."""

import pandas as pd

from gait.names import view_title
from gait.reporting.results import MISSING, Results, conditions_in, quoted, shown, views_in, where
from gait.reporting.scripts import main
from gait.reporting.table import Table
from gait.reporting.two_stage_tables import (
    is_the_papers,
    pair_matrix,
    same_view_scores,
)


def make(results: Results) -> Table:
    scores = same_view_scores(results)
    views, rows = views_in(scores), []
    for condition in conditions_in(scores):
        here = where(scores, condition=condition)
        for view, values in pair_matrix(where(here, model="stage2"), views).iterrows():
            row: dict[str, object] = {"Condition": condition, "View": view_title(str(view))}
            rows.append(
                row
                | {view_title(v): MISSING if pd.isna(x) else f"{x:.1f}" for v, x in values.items()}
            )
    means = "; ".join(
        f"{results.title(model)} "
        + " / ".join(
            shown(where(scores, model=model, condition=c, probe_views="mean2"))
            for c in conditions_in(scores)
        )
        for model in ("stage2", "stage1_mean", "pixels")
    )
    caption = (
        "Rank-1 in percent of Stage 2 on each pair of views; the diagonal is one view. Mean over "
        f"pairs: {means}."
    )
    if is_the_papers(results):
        caption += f" Published for 0°+45°: {quoted(source='two_stage', views='0+45')}."
    return Table("Two-stage, Table 2", caption, results.provenance(), rows)


if __name__ == "__main__":
    main(make)
