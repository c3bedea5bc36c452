"""A scene's areas as the pages draw them. `report/web/outlines.js` places them in a frame."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gazelab.stimuli.areas.moving_outlines import Keyframed, MovingOutline
from gazelab.stimuli.areas.regions import Region
from gazelab.stimuli.video.timing import Timing

_EARLY_S = 1e-5
"""Spans begin and end just before their frames, whose times the pages get rounded."""


def outline_data(regions: Iterable[Region], timing: Timing | None) -> list[dict[str, Any]]:
    """Each shape's `name` and `rings`. On a still image, those that move are left out.

    One that moves has `keyframes` in place of `rings`, each a time and rings, and `spans_s`.
    """
    found: list[dict[str, Any]] = []
    for region in (each for each in regions if not each.combined):
        found += [{"name": region.name, "rings": each.rings} for each in region.outlines]
        for moving in region.moving if timing else ():
            if timing and (spans_s := _spans_s(moving, timing)):
                keyframes = _keyframes(moving, spans_s[0][0] + _EARLY_S)
                found.append({"name": region.name, "spans_s": spans_s, "keyframes": keyframes})
    return found


def _spans_s(moving: MovingOutline, timing: Timing) -> list[list[float]]:
    visible = ~np.isnan(moving.edges_px(timing.times_s)[:, 0])
    changes = np.flatnonzero(np.diff(visible, prepend=False, append=False))
    edges_s = np.append(timing.times_s, timing.duration_s)[changes] - _EARLY_S
    return list(edges_s.round(6).reshape(-1, 2).tolist())


def _keyframes(moving: MovingOutline, visible_s: float) -> list[tuple[float, Any]]:
    if not isinstance(moving, Keyframed):
        return [(0, outline.rings)] if (outline := moving.at(visible_s)) else []
    shapes = (moving.first.with_numbers(numbers) for numbers in moving.numbers.tolist())
    rings = (np.round(shape.anywhere().rings, 1).tolist() for shape in shapes)
    return list(zip(moving.times_s.tolist(), rings, strict=True))
