"""What every detector is given, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.fixations.spans import Spans
from gazelab.geometry import Floats, Indices, Mask

ComplexPoints: TypeAlias = NDArray[np.complexfloating[Any, Any]]
"""x + iy, so that one operation serves both axes and `abs` is a distance. NaN is lost."""
_ABSURD = 1e7
"""Beyond any gaze in pixels or degrees: a tracker's code for loss, which would swamp every sum."""


@dataclass(frozen=True)
class Sight:
    """Where the gaze met the screen and where the eyes were, at each tick, in millimetres."""

    gaze_mm: ComplexPoints
    eye_mm: ComplexPoints
    distance_mm: Floats

    def angle_deg(self, a_mm: ComplexPoints, b_mm: ComplexPoints, at: Indices) -> Floats:
        """The angle between points on the screen, as the eyes saw it at these ticks."""
        eye_mm, depth = self.eye_mm[at], self.distance_mm[at] ** 2
        a, b = a_mm - eye_mm, b_mm - eye_mm
        lengths = (a.real**2 + a.imag**2 + depth) * (b.real**2 + b.imag**2 + depth)
        cosine = (a.real * b.real + a.imag * b.imag + depth) / np.sqrt(lengths)
        angle_deg: Floats = np.degrees(np.arccos(cosine.clip(-1, 1)))
        return angle_deg


@dataclass(frozen=True)
class Trace:
    """Gaze in degrees at each tick of the clock."""

    clock: SampleClock
    deg: ComplexPoints
    sight: Sight | None = None

    @cached_property
    def seen(self) -> Indices:
        """The ticks that have a position."""
        return (~np.isnan(self.deg.real)).nonzero()[0]


class Fixations(NamedTuple):
    """Fixations in ticks. Each begins and ends on a tick that has a position."""

    spans: Spans
    steady: Indices
    """The ticks that count towards a fixation's position: neither lost nor a passing spike."""

    @classmethod
    def none(cls) -> "Fixations":
        """No fixation at all."""
        no_ticks = np.empty(0, np.intp)
        return cls(Spans(no_ticks, no_ticks), no_ticks)

    def inner_ticks(self) -> Indices:
        """The steady ticks that lie in a fixation."""
        return self.steady[self.spans.among(self.steady).mask(len(self.steady))]

    def centres(self, points: ComplexPoints) -> ComplexPoints:
        """Each fixation's mean position."""
        steady, spans = points[self.steady], self.spans.among(self.steady)
        lengths = spans.lengths
        # Measured from the first sample, so that a still signal gives exactly its own position.
        first = steady[spans.start]
        offsets = steady[spans.mask(len(steady))] - first.repeat(lengths)
        centres: ComplexPoints = (
            first + np.add.reduceat(offsets, lengths.cumsum() - lengths) / lengths
        )
        return centres


def as_points(x: Floats, y: Floats) -> ComplexPoints:
    """Points that are lost wherever either coordinate is."""
    points = np.empty(len(x), complex)
    points.real, points.imag = x, y
    known: Mask = (abs(x) < _ABSURD) & (abs(y) < _ABSURD)
    points[~known] = complex(np.nan, np.nan)
    return points
