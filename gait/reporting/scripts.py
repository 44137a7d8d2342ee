"""Running a script of `workflow/scripts`, in the workflow or by itself."""

import argparse
import pkgutil
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gait.data.store import is_store
from gait.reporting.drawing import Drawing, save_figure, styled
from gait.reporting.results import Results
from gait.reporting.table import Table


def load_maker(name: str) -> Callable[..., Any]:
    """`name` is a script, whose function is `make`, or `module:function`."""
    maker: Callable[..., Any]
    maker = runpy.run_path(name)["make"] if name.endswith(".py") else pkgutil.resolve_name(name)
    return maker


def main(make: Callable[..., Table | Drawing]) -> None:
    """Write the table or figure into the working folder, under the script's name."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument(
        "files", nargs="+", type=Path, help="score files of a run, and a store if it shows pictures"
    )
    files, out = parser.parse_args().files, Path(Path(sys.argv[0]).name)
    if missing := [str(file) for file in files if not file.is_file()]:
        parser.error(f"there is no file {missing[0]}")
    # A shell pattern such as casia_b*.csv also takes in each score file's companions.
    scores = tuple(file for file in files if file.suffixes == [".csv"])
    with styled():
        made = make(Results(scores), *filter(is_store, files))
        if isinstance(made, Table):
            made.write(*(out.with_suffix(suffix) for suffix in (".csv", ".md", ".tex", ".html")))
        else:
            save_figure(made, out.with_suffix(".png"), out.with_suffix(".pdf"), dpi=300)
    print(f"Wrote {out.stem}.*")
