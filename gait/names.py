"""How views and other labels are spelt and ordered."""

import re

SCORED_ON_SIMULATED = "scored on simulated data"
TRAINED_ON_SIMULATED = "the training data was simulated"
UNKNOWN_DATA = "unknown"
UNKNOWN_SUBJECTS = "the imported weights' training subjects are unknown, and may include these"
VARIANT_MARK = "+"
BEFORE = "before"
"""What the model in `init_from` is scored as."""
_DIGITS = re.compile(r"([0-9]+)")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Order names as people do: 2 before 10."""
    parts = _DIGITS.split(name)
    return [int(part) if number % 2 else part for number, part in enumerate(parts)], name


def without_variant(model: str) -> str:
    """A sweep's combinations are named after their model."""
    return model.partition(VARIANT_MARK)[0]


def view_label(view: str) -> str:
    """Degrees lose their padding, so that 090 and 90 are one view; other labels stay."""
    return str(int(view)) if view.isdecimal() else view


def view_title(view: str) -> str:
    return f"{view}°" if view.isdecimal() else view
