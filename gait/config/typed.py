"""What the user typed, where Snakemake's reading of it loses something."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from gait.config.sweep import flattened, with_values
from gait.datasets import DATASETS
from gait.errors import GaitError
from gait.recipes.user import USER_ENCODER

TEXT_KEYS = ("run", "init_from", *DATASETS)
LABEL_KEY = "split.own_test"


class _Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, as YAML 1.2 does."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d[\d.]*[eE][-+]?\d+$"), list("-+0123456789")
)


def as_typed(
    parsed: Mapping[str, Any], files: Iterable[str | Path], arguments: Iterable[str]
) -> dict[str, Any]:
    """Give names back their digits, so that 1.10 is not 1.1, and refuse a key given twice.

    A sweep and an encoder's arguments get back their types, which no schema knows.
    `files` and the command line's `KEY=VALUE` arguments are in the order in which they apply.
    """
    texts: dict[str, Any] = {}
    layers: list[Any] = []
    labels: dict[str, Any] = {}
    section = USER_ENCODER.section
    for file in files:
        root = yaml.compose(Path(file).read_bytes(), yaml.BaseLoader)
        if isinstance(root, yaml.MappingNode):
            _require_distinct_keys(root, file)
            texts |= {key.value: node.value for key, node in root.value}
            layers.append(yaml.load(Path(file).read_bytes(), _Loader))
            labels |= flattened(yaml.load(Path(file).read_bytes(), yaml.BaseLoader))
    for key, _, text in (argument.partition("=") for argument in arguments):
        texts[key] = text
        if key in ("sweep", section) and isinstance(parsed.get(key), Mapping):
            layers.append({key: yaml.load(text, _Loader)})
    numbers = [key for key in TEXT_KEYS if isinstance(parsed.get(key), int | float)]
    typed = {**parsed, **{key: texts[key] for key in numbers if key in texts}}
    # YAML reads 010 as 8. Names from the command line are text already.
    if LABEL_KEY in labels and "own_test" not in texts["split"]:
        typed = with_values(typed, {LABEL_KEY: labels[LABEL_KEY]})
    sweep: dict[str, Any] = {}
    for layer in layers:
        found = flattened({section: layer.get(section)})
        typed = with_values(typed, {k: v for k, v in found.items() if f"{section}.arguments." in k})
        sweep |= flattened(layer["sweep"]) if isinstance(layer.get("sweep"), Mapping) else {}
    return typed | ({"sweep": sweep} if sweep else {})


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
