"""The gallery on disk: one safetensors file, replaced whole under a lock.

The library would hold the embeddings twice or more, so they are read and written here in place.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from filelock import FileLock

from gait.errors import GaitError
from gait.files import atomic
from gait.models.card import read_metadata

METADATA_KEY = "multiview-gait gallery"
FORMAT_VERSION = 2


@dataclass
class Contents:
    """`names` has the person of each row of `embeddings`, and then of each of `added`.

    `model` is a digest of its weights, and `false_accept_rate` the one that the user chose.
    """

    model: str
    names: list[str]
    embeddings: np.ndarray
    false_accept_rate: float | None = None
    added: list[np.ndarray] = field(default_factory=list)

    def people(self) -> dict[str, int]:
        return dict(sorted(Counter(self.names).items()))


def read_gallery(path: Path, with_embeddings: bool = True) -> Contents:
    """Needs no lock, since writers replace the file and never change it."""
    if not path.exists():
        raise GaitError(f"The gallery {path} does not exist. `gait enroll` makes one.")
    read_metadata(path, METADATA_KEY, "gallery", FORMAT_VERSION)
    try:
        with path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            about, tensor = json.loads(header["__metadata__"][METADATA_KEY]), header["embeddings"]
            walks, size = tensor["shape"]
            if walks != len(about["names"]) or tensor["dtype"] != "F32":
                raise ValueError("its names and embeddings do not agree")
            walks, start = walks * with_embeddings, tensor["data_offsets"][0]
            embeddings = np.fromfile(file, "<f4", walks * size, offset=start).reshape(walks, size)
        # Format 1 has the rate among the figures of a threshold, which is now fitted when used.
        rate = (about.get("calibration") or about).get("false_accept_rate")
        return Contents(about["model"], about["names"], embeddings, rate)
    except (KeyError, ValueError, TypeError) as error:
        raise GaitError(f"{path} is a damaged gallery: {error}") from None


def _write(path: Path, contents: Contents) -> None:
    about = {
        "version": FORMAT_VERSION,
        "model": contents.model,
        "names": contents.names,
        "false_accept_rate": contents.false_accept_rate,
    }
    shape = [len(contents.names), contents.embeddings.shape[1]]
    tensor = {"dtype": "F32", "shape": shape, "data_offsets": [0, 4 * shape[0] * shape[1]]}
    header = json.dumps({"__metadata__": {METADATA_KEY: json.dumps(about)}, "embeddings": tensor})
    header += " " * (-len(header) % 8)
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header.encode())
        for block in (contents.embeddings, *contents.added):
            file.write(np.ascontiguousarray(block, "<f4").ravel().data)


@contextmanager
def updating(path: Path, new: Contents | None = None) -> Iterator[Contents]:
    """Yield the contents, or `new` if there is no file, and save them if the block succeeds."""
    path = path.resolve()  # through a link, so that its target is what changes
    with FileLock(path.with_name(f".{path.name}.lock")):
        contents = new if new and not path.exists() else read_gallery(path)
        yield contents
        with atomic(path) as scratch:
            scratch.touch()
            # Biometric data: a new gallery is for its owner's eyes only.
            scratch.chmod(path.stat().st_mode if path.exists() else 0o600)
            _write(scratch, contents)
