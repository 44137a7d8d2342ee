"""SMViT's Figure 7: each view's accuracy after each epoch."""

from gait.names import view_title
from gait.reporting.drawing import Drawing, legend, panels
from gait.reporting.results import Results, views_in
from gait.reporting.scripts import main
from gait.reporting.smvit_figures import first_split, plot_curve


def make(results: Results) -> Drawing:
    views = views_in(results.curves, "view")
    columns = min(len(views), 4)
    figure, grid = panels(columns, -(-len(views) // columns), size=(2.6, 1.9))
    for axes, view in zip(grid, views, strict=False):
        plot_curve(axes, results, "accuracy", view, ".-")
        axes.set(title=view_title(view), ylim=(0, 100), xlabel="Epoch")
    for axes in grid[len(views) :]:
        axes.set_axis_off()
    figure.supylabel("Accuracy (%)")
    legend(figure, grid[0])
    caption = (
        f"Accuracy on held-out frames after each epoch, under {first_split(results)}. "
        "Base and T share the model of the view that T starts from."
    )
    return Drawing(figure, "SMViT, Figure 7: validation curves", caption, results)


if __name__ == "__main__":
    main(make)
