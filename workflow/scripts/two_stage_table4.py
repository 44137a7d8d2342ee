"""The two-stage paper's Table 4: CASIA-B from single views."""

from gait.evaluation.suites import PAPER_VIEWS
from gait.reporting.results import Results
from gait.reporting.scripts import main
from gait.reporting.table import Table
from gait.reporting.two_stage_tables import casia_b_table


def make(results: Results) -> Table:
    models = ["pixels", "stage1", "stage2"]
    return casia_b_table(results, 4, "from one view", list(PAPER_VIEWS), models)


if __name__ == "__main__":
    main(make)
