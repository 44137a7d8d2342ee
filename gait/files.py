"""Writing files that are whole or absent, and naming content by digest."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gait.errors import GaitError


def workflow_folder() -> Path:
    """Where the Snakefile is: inside the package if it came from a wheel, and else the checkout."""
    package = Path(__file__).parent
    return package / "workflow" if (package / "workflow").is_dir() else package.parent


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A fixed name, so that a rerun overwrites what a killed writer left behind.
    scratch = path.with_name(f".{path.name}.partial")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def require_utf8(path: Path) -> None:
    try:
        path.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise GaitError(f"{path} is not UTF-8 text. Save it again with that encoding.") from None
    except OSError:
        return  # whoever needs the file reports that


def canonical_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(canonical_json(value).encode()).hexdigest()[:16]


def file_digest(path: Path | str) -> str:
    hashed = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(2**16):
            hashed.update(block)
    return hashed.hexdigest()[:16]


Stamp = tuple[int, int, int]


def stamp(path: Path | str) -> Stamp:
    """Enough to tell that a file was written again, even by a tool that keeps its time."""
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
