"""Boxes as a map of attention: the paper's mask, 1 inside any box and 0 elsewhere."""

import math
from collections.abc import Iterable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from gazelab.analysis.models.maps import Map, ModelMap, Shape, key_of
from gazelab.stimuli.scenes import Box


def boxes_within(shape: Shape, edges_px: ArrayLike, labels: Iterable[str]) -> tuple[Box, ...]:
    """Rows of left, top, right and bottom edges as boxes, cut to what lies in the scene."""
    cut_px = np.clip(np.reshape(edges_px, (-1, 4)), 0, shape[::-1] * 2).tolist()
    return tuple(
        Box(left_px=left, top_px=top, width_px=right - left, height_px=bottom - top, label=label)
        for (left, top, right, bottom), label in zip(cut_px, labels, strict=True)
        if left < right and top < bottom
    )


def box_map(boxes: tuple[Box, ...], shape: Shape, if_none: str) -> ModelMap:
    """The mask of these boxes. `if_none` is the reason to give if it is empty."""
    covers = any(range(shape[0])[r] and range(shape[1])[c] for r, c in map(_pixels, boxes))
    reason = None if covers else if_none
    key = key_of("mask", boxes, shape, reason)
    return ModelMap(key, partial(_mask, boxes, shape), is_mask=True, boxes=boxes, reason=reason)


def _mask(boxes: Iterable[Box], shape: Shape) -> Map:
    mask = np.zeros(shape, np.float32)
    for box in boxes:
        mask[_pixels(box)] = 1
    return mask


def _pixels(box: Box) -> tuple[slice, slice]:
    """The rows and columns whose centres lie in a box."""

    def span(start_px: float, size_px: float) -> slice:
        return slice(*(max(0, math.ceil(edge - 0.5)) for edge in (start_px, start_px + size_px)))

    return span(box.top_px, box.height_px), span(box.left_px, box.width_px)
