"""What each result says of itself: its key, what went into that key, and its files' digests."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from gait.data.sources import content_digest, listing_digest
from gait.data.store import is_store, store_identity
from gait.files import digest, file_digest, stamp, write_text
from gait.runtime.calls import PlannedJob

KEYS_FOLDER = ".keys"


class Record(BaseModel):
    """`inputs` holds the `content` of the records that it was made from.

    content: a digest of all its outputs.
    lineage: the same for results that differ only in the seed.
    made_as: the key that it was made under, if it was then kept through a change of code.
    """

    stage: str
    settings: dict[str, Any]
    code: dict[str, str]
    inputs: dict[str, list[str]]
    outputs: dict[str, str] = {}
    content: str = ""
    lineage: str = ""
    made_as: str = ""

    @classmethod
    def wanted(cls, job: PlannedJob, inputs: dict[str, list[str]]) -> Self:
        call = job.call
        return cls(stage=call.stage, settings=call.settings, code=call.code, inputs=inputs)

    @property
    def key(self) -> str:
        # Without the files' names, since the user may move or rename theirs.
        return digest([self.stage, self.settings, sorted(self.code.values()), self.inputs])

    @property
    def address(self) -> str:
        """Where the cache has its files."""
        return self.made_as or self.key

    def descending_from(self, lineages: list[str]) -> Self:
        unseeded = self.model_copy(update={"settings": self.settings | {"seed": 0}, "inputs": {}})
        lineage = self.content if "store" in self.outputs else digest([unseeded.key, lineages])
        return self.model_copy(update={"lineage": lineage})


def read_record(path: Path) -> Record | None:
    try:
        return Record.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def record_path(root: Path, output: Path) -> Path:
    """Where the run in `root` keeps the record of the job whose first output this is."""
    return root / KEYS_FOLDER / f"{output.relative_to(root)}.json"


class Digests:
    """Files' digests, remembered by size and times so that an idle run reads nothing."""

    def __init__(self, memory: Path) -> None:
        self._memory = memory
        self._known: dict[str, list[str]] = {}
        with suppress(FileNotFoundError, ValueError):
            self._known = json.loads(memory.read_bytes())

    def of(self, path: Path) -> str | None:
        if not path.exists():
            return None
        state = listing_digest(path) if path.is_dir() else str(stamp(path))
        if self._known.get(str(path), [""])[0] != state:
            found = content_digest(path) if path.is_dir() else file_digest(path)
            self._known[str(path)] = [state, found]
        return self._known[str(path)][1]

    def content(self, files: Mapping[str, Path]) -> str:
        """What later jobs can tell of these files. Of a store, that is only its walks."""
        if "store" in files and is_store(files["store"]):
            return store_identity(files["store"])
        return digest([self.of(path) for path in files.values()])

    def match(self, record: Record, files: Mapping[str, Path]) -> bool:
        return record.outputs.keys() == files.keys() and all(
            self.of(path) == record.outputs[name] for name, path in files.items()
        )

    def save(self) -> None:
        present = {path: known for path, known in self._known.copy().items() if Path(path).exists()}
        write_text(self._memory, json.dumps(present))
