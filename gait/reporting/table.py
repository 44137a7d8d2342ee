"""A table with its caption, in each format. Whatever a cell holds stays text."""

import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

import pandas as pd

from gait.files import write_text
from gait.spreadsheets import csv_text

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "°": r"$^\circ$",
    "±": r"$\pm$",
}


@dataclass(frozen=True)
class Table:
    """`provenance` says what data the table came from."""

    title: str
    caption: str
    provenance: str
    rows: list[dict[str, object]]

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, dtype=object).fillna("").astype(str)

    def _lines(self) -> list[list[str]]:
        frame = self.frame
        return [list(frame.columns), *frame.to_numpy().tolist()]

    def write(self, csv: Path, markdown: Path, latex: Path, html: Path) -> None:
        write_text(csv, self.csv())
        write_text(markdown, self.markdown())
        write_text(latex, self.latex())
        write_text(html, self.html())

    def csv(self) -> str:
        return csv_text(self.frame.assign(data=self.provenance))

    def markdown(self) -> str:
        def text(cell: str) -> str:
            return re.sub(r"([\\`*\[\]<>|&]|\b_|_\b)", r"\\\1", " ".join(cell.split()))

        head, *body = ["| " + " | ".join(map(text, line)) + " |" for line in self._lines()]
        rule = "|" + "---|" * len(self.frame.columns)
        caption = f"**{text(self.title)}.** {text(self.caption)}"
        return "\n".join([caption, "", head, rule, *body, "", text(self.provenance), ""])

    def latex(self) -> str:
        def text(cell: str) -> str:
            return cell.translate(str.maketrans(_LATEX))

        head, *body = [" & ".join(map(text, line)) + r" \\" for line in self._lines()]
        return "\n".join(
            [
                r"\begin{table}",
                rf"\caption{{{text(f'{self.title}. {self.caption} {self.provenance}')}}}",
                rf"\begin{{tabular}}{{{'l' * len(self.frame.columns)}}}",
                *(r"\hline", head, r"\hline", *body, r"\hline"),
                r"\end{tabular}",
                "\\end{table}\n",
            ]
        )

    def html(self) -> str:
        text = (
            f"<figure><figcaption><b>{escape(self.title)}.</b> {escape(self.caption)}</figcaption>"
            f'<div class="scroll">{self.frame.to_html(index=False, border=0, escape=True)}</div>'
            f"<small>{escape(self.provenance)}</small></figure>\n"
        )
        # As entities, since a fragment cannot declare its encoding.
        return text.encode("ascii", "xmlcharrefreplace").decode()

    def terminal(self) -> str:
        lines = self._lines()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        rows = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join([f"{self.title}. {self.caption}", *rows, self.provenance])
