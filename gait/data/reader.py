"""The one reader: files in, aligned walks out, for training and for use alike."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np

from gait.data import alignment, geis, levels, pictures, tidying
from gait.data.archives import Visitor
from gait.data.layouts import Layout, Placement
from gait.data.pickles import read_array
from gait.data.pictures import Picture, Unusable
from gait.errors import GaitError
from gait.names import natural_key

LEAST_FRAMES = 4
TOO_SHORT = f"a walk of under {LEAST_FRAMES} frames"
EMPTY = "a walk with no usable picture"
HARMLESS = (*tidying.HARMLESS, TOO_SHORT)
"""Reasons to leave a frame out that any recording has, and that say nothing against the source."""
SAMPLES = 5
LARGE_FILE = 2**18


@dataclass
class Piece:
    """Files of one sequence that were found together, with a name for each of the `pictures`.

    Frames are [count, H, H / 8], one bit a pixel; a GEI is [1, H, W]. `skipped` holds (path,
    reason), and `refusal` why none of it is kept.
    """

    placement: Placement
    paths: list[str] = field(default_factory=list)
    pictures: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 0), np.uint8))
    skipped: list[tuple[str, str]] = field(default_factory=list)
    refusal: str = ""
    simulated: bool = False


class _File(NamedTuple):
    path: str
    size: int
    load: Callable[[], Picture]


class Pictures:
    """The files of one walk, which are decoded only once all are there."""

    def __init__(self) -> None:
        self.files: list[_File] = []

    def add(self, path: str, content: bytes | OSError) -> None:
        if isinstance(content, OSError):
            self.add_unusable(path, f"cannot be read: {content.strerror}")
        elif path.lower().endswith(".pkl"):
            try:
                is_marked = content.endswith(pictures.SIMULATED_MARK.encode())
                self.add_frames(path, _pickled_frames(content), is_marked)
            except Unusable as reason:
                self.add_unusable(path, str(reason))
        elif len(content) > LARGE_FILE:  # bitmaps, of which a long walk would fill the memory
            packed = zlib.compress(content, 1)
            self.files.append(
                _File(path, len(packed), lambda: pictures.decode(path, zlib.decompress(packed)))
            )
        else:
            self.files.append(_File(path, len(content), partial(pictures.decode, path, content)))

    def add_frames(self, path: str, frames: Iterable[np.ndarray], simulated: bool = False) -> None:
        for number, frame in enumerate(frames):
            self.files.append(_File(f"{path}[{number}]", 0, partial(Picture, frame, simulated)))

    def add_unusable(self, path: str, reason: str) -> None:
        def refuse() -> Picture:
            raise Unusable(reason)

        self.files.append(_File(path, 0, refuse))

    @cached_property
    def _samples(self) -> list[np.ndarray]:
        """From the larger files, since a frame without a body is small."""
        middle = np.median([file.size for file in self.files])
        larger, found = [file for file in self.files if file.size >= middle], []
        for file in larger[len(larger) // (2 * SAMPLES) :: -(-len(larger) // SAMPLES)]:
            try:
                found.append(file.load().grey)
            except Unusable:
                continue  # reported when it is read
        return found

    def levels(self, *more: np.ndarray) -> levels.Levels:
        greys = [grey for grey in self._samples if levels.plain_mask(grey) is None]
        return levels.find_levels([*greys, *more])

    def are_geis(self) -> bool:
        return levels.are_geis(self._samples, len(self.files))


def read_gei(placement: Placement, walk: Pictures, height: int, tidy: bool) -> Piece:
    """Several files are copies of one picture, which `join` checks."""
    piece, found = Piece(placement), []
    for file in walk.files:
        try:
            picture = file.load()
            piece.simulated |= picture.simulated
            found.append(geis.read(picture, height, tidy))
            piece.paths.append(file.path)
        except Unusable as reason:
            piece.skipped.append((file.path, str(reason)))
    piece.pictures = np.stack(found) if found else piece.pictures
    return piece


def read_frames(
    placement: Placement, walk: Pictures, height: int, tidy: bool, by_area: bool = False
) -> Piece:
    """With `tidy`, only frames of one whole walker are kept, and only if there are enough."""
    piece, waiting, aligned, names = Piece(placement), [], {}, []
    for name, mask in _masks(walk, piece):
        names.append(name)
        # Whether frames of the aligned size really are aligned shows only over the whole walk.
        if tidy or alignment.could_be_aligned(mask.shape, height):
            waiting.append(tidying.Mask(name, mask))
        else:
            aligned[name] = alignment.align(mask, height, by_area)
    try:
        if waiting:
            aligned |= _align(waiting, piece, height, tidy, by_area)
            aligned = {name: aligned[name] for name in names if name in aligned}
        if aligned:
            piece.pictures = np.packbits(np.stack([*aligned.values()]) >= 128, axis=2)
        if tidy and aligned:
            geis.require_whole(alignment.energy_image(piece.pictures))
        if tidy and 0 < len(aligned) < LEAST_FRAMES:
            raise Unusable(TOO_SHORT)
        piece.paths = [*aligned]
    except Unusable as reason:
        piece.refusal, piece.pictures = str(reason), piece.pictures[:0]
        listed = {name for name, _ in piece.skipped}
        piece.skipped += [(name, piece.refusal) for name in names if name not in listed]
    return piece


def _masks(walk: Pictures, piece: Piece) -> Iterable[tuple[str, np.ndarray]]:
    """Each frame in order as 255 on 0. The others are noted in `piece`."""
    found, are_geis = None, False
    for file in sorted(walk.files, key=lambda file: natural_key(_frame_name(file.path))):
        try:
            picture = file.load()
            piece.simulated |= picture.simulated
            if (mask := levels.plain_mask(picture.grey)) is None:
                if found is None:
                    found, are_geis = walk.levels(picture.grey), walk.are_geis()
                if are_geis:
                    raise Unusable(levels.GREY_FRAME)
                mask = levels.require_mask(picture.grey, found)
            if cv2.countNonZero(mask) < alignment.LEAST_FOREGROUND:
                raise Unusable(pictures.NO_BODY)
        except Unusable as reason:
            piece.skipped.append((file.path, str(reason)))
        else:
            yield file.path, mask


def _align(
    masks: list[tidying.Mask], piece: Piece, height: int, tidy: bool, by_area: bool
) -> dict[str, np.ndarray]:
    """Frames that are aligned already pass unchanged: twice would blur and shift them."""
    aligned = {}
    shape, *other_shapes = {mask.shape for mask in masks}
    if not other_shapes and alignment.could_be_aligned(shape, height):
        frames = np.stack([mask.pixels() for mask in masks])
        if alignment.are_aligned(frames):
            frames = alignment.middle_columns(frames, height)
            aligned = {mask.name: frame for mask, frame in zip(masks, frames, strict=True)}
    if not tidy:
        return aligned or {
            mask.name: alignment.align(mask.pixels(), height, by_area) for mask in masks
        }
    kept, left_out = tidying.tidy(masks, height)
    piece.skipped += left_out.items()
    return {name: aligned.get(name, frame) for name, frame in kept.items()}


class Reader:
    """Hands a `Piece` to `keep` each time the files pass on to another sequence."""

    def __init__(self, layout: Layout, height: int, keep: Callable[[Piece], None]) -> None:
        self.strays: list[str] = []
        """The files that fit no pattern."""
        self.visitor = Visitor(self._wants, self.take)
        self._layout, self._height, self.keep = layout, height, keep
        self._wanted: dict[str, Placement] = {}
        self._current: Placement | None = None
        self._walk = Pictures()

    def _wants(self, path: str) -> bool:
        placement = self._layout.place(path)
        if placement:
            self._wanted[path] = placement
        elif not self._layout.ignores(path):
            self.strays.append(path)
        return placement is not None

    def take(self, path: str, content: bytes | OSError) -> None:
        placement = self._wanted.pop(path)
        if placement != self._current:
            self.finish()
            self._current = placement
        self._walk.add(path, content)

    def read(self, placement: Placement, walk: Pictures) -> None:
        read = read_gei if placement.is_gei else partial(read_frames, by_area=self._layout.by_area)
        self.keep(read(placement, walk, self._height, self._layout.is_untidy))

    def finish(self) -> None:
        """Hand on the files gathered so far."""
        walk, self._walk = self._walk, Pictures()
        if walk.files and self._current:
            self.read(self._current, walk)


def _pickled_frames(content: bytes) -> np.ndarray:
    try:
        frames = read_array(content)
    except ValueError as error:
        raise Unusable(f"not a pickle of silhouettes: {error}") from None
    if frames.ndim != 3 or not frames.size:
        raise Unusable("not a pickle of silhouettes: its shape is not [frames, height, width]")
    return np.ascontiguousarray(pictures.as_bytes(frames))


def join(pieces: Iterable[tuple[list[str], np.ndarray]], is_gei: bool) -> np.ndarray:
    """One sequence's pictures in frame order, each once, from (paths, pictures)."""
    found: dict[str, tuple[str, np.ndarray]] = {}
    for paths, stack in pieces:
        for path, picture in zip(paths, stack, strict=True):
            name = "" if is_gei else _frame_name(path)
            first_path, first = found.setdefault(name, (path, picture))
            if first is not picture and not np.array_equal(first, picture):
                raise GaitError(
                    f"{first_path} and {path} differ, yet stand for the same picture of the same "
                    "walk. Point at one copy of the data, or name what tells them apart in the "
                    "layout."
                )
    # Each piece is in order, and a sequence of frames comes as one piece.
    return np.stack([picture for _, picture in found.values()])


def _frame_name(path: str) -> str:
    name = path.rpartition("/")[2]
    return name if name.endswith("]") else name.rpartition(".")[0]
