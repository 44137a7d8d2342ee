"""The two-stage paper's Table 1: each view alone."""

from gait.names import view_title
from gait.reporting.results import Results, conditions_in, views_in
from gait.reporting.scripts import main
from gait.reporting.table import Table
from gait.reporting.two_stage_tables import model_columns, rank1_caption, same_view_scores


def make(results: Results) -> Table:
    scores = same_view_scores(results)
    rows = [
        {"Condition": condition, "View": view_title(view)}
        | model_columns(results, scores, ["pixels", "stage1", "stage2"], condition, view)
        for condition in conditions_in(scores)
        for view in [*views_in(scores), "mean"]
    ]
    caption = rank1_caption(results, "with probe and gallery in the same view")
    return Table("Two-stage, Table 1", caption, results.provenance(), rows)


if __name__ == "__main__":
    main(make)
