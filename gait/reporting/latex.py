"""Tables as papers print them: booktabs, one number to a cell, and the best in bold."""

import re
from collections.abc import Iterator
from itertools import groupby

from gait.reporting.cells import Column, Row, Score

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "°": r"$^\circ$",
    "±": r"$\pm$",
}
_NUMBER = re.compile(r"[+-]?[0-9][0-9,]*(\.[0-9]+)?")
# Beyond this many scores in a row, only the last has its spread or interval beside it.
MOST_WITH_ERRORS = 6


def text(words: str) -> str:
    return " ".join(words.split()).translate(str.maketrans(_ESCAPES))


def document(tables: list[str]) -> str:
    """A file that compiles by itself, with a page for each few tables."""
    start = [r"\documentclass{article}", r"\usepackage[margin=2cm]{geometry}"]
    start += [r"\usepackage{booktabs,graphicx}", r"\extrafloats{200}", r"\begin{document}", ""]
    return "\n".join([*start, *tables, "\\end{document}\n"])


def _best(cells: list[object]) -> list[Score]:
    scores = [cell for cell in cells if isinstance(cell, Score) and cell.better]
    shown = [round(score.value, 1) for score in scores]
    if len({*shown}) < 2:
        return []
    best = min(shown) if scores[0].better == "lower" else max(shown)
    return [score for score, value in zip(scores, shown, strict=True) if value == best]


def _split_up(columns: list[Column], rows: list[Row]) -> Iterator[tuple[str, str, list[object]]]:
    """Each printed column's heading, name and cells. Spreads and intervals get their own."""
    scored = [c for c in columns if any(isinstance(row.get(c), Score) for row in rows)]
    for column in columns:
        heading, name = ("", column) if isinstance(column, str) else column
        cells = [row.get(column, "") for row in rows]
        yield heading, name, cells
        if column not in scored or (len(scored) > MOST_WITH_ERRORS and column != scored[-1]):
            continue
        spreads = [getattr(cell, "spread", None) for cell in cells]
        intervals = [getattr(cell, "interval", None) for cell in cells]
        if any(spread is not None for spread in spreads):
            yield heading, "±", ["" if spread is None else f"{spread:.1f}" for spread in spreads]
        elif any(intervals):
            for end, title in enumerate(("from", "to")):
                yield heading, title, [f"{each[end]:.1f}" if each else "" for each in intervals]


def _printed(cells: list[object], bold: set[int]) -> tuple[str, list[str]]:
    """A column's alignment and its cells, with numbers padded so that their points line up."""
    plain = [f"{cell.value:.1f}" if isinstance(cell, Score) else str(cell) for cell in cells]
    numbers = [each for each in plain if _NUMBER.fullmatch(each)]
    if not numbers or any(each not in (*numbers, "", "n/a", "baseline") for each in plain):
        return "l", [text(each) for each in plain]
    decimals = max(len(each.partition(".")[2]) for each in numbers)
    printed = []
    for cell, each in zip(cells, plain, strict=True):
        missing = decimals - len(each.partition(".")[2]) if "." in each else 0
        each = each.replace("-", "$-$") + (rf"\phantom{{{'0' * missing}}}" if missing else "")
        # This bold is as wide as the plain type.
        printed.append(rf"{{\fontseries{{b}}\selectfont {each}}}" if id(cell) in bold else each)
    return "r", printed


def table_body(
    columns: list[Column], rows: list[Row], blocks: tuple[str, ...], across: bool
) -> list[str]:
    parts = [[*part] for _, part in groupby(rows, lambda row: [row.get(name) for name in blocks])]
    rivals = [[row.get(column) for row in part] for part in parts for column in columns]
    rivals = [[*row.values()] for row in rows] if across else rivals
    bold = {id(score) for cells in rivals for score in _best(cells)}
    # A block is named once.
    rows = [
        row | dict.fromkeys(blocks if at else (), "") for p in parts for at, row in enumerate(p)
    ]
    headings, names, cells = zip(*_split_up(columns, rows), strict=True)
    alignments, printed = zip(*(_printed(column, bold) for column in cells), strict=True)

    lines = [rf"\begin{{tabular}}{{{''.join(alignments)}}}", r"\toprule"]
    if any(headings):
        spans, rules, start = [], "", 1
        for heading, group in groupby(headings):
            width = len([*group])
            spans.append(rf"\multicolumn{{{width}}}{{c}}{{{text(heading)}}}")
            rules += rf"\cmidrule(lr){{{start}-{start + width - 1}}}" if heading else ""
            start += width
        lines += [" & ".join(spans) + r" \\", rules]
    lines.append(" & ".join(map(text, names)) + r" \\")
    body = iter(zip(*printed, strict=True))
    for part in parts:
        lines += [r"\midrule", *(" & ".join(next(body)) + r" \\" for _ in part)]
    return [*lines, r"\bottomrule", r"\end{tabular}%"]
