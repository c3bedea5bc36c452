"""What changes between the frames of a clip: flicker, and motion in four directions."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.models.model_maps import resized

NOISE = 3 / 255
"""A change of brightness up to this is taken for the camera's or the codec's."""
_SPEEDS = 3  # Levels of a pyramid, each of which answers to twice the speed of the last.
_CUT_SHARE = 0.2  # Of the pixels, which a cut changes at least.
_CUT_JUMP = 3
_CUT_CORRELATION = 0.3


def change_energies(frames: Sequence[Map]) -> list[Map]:
    """Flicker, then motion right, left, down and up, summed over successive grey frames.

    A step across a cut is left out: two shots differ everywhere, though nothing has moved.
    """
    energies = np.zeros((5, *frames[0].shape), np.float32)
    steps = [_change(before, after) for before, after in pairwise(frames)]
    for number, change in enumerate(steps):
        if change.any() and not _is_cut(frames, steps, number):
            energies[0] += np.abs(change)
            energies[1:] += _motion(frames[number], change)
    return list(energies)


def _change(before: Map, after: Map) -> Map:
    difference = after - before
    return np.asarray(difference - difference.clip(-NOISE, NOISE))


def _is_cut(frames: Sequence[Map], steps: Sequence[Map], number: int) -> bool:
    """Whether much changes, and either far more than in the steps around or beyond all likeness."""
    if np.count_nonzero(steps[number]) < _CUT_SHARE * steps[number].size:
        return False
    around = [*steps[max(0, number - 2) : number], *steps[number + 1 : number + 3]]
    usual = np.median([np.abs(step).mean() for step in around] or [0])
    if np.abs(steps[number]).mean() > _CUT_JUMP * usual:
        return True
    before, after = (frame - frame.mean() for frame in frames[number : number + 2])
    return bool(np.vdot(before, after) < _CUT_CORRELATION * cv2.norm(before) * cv2.norm(after))


def _motion(before: Map, change: Map) -> Map:
    """Reichardt's detectors: each pixel times its neighbour a step later, less the reverse."""
    total = np.zeros((4, *before.shape), np.float32)
    for _ in range(_SPEEDS):
        detail = before - cv2.blur(before, (7, 7))  # Otherwise a change of light would move.
        across, down = np.zeros((2, *before.shape), np.float32)
        across[:, 1:] = detail[:, :-1] * change[:, 1:] - detail[:, 1:] * change[:, :-1]
        down[1:] = detail[:-1] * change[1:] - detail[1:] * change[:-1]
        for way, signed in enumerate((across, -across, down, -down)):
            total[way] += resized(np.maximum(signed, 0), total.shape[1:])
        before, change = np.asarray(cv2.pyrDown(before)), np.asarray(cv2.pyrDown(change))
    return total
