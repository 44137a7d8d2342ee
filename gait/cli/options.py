"""Options that several commands share."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from gait.datasets import LAYOUTS
from gait.errors import GaitError, some

ModelFile = Annotated[Path, Option("--model", help="A file from a run's models folder.")]
Encoder = Annotated[
    str | None, Option(help="FILE.py:CLASS, if the model uses your own encoder. Its code is run.")
]
Dataset = Annotated[str | None, Option(help=f"One of {some(LAYOUTS)}; found out if not given.")]
Layout = Annotated[
    str | None, Option(help="For other data: a pattern such as '{subject}/{view}_{walk}/*.png'.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False))


def require_suffix(out: Path, suffix: str) -> None:
    """So that arguments in the wrong order cannot overwrite a model or a gallery."""
    if out.suffix.lower() != suffix:
        raise GaitError(f"{out} would be written, but its name does not end in {suffix}.")
