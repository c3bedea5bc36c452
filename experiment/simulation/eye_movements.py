"""How simulated eyes get from place to place: by saccades, and by smooth pursuit."""

import math
import random
from collections.abc import Callable

import numpy as np

from gazelab.experiment.screens.views import XY
from gazelab.geometry import Floats

Knot = tuple[float, float, float, bool]
"""A time, an x and a y that the eyes reach evenly from the last, and whether by a saccade."""
Course = Callable[[Floats], Floats]
"""Gives the x and y of something that moves, at any times."""
_SACCADE = ((0.25, 0.1), (0.75, 0.9))
"""Shares of a saccade's time and of its way: slow, fast, slow."""
FASTEST_DEG_S = 40
CATCH_UP_S = 0.12
"""From an error that is too large to the saccade that mends it."""
_STEP_S = 0.02
_INERTIA_S = np.linspace(-0.04, 0.04, 5)[:, None]
"""The eyes take up a new speed over this stretch around their latency."""


def saccade_s(start_px: XY, end_px: XY, px_per_deg: float) -> float:
    return 0.021 + 0.0022 * (math.dist(start_px, end_px) / px_per_deg)


def saccade(start: Knot, end_px: XY, px_per_deg: float) -> list[Knot]:
    (time_s, x_px, y_px, _), (to_x, to_y) = start, end_px
    length_s = saccade_s((x_px, y_px), end_px, px_per_deg)
    under_way = [
        (time_s + when * length_s, x_px + way * (to_x - x_px), y_px + way * (to_y - y_px), True)
        for when, way in _SACCADE
    ]
    return [*under_way, (time_s + length_s, to_x, to_y, True)]


class Pursuit:
    """The eyes copy a little less than the motion of a moment ago, and catch up by saccades."""

    def __init__(self, seed: int, px_per_deg: float) -> None:
        self._random = draw = random.Random(f"{seed}:pursuit")
        self._px_per_deg = px_per_deg
        self.gain = draw.uniform(0.85, 0.95)
        self.latency_s = draw.uniform(0.09, 0.13)
        self._tolerance_px = draw.uniform(0.5, 0.8) * px_per_deg

    def intercept(self, start: Knot, target_px: Course) -> list[Knot]:
        """A saccade to about where the target will be when it lands."""
        x_px, y_px = target_px(np.array(start[0]))
        landing_s = start[0] + saccade_s(start[1:3], (x_px, y_px), self._px_per_deg)
        aim_px, spread_px = target_px(np.array(landing_s)).tolist(), 0.1 * self._px_per_deg
        x_px, y_px = (self._random.gauss(px, spread_px) for px in aim_px)
        return saccade(start, (x_px, y_px), self._px_per_deg)

    def follow(self, start: Knot, target_px: Course, end_s: float) -> list[Knot]:
        """Keep to a target until then, or until the end of a saccade that is under way then."""
        knots = [start]
        while (now_s := knots[-1][0]) < end_s:
            times_s = np.linspace(now_s, end_s, math.ceil((end_s - now_s) / _STEP_S) + 1)
            seen_px = target_px(times_s - self.latency_s + _INERTIA_S).mean(axis=0)
            steps_px = self.gain * np.diff(seen_px, axis=0)
            longest_px = FASTEST_DEG_S * self._px_per_deg * (times_s[1] - now_s)
            steps_px /= np.maximum(np.hypot(*steps_px.T) / longest_px, 1)[:, None]
            eyes_px, times_s = knots[-1][1:3] + steps_px.cumsum(axis=0), times_s[1:]
            behind = np.hypot(*(target_px(times_s) - eyes_px).T) > self._tolerance_px
            catch_up_s = times_s[behind.argmax()] + CATCH_UP_S if behind.any() else math.inf
            smooth = np.column_stack([times_s, eyes_px])[times_s <= catch_up_s].tolist()
            knots += [(time_s, x_px, y_px, False) for time_s, x_px, y_px in smooth]
            if catch_up_s < end_s:
                knots += self.intercept(knots[-1], target_px)
        return knots[1:]
