"""A table with its caption, in each format. Whatever a cell holds stays text."""

import re
from dataclasses import dataclass
from html import escape
from itertools import groupby
from pathlib import Path

import pandas as pd

from gait.files import write_text
from gait.reporting.cells import Column, Row
from gait.reporting.latex import table_body, text
from gait.spreadsheets import csv_text


@dataclass(frozen=True)
class Table:
    """A column is a name, or (heading, name) under a heading that it shares.

    caption: one sentence; `notes` has whatever else a reader needs.
    provenance: the data and every setting behind it; `mark` is what of that must follow the table
        into a paper.
    blocks: the columns that cut the rows into blocks, within which the best of a column is bold.
        With `across`, it is the best of each row instead.
    """

    title: str
    caption: str
    provenance: str
    rows: list[Row]
    notes: str = ""
    mark: str = ""
    blocks: tuple[str, ...] = ()
    across: bool = False

    @property
    def columns(self) -> list[Column]:
        """In the order of first use, with those under one heading together."""
        found = list(dict.fromkeys(column for row in self.rows for column in row))
        headings = [column if isinstance(column, str) else column[0] for column in found]
        return sorted(found, key=lambda column: headings.index(headings[found.index(column)]))

    def _lines(self) -> list[list[str]]:
        columns = self.columns
        head = [each if isinstance(each, str) else " ".join(each) for each in columns]
        return [head, *([str(row.get(column, "")) for column in columns] for row in self.rows)]

    @property
    def frame(self) -> pd.DataFrame:
        head, *body = self._lines()
        return pd.DataFrame(body, columns=head, dtype=str)

    @property
    def _words(self) -> str:
        return f"{self.caption} {self.notes}".strip()

    def write(self, csv: Path, markdown: Path, latex: Path, html: Path) -> None:
        write_text(csv, self.csv())
        write_text(markdown, self.markdown())
        write_text(latex, self.latex(latex.stem))
        write_text(html, self.html())

    def csv(self) -> str:
        return csv_text(self.frame.assign(data=self.provenance))

    def markdown(self) -> str:
        def plain(cell: str) -> str:
            return re.sub(r"([\\`*\[\]<>|&]|\b_|_\b)", r"\\\1", " ".join(cell.split()))

        head, *body = ["| " + " | ".join(map(plain, line)) + " |" for line in self._lines()]
        rule = "|" + "---|" * len(self.columns)
        caption = f"**{plain(self.title)}.** {plain(self._words)}"
        return "\n".join([caption, "", head, rule, *body, "", plain(self.provenance), ""])

    def latex(self, name: str = "") -> str:
        """It needs the packages booktabs and graphicx."""
        label = re.sub(r"[^a-z0-9]+", "-", (name or self.title).lower()).strip("-")
        mark = f" ({self.mark})" if self.mark else ""
        notes = [rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {text(self.notes)}}}"]
        return "\n".join(
            [
                r"\begin{table}[htbp]",
                r"\centering" + (r"\footnotesize" if len(self.rows) > 30 else ""),
                rf"\caption{{{text(self.caption.removesuffix('.') + mark)}.}}",
                rf"\label{{tab:{label}}}\smallskip",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                *table_body(self.columns, self.rows, self.blocks, self.across),
                "}",
                *(notes if self.notes else []),
                "\\end{table}\n",
            ]
        )

    def html(self) -> str:
        mark = f" <mark>{escape(self.mark)}</mark>" if self.mark else ""
        page = (
            f"<figure><figcaption><b>{escape(self.title)}.</b> {escape(self._words)}{mark}"
            f'</figcaption><div class="scroll">{self.frame.to_html(index=False, border=0)}</div>'
            f"<details><summary>Data and settings</summary>{escape(self.provenance)}</details>"
            "</figure>\n"
        )
        # As entities, since a fragment cannot declare its encoding.
        return page.encode("ascii", "xmlcharrefreplace").decode()

    def terminal(self) -> str:
        """A heading stands once above its columns, which keeps the lines short."""
        columns, lines = self.columns, self._lines()
        lines[0] = [each if isinstance(each, str) else each[1] for each in columns]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        headings, at = [], 0
        for heading, group in groupby("" if isinstance(each, str) else each[0] for each in columns):
            start, at = at, at + len([*group])
            span = sum(widths[start:at]) + 2 * (at - start - 1)
            widths[at - 1] += max(0, len(heading) - span)
            headings.append(heading.ljust(span))
        rows = ["  ".join(headings), *("  ".join(map(str.ljust, line, widths)) for line in lines)]
        shown = [row.rstrip() for row in rows if row.strip()]
        return "\n".join([f"{self.title}. {self._words}", *shown, self.provenance])
