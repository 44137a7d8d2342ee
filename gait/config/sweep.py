"""`sweep`: the combinations of an encoder's settings, each under a name of its own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from gait.errors import GaitError, some
from gait.files import digest
from gait.names import VARIANT_MARK
from gait.recipes import ENCODERS

MOST_COMBINATIONS = 200


def combinations(sweep: Mapping[str, Sequence[Any]], section: str) -> Iterator[dict[str, Any]]:
    """Each as {key within the section: value}. Without a sweep there is one, which is empty."""
    sections = [encoder.section for encoder in ENCODERS.values()]
    for key, values in sweep.items():
        if key.partition(".")[0] not in sections or "." not in key:
            raise GaitError(
                f"Config: sweep has {key}, but takes keys of {some(sections)}, such as "
                f"{sections[0]}.learning_rate. Give other settings a run=NAME each."
            )
        if not values:
            raise GaitError(f"Config: sweep gives no value for {key}.")
    own = {
        key.partition(".")[2]: values
        for key, values in sweep.items()
        if key.startswith(f"{section}.")
    }
    if (count := prod(map(len, own.values()))) > MOST_COMBINATIONS:
        raise GaitError(
            f"Config: sweep has {count:,} combinations for {section}, and {MOST_COMBINATIONS} "
            "is the limit."
        )
    return (dict(zip(own, values, strict=True)) for values in product(*own.values()))


def with_values(settings: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` may have keys with dots, such as `arguments.width`."""
    result = dict(settings)
    for key, value in values.items():
        name, _, rest = key.partition(".")
        inner = result.get(name)
        result[name] = (
            with_values(inner if isinstance(inner, Mapping) else {}, {rest: value})
            if rest
            else value
        )
    return result


def flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The inverse of `with_values`."""
    found: dict[str, Any] = {}
    for name, value in settings.items():
        is_nested = isinstance(value, Mapping)
        found |= flattened(value, f"{prefix}{name}.") if is_nested else {f"{prefix}{name}": value}
    return found


def _is_a_word(text: str) -> bool:
    return bool(re.fullmatch("[a-z][a-z0-9_]*", text)) and text not in ("true", "false", "none")


def variant_name(model: str, values: Mapping[str, Any]) -> str:
    """Such as `encoder+learning_rate-0.001+width-16`: safe as a file's name, on any system."""
    pairs = sorted(f"{key.rpartition('.')[2]}-{value}".lower() for key, value in values.items())
    texts = [value for value in values.values() if isinstance(value, str)]
    name = VARIANT_MARK.join([model, *pairs])
    is_plain = re.fullmatch(r"[a-z0-9_.+-]{1,100}", name) and all(map(_is_a_word, texts))
    return name if is_plain else f"{model}{VARIANT_MARK}{digest(values)[:8]}"
