"""One point of gaze and one point of view from two eyes of which either may drop out."""

from collections.abc import Mapping

import numpy as np

from gazelab.analysis.fixations.position_steps import running_median
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.fixations.trace import ComplexPoints, Sight, as_points
from gazelab.geometry import Floats, Screen
from gazelab.session.gaze import Gaze

_OFFSET_S = 0.5
"""Over which the usual offset between the eyes' gaze points is measured."""
_RARE = 0.1
"""An eye tracked for less than this share of the other's time gives no offset to rely on."""


def gaze_px(gaze: Gaze, clock: SampleClock, *, as_pro_lab: bool) -> ComplexPoints:
    """The eyes' mean at each tick. A lost eye is rebuilt from the other, so the mean stays put.

    Pro Lab rebuilds it with the last offset between the eyes. That one sample is noisy, and the eye
    was about to be lost, so otherwise the median offset before and after the loss is used.
    """
    eyes = {eye: as_points(px[:, 0], px[:, 1]) for eye, px in gaze.eyes_px.items()}
    return _combined(eyes, len(gaze.time_s), clock, as_pro_lab=as_pro_lab)


def _combined(
    eyes: Mapping[str, ComplexPoints], samples: int, clock: SampleClock, *, as_pro_lab: bool
) -> ComplexPoints:
    counts = {eye: np.count_nonzero(~np.isnan(px.real)) for eye, px in eyes.items()}
    least = 0 if as_pro_lab else _RARE * max(counts.values(), default=0)
    usable = {eye: px for eye, px in eyes.items() if counts[eye] > least}
    if "left" in usable and "right" in usable:
        width = None if as_pro_lab else clock.ticks(_OFFSET_S)
        return clock.spread(_midway(usable["left"], usable["right"], width))
    only = usable.get("combined", next(iter(usable.values()), None))
    return clock.spread(np.full(samples, complex(np.nan, np.nan)) if only is None else only)


def sight(gaze: Gaze, px: ComplexPoints, clock: SampleClock, screen: Screen) -> Sight:
    """The gaze as seen from between the eyes, or else from in front of the screen's centre."""
    gaze_mm = as_points(*screen.to_mm(px.real, px.imag))
    # A lost position is sometimes written as zeros, and NaN is not above zero either.
    tracked = [(mm, mm[:, 2] > 0) for mm in gaze.origins_mm.values()]
    tracked = [(mm, known & np.isfinite(mm[:, 0] + mm[:, 1])) for mm, known in tracked]
    tracked = [(mm, known) for mm, known in tracked if known.any()]
    if not tracked:
        distance_mm = np.broadcast_to(float(screen.distance_mm), len(px))
        return Sight(gaze_mm, np.broadcast_to(0j, len(px)), distance_mm)
    # The head moves slowly, so a lost eye is about where it was before and after.
    between = np.zeros((3, len(px)))
    for mm, known in tracked:
        for axis in range(3):
            between[axis] += _filled(clock.spread(np.where(known, mm[:, axis], np.nan)))
    between /= len(tracked)
    x, y, z = between
    return Sight(gaze_mm, as_points(x - screen.width_mm / 2, y - screen.height_mm / 2), z.copy())


def _midway(left: ComplexPoints, right: ComplexPoints, width: int | None) -> ComplexPoints:
    mean = (left + right) * 0.5
    no_left, no_right = np.isnan(left.real), np.isnan(right.real)
    both, alone = (~(no_left | no_right)).nonzero()[0], (no_left != no_right).nonzero()[0]
    offset: ComplexPoints = np.zeros(len(alone), complex)
    if len(both) and len(alone):
        offsets = left[both] - right[both]
        if width is None:
            offset = offsets[(both.searchsorted(alone) - 1).clip(0)]
        else:
            x, y = (running_median(axis, width) for axis in (offsets.real, offsets.imag))
            offset = as_points(np.interp(alone, both, x), np.interp(alone, both, y))
    mean[alone] = np.where(no_left[alone], right[alone] + offset / 2, left[alone] - offset / 2)
    return mean


def _filled(values: Floats) -> Floats:
    lost = np.isnan(values)
    if lost.any():
        values[lost] = np.interp(lost.nonzero()[0], (~lost).nonzero()[0], values[~lost])
    return values
