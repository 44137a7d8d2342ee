"""The two-stage paper's Figure 3: every pair of views, as a heat map."""

from gait.reporting.drawing import Drawing, heat_map, panels
from gait.reporting.results import Results, conditions_in, views_in, where
from gait.reporting.scripts import main
from gait.reporting.two_stage_tables import pair_matrix, same_view_scores


def make(results: Results) -> Drawing:
    scores = where(same_view_scores(results), model="stage2")
    views, conditions = views_in(scores), conditions_in(scores)
    figure, grid = panels(len(conditions), size=(4.2, 4.2))
    for axes, condition in zip(grid, conditions, strict=True):
        matrix = pair_matrix(where(scores, condition=condition), views)
        heat_map(axes, matrix, lowest=min(matrix.min(axis=None), 99) - 5)
        axes.set_title(condition)
    caption = (
        "Rank-1 in percent of Stage 2 on each pair of fused views. The diagonal is one view alone."
    )
    return Drawing(figure, "Two-stage, Figure 3: pairs of views", caption, results)


if __name__ == "__main__":
    main(make)
