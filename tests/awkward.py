"""One simulated walk in the forms that people's masks have."""

import cv2
import numpy as np
from PIL import Image

from tests.sources import encode, masks

ROWS, COLUMNS = 200, 420


def scene(seed=0, frames=24):
    """A walker who crosses a wide picture from right to left."""
    placed = []
    for number, mask in enumerate(masks(seed, frames, 128)):
        frame, left = np.zeros((ROWS, COLUMNS), np.uint8), 240 - 9 * number
        frame[60:188, left : left + mask.shape[1]] = mask
        placed.append(frame)
    return placed


def _dots(rng, share, levels=(255,)):
    return (rng.random((ROWS, COLUMNS)) < share) * rng.choice(np.uint8(levels), (ROWS, COLUMNS))


def _cropped(mask, margin):
    left, top, width, height = cv2.boundingRect(mask)
    return np.pad(mask[top : top + height, left : left + width], margin)


def _parts(mask):
    return (mask > 0) * np.uint8([1, 17, 3, 9])[np.arange(ROWS) // 20 % 4, None]


def _coloured(labels, colours):
    image = Image.fromarray(labels)
    image.putpalette([value for label in range(256) for value in colours.get(label, (0, 0, 0))])
    return image


def _with_void(mask):
    return np.where(cv2.dilate(mask, np.ones((3, 3))) > mask, 255, mask // 255).astype(np.uint8)


def _with_shadow(mask):
    left, top, width, height = cv2.boundingRect(mask)
    shadow = cv2.ellipse(0 * mask, (left + width, top + height), (30, 6), 0, 0, 360, 127, -1)
    return np.maximum(mask, shadow)


def _sideways(mask):
    image = Image.fromarray(np.rot90(mask, -1))
    exif = image.getexif()
    exif[274] = 8
    return encode(image, exif=exif)


def _figure(frames, scale, left, top):
    small = cv2.resize(_cropped(frames[3], 0), None, fx=scale, fy=scale, interpolation=0)
    placed = np.zeros_like(frames[0])
    placed[top : top + len(small), left : left + small.shape[1]] = small
    return placed


def same_walk():
    """Forms that must give the clean walk."""
    walk, rng, empty = scene(), np.random.default_rng(0), [np.zeros((ROWS, COLUMNS), np.uint8)]
    specks = [cv2.dilate(_dots(rng, 0.003), np.ones((2, 2))) for _ in range(9)]
    voc = {1: (128, 0, 0), 3: (0, 0, 128), 9: (0, 128, 0), 17: (128, 64, 0), 255: (224, 224, 192)}
    return {
        "mostly empty": 40 * empty + walk + 40 * empty,
        "speckle at the ends": specks + walk + specks,
        "marks of shadow": [np.maximum(m, _dots(rng, 0.002, (127, 255))) for m in empty + walk],
        "a shadow": [_with_shadow(mask) for mask in walk],
        "a bystander overhead": [np.maximum(m, _figure(scene(1), 0.4, 200, 15)) for m in walk],
        "a bystander as large": [np.maximum(m, _figure(scene(1), 1, 370, 60)) for m in walk],
        "dim": [mask // 3 for mask in walk],
        "soft crops": [cv2.GaussianBlur(_cropped(mask, 5), (0, 0), 1.2) for mask in walk],
        "part labels": [_parts(mask) for mask in walk],
        "coloured parts": [_coloured(_parts(mask), voc) for mask in walk],
        "a void outline": [_with_void(mask) for mask in walk],
        "a coloured void outline": [_coloured(_with_void(mask), voc) for mask in walk],
        "turned by its tag": [_sideways(mask) for mask in walk],
    }


def refused():
    """Forms that must be refused, each with words of its cause."""
    walk, other, rng = scene(), scene(1), np.random.default_rng(0)
    blobs = [cv2.GaussianBlur(_dots(rng, 0.5), (0, 0), 2) > 135 for _ in range(8)]
    return {
        "speckle": ([_dots(rng, 0.003) for _ in range(8)], "speckle"),
        "dense noise": ([_dots(rng, 0.45) for _ in range(4)], "speckle"),
        "blobs": (blobs, "speckle|no upright|no whole|two people"),
        "two people": ([a | b[:, ::-1] for a, b in zip(walk, other, strict=True)], "two people"),
        "no feet": ([mask[:165] for mask in walk], "no whole body"),
        "a crop of the trunk": ([_cropped(m, 0)[:60] for m in scene(2)], "whole body|no upright"),
        "on its side": ([np.rot90(mask) for mask in walk], "no upright body"),
    }


def files(pictures, folder, prefix=""):
    return {
        f"{folder}/{prefix}{number:03}.png": picture if type(picture) is bytes else encode(picture)
        for number, picture in enumerate(pictures)
    }
