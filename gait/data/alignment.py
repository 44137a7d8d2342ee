"""The field's standard alignment (Takemura et al., 2018), made safe against specks."""

from collections.abc import Sequence

import cv2
import numpy as np

LEAST_FOREGROUND = 40
# A piece is a speck if it is under the first share of the body's area and further from the body
# than the second share of its height: the smaller a piece, the closer it has to lie.
SPECKS = ((0.005, 0.015), (0.03, 0.1), (0.2, 0.5))


SpeckRule = Sequence[tuple[float, float]]


def network_width(height: int) -> int:
    """44 for 64, and 88 for 128."""
    return height * 11 // 16


def align(mask: np.ndarray, height: int, by_area: bool = False) -> np.ndarray:
    """A silhouette of 0 and 255 to [height, height], still grey at the edges."""
    return align_rows(_body_rows(mask), height, by_area)


def align_rows(rows: np.ndarray, height: int, by_area: bool = False) -> np.ndarray:
    """The same for the rows that hold a body and nothing else."""
    width = max(1, int(height * (rows.shape[1] / len(rows))))
    method = cv2.INTER_AREA if by_area else cv2.INTER_CUBIC
    resized = cv2.resize(rows, (width, height), interpolation=method)
    running = cv2.reduce(resized, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0].cumsum()
    centre = int(running.searchsorted(running[-1] // 2, side="right"))
    return columns(resized, centre - height // 2, height)


def columns(pictures: np.ndarray, start: int, count: int) -> np.ndarray:
    """`count` columns from `start`, with zeros where the picture ends."""
    width = pictures.shape[-1]
    if 0 <= start <= width - count:
        return pictures[..., start : start + count]
    cut = np.zeros((*pictures.shape[:-1], count), np.uint8)
    first, last = max(start, 0), min(start + count, width)
    cut[..., first - start : last - start] = pictures[..., first:last]
    return cut


def middle_columns(pictures: np.ndarray, count: int) -> np.ndarray:
    return columns(pictures, pictures.shape[-1] // 2 - count // 2, count)


def _body_rows(mask: np.ndarray) -> np.ndarray:
    """The rows that hold the body, at full width, with specks erased."""
    left, top, width, height = cv2.boundingRect(mask)
    rows = mask[top : top + height]
    box = rows[:, left : left + width]
    outlines, _ = cv2.findContours(box, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if len(outlines) == 1:
        return rows
    found = specks(outlines, SPECKS)
    if not found:
        return rows
    rows = rows.copy()
    cv2.drawContours(rows, found, -1, (0,), cv2.FILLED, offset=(left, 0))
    _, top, _, height = cv2.boundingRect(rows)
    return rows[top : top + height]


def specks(outlines: Sequence[np.ndarray], rule: SpeckRule) -> list[np.ndarray]:
    """Grow the body from its largest piece; the pieces that never join it are specks."""
    pieces = []
    for outline in outlines:
        x, y, width, height = cv2.boundingRect(outline)
        # Pick's theorem: the outline runs through the middle of the outermost pixels.
        area = cv2.contourArea(outline) + cv2.arcLength(outline, True) / 2 + 1
        pieces.append((area, (x, y, x + width, y + height), outline))
    pieces.sort(key=lambda piece: piece[0])
    body, (left, top, right, bottom), _ = pieces.pop()
    grown = True
    while grown:
        grown, apart = False, []
        for piece in reversed(pieces):
            area, (x0, y0, x1, y1), _ = piece
            gap = max(left - x1, x0 - right, top - y1, y0 - bottom) / (bottom - top)
            if any(area < share * body and gap > reach for share, reach in rule):
                apart.append(piece)
                continue
            left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
            body, grown = body + area, True
        pieces = apart[::-1]
    return [outline for _, _, outline in pieces]


def could_be_aligned(shape: tuple[int, ...], height: int) -> bool:
    return shape in ((height, height), (height, network_width(height)))


def are_aligned(masks: np.ndarray) -> bool:
    """Whether a walk's frames [count, H, W] fill their height and are centred."""
    width = masks.shape[2]
    fills_height = masks[:, :3].any((1, 2)) & masks[:, -3:].any((1, 2))
    running = masks.sum(1, dtype=np.int32).cumsum(1)
    centred = abs((running > running[:, -1:] / 2).argmax(1) - width // 2) <= 2
    return bool((fills_height & centred).mean() > 0.8)


def mirrored(pictures: np.ndarray) -> np.ndarray:
    """Aligned pictures [..., W] as the mirror image of the walk would have aligned.

    The centre is the first column of the right half, and must stay there.
    """
    return columns(pictures[..., ::-1], -1, pictures.shape[-1])


def energy_image(packed: np.ndarray) -> np.ndarray:
    """The GEI of aligned frames at one bit a pixel, at the networks' width."""
    total = np.unpackbits(packed, axis=2).sum(0, dtype=np.min_scalar_type(len(packed)))
    mean = np.rint(total * 255.0 / len(packed)).astype(np.uint8)
    return middle_columns(mean, network_width(len(mean)))


def fit_gei(gei: np.ndarray, height: int) -> np.ndarray:
    """Scale a supplied GEI to the height, then crop or pad it. It is never stretched."""
    if len(gei) != height:
        width = max(1, round(gei.shape[1] * height / len(gei)))
        method = cv2.INTER_AREA if len(gei) > height else cv2.INTER_CUBIC
        gei = cv2.resize(gei, (width, height), interpolation=method)
    return middle_columns(gei, network_width(height))
