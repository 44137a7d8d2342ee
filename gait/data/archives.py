"""Reading zip, tar and 7z archives, nested or not, without unpacking them to disk."""

import copy
import io
import lzma
import os
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import pyzipper

from gait.data.layouts import DATA_SUFFIXES
from gait.errors import GaitError

PASSWORD_VARIABLE = "GAIT_ARCHIVE_PASSWORD"
ARCHIVE_SUFFIXES = (".zip", ".7z", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MOST_NESTING = 3
LARGEST_FILE = 2**29
LARGEST_INNER_ARCHIVE = 2**32
LARGEST_UNPACKED = 2**38
DEFLATE64 = 9


@dataclass(frozen=True)
class Visitor:
    """`wants` hears of every data file; `take` then gets the content of those it wanted."""

    wants: Callable[[str], bool]
    take: Callable[[str, bytes | OSError], None]


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def is_data(path: str) -> bool:
    """A picture, pickle or archive, and not what file managers leave beside them."""
    hidden = path.startswith(".") or "/." in path or "__MACOSX/" in path
    return not hidden and path.lower().endswith(DATA_SUFFIXES + ARCHIVE_SUFFIXES)


def as_folder(name: str) -> str:
    """An archive stands for a folder of its name, which is what unpacking it would make."""
    return next(name[: -len(s)] for s in ARCHIVE_SUFFIXES if name.lower().endswith(s))


def require_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise GaitError(
            f"{name} is too large: {size / 2**30:.1f} GiB unpacked, over the limit of "
            f"{limit / 2**30:g} GiB."
        )


def _password() -> str | None:
    return os.environ.get(PASSWORD_VARIABLE) or None


@contextmanager
def explained(name: str, locked: bool = False) -> Iterator[None]:
    """Turn what the archive libraries raise into a message that names the archive."""
    if locked and not _password():
        raise GaitError(f"{name} needs a password: set {PASSWORD_VARIABLE}.")
    damage = (pyzipper.BadZipFile, tarfile.TarError, EOFError, zlib.error, lzma.LZMAError)
    try:
        yield
    except NotImplementedError:
        raise GaitError(
            f"{name} is packed by a method that is not read. Unpack it first."
        ) from None
    except (*damage, RuntimeError, OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise _unreadable(name, locked, error) from None


def _unreadable(name: str, locked: bool, error: Exception) -> GaitError:
    if locked:
        return GaitError(f"{name} does not open: the password in {PASSWORD_VARIABLE} is wrong.")
    return GaitError(f"{name} is damaged or cut off ({error}). Download or copy it again.")


class Archive:
    """One archive at `depth` levels of nesting, shown to a visitor under the folder `prefix`."""

    def __init__(self, name: str, prefix: str, visitor: Visitor, depth: int = 1) -> None:
        if depth > MOST_NESTING:
            raise GaitError(f"{name} is nested too deeply: the limit is {MOST_NESTING} archives.")
        self._name, self._prefix, self._visitor, self._depth = name, prefix, visitor, depth
        self._unpacked = 0

    def visit(self, file: IO[bytes]) -> None:
        if self._name.lower().endswith(".zip"):
            archive = open_zip(file, self._name)
            self.visit_zip(archive, archive.infolist())
        elif self._name.lower().endswith(".7z"):
            self._visit_7z(file)
        else:
            self._visit_tar(file)

    def visit_zip(self, archive: pyzipper.AESZipFile, members: list[Any]) -> None:
        for member in members:
            if take := self._taker(member.filename, member.file_size):
                with explained(self._name, locked=bool(member.flag_bits & 1)):
                    is_deflate64 = member.compress_type == DEFLATE64
                    content = _inflate64(archive, member) if is_deflate64 else archive.read(member)
                take(content)

    def _visit_tar(self, file: IO[bytes]) -> None:
        with explained(self._name), tarfile.open(fileobj=file) as archive:
            for member in archive:
                if member.isfile() and (take := self._taker(member.name, member.size)):
                    archive.fileobj.seek(member.offset_data)
                    take(archive.fileobj.read(member.size))

    def _visit_7z(self, file: IO[bytes]) -> None:
        import py7zr  # a fifth of a second that most runs need not spend

        takers: dict[str, Callable[[bytes], None]] = {}

        class Member(io.BytesIO):
            def __init__(self, name: str) -> None:
                self.take = takers.pop(name)

            def size(self) -> int:
                return len(self.getbuffer())

            def close(self) -> None:
                # Python closes it once more when it is freed.
                if not self.closed:
                    finished.append((self.take, self.getvalue()))
                super().close()

        # A member is handed on only once the next begins, as py7zr checks its CRC after closing.
        finished: list[tuple[Callable[[bytes], None], bytes]] = []

        def hand_on() -> None:
            while finished:
                take, content = finished.pop()
                take(content)

        class Members(py7zr.WriterFactory):
            def create(self, filename: str) -> Any:
                hand_on()
                return Member(filename)

        locked = bool(_password())
        try:
            with py7zr.SevenZipFile(file, password=_password()) as archive:
                locked = archive.needs_password()
                for member in archive.list():
                    if take := self._taker(member.filename, member.uncompressed):
                        takers[member.filename] = take
                if takers:
                    archive.extract(targets=set(takers), factory=Members())
        except py7zr.PasswordRequired:
            raise GaitError(f"{self._name} needs a password: set {PASSWORD_VARIABLE}.") from None
        except (py7zr.exceptions.ArchiveError, lzma.LZMAError, EOFError, TypeError) as error:
            raise _unreadable(self._name, locked, error) from None
        hand_on()

    def _taker(self, member: str, size: int) -> Callable[[bytes], None] | None:
        """Check a member against the limits, and say who takes its content, if anyone does."""
        self._unpacked += size
        require_size(self._name, self._unpacked, LARGEST_UNPACKED)
        member = member.replace("\\", "/").removeprefix("./")
        path, nested = self._prefix + member, is_archive(member)
        require_size(path, size, LARGEST_INNER_ARCHIVE if nested else LARGEST_FILE)
        if not is_data(member):
            return None
        if nested:
            inner = Archive(path, as_folder(path) + "/", self._visitor, self._depth + 1)
            return lambda content: inner.visit(io.BytesIO(content))
        return partial(self._visitor.take, path) if self._visitor.wants(path) else None


def _inflate64(archive: pyzipper.AESZipFile, member: Any) -> bytes:
    """Windows packs large zips with this method, which the zip library lacks."""
    import inflate64

    stored = copy.copy(member)
    stored.compress_type, stored.file_size = pyzipper.ZIP_STORED, member.compress_size
    del stored.CRC
    inflater, content = inflate64.Inflater(), bytearray()
    with archive.open(stored) as packed:
        while len(content) <= member.file_size and (block := packed.read(2**14)):
            content += inflater.inflate(block)
    if zlib.crc32(content) != member.CRC:
        raise pyzipper.BadZipFile(f"{member.filename} fails its checksum")
    return bytes(content)


def open_zip(file: IO[bytes] | os.PathLike[str], name: str) -> pyzipper.AESZipFile:
    with explained(name):
        archive = pyzipper.AESZipFile(file)
    require_size(name, sum(member.file_size for member in archive.infolist()), LARGEST_UNPACKED)
    if password := _password():
        archive.setpassword(password.encode())
    return archive
