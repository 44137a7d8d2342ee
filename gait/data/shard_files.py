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
from gait.data.reader import Intake, Piece, Reader
from gait.data.sources import Shard
from gait.files import atomic, write_text


class SavedPiece(NamedTuple):
    """Where a piece lies in its file: its paths as JSON, then its pictures."""

    file: Path
    offset: int
    paths_size: int
    pictures_size: int
    pictures: int

    def load(self, height: int) -> tuple[list[str], np.ndarray]:
        with open(self.file, "rb", buffering=0) as file:
            file.seek(self.offset)
            paths = json.loads(file.read(self.paths_size))
            pictures = np.frombuffer(zlib.decompress(file.read(self.pictures_size)), np.uint8)
        return paths, pictures.reshape(self.pictures, height, -1)


def read_shard(layout: Layout, height: int, folder: Path, shard: Shard) -> Path:
    return save_pieces(
        folder / shard.key(), layout, height, lambda reader: shard.visit(reader.visitor)
    )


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
            entries.append(
                [piece.placement, out.tell(), len(paths), len(pictures), len(piece.paths)]
            )
            out.write(paths + pictures)

        reader = Reader(layout.place, height, keep)
        feed(reader)
        reader.finish()
    write_text(contents, json.dumps({"pieces": entries, **vars(reader.intake)}, default=list))
    return file


def table_of_contents(file: Path) -> tuple[list[tuple[Placement, SavedPiece]], Intake]:
    found = json.loads(file.with_suffix(".json").read_bytes())
    pieces = [
        (Placement(SequenceId(*sequence), is_gei, above), SavedPiece(file, *where))
        for (sequence, is_gei, above), *where in found["pieces"]
    ]
    skipped, spoilt = list(map(tuple, found["skipped"])), set(map(tuple, found["spoilt"]))
    return pieces, Intake(found["used"], found["simulated"], skipped, spoilt, found["strays"])
