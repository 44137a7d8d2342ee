"""What the grey levels of a walk's pictures mean: a mask, a parser's labels, or GEIs."""

from dataclasses import dataclass

import cv2
import numpy as np

from gait.data.pictures import Unusable, is_flat

MOST_LABELS = 64
GREY_FRAME = "a grey photograph or a GEI, not a silhouette frame"
_SQUARE = np.ones((3, 3), np.uint8)


def plain_mask(grey: np.ndarray) -> np.ndarray | None:
    """The body as 255 on 0, if the picture has no other levels."""
    if cv2.countNonZero(grey) != cv2.countNonZero(
        cv2.threshold(grey, 254, 1, cv2.THRESH_BINARY)[1]
    ):
        return None
    if not (grey[0, 0] or grey[0, -1]):
        return grey
    return 255 - grey if np.median(_border(grey)) > 127 else grey


def _border(grey: np.ndarray) -> np.ndarray:
    return np.concatenate([grey[0], grey[:, 0], grey[:, -1]])


@dataclass(frozen=True)
class Levels:
    """The body lies past half the way from `background` to `body`, or has any label but `void`."""

    background: int
    body: int
    has_labels: bool = False
    void: int | None = None

    def contrast(self, grey: np.ndarray) -> np.ndarray:
        """0 for the background, and 255 for the body."""
        scale = 255 / ((self.body - self.background) or 255)
        ramp = np.rint((np.arange(256) - self.background) * scale).clip(0, 255)
        if self.has_labels:
            ramp = np.where(np.isin(np.arange(256), [self.background, self.void or -1]), 0, 255)
        return cv2.LUT(grey, ramp.astype(np.uint8))

    def mask(self, grey: np.ndarray) -> np.ndarray:
        """The body as 255 on 0."""
        return cv2.threshold(self.contrast(grey), 127, 255, cv2.THRESH_BINARY)[1]


def find_levels(samples: list[np.ndarray]) -> Levels:
    """From some of one walk's pictures."""
    background = int(np.median(np.concatenate([_border(grey) for grey in samples])))
    counts = np.sum([np.bincount(grey.ravel(), minlength=256) for grey in samples], 0)
    used = np.flatnonzero(counts)
    body = int(used[abs(used - background).argmax()])
    others = [int(level) for level in used if level != background]
    if not 1 < len(others) <= MOST_LABELS:
        return Levels(background, body)

    def rows_filled(level: int) -> np.ndarray:
        """For each row of each sample, the pixels that lie inside an area of this level."""
        inside = (cv2.erode((grey == level).view(np.uint8), _SQUARE) for grey in samples)
        return np.concatenate([area.sum(1) for area in inside])

    filled = {level: rows_filled(level) for level in others}
    solid = [level for level in others if filled[level].sum() > 0.15 * counts[level]]
    anything = sum(filled[level] for level in solid)
    if not solid or solid == [body] or not any(is_flat(grey, background) for grey in samples):
        return Levels(background, body)
    # A background subtractor marks shadows in grey, beside a white body of the full height.
    is_whole = np.count_nonzero(filled[body]) >= 0.7 * np.count_nonzero(anything)
    if (
        is_whole
        and len(others) <= 3
        and body in solid
        and counts[body] >= 0.3 * counts[others].sum()
    ):
        return Levels(background, body)
    # A thin, bright line around darker labels is where the segmenter was told not to care.
    is_void = body not in solid and abs(body - background) > 200
    return Levels(background, body, has_labels=True, void=body if is_void else None)


def require_mask(grey: np.ndarray, levels: Levels) -> np.ndarray:
    """One frame's mask, unless much of it is neither body nor background."""
    mask = levels.mask(grey)
    between = cv2.inRange(levels.contrast(grey), np.array(64), np.array(191))
    # Only areas count: edges may be soft, and shadows have a level of their own.
    is_area = cv2.countNonZero(cv2.erode(between, _SQUARE)) > max(cv2.countNonZero(mask) / 3, 99)
    if is_area and not is_flat(grey, levels.background):
        raise Unusable(GREY_FRAME)
    return mask


def are_geis(samples: list[np.ndarray], count: int) -> bool:
    """Whether a folder's `count` pictures are GEIs, rather than frames with soft edges.

    A GEI from the front is much like a soft frame, so more smear is asked of pictures that come
    as frames do: many of them, or in several sizes.
    """
    greys = [grey for grey in samples if plain_mask(grey) is None]
    if 2 * len(greys) <= len(samples) or (levels := find_levels(greys)).has_labels:
        return False
    are_crops = count >= 4 and len({grey.shape for grey in greys}) > 2
    least = 0.25 if are_crops else 0.13 if count >= 16 else 0.055
    return bool(np.median([_smear(levels.contrast(grey)) for grey in greys]) > least)


def _smear(contrast: np.ndarray) -> float:
    """The share of a body that no blur of a silhouette explains, as moving limbs leave it."""
    lit = cv2.morphologyEx((contrast > 24).view(np.uint8), cv2.MORPH_OPEN, _SQUARE)
    left, top, width, height = cv2.boundingRect(lit)
    body = contrast[top : top + height, left : left + width]
    if height < 16 or np.count_nonzero(np.bincount(body.ravel())) <= 3:  # at most a shadow
        return 0
    between = cv2.erode(cv2.inRange(body, np.array(10), np.array(245)), _SQUARE)
    if cv2.countNonZero(between) < 0.006 * height**2:  # grey along its edge at most
        return 0
    size = (max(1, round(128 * width / height)), 128)
    body = np.pad(cv2.resize(body, size, interpolation=cv2.INTER_AREA), 8).astype(np.float32) / 255
    mask = (body > 0.5).astype(np.float32)
    blurs = (cv2.GaussianBlur(mask, (0, 0), sigma) for sigma in (0.3, 0.8, 1.3, 2, 3))
    return float(min(abs(blur - body).sum() for blur in blurs) / body.sum())
