"""What the scripts of SMViT's figures share. Curves are those of the first split that was run."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gait.names import view_title
from gait.reporting.drawing import COLOURS, Drawing, panels
from gait.reporting.results import Results, models_in, where


def first_split(results: Results) -> str:
    return str(results.curves.protocol.iloc[0])


def plot_curve(axes: Axes, results: Results, curve: str, view: str, style: str = "-") -> None:
    curves = where(results.curves, curve=curve, view=view, protocol=first_split(results))
    for model in models_in(curves):
        points = where(curves, model=model).groupby("x").y.mean()
        axes.plot(points, style, markersize=3, color=COLOURS[model], label=results.title(model))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def loss(results: Results, view: str, number: int) -> Drawing:
    figure, (axes,) = panels(1)
    plot_curve(axes, results, "loss", view)
    axes.set(xlabel="Batch", ylabel="Training loss", ylim=0)
    axes.legend()
    title = f"SMViT, Figure {number}: loss at {view_title(view)}"
    return Drawing(
        figure,
        title,
        f"Cross-entropy over the first 10,000 batches at most, under {first_split(results)}.",
        results,
    )
