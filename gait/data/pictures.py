"""From a picture file to a silhouette or a GEI, light on dark, or to the reason it is neither."""

import io
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from gait.errors import GaitError

MOST_PIXELS = 40_000_000
FORMATS = ("PNG", "JPEG", "BMP", "TIFF")
SIMULATED_MARK = "multiview-gait simulator"
NO_BODY = "no body in the picture"
PHOTOGRAPH = "a {} photograph, not a silhouette"


class Unusable(Exception):
    """A file that is skipped; the message is the reason."""


class Picture(NamedTuple):
    grey: np.ndarray
    simulated: bool


def decode(name: str, content: bytes) -> Picture:
    if not content:
        raise Unusable("an empty file")
    too_large = f"{name} is too large: the limit is {MOST_PIXELS:,} pixels."
    try:
        image = Image.open(io.BytesIO(content), formats=FORMATS)
        if image.width * image.height > MOST_PIXELS:
            raise GaitError(too_large)
        return Picture(_grey(image), image.info.get("Software") == SIMULATED_MARK)
    except Image.DecompressionBombError:
        raise GaitError(too_large) from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError):
        raise Unusable("cut off, or not a picture") from None


def _grey(image: Image.Image) -> np.ndarray:
    if image.mode == "L":
        return np.frombuffer(image.tobytes(), np.uint8).reshape(image.height, image.width)
    if image.mode == "1":
        return np.asarray(image.convert("L"))
    if image.mode.startswith(("I", "F")):
        return as_bytes(np.asarray(image))
    red, green, blue, alpha = cv2.split(np.asarray(image.convert("RGBA")))
    value = np.maximum(np.maximum(red, green), blue)
    if alpha.min() < alpha.max():
        # Transparency is the mask, unless what shows is itself a picture in shades of grey.
        shown = alpha == alpha.max()
        is_cut_out = np.ptp(value[shown]) == 0 or (red != blue)[shown].mean() > 0.5
        return alpha if is_cut_out else cv2.multiply(value, alpha, scale=1 / 255)
    tinted = value - np.minimum(np.minimum(red, green), blue) > 24
    if not tinted.any():
        return value
    # A mask may be drawn in any two colours; a photograph has many.
    grey = np.asarray(image.convert("L"))
    if np.sort(np.bincount(grey.ravel() // 16))[-2:].sum() < 0.97 * grey.size:
        raise Unusable(PHOTOGRAPH.format("colour"))
    return grey


def as_bytes(values: np.ndarray) -> np.ndarray:
    """Values that run to 1, 255 or 65535, as 0..255."""
    if values.dtype == np.uint8:
        return values
    top = values.max(initial=0)
    scale = 255 if top <= 1 else 1 if top <= 255 else 1 / 257
    return np.rint(values.astype(np.float32) * scale).clip(0, 255).astype(np.uint8)


def _light_on_dark(grey: np.ndarray, middle: float) -> np.ndarray:
    if grey[0, 0] <= middle and grey[0, -1] <= middle:
        return grey
    border = np.concatenate([grey[0], grey[:, 0], grey[:, -1]])
    return 255 - grey if (border > middle).mean() > 0.5 else grey


def silhouette(grey: np.ndarray) -> np.ndarray:
    """The body as 255 on 0, whatever two levels the picture uses."""
    darkest, lightest, _, _ = cv2.minMaxLoc(grey)
    middle = (darkest + lightest) / 2
    mask = _light_on_dark(cv2.threshold(grey, middle, 255, cv2.THRESH_BINARY)[1], 127)
    body = cv2.countNonZero(mask)
    if cv2.countNonZero(grey) != body or darkest > 0:
        quarter = (lightest - darkest) / 4
        between = cv2.countNonZero(
            cv2.inRange(grey, np.array(middle - quarter), np.array(middle + quarter))
        )
        if body and between > body / 2:
            raise Unusable("a grey photograph or a GEI, not a silhouette frame")
    return mask


def is_blurred(grey: np.ndarray) -> bool:
    """Whether it has grey areas, as a GEI has. A silhouette is grey along its edge at most."""
    between = cv2.inRange(grey, np.array(10), np.array(245))
    return cv2.countNonZero(cv2.erode(between, np.ones((3, 3), np.uint8))) > 0.006 * len(grey) ** 2


def gei(grey: np.ndarray) -> np.ndarray:
    """A gait energy image, checked to show one upright, centred body."""
    if grey.min() == grey.max():
        raise Unusable(NO_BODY)
    grey = _light_on_dark(grey, 127)
    height, width = grey.shape
    if min(np.median(grey[:, 0]), np.median(grey[:, -1])) > 24:
        raise Unusable(PHOTOGRAPH.format("grey"))
    columns = grey.sum(0, dtype=np.int64)
    off_centre = abs(columns @ np.arange(width) / columns.sum() - width / 2) > 0.2 * height
    lit_rows = np.flatnonzero(grey.max(1) > 16)
    if grey.max() < 170 or off_centre or np.ptp(lit_rows) < 0.75 * height:
        raise Unusable("not a GEI: an average of frames that were not aligned, or one raw frame")
    return grey
