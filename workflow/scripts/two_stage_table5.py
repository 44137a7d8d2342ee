"""The two-stage paper's Table 5: CASIA-B with three views fused."""

from gait.evaluation.suites import PAPER_VIEWS
from gait.reporting.results import Results
from gait.reporting.scripts import main
from gait.reporting.table import Table
from gait.reporting.two_stage_tables import casia_b_table


def make(results: Results) -> Table:
    models, fused = ["pixels", "stage1_mean", "stage2"], "+".join(PAPER_VIEWS)
    return casia_b_table(results, 5, "with 0°, 90° and 180° fused", [fused], models)


if __name__ == "__main__":
    main(make)
