"""What a table is made of."""

from dataclasses import dataclass
from typing import Literal

Column = str | tuple[str, str]
Row = dict[Column, object]
Better = Literal["higher", "lower", None]


@dataclass(frozen=True)
class Score:
    """A measured number, with its `spread` over seeds or its `interval`."""

    value: float
    spread: float | None = None
    interval: tuple[float, float] | None = None
    better: Better = "higher"

    def __str__(self) -> str:
        if self.spread is not None:
            return f"{self.value:.1f} ± {self.spread:.1f}"
        if self.interval:
            return f"{self.value:.1f} ({self.interval[0]:.1f}-{self.interval[1]:.1f})"
        return f"{self.value:.1f}"
