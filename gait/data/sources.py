"""A source, which is a folder or an archive, cut into shards that can be read side by side."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import filterfalse, islice
from pathlib import Path

import pyzipper

from gait.data import archives
from gait.data.archives import Archive, Visitor, is_archive, is_data
from gait.errors import GaitError
from gait.files import Stamp, digest, file_digest, stamp
from gait.processes import parallel_map

FILES_A_SHARD = 2000
BYTES_ASKED_AHEAD = 2**16


@dataclass(frozen=True)
class Shard:
    """Loose `files` under `root`; or one archive there, or a range of a zip's `members`."""

    root: Path
    files: tuple[str, ...]
    members: range | None = None

    @property
    def is_archive(self) -> bool:
        return is_archive(self.files[0])

    def key(self) -> str:
        """Changes when the shard's files do."""
        stamps = [_or_unreadable(stamp, f"{self.root}/{name}") for name in self.files]
        return digest([self.files, stamps, str(self.members)])

    def visit(self, visitor: Visitor) -> None:
        if not self.is_archive:
            for name in _asked_ahead(self.root, filter(visitor.wants, self.files)):
                visitor.take(name, read_file(f"{self.root}/{name}"))
            return
        name, path = self.files[0], self.root / self.files[0]
        archive = Archive(name, archives.as_folder(name) + "/", visitor)
        if self.members is None:
            with path.open("rb") as file:
                archive.visit(file)
        else:
            opened = _open_zip(path, stamp(path))
            archive.visit_zip(opened, opened.infolist()[self.members.start : self.members.stop])


def _asked_ahead(root: Path, names: Iterable[str]) -> list[str]:
    """Ask the disk for all of the files at once. One by one, each would wait its turn."""
    names = list(names)
    for name in names if hasattr(os, "posix_fadvise") else ():
        with suppress(OSError), open(f"{root}/{name}", "rb", buffering=0) as file:
            os.posix_fadvise(file.fileno(), 0, BYTES_ASKED_AHEAD, os.POSIX_FADV_WILLNEED)
    return names


def read_file(path: str) -> bytes | OSError:
    """A file that cannot be read, such as a link to nowhere, is one bad picture among many."""
    try:
        with open(path, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            archives.require_size(path, size, archives.LARGEST_FILE)
            return file.read(size)
    except FileNotFoundError as error:
        return OSError(error.errno, "a link to a file that is gone")
    except OSError as error:
        return error


def _or_unreadable(describe: Callable[[str], object], path: str) -> object:
    try:
        return describe(path)
    except OSError as error:
        return error.errno


@lru_cache(maxsize=1)
def _open_zip(path: Path, _stamp: Stamp) -> pyzipper.AESZipFile:
    return archives.open_zip(path, path.name)


def _data_files(source: Path) -> tuple[Path, Iterator[str]]:
    """The root, and the data files under it in a fixed order."""
    if not source.exists():
        raise GaitError(f"{source} does not exist.")
    if source.is_dir():
        return source, _walk(str(source), "", frozenset())
    if not is_archive(source.name):
        raise GaitError(f"{source} is not a folder, a store (.h5) or a zip, tar or 7z archive.")
    return source.parent, iter([source.name])


def _walk(folder: str, prefix: str, ancestors: frozenset[tuple[int, int]]) -> Iterator[str]:
    status = os.stat(folder)
    identity = (status.st_dev, status.st_ino)
    if identity in ancestors:  # a link back to a parent
        return
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except PermissionError:
        raise GaitError(
            f"The folder {folder} is not yours to read. Allow it, or move it."
        ) from None
    if prefix and {".lock", "config.yaml"} <= {entry.name for entry in entries}:
        return  # a run's own folder, whose figures are no data
    for entry in entries:
        if not entry.is_dir():
            if is_data(entry.name):
                yield prefix + entry.name
        elif not entry.name.startswith(".") and entry.name not in ("__MACOSX", "lost+found"):
            yield from _walk(entry.path, f"{prefix}{entry.name}/", ancestors | {identity})


def shards(source: Path) -> Iterator[Shard]:
    root, files = _data_files(source)
    loose: list[str] = []
    for name in files:
        if is_archive(name) and not os.access(root / name, os.R_OK):
            raise GaitError(
                f"{root / name} cannot be read: it is a dangling link, or not yours to read."
            )
        if name.lower().endswith(".zip"):
            yield from (Shard(root, (name,), members) for members in _zip_ranges(root / name))
        elif is_archive(name):
            yield Shard(root, (name,))
        else:
            # A pickle holds a whole walk, so a shard takes fewer of them.
            if loose and _ends_shard(
                len(loose) * (10 if name.endswith(".pkl") else 1), loose[-1], name
            ):
                yield Shard(root, tuple(loose))
                loose = []
            loose.append(name)
    if loose:
        yield Shard(root, tuple(loose))


def _ends_shard(files: int, last: str, following: str) -> bool:
    """Between two folders if it can, so that a walk is read as a whole."""
    is_new_folder = last.rpartition("/")[0] != following.rpartition("/")[0]
    return files >= FILES_A_SHARD * (1 if is_new_folder else 3)


def _zip_ranges(path: Path) -> Iterator[range]:
    names = [member.filename for member in _open_zip(path, stamp(path)).infolist()]
    start = 0
    for stop, name in enumerate(names, start=1):
        if is_archive(name) or stop == len(names) or _ends_shard(stop - start, name, names[stop]):
            yield range(start, stop)
            start = stop


def nothing_to_read(source: Path) -> str:
    """Why a source has no data file, for a message."""
    names = (name for _, _, names in os.walk(source) for name in names)
    found = Counter(Path(name).suffix.lower() for name in islice(names, 1000) if name[0] != ".")
    others = [suffix for suffix, _ in found.most_common(3) if suffix]
    instead = f" Its {', '.join(others)} files are not read: save each frame as a PNG mask."
    return f"It holds no PNG, JPEG, BMP, TIFF or .pkl file.{instead if others else ''}"


def listing_digest(source: Path) -> str:
    """Quick, and changes when a data file at any depth is added, removed, renamed or written."""
    root, files = _files_of(source)
    hashed = hashlib.sha256()
    for name in files:
        hashed.update(os.fsencode(f"{name}\0{_or_unreadable(stamp, f'{root}/{name}')}\0"))
    return hashed.hexdigest()[:16]


def content_digest(
    source: Path, processes: int = 1, ignores: Callable[[str], bool] | None = None
) -> str:
    """Of the data files' bytes in order, and of their paths within the source, archives' aside."""
    root, files = _files_of(source)
    files = filterfalse(ignores, files) if ignores else files
    batches = iter(lambda: tuple(islice(files, FILES_A_SHARD)), ())
    # Starting processes takes as long as reading some thousands of files.
    first = [_batch_digest(root, names) for names in islice(batches, 10)]
    return digest([*first, *parallel_map(partial(_batch_digest, root), batches, processes)])


def _files_of(source: Path) -> tuple[Path, Iterator[str]]:
    return (source.parent, iter([source.name])) if source.is_file() else _data_files(source)


def _batch_digest(root: Path, names: tuple[str, ...]) -> str:
    labels = [name if is_data(name) and not is_archive(name) else "" for name in names]
    paths = (f"{root}/{name}" for name in _asked_ahead(root, names))
    return digest([labels, [_or_unreadable(file_digest, path) for path in paths]])
