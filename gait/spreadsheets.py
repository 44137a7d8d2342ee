"""CSV files that people will open in a spreadsheet."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from gait.files import write_text

# Apostrophes before a formula count as well, so that adding one can be undone.
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[+-](?![0-9.]+( |$)))")


def _with_labels(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    def changed(cell: object) -> object:
        return change(cell) if isinstance(cell, str) and _FORMULA.match(cell) else cell

    table = table.rename(columns=changed)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        if any(changed(cell) is not cell for cell in table[name].unique()):
            table[name] = table[name].map(changed)
    return table


def csv_text(table: pd.DataFrame) -> str:
    """CSV in which a label such as `=1+1` stays text."""
    return _with_labels(table, "'{}".format).to_csv(index=False, lineterminator="\n")


def as_written(table: pd.DataFrame) -> pd.DataFrame:
    """A table that was read from such a file, with its labels as they were."""
    return _with_labels(table, lambda label: label.removeprefix("'"))


def write_csv(path: Path, table: pd.DataFrame) -> None:
    write_text(path, csv_text(table))
