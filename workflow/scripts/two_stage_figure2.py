"""The two-stage paper's Figure 2: phase 2 of the curriculum."""

from gait.reporting.drawing import Drawing
from gait.reporting.results import Results
from gait.reporting.scripts import main
from gait.reporting.two_stage_figures import curriculum


def make(results: Results) -> Drawing:
    return curriculum(results, phase=2)


if __name__ == "__main__":
    main(make)
