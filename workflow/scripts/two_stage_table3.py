"""The two-stage paper's Table 3: its best triple of views, and ours on validation subjects."""

from gait.reporting.cells import Column, Row
from gait.reporting.results import Results, conditions_in, where
from gait.reporting.scripts import main
from gait.reporting.table import Table
from gait.reporting.two_stage_tables import model_rows, rank1_notes, same_view_scores

PAPER_TRIPLE = "45+195+225"
BEST_TRIPLES = 5


def make(results: Results) -> Table:
    scores = same_view_scores(results)
    chosen_on = where(
        results.scores,
        model="stage2",
        split="validation",
        views=3,
        protocol="same_view",
        metric="rank1_mated",
    )
    ranked = chosen_on[chosen_on.probe_views != "mean3"].groupby("probe_views").value.mean()
    best = ranked.sort_values(ascending=False, kind="stable").index[:BEST_TRIPLES]
    columns = dict.fromkeys(best, "The best on validation subjects, in order")
    if (scores.probe_views == PAPER_TRIPLE).any():
        columns = {PAPER_TRIPLE: "The paper's"} | {
            views: why for views, why in columns.items() if views != PAPER_TRIPLE
        }
    count = where(scores, model="stage2", views=3).probe_views.nunique() - 1
    rows: list[Row] = []
    for condition in conditions_in(scores):
        cells: dict[Column, tuple[str, str]] = {
            (why, views): (condition, views) for views, why in columns.items()
        }
        cells[f"All {max(count, 0)} triples", "mean"] = (condition, "mean3")
        for row in model_rows(results, scores, ["pixels", "stage1_mean", "stage2"], cells):
            rows.append({"Condition": condition, **row})
    caption, notes = "Rank-1 in percent with three views fused.", rank1_notes(results)
    return results.table("Two-stage, Table 3", caption, rows, notes=notes, blocks=("Condition",))


if __name__ == "__main__":
    main(make)
