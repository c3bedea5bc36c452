"""A simulated pupil: it follows the light, widens at a stimulus, drifts, and is badly measured."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazelab.geometry import Floats

LIGHT_LATENCY_S = 0.25
CONSTRICTION_S, DILATION_S = 0.25, 0.8
"""Time constants: the pupil closes faster than it opens."""
RISE_S = 0.2, 0.6
"""After a change in what moves the mind, when the pupil begins to follow and when it is done."""
NOISE_MM = 0.01
_MID_GREY, _ROOM_LIGHT = 0.216, 0.02
"""As shares of the screen's white."""
_CLOSING_S, _OPENING_S = 0.04, 0.07
"""For so long around a blink the lid covers a part of the pupil."""
_SMALLEST_MM = 1.6
_WAVES = 8


class _Reflex(NamedTuple):
    start_s: float
    from_mm: float
    to_mm: float

    def at(self, time_s: Floats) -> Floats:
        lag_s = CONSTRICTION_S if self.to_mm < self.from_mm else DILATION_S
        left: Floats = np.exp((self.start_s - time_s) / lag_s)
        return self.to_mm + (self.from_mm - self.to_mm) * left


class Pupil:
    """It is told of changes in the order of their times, and asked in about that order."""

    def __init__(self, seed: int, rest_mm: float, luminance: float) -> None:
        self._random = draw = np.random.default_rng([seed, 1])
        self._rest_mm = rest_mm + draw.normal(0, 0.05, 2)
        self._mm_per_decade = draw.uniform(0.8, 1.2)
        hz = np.geomspace(0.005, 0.5, _WAVES) * draw.uniform(0.75, 1.25, _WAVES)
        self._wave_rad_s, self._wave_mm = 2 * np.pi * hz, 0.01 / np.sqrt(hz)
        self._wave_phase = draw.uniform(0, 2 * np.pi, _WAVES)
        light_mm = self._light_mm(luminance)
        self._reflexes = [_Reflex(-1.0, light_mm, light_mm)]
        self.changes = 0
        """How many it has been told of. Each outdates the diameters that were given ahead."""
        self._evoked_mm = 0.0
        self._rising: list[tuple[float, float]] = []
        """The time and size of each recent change that `_evoked_mm` includes."""

    def light(self, luminance: float, time_s: float) -> None:
        """From then the screen's mean light is this share of white, whatever was foretold."""
        start_s = time_s + LIGHT_LATENCY_S
        while self._reflexes[1:] and self._reflexes[-1].start_s > start_s:
            del self._reflexes[-1]  # Of a clip that was cut short.
            self.changes += 1
        last = self._reflexes[-1]
        if (to_mm := self._light_mm(luminance)) != last.to_mm:
            self._reflexes.append(_Reflex(start_s, float(last.at(np.array(start_s))), to_mm))
            self.changes += 1

    def evoke(self, wider_mm: float, time_s: float) -> None:
        """It is now to be this much wider than the light alone makes it."""
        self._rising.append((time_s, wider_mm - self._evoked_mm))
        self._evoked_mm = wider_mm
        self.changes += 1

    def measured_mm(self, time_s: Floats, blinks: Sequence[tuple[float, float]]) -> Floats:
        """A row for each time, with the left and the right eye's diameter as a tracker gives it."""
        self._forget(time_s[0] - 1)
        mm = np.sin(time_s[:, None] * self._wave_rad_s + self._wave_phase) @ self._wave_mm
        edges = time_s.searchsorted([reflex.start_s for reflex in self._reflexes]).tolist()
        for reflex, first, end in zip(self._reflexes, edges, [*edges[1:], len(mm)], strict=True):
            if first < end:
                mm[first:end] += reflex.at(time_s[first:end])
        for start_s, change_mm in self._rising:
            mm -= np.interp(time_s - start_s, RISE_S, (change_mm, 0))
        noise_mm = self._random.normal(self._evoked_mm, NOISE_MM, (len(mm), 2))
        both_mm: Floats = np.maximum(mm[:, None] + self._rest_mm + noise_mm, _SMALLEST_MM)
        for start_s, end_s in blinks:
            lid_s = start_s - _CLOSING_S, start_s, end_s, end_s + _OPENING_S
            near = slice(*time_s.searchsorted(lid_s[::3]))
            covered = np.interp(time_s[near], lid_s, (0, 1, 1, 0))[:, None]
            # Mostly too small, and now and then too large, as a fit to half a circle is.
            both_mm[near] *= 1 - covered * self._random.uniform(-0.1, 0.4, (len(covered), 2))
        return both_mm

    def _light_mm(self, luminance: float) -> float:
        decades = math.log10((luminance + _ROOM_LIGHT) / (_MID_GREY + _ROOM_LIGHT))
        return -self._mm_per_decade * decades

    def _forget(self, before_s: float) -> None:
        while self._reflexes[1:] and self._reflexes[1].start_s < before_s:
            del self._reflexes[0]
        self._rising = [each for each in self._rising if each[0] + RISE_S[1] > before_s]
