"""A job as its rule states it: what it reads, what it calls, and what it writes."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from gait.files import canonical_json
from gait.runtime.code import code_digests

_REFERENCE = re.compile(r'"(gait\.[\w.]+:\w+)"')


@dataclass(frozen=True)
class Given:
    """A file of the user's. The stage gets `value`, and the key `digest` and `code` instead."""

    value: str
    digest: str
    code: Mapping[str, str] = field(default_factory=dict)
    is_unchanged: Callable[[], bool] = lambda: True


class Cost(NamedTuple):
    """Roughly: seconds on one core, and bytes written."""

    seconds: float = 1
    size: float = 1e5


class Call:
    """A stage and all that it is given besides files, so that no setting escapes the key.

    stage: `module:function` within `gait.stages`.
    uses: `module:name` of code that the stage loads by name, such as a network. A setting of that
        form counts likewise.
    section: where the config has its `settings`, for messages.
    depends_on: anything else that shapes the result. The key gets it, and the stage does not.
    """

    def __init__(
        self,
        stage: str,
        /,
        uses: Iterable[str] = (),
        section: str = "",
        depends_on: object = None,
        **arguments: Any,
    ) -> None:
        self.stage, self.section = f"gait.stages.{stage}", section
        self._uses, self._arguments = tuple(uses), arguments | {"depends_on": depends_on}
        self.given = {name: each for name, each in arguments.items() if isinstance(each, Given)}

    @cached_property
    def settings(self) -> dict[str, Any]:
        """For the key. None is left out, so that a stage can gain an option without a rerun."""
        chosen = {name: each for name, each in self._arguments.items() if each is not None}
        digests = {name: given.digest for name, given in self.given.items()}
        settings: dict[str, Any] = to_jsonable_python(chosen | digests)
        return settings

    @property
    def arguments(self) -> dict[str, Any]:
        """For the stage."""
        stated = {name: value for name, value in self.settings.items() if name != "depends_on"}
        return stated | {name: given.value for name, given in self.given.items()}

    @cached_property
    def code(self) -> dict[str, str]:
        """By file, as it was when first asked for."""
        theirs = {file: d for given in self.given.values() for file, d in given.code.items()}
        return self._our_code() | theirs

    def _our_code(self) -> dict[str, str]:
        named = _REFERENCE.findall(canonical_json(self.settings))
        return code_digests(self.stage, *self._uses, *named)

    def code_is_unchanged(self) -> bool:
        theirs = all(given.is_unchanged() for given in self.given.values() if given.code)
        return theirs and self._our_code().items() <= self.code.items()

    def data_is_unchanged(self) -> bool:
        return all(given.is_unchanged() for given in self.given.values() if not given.code)


@dataclass(frozen=True, eq=False)
class PlannedJob:
    """`name` is its log's, such as `train/parts_gei`, and `kind` its rule's.

    The stage is not given the files named `also_...`.
    A `temporary` job's outputs are deleted once used; those of one not `cached` never enter the
    cache.
    """

    name: str
    kind: str
    call: Call
    inputs: Mapping[str, Path | list[Path]]
    outputs: Mapping[str, Path]
    log: Path
    cost: Cost
    threads: int = 1
    on_gpu: bool = False
    temporary: bool = False
    cached: bool = True

    @property
    def trains(self) -> bool:
        return self.kind.startswith(("train_", "pretrain_"))

    @property
    def reads(self) -> dict[str, list[Path]]:
        inputs = self.inputs.items()
        return {name: [each] if isinstance(each, Path) else each for name, each in inputs}
