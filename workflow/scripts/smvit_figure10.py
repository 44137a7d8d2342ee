"""SMViT's Figure 10: accuracy after the first epoch, and at its peak."""

import numpy as np

from gait.names import view_title
from gait.reporting.drawing import COLOURS, Drawing, legend, panels
from gait.reporting.results import (
    Results,
    models_in,
    views_in,
)
from gait.reporting.scripts import main
from gait.reporting.smvit_figures import first_split
from gait.reporting.smvit_tables import epoch_marks


def make(results: Results, reference: str = "90") -> Drawing:
    marks = epoch_marks(results, first_split(results), reference)
    views = [view for view in views_in(results.curves, "view") if view != reference]
    models = models_in(results.curves)
    figure, (axes,) = panels(1, size=(9, 3.2))
    for number, model in enumerate(models):
        places = np.arange(len(views)) + 0.8 * ((number + 0.5) / len(models) - 0.5)
        ours, title = marks.loc[model].reindex(views), results.title(model)
        axes.bar(
            places,
            ours["first"],
            0.8 / len(models),
            color=COLOURS[model],
            alpha=0.6,
            label=f"{title}, initial",
        )
        axes.plot(places, ours["max"], "o", color=COLOURS[model], label=f"{title}, peak")
    axes.set_xticks(range(len(views)), map(view_title, views))
    axes.set(ylabel="Accuracy (%)", ylim=(0, 102))
    legend(figure, axes)
    caption = f"Bars: after the first epoch. Dots: the best epoch, under {first_split(results)}."
    return Drawing(figure, "SMViT, Figure 10: initial and peak accuracy", caption, results)


if __name__ == "__main__":
    main(make)
