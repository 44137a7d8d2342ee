"""CSV files that people will open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

from gait.files import write_text

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![0-9.]+( |$))")


def csv_text(table: pd.DataFrame) -> str:
    """CSV in which a label such as `=1+1` stays text."""

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    table = table.rename(columns=as_text)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(as_text)
    return table.to_csv(index=False, lineterminator="\n")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    write_text(path, csv_text(table))
