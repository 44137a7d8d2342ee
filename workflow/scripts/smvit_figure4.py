"""SMViT's Figure 4: sample frames."""

from pathlib import Path

import numpy as np

from gait.data.store import open_store
from gait.reporting.drawing import Drawing
from gait.reporting.picture_figures import by_condition_and_view
from gait.reporting.results import (
    Results,
)
from gait.reporting.scripts import main


def make(results: Results, store: Path) -> Drawing:
    data = open_store(store)

    def middle_frame(row: int) -> np.ndarray:
        packed = data.frames(np.array([row]))
        return np.unpackbits(packed[len(packed) // 2], axis=1)

    figure = by_condition_and_view(data, middle_frame)
    return Drawing(
        figure,
        "SMViT, Figure 4: sample frames",
        "One aligned frame of one subject in each view and condition.",
        results,
    )


if __name__ == "__main__":
    main(make)
