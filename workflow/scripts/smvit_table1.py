"""SMViT's Table 1: the machine."""

from gait.reporting.results import Results
from gait.reporting.scripts import main
from gait.reporting.table import Table
from gait.runtime.hardware import describe_machine


def make(results: Results) -> Table:
    rows: list[dict[str, object]] = [
        {"Item": item, "This run": value} for item, value in describe_machine().items()
    ]
    return Table("SMViT, Table 1", "The machine that made this table.", results.provenance(), rows)


if __name__ == "__main__":
    main(make)
