"""SMViT's Figure 9: Base against T at 18°."""

from gait.names import view_title
from gait.reporting.drawing import Drawing, panels
from gait.reporting.results import Results
from gait.reporting.scripts import main
from gait.reporting.smvit_figures import first_split, plot_curve


def make(results: Results, view: str = "18") -> Drawing:
    figure, (axes,) = panels(1)
    plot_curve(axes, results, "accuracy", view, "o-")
    axes.set(xlabel="Epoch", ylabel="Accuracy (%)", ylim=(0, 100))
    axes.legend()
    caption = f"Accuracy on held-out frames after each epoch, under {first_split(results)}."
    return Drawing(figure, f"SMViT, Figure 9: Base and T at {view_title(view)}", caption, results)


if __name__ == "__main__":
    main(make)
