"""The one reader: files in, aligned pieces of sequences out, for training and for use alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np

from gait.data import alignment, pictures
from gait.data.archives import Visitor
from gait.data.layouts import Placement
from gait.data.pickles import read_array
from gait.data.pictures import Unusable
from gait.errors import GaitError
from gait.names import natural_key


@dataclass(frozen=True)
class Piece:
    """Files of one sequence that were found together, with a name for each of the `pictures`.

    Frames are [count, H, H / 8], one bit a pixel; a GEI is [1, H, W].
    """

    placement: Placement
    paths: list[str]
    pictures: np.ndarray


@dataclass
class Intake:
    """What was read. `skipped` holds (path, reason), and `strays` files that fit no pattern."""

    used: int = 0
    simulated: bool = False
    skipped: list[tuple[str, str]] = field(default_factory=list)
    spoilt: set[tuple[str, ...]] = field(default_factory=set)
    strays: list[str] = field(default_factory=list)


class Reader:
    """Hands a `Piece` to `keep` each time the files pass on to another sequence."""

    def __init__(
        self, place: Callable[[str], Placement | None], height: int, keep: Callable[[Piece], None]
    ) -> None:
        self.intake = Intake()
        self.visitor = Visitor(self._wants, self.take)
        self._place, self._height, self._keep = place, height, keep
        self._wanted: dict[str, Placement] = {}
        self._current: tuple[Placement, tuple[int, ...]] | None = None
        self._paths: list[str] = []
        self._masks: list[np.ndarray] = []

    def _wants(self, path: str) -> bool:
        placement = self._place(path)
        if placement is None:
            self.intake.strays.append(path)
        else:
            self._wanted[path] = placement
        return placement is not None

    def take(self, path: str, content: bytes) -> None:
        placement = self._wanted.pop(path, None) or self._place(path)
        assert placement is not None
        try:
            if path.lower().endswith(".pkl"):
                self.add_frames(placement, path, _pickled_frames(content))
                return
            picture = pictures.decode(path, content)
            self.intake.simulated |= picture.simulated
            if placement.is_gei:
                self.add_gei(placement, path, pictures.gei(picture.grey))
            else:
                self._add_frame(placement, path, picture.grey)
        except Unusable as reason:
            self._skip(placement, path, reason)

    def add_gei(self, placement: Placement, path: str, gei: np.ndarray) -> None:
        self.intake.used += 1
        self._keep(Piece(placement, [path], alignment.fit_gei(gei, self._height)[None]))

    def add_frames(self, placement: Placement, path: str, frames: np.ndarray) -> None:
        for number, frame in enumerate(frames):
            try:
                self._add_frame(placement, f"{path}[{number}]", frame)
            except Unusable as reason:
                self._skip(placement, f"{path}[{number}]", reason)

    def _skip(self, placement: Placement, path: str, reason: Unusable) -> None:
        self.intake.skipped.append((path, str(reason)))
        self.intake.spoilt.add(placement.sequence)

    def _add_frame(self, placement: Placement, path: str, grey: np.ndarray) -> None:
        mask = pictures.silhouette(grey)
        if cv2.countNonZero(mask) < alignment.LEAST_FOREGROUND:
            raise Unusable(pictures.NO_BODY)
        if (placement, mask.shape) != self._current:
            self.finish()
            self._current = (placement, mask.shape)
        # Whether frames of the aligned size really are aligned shows only over the whole walk.
        waits = alignment.could_be_aligned(mask.shape, self._height)
        self._masks.append(mask if waits else alignment.align(mask, self._height))
        self._paths.append(path)

    def finish(self) -> None:
        """Hand on the frames gathered so far."""
        if not self._masks or self._current is None:
            return
        placement, shape = self._current
        masks = np.stack(self._masks)
        if alignment.could_be_aligned(shape, self._height):
            masks = alignment.align_unless_aligned(masks)
        self.intake.used += len(masks)
        self._keep(Piece(placement, self._paths, np.packbits(masks >= 128, axis=2)))
        self._paths, self._masks = [], []


def _pickled_frames(content: bytes) -> np.ndarray:
    try:
        frames = read_array(content)
    except ValueError as error:
        raise Unusable(f"not a pickle of silhouettes: {error}") from None
    if frames.ndim != 3 or not frames.size:
        raise Unusable("not a pickle of silhouettes: its shape is not [frames, height, width]")
    return np.ascontiguousarray(pictures.as_bytes(frames))


def join(pieces: Iterable[tuple[list[str], np.ndarray]], is_gei: bool) -> np.ndarray:
    """One sequence's pictures in frame order, from (paths, pictures) found in any places."""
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
    return np.stack([found[name][1] for name in sorted(found, key=natural_key)])


def _frame_name(path: str) -> str:
    name = path.rpartition("/")[2]
    return name if name.endswith("]") else name.rpartition(".")[0]
