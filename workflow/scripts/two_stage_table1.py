"""The two-stage paper's Table 1: each view alone."""

from gait.names import view_title
from gait.reporting.cells import Column, Row
from gait.reporting.results import Results, conditions_in, views_in
from gait.reporting.scripts import main
from gait.reporting.table import Table
from gait.reporting.two_stage_tables import model_rows, rank1_notes, same_view_scores


def make(results: Results) -> Table:
    scores, rows = same_view_scores(results), list[Row]()
    for condition in conditions_in(scores):
        cells: dict[Column, tuple[str, str]] = {
            view_title(view): (condition, view) for view in views_in(scores)
        }
        cells["Mean"] = (condition, "mean")
        for row in model_rows(results, scores, ["pixels", "stage1", "stage2"], cells):
            rows.append({"Condition": condition, **row})
    caption = "Rank-1 in percent with probe and gallery in the same view."
    notes = rank1_notes(results)
    return results.table("Two-stage, Table 1", caption, rows, notes=notes, blocks=("Condition",))


if __name__ == "__main__":
    main(make)
