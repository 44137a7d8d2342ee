"""The gallery on disk: one safetensors file, replaced whole under a lock."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from filelock import FileLock

from gait.errors import GaitError
from gait.files import atomic
from gait.models.card import Calibration, read_metadata

METADATA_KEY = "multiview-gait gallery"
FORMAT_VERSION = 1


@dataclass
class Contents:
    """`names` has the person of each row of `embeddings`; `model` is a digest of its weights."""

    model: str
    names: list[str]
    embeddings: np.ndarray
    calibration: Calibration | None = None

    def people(self) -> dict[str, int]:
        return dict(sorted(Counter(self.names).items()))


def _read(path: Path) -> Contents:
    header = read_metadata(path, METADATA_KEY, "gallery", FORMAT_VERSION)
    try:
        embeddings = safetensors.numpy.load_file(path)["embeddings"]
        calibration = header["calibration"] and Calibration(**header["calibration"])
        if len(embeddings) != len(header["names"]):
            raise ValueError("its names and embeddings differ in number")
        return Contents(header["model"], header["names"], embeddings, calibration)
    except (KeyError, ValueError, TypeError) as error:
        raise GaitError(f"{path} is a damaged gallery: {error}") from None


def read_gallery(path: Path) -> Contents:
    """Needs no lock: if a writer replaces the file between the two reads of it, read again."""
    if not path.exists():
        raise GaitError(f"The gallery {path} does not exist. `gait enroll` makes one.")
    while True:
        with path.open("rb") as held:
            try:
                contents = _read(path)
            except GaitError:
                if os.path.samestat(os.fstat(held.fileno()), path.stat()):
                    raise
            else:
                if os.path.samestat(os.fstat(held.fileno()), path.stat()):
                    return contents


@contextmanager
def updating(path: Path, new: Contents | None = None) -> Iterator[Contents]:
    """Yield the contents, or `new` if there is no file, and save them if the block succeeds."""
    path = path.resolve()  # through a link, so that its target is what changes
    with FileLock(path.with_name(f".{path.name}.lock")):
        contents = new if new and not path.exists() else read_gallery(path)
        yield contents
        header = {
            "version": FORMAT_VERSION,
            "model": contents.model,
            "names": contents.names,
            "calibration": contents.calibration and contents.calibration.model_dump(),
        }
        tensors = {"embeddings": np.ascontiguousarray(contents.embeddings)}
        with atomic(path) as scratch:
            scratch.touch()
            # Biometric data: a new gallery is for its owner's eyes only.
            scratch.chmod(path.stat().st_mode if path.exists() else 0o600)
            scratch.write_bytes(safetensors.numpy.save(tensors, {METADATA_KEY: json.dumps(header)}))
