"""Gaze, heat, areas and a stamp, painted on the frames of an exported video."""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gazelab.analysis.maps.arrays import moved
from gazelab.analysis.maps.grids import fitted
from gazelab.analysis.maps.heatmaps import heatmap
from gazelab.analysis.maps.overlay import at_most, backdrop, heat_overlay
from gazelab.geometry import Floats
from gazelab.stimuli.areas.regions import Region
from gazelab.stimuli.images import Pixels

VIEWER_COLOURS = (
    *((240, 228, 66), (86, 180, 233), (230, 159, 0), (47, 208, 160)),
    *((233, 163, 201), (255, 255, 255), (255, 90, 60)),
)
_AREA_COLOUR = 0, 255, 255
_BLACK = 0, 0, 0
_HEAT_PX = 320
_SHIFT = 4
"""OpenCV takes positions in whole numbers, of which so many bits are the fraction."""


def paint_gaze(picture: Pixels, gaze_px: Floats, shape: tuple[int, int]) -> None:
    """A ring for each viewer's row of x and y, which are in the pixels of a scene of `shape`."""
    size_px = max(picture.shape)
    radius, width = round(size_px / 64 * 2**_SHIFT), max(2, round(size_px / 320))
    places = np.column_stack(moved(gaze_px[:, 0], gaze_px[:, 1], shape, _shape(picture)))
    for viewer in np.flatnonzero((np.abs(places) < 2 * size_px).all(axis=1)):
        x, y = np.rint(places[viewer] * 2**_SHIFT).astype(int).tolist()
        colour = VIEWER_COLOURS[viewer % len(VIEWER_COLOURS)]
        for ink, thickness in ((_BLACK, width + 2), (colour, width)):
            cv2.circle(picture, (x, y), radius, ink, thickness, cv2.LINE_AA, _SHIFT)


def with_heat(
    picture: Pixels, gaze_px: Floats, weights: Floats, sigma_px: Floats, shape: tuple[int, int]
) -> Pixels:
    """The picture in grey, under a heatmap that is scaled to its own peak."""
    grid = at_most(_shape(picture), _HEAT_PX)
    x, y = moved(gaze_px[:, 0], gaze_px[:, 1], shape, grid)
    sigma_y, sigma_x = sigma_px * grid / shape
    values = heatmap(x, y, shape=grid, sigma_px=(sigma_y, sigma_x), weights=weights)
    levels = cv2.convertScaleAbs(values, alpha=255 / (float(values.max()) or 1))
    return heat_overlay(fitted(levels, _shape(picture)), backdrop(picture, max(picture.shape)))


def paint_areas(picture: Pixels, regions: Iterable[Region]) -> None:
    """The outlines and names of still regions."""
    size_px = max(picture.shape)
    width = max(1, round(size_px / 640))
    for region in regions:
        scale = np.divide(_shape(picture), region.shape)[::-1]
        for piece in region.pieces:
            rings = [np.multiply(ring, scale) - 0.5 for ring in piece]
            corners = [np.rint(ring * 2**_SHIFT).astype(np.int32) for ring in rings]
            for ink, thickness in ((_BLACK, width + 1), (_AREA_COLOUR, width)):
                cv2.polylines(picture, corners, True, ink, thickness, cv2.LINE_AA, _SHIFT)
            label = _label(region.name, max(10, size_px // 70), _AREA_COLOUR)
            left, top = np.rint(rings[0].min(axis=0)).astype(int)
            _paste(picture, label, left, top - len(label) - width)


def paint_stamp(picture: Pixels, words: str) -> None:
    """In the top-left corner, and small enough to fit."""
    size_px = min(max(picture.shape) / 40, 1.7 * picture.shape[1] / len(words))
    _paste(picture, _label(words, max(1, int(size_px)), (255, 255, 255)), 0, 0)


def _shape(picture: Pixels) -> tuple[int, int]:
    return picture.shape[0], picture.shape[1]


@lru_cache(maxsize=256)
def _label(text: str, size_px: int, colour: tuple[int, int, int]) -> Pixels:
    font, text = ImageFont.load_default(size_px), " ".join(text.split())
    label = Image.new("RGB", (round(font.getlength(text) + size_px / 2), round(1.4 * size_px)))
    ImageDraw.Draw(label).text((size_px / 4, 0.1 * size_px), text, colour, font)
    return np.asarray(label)


def _paste(picture: Pixels, label: Pixels, left: int, top: int) -> None:
    """At that place, or else as near to it as the picture allows."""
    height, width = np.minimum(label.shape[:2], picture.shape[:2])
    top, left = np.clip((top, left), 0, np.subtract(picture.shape[:2], (height, width)))
    picture[top : top + height, left : left + width] = label[:height, :width]
