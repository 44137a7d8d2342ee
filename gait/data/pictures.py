"""From a picture file to its grey levels, upright, or to the reason that it cannot be used."""

import io
from typing import NamedTuple

import cv2
import kornia_rs
import numpy as np
from PIL import Image, ImageOps

from gait.errors import GaitError

MOST_PIXELS = 40_000_000
FORMATS = ("PNG", "JPEG", "BMP", "TIFF")
SIMULATED_MARK = "multiview-gait simulator"
NO_BODY = "no body in the picture"
PHOTOGRAPH = "a {} photograph, not a silhouette"
COLOUR_MAPPED = "a colour-mapped GEI; save it in grey, as with imsave(..., cmap='gray')"
MOST_COLOURED_LABELS = 64


class Unusable(Exception):
    """A file that is skipped; the message is the reason."""


class Picture(NamedTuple):
    grey: np.ndarray
    simulated: bool = False
    is_coloured: bool = False


def decode(name: str, content: bytes) -> Picture:
    if not content:
        raise Unusable("an empty file")
    too_large = f"{name} is too large: the limit is {MOST_PIXELS:,} pixels."
    try:
        image = Image.open(io.BytesIO(content), formats=FORMATS)
        if image.width * image.height > MOST_PIXELS:
            raise GaitError(too_large)
        simulated = image.info.get("Software") == SIMULATED_MARK
        has_tags, stored_as = "exif" in image.info, [tile.args for tile in image.tile or ()]
        if image.format == "PNG" and stored_as == ["L"] and not has_tags:
            return Picture(_grey_png(content, image.height, image.width), simulated)
        grey, is_coloured = _grey(ImageOps.exif_transpose(image) if has_tags else image)
        return Picture(grey, simulated, is_coloured)
    except Image.DecompressionBombError:
        raise GaitError(too_large) from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError):
        raise Unusable("cut off, or not a picture") from None


def _grey_png(content: bytes, height: int, width: int) -> np.ndarray:
    """As data sets store masks. Pillow and OpenCV take six times as long over their long runs."""
    try:
        grey: np.ndarray = kornia_rs.io.decode_image_png_u8(content, (height, width), "mono")
    except Exception as error:  # it raises nothing narrower
        raise ValueError from error
    return grey[..., 0]


def _grey(image: Image.Image) -> tuple[np.ndarray, bool]:
    """The levels, and whether they stand for colours."""
    if image.mode in ("L", "1"):
        return np.asarray(image.convert("L")), False
    if image.mode.startswith(("I", "F")):
        return as_bytes(np.asarray(image)), False
    red, green, blue, alpha = cv2.split(np.asarray(image.convert("RGBA")))
    value = np.maximum(np.maximum(red, green), blue)
    if alpha.min() < alpha.max():
        # Transparency is the mask, unless what shows is itself a picture in shades of grey.
        shown = alpha == alpha.max()
        is_cut_out = np.ptp(value[shown]) == 0 or (red != blue)[shown].mean() > 0.5
        return (alpha if is_cut_out else cv2.multiply(value, alpha, scale=1 / 255)), False
    tinted = value - np.minimum(np.minimum(red, green), blue) > 24
    if not tinted.any():
        return value, False
    # A mask may be drawn in any two colours, or in one for each part of the body.
    grey = np.asarray(image.convert("L"))
    has_two = np.sort(np.bincount(grey.ravel() // 16))[-2:].sum() >= 0.97 * grey.size
    if has_two or (image.getcolors(MOST_COLOURED_LABELS) and is_flat(grey, grey[0, 0])):
        return grey, True
    sides = np.concatenate([grey[:, 0], grey[:, -1]]).astype(int)
    has_plain_sides = (abs(sides - np.median(sides)) <= 4).mean() > 0.9
    is_mapped = has_plain_sides and (image.getcolors(256) or value[:, 0].mean() > 24)
    raise Unusable(COLOUR_MAPPED if is_mapped else PHOTOGRAPH.format("colour"))


def is_flat(grey: np.ndarray, background: int) -> bool:
    """Whether all but the background is in areas of one level each, as labels are."""
    inner, shown = grey[:-1, :-1], grey[:-1, :-1] != background
    level = (inner == grey[1:, :-1]) & (inner == grey[:-1, 1:])
    between = shown & (inner != (grey.max() if background < 128 else grey.min()))
    return bool((level & between).sum() >= 0.5 * between.sum())


def as_bytes(values: np.ndarray) -> np.ndarray:
    """Values that run to 1, 255 or 65535, as 0..255."""
    if values.dtype == np.uint8:
        return values
    top = values.max(initial=0)
    scale = 255 if top <= 1 else 1 if top <= 255 else 1 / 257
    return np.rint(values.astype(np.float32) * scale).clip(0, 255).astype(np.uint8)
