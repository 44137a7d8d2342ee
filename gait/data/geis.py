"""Gait energy images as users supply them."""

import cv2
import numpy as np

from gait.data import alignment
from gait.data.pictures import COLOUR_MAPPED, NO_BODY, PHOTOGRAPH, Picture, Unusable

CUT_OFF = "not a whole body: it ends above the feet"
# Feet move, or are narrow. A trunk or thighs fill more of the height than this, in every frame.
WIDEST_FEET = 0.16


def read(picture: Picture, height: int, tidy: bool) -> np.ndarray:
    """At the networks' size, checked to show one upright, centred body."""
    grey = picture.grey
    if picture.is_coloured:
        raise Unusable(COLOUR_MAPPED)
    if grey.min() == grey.max():
        raise Unusable(NO_BODY)
    is_light = max(grey[0, 0], grey[0, -1]) > 127
    if is_light and (np.concatenate([grey[0], grey[:, 0], grey[:, -1]]) > 127).mean() > 0.5:
        grey = 255 - grey
    if min(np.median(grey[:, 0]), np.median(grey[:, -1])) > 24:
        raise Unusable(PHOTOGRAPH.format("grey"))
    if tidy and grey.max() >= 170:
        grey = _without_margins(grey)
    lit_rows = np.flatnonzero(grey.max(1) > 16)
    if (
        grey.max() < 170
        or abs(_offset(grey)) > 0.2 * len(grey)
        or np.ptp(lit_rows) < 0.75 * len(grey)
    ):
        raise Unusable("not a GEI: an average of frames that were not aligned, or one raw frame")
    gei = alignment.fit_gei(grey, height)
    if tidy:
        require_whole(gei)
    return gei


def _offset(grey: np.ndarray) -> float:
    """Of the centre of mass, from the middle column."""
    columns = grey.sum(0, dtype=np.int64)
    return float(columns @ np.arange(len(columns)) / columns.sum() - len(columns) / 2)


def _without_margins(grey: np.ndarray) -> np.ndarray:
    """Networks take a body that fills the height. A raw frame, having no greys, stays as it is."""
    _, top, _, height = cv2.boundingRect(cv2.threshold(grey, 8, 1, cv2.THRESH_BINARY)[1])
    if not cv2.inRange(grey, np.array(32), np.array(223)).any():
        return grey
    rows, offset = grey[top : top + height], round(_offset(grey))
    if abs(offset) > 0.05 * height:
        rows = alignment.columns(rows, offset, rows.shape[1])
    return (
        alignment.middle_columns(rows, 2 * round(alignment.network_width(height) / 2))
        if height < len(grey)
        else rows
    )


def require_whole(gei: np.ndarray) -> None:
    """Two people who are cut off alike look alike, so such a picture must not be searched for."""
    lowest = gei[-max(2, len(gei) // 32) :]
    if (lowest > 200).sum(1).min() > WIDEST_FEET * len(gei):
        raise Unusable(CUT_OFF)
