"""The two-stage paper's Table 4: CASIA-B from single views."""

from gait.evaluation.suites import PAPER_VIEWS
from gait.reporting.results import (
    Results,
)
from gait.reporting.scripts import main
from gait.reporting.table import Table
from gait.reporting.two_stage_tables import casia_b_table


def make(results: Results) -> Table:
    return casia_b_table(results, 4, list(PAPER_VIEWS), ["pixels", "stage1", "stage2"])


if __name__ == "__main__":
    main(make)
