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

TEXT_KEYS = ("run", "init_from", "split.own_test", *DATASETS)
ARGUMENTS = f"{USER_ENCODER.section}.arguments."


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
    layers: list[Mapping[str, Any]] = []
    for file in files:
        content = Path(file).read_bytes()
        if isinstance(root := yaml.compose(content, yaml.BaseLoader), yaml.MappingNode):
            _require_distinct_keys(root, file)
            texts |= flattened(yaml.load(content, yaml.BaseLoader))
            layers.append(yaml.load(content, _Loader))
    for key, _, text in (argument.partition("=") for argument in arguments):
        is_nested = isinstance(parsed.get(key), Mapping)
        texts |= flattened({key: yaml.load(text, yaml.BaseLoader) if is_nested else text})
        layers += [{key: yaml.load(text, _Loader)}] if is_nested else []
    values = flattened(parsed)
    typed = {key: texts[key] for key in TEXT_KEYS if key in texts and values.get(key) is not None}
    sweep: dict[str, Any] = {}
    for layer in layers:
        typed |= {key: each for key, each in flattened(layer).items() if key.startswith(ARGUMENTS)}
        sweep |= flattened(layer["sweep"]) if isinstance(layer.get("sweep"), Mapping) else {}
    return with_values(parsed, typed | ({"sweep": sweep} if sweep else {}))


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
