"""SMViT's Figure 5: the training loss at 54°."""

from gait.reporting.drawing import Drawing
from gait.reporting.results import Results
from gait.reporting.scripts import main
from gait.reporting.smvit_figures import loss


def make(results: Results) -> Drawing:
    return loss(results, view="54", number=5)


if __name__ == "__main__":
    main(make)
