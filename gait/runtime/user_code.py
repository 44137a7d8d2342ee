"""Which files the user's encoder is made of, found by running it in a process of its own."""

import importlib.util
import multiprocessing
import os
import sys
import sysconfig
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

from gait.errors import GaitError
from gait.files import digest
from gait.processes import collect_rarely, follow_parent
from gait.runtime.calls import Given
from gait.runtime.code import PACKAGE, whole_file_digest


def require_named(name: str) -> Path:
    """The file of `FILE.py:CLASS`."""
    file = Path(name.rpartition(":")[0]).expanduser()
    if not (file.suffix == ".py" and file.is_file()):
        raise GaitError(
            f"encoder is {name or 'not given'}, but must be FILE.py:CLASS, of a file that exists. "
            "docs/experiments.md has the contract."
        )
    return file.resolve()


def given_encoder(name: str, designs: list[dict[str, Any]]) -> Given:
    """Check `FILE.py:CLASS`, built in each way, and digest every file that it reads."""
    entry, user_class = require_named(name), name.rpartition(":")[2]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), follow_parent) as pool:
        try:
            read = pool.submit(_files_read, name, designs).result()
        except BrokenProcessPool:
            raise GaitError(f"The encoder {name} ended its process when it was tried.") from None
    others = [path for path in read if path != entry and _is_the_users(path, entry.parent)]

    def digests() -> dict[str, str]:
        return {entry.name: whole_file_digest(entry)} | {
            os.path.relpath(path, entry.parent): digest([path.name, whole_file_digest(path)])
            for path in others
        }

    code = digests()
    return Given(name, user_class, code, lambda: digests() == code)


def _files_read(name: str, designs: list[dict[str, Any]]) -> set[Path]:
    collect_rarely()
    from gait.models.user_encoder import check_contract

    opened: set[str] = set()

    def note(event: str, arguments: tuple) -> None:
        is_path = event == "open" and isinstance(arguments[0], str | Path)
        if is_path and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            opened.add(os.path.abspath(arguments[0]))

    sys.addaudithook(note)
    for arguments in designs:
        check_contract(name, **arguments)
    sources = {
        importlib.util.source_from_cache(path) if f"{os.sep}__pycache__{os.sep}" in path else path
        for path in opened.copy()
    }
    return {Path(path).resolve() for path in sources if os.path.isfile(path)}


def _is_the_users(path: Path, folder: Path) -> bool:
    """Any code that is not installed, and other files that lie with the encoder or the run."""
    libraries = (Path(sysconfig.get_path("stdlib")).resolve(), PACKAGE.resolve())
    if {"site-packages", "dist-packages"} & {*path.parts} or {*libraries} & {*path.parents}:
        return False
    return path.suffix == ".py" or bool({folder, Path.cwd()} & {*path.parents[:-1]})
