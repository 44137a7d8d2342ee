"""From a segmenter's masks to the frames that show one whole walker, judged over the whole walk."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from gait.data import alignment
from gait.data.pictures import NO_BODY, Unusable

LEAST_HEIGHT = 16
# As `alignment.SPECKS`, but a smaller figure nearby is not taken for a loose part.
STRAYS = (*alignment.SPECKS[:2], (0.35, 0.15))
# Where the whole walk is speckled, a dot is noise however near it lies.
DOTS = (0.003, -np.inf)
MOST_SAMPLES = 16

PARTIAL = "the body is partly outside the picture"
BROKEN = "the body is broken, or joined to something else"
CROWDED = "a second person is in the picture"
HARMLESS = (NO_BODY, PARTIAL, BROKEN, CROWDED)


class Mask:
    """A frame's mask at one bit a pixel, so that a long walk fits in memory."""

    def __init__(self, name: str, mask: np.ndarray) -> None:
        self.name, self.shape = name, mask.shape
        _, self._top, _, height = cv2.boundingRect(mask)
        self._rows = np.packbits(mask[self._top : self._top + height], axis=1)

    def pixels(self) -> np.ndarray:
        mask = np.zeros(self.shape, np.uint8)
        rows = mask[self._top : self._top + len(self._rows)]
        np.multiply(np.unpackbits(self._rows, axis=1, count=self.shape[1]), 255, out=rows)
        return mask


class _Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def is_beside(self, other: "_Box") -> bool:
        return self.left >= other.left + other.width or other.left >= self.left + self.width


@dataclass
class _Body:
    name: str
    frame: tuple[int, ...]
    box: _Box
    area: int
    aligned: np.ndarray
    fault: str

    @property
    def centre(self) -> float:
        return self.box.left + self.box.width / 2


def tidy(masks: Sequence[Mask], height: int) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The aligned frames by name, and why each of the others is left out.

    Raises `Unusable` if the walk as a whole is not one person's.
    """
    samples = [mask.pixels() for mask in masks[:: -(-len(masks) // MOST_SAMPLES)]]
    scenery = _scenery(samples) if len({mask.shape for mask in masks}) == 1 else None
    is_speckled = np.median([len(_outlines(sample)) for sample in samples]) > 12
    strays = (DOTS, *STRAYS) if is_speckled else STRAYS
    bodies = [body for mask in masks if (body := _find_body(mask, scenery, strays, height))]
    if not bodies:
        raise Unusable("only speckle or noise, and no body")
    areas = np.sort([body.area for body in bodies])
    usual_area = areas[np.searchsorted(areas.cumsum(), areas.sum() / 2)]
    bodies = [body for body in bodies if body.area >= 0.1 * usual_area]
    if sum(body.fault == CROWDED for body in bodies) > 0.2 * len(bodies):
        raise Unusable("two people in the picture; mask each apart")
    _require_one_series(bodies)
    _mark_partial(bodies)
    _mark_broken([body for body in bodies if not body.fault])
    whole = [body for body in bodies if not body.fault]
    if whole and np.median([body.box.height / body.box.width for body in whole]) < 0.9:
        raise Unusable("no upright body: the shape is wider than it is tall")
    if not whole or len(whole) < sum(body.fault == BROKEN for body in bodies):
        raise Unusable("no whole body: it is cut off by the picture's edge, or in pieces")
    left_out = {mask.name: NO_BODY for mask in masks} | {body.name: body.fault for body in bodies}
    return {b.name: b.aligned for b in whole}, {name: why for name, why in left_out.items() if why}


def _outlines(mask: np.ndarray) -> Sequence[np.ndarray]:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _scenery(samples: list[np.ndarray]) -> np.ndarray | None:
    """What stays in one place while somebody else walks by it, such as a bystander."""
    still = np.sum([sample > 0 for sample in samples], 0, np.uint8) >= 0.9 * len(samples)
    if len(samples) < 8 or still.sum() < alignment.LEAST_FOREGROUND:
        return None
    times_apart = np.zeros(still.shape, np.uint8)
    for sample in samples:
        count, labels, stats, _ = cv2.connectedComponentsWithStats(sample)
        stillness = np.bincount(labels[still], minlength=count) / stats[:, 4].clip(1)
        large = [n for n in range(1, count) if stats[n, 4] >= alignment.LEAST_FOREGROUND]
        boxes = {number: _Box(*stats[number, :4]) for number in large}
        for number in (each for each in large if stillness[each] > 0.7):
            # A walker on the spot is still too, but then nothing as large is beside them.
            rivals = [n for n in large if n != number and stats[n, 4] > 0.5 * stats[number, 4]]
            if any(stillness[n] < 0.3 for n in rivals) and all(
                boxes[number].is_beside(boxes[n]) for n in rivals
            ):
                times_apart += labels == number
    scenery = (times_apart >= 0.25 * len(samples)).view(np.uint8)
    return scenery if scenery.any() else None


def _find_body(
    frame: Mask, scenery: np.ndarray | None, strays: alignment.SpeckRule, height: int
) -> _Body | None:
    mask = frame.pixels()
    if scenery is not None:
        mask[scenery > 0] = 0
    outlines = _outlines(mask)
    if not outlines:
        return None
    largest = max(outlines, key=cv2.contourArea)
    core, core_area = _Box(*cv2.boundingRect(largest)), cv2.contourArea(largest)
    if core.height < LEAST_HEIGHT / 2:
        return None
    if len(outlines) > 1:
        cv2.drawContours(mask, alignment.specks(outlines, strays), -1, (0,), cv2.FILLED)
    box, area = _Box(*cv2.boundingRect(mask)), cv2.countNonZero(mask)
    rows, thickness = (
        mask[box.top : box.top + box.height],
        2 * core_area / cv2.arcLength(largest, True),
    )
    if box.height < LEAST_HEIGHT or thickness < 0.025 * box.height or area < 0.7 * core_area:
        return None
    fault = ""
    for other in (each for each in outlines if cv2.contourArea(each) >= 0.35 * core_area):
        beside = _Box(*cv2.boundingRect(other))
        if beside.is_beside(core) and beside.height >= 0.6 * box.height:
            fault = CROWDED
    if not fault and area < 0.1 * box.width * box.height:
        return None
    if scenery is not None:
        hidden = scenery[box.top : box.top + box.height, box.left : box.left + box.width].sum()
        fault = fault or (BROKEN if hidden > 0.15 * area else "")
    if rows.shape[1] < 1.2 * box.height:
        # Alignment rounds the picture's width down, which would slim the body in a narrow crop.
        # The margin varies, since a walker in a scene falls anywhere between two pixels.
        rows = alignment.columns(rows, -box.height - area % box.height, 4 * box.height)
    return _Body(frame.name, frame.shape, box, area, alignment.align_rows(rows, height), fault)


def _mark_partial(bodies: list[_Body]) -> None:
    """An edge cuts a body in a picture of the scene, and merely fits it in a crop."""
    tall = np.median([body.box.height for body in bodies])
    travels = np.ptp([body.centre for body in bodies]) > 0.5 * tall
    is_scene = travels and len({body.frame[1] for body in bodies}) == 1
    has_room = np.median([body.box.height / body.frame[0] for body in bodies]) < 0.85
    for body in bodies:
        (left, top, width, height), (rows, columns) = body.box, body.frame
        at_side, at_end = left == 0 or left + width == columns, top == 0 or top + height == rows
        if (is_scene and at_side) or (has_room and at_end):
            body.fault = body.fault or PARTIAL


def _mark_broken(bodies: list[_Body]) -> None:
    """A body's height changes slowly, even as it comes towards the camera."""
    heights = [body.box.height for body in bodies]
    for at, body in enumerate(bodies):
        usual = np.median(heights[max(at - 7, 0) : at + 8])
        body.fault = "" if 0.8 < body.box.height / usual < 1.2 else BROKEN


def _series(bodies: list[_Body]) -> Iterator[tuple[str, list[_Body]]]:
    """Frames by their name without its last number."""
    found: dict[str, list[_Body]] = {}
    for body in bodies:
        name = body.name.rpartition("/")[2].rpartition(".")[0].lower()
        found.setdefault(re.sub(r"[0-9]+(?=[^0-9]*$)", "", name), []).append(body)
    return ((name, frames) for name, frames in found.items() if len(frames) >= 4)


def _require_one_series(bodies: list[_Body]) -> None:
    """Names that differ only in digits may be times of day, so those also need a jump."""
    for (name, before), (other, after) in pairwise(_series(bodies)):
        in_letters = re.sub("[0-9]", "", name) != re.sub("[0-9]", "", other)
        if in_letters or abs(before[-1].centre - after[0].centre) > 0.4 * after[0].box.height:
            first, second = (frames[0].name.rpartition("/")[2] for frames in (before, after))
            raise Unusable(f"two walks in one folder ({first}, {second}); give each its own")
