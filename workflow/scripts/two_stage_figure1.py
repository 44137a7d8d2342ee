"""The two-stage paper's Figure 1: phase 1 of the curriculum, or all of one that the user gave."""

from gait.reporting.drawing import Drawing
from gait.reporting.results import Results
from gait.reporting.scripts import main
from gait.reporting.two_stage_figures import curriculum


def make(results: Results, whole: bool = False) -> Drawing:
    return curriculum(results, phase=None if whole else 1)


if __name__ == "__main__":
    main(make)
