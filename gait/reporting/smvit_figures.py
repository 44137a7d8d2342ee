"""SMViT's Figures 5 to 10. Curves are those of the first split that was run."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gait.names import view_title
from gait.reporting.drawing import COLOURS, QUOTED_COLOUR, Drawing, legend, panels
from gait.reporting.results import Results, models_in, views_in, where
from gait.reporting.smvit_tables import epoch_marks, quoted_rows

LOSS_FIGURES = {"54": 5, "126": 6}


def _split(results: Results) -> str:
    return str(results.curves.protocol.iloc[0])


def _plot(axes: Axes, results: Results, curve: str, view: str, style: str = "-") -> None:
    curves = where(results.curves, curve=curve, view=view, protocol=_split(results))
    for model in models_in(curves):
        points = where(curves, model=model).groupby("x").y.mean()
        axes.plot(points, style, markersize=3, color=COLOURS[model], label=results.title(model))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def loss(results: Results, view: str) -> Drawing:
    figure, (axes,) = panels(1)
    _plot(axes, results, "loss", view)
    axes.set(xlabel="Batch", ylabel="Training loss", ylim=0)
    axes.legend()
    title = f"SMViT, Figure {LOSS_FIGURES[view]}: loss at {view_title(view)}"
    return Drawing(
        figure,
        title,
        f"Cross-entropy over the first 10,000 batches at most, under {_split(results)}.",
        results.provenance(),
    )


def validation_curves(results: Results) -> Drawing:
    views = views_in(results.curves, "view")
    columns = min(len(views), 4)
    figure, grid = panels(columns, -(-len(views) // columns), size=(2.6, 1.9))
    for axes, view in zip(grid, views, strict=False):
        _plot(axes, results, "accuracy", view, ".-")
        axes.set(title=view_title(view), ylim=(0, 100), xlabel="Epoch")
    for axes in grid[len(views) :]:
        axes.set_axis_off()
    figure.supylabel("Accuracy (%)")
    legend(figure, grid[0])
    caption = (
        f"Accuracy on held-out frames after each epoch, under {_split(results)}. Base and T share "
        "the model of the view that T starts from."
    )
    return Drawing(figure, "SMViT, Figure 7: validation curves", caption, results.provenance())


def means(results: Results) -> Drawing:
    scores = where(results.scores, metric="accuracy", condition="mixed", probe_views="mean")
    theirs = where(quoted_rows(results), views=tuple(views_in(results.scores)))
    bars = [
        (f"{model} (quoted)", rows.value.mean(), QUOTED_COLOUR)
        for model, rows in theirs.groupby("model", sort=False)
    ]
    bars += [
        (f"{results.title(model)}, {split}", rows.value.mean(), COLOURS[model])
        for (split, model), rows in scores.groupby(["protocol", "model"])
    ]
    names, values, colours = zip(*bars, strict=True)
    figure, (axes,) = panels(1, size=(7, 0.28 * len(bars) + 0.4))
    axes.bar_label(axes.barh(names, values, color=colours), fmt="%.1f", padding=3)
    axes.set(xlim=(0, 110), xlabel="Accuracy (%)")
    axes.invert_yaxis()
    caption = "The mean over views." + " Quoted rivals use another protocol." * bool(len(theirs))
    return Drawing(figure, "SMViT, Figure 8: mean accuracy", caption, results.provenance())


def one_view(results: Results, view: str) -> Drawing:
    figure, (axes,) = panels(1)
    _plot(axes, results, "accuracy", view, "o-")
    axes.set(xlabel="Epoch", ylabel="Accuracy (%)", ylim=(0, 100))
    axes.legend()
    caption = f"Accuracy on held-out frames after each epoch, under {_split(results)}."
    return Drawing(
        figure, f"SMViT, Figure 9: Base and T at {view_title(view)}", caption, results.provenance()
    )


def initial_and_peak(results: Results, reference: str) -> Drawing:
    marks = epoch_marks(results, _split(results), reference)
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
    caption = f"Bars: after the first epoch. Dots: the best epoch, under {_split(results)}."
    return Drawing(
        figure, "SMViT, Figure 10: initial and peak accuracy", caption, results.provenance()
    )
