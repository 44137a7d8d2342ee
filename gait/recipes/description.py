"""What there is to say about a model. Networks are named, so that planning needs no torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from gait.config.settings import Section


class Series(NamedTuple):
    """A row of a table, or a line of a figure. Most colours are Okabe and Ito's."""

    title: str
    colour: str


@dataclass(frozen=True, kw_only=True)
class Model:
    """`name` is its target.

    series: what it is scored as, by the name of each folder under `scores/`.
    networks: `module:class`, by the name that model files give the architecture.
    sections: its keys in the config. Their defaults are the `full` budget.
    budgets: for `quick` and `demo`, what changes in each section.
    shorten: what to suggest where it would take long.
    on_request: whether it trains only when its target is named.
    """

    name: str
    title: str
    series: Mapping[str, Series]
    networks: Mapping[str, str]
    sections: Mapping[str, type[Section]]
    budgets: Mapping[str, Mapping[str, Mapping[str, Any]]]
    shorten: str = "budget=quick"
    on_request: bool = False

    @property
    def is_usual(self) -> bool:
        """Whether a user may wonder why a run leaves it out."""
        return bool(self.networks) and not self.on_request


@dataclass(frozen=True, kw_only=True)
class Encoder(Model):
    """A model that trains on all views at once, with one section of `EncoderTraining`.

    networks: one, or none if the user brings it.
    arguments: the network's, from the settings and the pictures' height and width.
    seconds_a_sample: of training at 64x44, on one core.
    """

    arguments: Callable[[Any, int, int], dict[str, Any]]
    seconds_a_sample: Callable[[Any], float]

    @property
    def section(self) -> str:
        return next(iter(self.sections))
