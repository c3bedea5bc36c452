"""Boxes from arrays of edges."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from gazelab.stimuli.clips import Shape
from gazelab.stimuli.scenes import Box


def boxes_within(shape: Shape, edges_px: ArrayLike, labels: Iterable[str]) -> tuple[Box, ...]:
    """Rows of left, top, right and bottom edges as boxes, cut to what lies in the scene."""
    cut_px = np.clip(np.reshape(edges_px, (-1, 4)), 0, shape[::-1] * 2).tolist()
    return tuple(
        Box(left_px=left, top_px=top, width_px=right - left, height_px=bottom - top, label=label)
        for (left, top, right, bottom), label in zip(cut_px, labels, strict=True)
        if left < right and top < bottom
    )
