"""The ring of the two-stage paper's Figures 1 and 2, and our figure on forgetting."""

from itertools import pairwise

import numpy as np
from matplotlib import colormaps

from gait.names import view_title
from gait.reporting.drawing import Drawing, panels
from gait.reporting.results import Results, views_in, where


def curriculum(results: Results, phase: int | None) -> Drawing:
    """One of the two phases, or the whole of a curriculum that the user gave."""
    views = views_in(where(results.curves, curve="after_step"), "view")
    steps = list(enumerate((step[0] for step in results.facts[0]["steps"]), start=1))
    if phase:
        steps = steps[: 2 * len(views)] if phase == 1 else steps[2 * len(views) :]
    in_degrees = all(view.isdecimal() for view in views)
    degrees = [int(view) if in_degrees else 360 * at / len(views) for at, view in enumerate(views)]
    points = dict(zip(views, np.exp(1j * np.radians(degrees)), strict=True))

    figure, (axes,) = panels(1, size=(5.5, 5))
    ring = np.exp(1j * np.linspace(0, 2 * np.pi, 200))
    axes.plot(ring.real, ring.imag, color="#DDDDDD", zorder=0)
    for view, point in points.items():
        numbers = ", ".join(str(number) for number, visited in steps if visited == view)
        axes.plot(point.real, point.imag, "o", color="#0072B2" if numbers else "#999999")
        label = 1.2 * point
        axes.text(
            label.real,
            label.imag,
            f"{view_title(view)}\n({numbers})",
            ha="center",
            va="center",
            size=8,
        )
    for order, ((_, start), (_, end)) in enumerate(pairwise(steps)):
        colour = colormaps["viridis"](0.85 * order / len(steps))
        bend = 0.1 if phase != 1 else 0.25 + 0.45 * (order >= len(views))
        arrow = {
            "arrowstyle": "-|>",
            "color": colour,
            "shrinkA": 4,
            "shrinkB": 4,
            "connectionstyle": f"arc3,rad={bend}",
        }
        a, b = points[start], points[end]
        axes.annotate("", (b.real, b.imag), (a.real, a.imag), arrowprops=arrow)
    axes.set(aspect="equal", xlim=(-1.4, 1.4), ylim=(-1.4, 1.4))
    axes.set_axis_off()
    title = {
        1: "Figure 1: phase 1, the sweep",
        2: "Figure 2: phase 2, the expansion",
        None: "Figure 1: the curriculum",
    }[phase]
    caption = (
        "The order in which Stage 1 visits the views, from dark to light. Brackets give the step "
        "numbers."
    )
    return Drawing(figure, f"Two-stage, {title}", caption, results)


def forgetting(results: Results) -> Drawing:
    curves = where(results.curves, curve="after_step")
    views = views_in(curves, "view")
    matrix = curves.pivot_table("y", "view", "x").reindex(views)
    figure, (axes,) = panels(1, size=(9, 0.22 * len(views) + 0.8))
    extent = (0.5, matrix.shape[1] + 0.5, len(views) - 0.5, -0.5)
    image = axes.imshow(matrix, cmap="viridis", aspect="auto", extent=extent, interpolation="none")
    trained = [
        (n, views.index(view))
        for n, step in enumerate(results.facts[0]["steps"], 1)
        for view in step
    ]
    axes.scatter(
        [n for n, _ in trained],
        [row for _, row in trained],
        s=12,
        color="white",
        edgecolor="black",
        linewidth=0.6,
    )
    axes.set_yticks(range(len(views)), map(view_title, views))
    axes.set(xlabel="Curriculum step", ylabel="View scored")
    figure.colorbar(image, label="Validation rank-1 (%)")
    caption = (
        "Every view's same-view score after each step of Stage 1; dots mark the view trained. A "
        "row that darkens after its dot is being forgotten."
    )
    return Drawing(figure, "Stage 1 after each step", caption, results)
