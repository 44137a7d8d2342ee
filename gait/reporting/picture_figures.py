"""Figures that show the data itself."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from gait.data.store import Store, open_store
from gait.names import view_title
from gait.reporting.drawing import Drawing, panels
from gait.reporting.results import Results, conditions_in, models_in, where

MOST_VIEWS = 14


def by_condition_and_view(store: Store, picture: Callable[[int], np.ndarray]) -> Figure:
    """The subject with the most sequences, with a row for each condition."""
    index = store.of_subjects((store.index.subject.value_counts().index[0],))
    views, conditions = store.labels("view")[:MOST_VIEWS], conditions_in(index)
    height, width = picture(0).shape
    sheet = np.zeros((len(conditions), height, len(views), width))
    for row, view, condition in index[["view", "condition"]].itertuples():
        if view in views:
            sheet[conditions.index(condition), :, views.index(view)] = picture(row)
    figure, (axes,) = panels(
        1, size=(0.95 * len(views) * width / height + 0.6, 0.95 * len(conditions))
    )
    axes.imshow(sheet.reshape(len(conditions) * height, -1), cmap="gray", interpolation="none")
    axes.set_xticks((np.arange(len(views)) + 0.5) * width, map(view_title, views))
    axes.set_yticks((np.arange(len(conditions)) + 0.5) * height, conditions)
    return figure


def samples(results: Results, store: Path) -> Drawing:
    data = open_store(store)
    figure = by_condition_and_view(data, lambda row: data.geis[row])
    return Drawing(
        figure,
        "Sample GEIs",
        "One subject in each view and condition, as the networks get them.",
        results,
    )


def confusions(results: Results, store: Path) -> Drawing:
    data = open_store(store)
    scores = where(results.scored, protocol=results.protocol, metric="rank1", probe_views="mean")
    best = max(models_in(scores), key=lambda model: where(scores, model=model).value.mean())
    worst = results.facts_of(best)[0].get("confusions", {}).get(results.protocol, [])
    roles = {"probe": "Probe", "rival": "Taken for", "mate": "Should match"}
    columns = max(len(worst), 1)
    figure, grid = panels(columns, len(roles), size=(1.25, 1.6), share=False)
    for axes in grid:
        axes.set(xticks=[], yticks=[], frame_on=False)
    for line, (role, title) in enumerate(roles.items()):
        grid[line * columns].set_ylabel(title)
        for axes, confusion in zip(grid[line * columns :], worst, strict=False):
            sequence = data.index.iloc[confusion[role]]
            axes.imshow(data.geis[confusion[role]], cmap="gray", interpolation="none")
            axes.set_title(
                f"{sequence.subject}\n{sequence.walk}, {view_title(sequence['view'])}", size=7
            )
    caption = (
        "The probes that another subject won by the widest margin."
        if worst
        else "It named every probe rightly."
    )
    return Drawing(figure, f"Worst confusions of {results.title(best)}", caption, results)
