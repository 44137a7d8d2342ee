"""A shard that has been read, waiting on disk to be joined with the others.

It is two files: the pieces end to end, and then a table of contents, which marks it as finished.
"""

import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gait.data.layouts import Layout, Placement, SequenceId
from gait.data.reader import HARMLESS, Piece, Reader
from gait.data.sources import Shard
from gait.files import atomic, write_text


class SavedPiece(NamedTuple):
    """Where a piece lies in its file: its paths as JSON, then its pictures."""

    placement: Placement
    file: Path
    offset: int
    paths_size: int
    pictures_size: int
    pictures: int
    skipped: list[list[str]]
    refusal: str
    simulated: bool

    @property
    def unusable(self) -> list[list[str]]:
        return [each for each in self.skipped if each[1] not in HARMLESS]

    def load(self, height: int) -> tuple[list[str], np.ndarray]:
        with open(self.file, "rb", buffering=0) as file:
            file.seek(self.offset)
            paths = json.loads(file.read(self.paths_size))
            pictures = np.frombuffer(zlib.decompress(file.read(self.pictures_size)), np.uint8)
        return paths, pictures.reshape(self.pictures, height, -1)


def read_shard(layout: Layout, height: int, folder: Path, shard: Shard) -> Path:
    return save_pieces(folder / shard.key(), layout, height, lambda r: shard.visit(r.visitor))


def save_pieces(file: Path, layout: Layout, height: int, feed: Callable[[Reader], None]) -> Path:
    """Write what `feed` gives the reader into `file`, unless that was finished before."""
    contents = file.with_suffix(".json")
    if contents.exists():
        return file
    cv2.setNumThreads(0)
    entries = []
    with atomic(file) as scratch, scratch.open("wb") as out:

        def keep(piece: Piece) -> None:
            paths = json.dumps(piece.paths).encode()
            # GEIs are not worth compressing; frames shrink to a quarter.
            pictures = zlib.compress(piece.pictures.tobytes(), 0 if piece.placement.is_gei else 1)
            where = [out.tell(), len(paths), len(pictures), len(piece.paths)]
            entries.append([piece.placement, *where, piece.skipped, piece.refusal, piece.simulated])
            out.write(paths + pictures)

        reader = Reader(layout, height, keep)
        feed(reader)
        reader.finish()
    write_text(contents, json.dumps({"pieces": entries, "strays": reader.strays}))
    return file


def table_of_contents(file: Path) -> tuple[list[SavedPiece], list[str]]:
    """The pieces, and the files that fit no pattern."""
    found = json.loads(file.with_suffix(".json").read_bytes())
    pieces = [
        SavedPiece(Placement(SequenceId(*sequence), is_gei, above), file, *rest)
        for (sequence, is_gei, above), *rest in found["pieces"]
    ]
    return pieces, found["strays"]
