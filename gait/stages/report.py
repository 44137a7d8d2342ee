"""Writing the joined scores, tables, figures and the report page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gait.evaluation.score_set import read_table
from gait.files import write_text
from gait.reporting.drawing import save_figure, styled
from gait.reporting.latex import document as latex_document
from gait.reporting.page import render_page
from gait.reporting.results import load_results
from gait.reporting.scripts import load_maker
from gait.spreadsheets import write_csv
from gait.stages.job import Job


def join_scores(job: Job, *, scores: list[Path], joined: Path) -> None:
    write_csv(joined, read_table(scores))


def make_table(
    job: Job,
    *,
    scores: list[Path],
    csv: Path,
    markdown: Path,
    latex: Path,
    html: Path,
    maker: str,
    options: dict[str, Any],
) -> None:
    load_maker(maker)(load_results(scores), **options).write(csv, markdown, latex, html)


def join_tables(job: Job, *, tables: tuple[Path, ...] = (), document: Path) -> None:
    texts = [table.with_suffix(".tex").read_text(encoding="utf-8") for table in tables]
    write_text(document, latex_document(texts))


def draw_figure(
    job: Job,
    *,
    scores: list[Path],
    store: tuple[Path, ...] = (),
    png: Path,
    pdf: Path,
    maker: str,
    options: dict[str, Any],
    dpi: int,
) -> None:
    with styled():
        save_figure(load_maker(maker)(load_results(scores), *store, **options), png, pdf, dpi)


def write_page(
    job: Job,
    *,
    items_shown: Sequence[Path] = (),
    scores: list[Path],
    page: Path,
    run: str,
    config: dict[str, Any],
    left_out: dict[str, str],
) -> None:
    write_text(page, render_page([*items_shown], load_results(scores), run, config, left_out))
