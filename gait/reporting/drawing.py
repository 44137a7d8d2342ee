"""What all figures share: the style, a heat map, and saving."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from gait.files import atomic
from gait.names import view_title
from gait.recipes import SERIES
from gait.reporting.results import Results

COLOURS = {name: series.colour for name, series in SERIES.items()}
QUOTED_COLOUR = "#DDDDDD"
FOOTNOTE_POINTS = 7


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    title: str
    caption: str
    results: Results


def colours(models: list[str]) -> dict[str, str]:
    """Each model's own, and for a sweep's combinations one after another."""
    others = cycle(map(to_hex, matplotlib.color_sequences["tab10"]))
    return {model: COLOURS.get(model) or next(others) for model in models}


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(
        {
            "font.size": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "pdf.fonttype": 42,
            "text.parse_math": False,  # a $ in a user's label is a dollar sign
        }
    )


def panels(
    columns: int, rows: int = 1, size: tuple[float, float] = (4, 3.2), share: bool = True
) -> tuple[Figure, list[Axes]]:
    figure = Figure((max(columns * size[0], 6), rows * size[1] + 0.9), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, sharey=share).ravel())


def legend(figure: Figure, axes: Axes) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")


def heat_map(axes: Axes, matrix: pd.DataFrame, lowest: float = 0) -> None:
    """Scores by view and view, with the value in each cell."""
    values = matrix.to_numpy(float)
    axes.imshow(values, cmap="Blues", vmin=lowest, vmax=100, interpolation="none")
    axes.set_xticks(range(matrix.shape[1]), map(view_title, matrix.columns), rotation=90)
    axes.set_yticks(range(matrix.shape[0]), map(view_title, matrix.index))
    for row, column in zip(*np.nonzero(np.isfinite(values)), strict=True):
        colour = "white" if values[row, column] > lowest + 0.6 * (100 - lowest) else "black"
        label = axes.text(
            column,
            row,
            f"{values[row, column]:.0f}",
            ha="center",
            va="center",
            color=colour,
            size=7,
        )
        label.set_in_layout(False)


def save_figure(drawing: Drawing, png: Path, pdf: Path, dpi: int) -> None:
    """Only the mark is drawn in. The title, caption and settings go to the report."""
    figure = drawing.figure
    if mark := drawing.results.mark:
        share = 1.6 * FOOTNOTE_POINTS / 72 / figure.get_figheight()
        figure.text(
            0.995, 0.005, mark, ha="right", va="bottom", size=FOOTNOTE_POINTS, color="#555555"
        )
        figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    with atomic(png) as scratch:
        words = {"Title": drawing.title, "Description": drawing.caption}
        metadata = words | {"Comment": drawing.results.provenance()}
        figure.savefig(scratch, format="png", dpi=dpi, metadata=metadata)
    figure.set_layout_engine("none")  # laid out already, which is half of the time
    with atomic(pdf) as scratch:
        figure.savefig(
            scratch, format="pdf", metadata={"Title": drawing.title, "CreationDate": None}
        )
