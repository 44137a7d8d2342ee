"""What the user typed, where Snakemake's reading of it loses something."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from gait.datasets import DATASETS
from gait.errors import GaitError

TEXT_KEYS = ("run", "init_from", *DATASETS)


def as_typed(
    parsed: Mapping[str, Any], files: Iterable[str | Path], arguments: Iterable[str]
) -> dict[str, Any]:
    """Give names back their digits, so that 1.10 is not 1.1, and refuse a key given twice.

    `files` and the command line's `KEY=VALUE` arguments are in the order in which they apply.
    """
    typed: dict[str, Any] = {}
    for file in files:
        root = yaml.compose(Path(file).read_bytes(), yaml.BaseLoader)
        if isinstance(root, yaml.MappingNode):
            _require_distinct_keys(root, file)
            typed |= {key.value: node.value for key, node in root.value}
    typed |= {key: text for key, _, text in (argument.partition("=") for argument in arguments)}
    numbers = [key for key in TEXT_KEYS if isinstance(parsed.get(key), int | float)]
    return {**parsed, **{key: typed[key] for key in numbers if key in typed}}


def _require_distinct_keys(node: yaml.Node, file: str | Path, section: str = "") -> None:
    lines: dict[str, int] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.value in lines:
            raise GaitError(
                f"{file} gives {section}{key.value} twice, on lines {lines[key.value]} and "
                f"{key.start_mark.line + 1}. Join the two, or remove one."
            )
        lines[key.value] = key.start_mark.line + 1
        _require_distinct_keys(value, file, f"{section}{key.value}.")
