"""Gaze as a row of pieces, in each of which it rests or moves at one velocity."""

from typing import NamedTuple

import numpy as np

from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.trace import ComplexPoints
from gazelab.geometry import Floats, Indices

_LONGEST_S = 4
"""A longer stretch is cut evenly first, so that the work grows in line with the recording."""
_SHORTEST_S, _STRIDE_S = 0.06, 0.025


class Lines(NamedTuple):
    """Least-squares lines through runs of samples. Time is in ticks."""

    samples: Indices
    mean_tick: Floats
    mean: ComplexPoints
    velocity: ComplexPoints
    leverage: Floats
    """The sum of the squared times from their mean."""

    def at(self, ticks: "Floats | Indices") -> ComplexPoints:
        """Where each line is at its own one of these times."""
        places: ComplexPoints = self.mean + self.velocity * (ticks - self.mean_tick)
        return places

    @property
    def slope_squares(self) -> Floats:
        """The part of the sum of squares that each line's slope explains."""
        return squared(self.velocity) * self.leverage


class LineFits:
    """Points through any run of which a line costs a few subtractions."""

    def __init__(self, ticks: Indices, points: ComplexPoints) -> None:
        self.ticks = ticks
        # Whole numbers keep the sums of times exact, however long the recording is.
        self._times = np.zeros((2, len(ticks) + 1), np.int64)
        self._points = np.zeros((2, len(ticks) + 1), complex)
        ticks.cumsum(out=self._times[0, 1:])
        (ticks * ticks).cumsum(out=self._times[1, 1:])
        points.cumsum(out=self._points[0, 1:])
        (points * ticks).cumsum(out=self._points[1, 1:])

    def lines(self, spans: Spans) -> Lines:
        """The line through each run. None may be empty, and they may overlap."""
        start, stop = spans
        total, squares = self._times.take(stop, 1) - self._times.take(start, 1)
        places, products = self._points.take(stop, 1) - self._points.take(start, 1)
        samples, first = stop - start, self.ticks[start]
        later, share = total - samples * first, 1 / samples
        mean_later = later * share
        leverage = np.maximum(squares - first * (total + later) - later * mean_later, 0.5)
        mean_tick = first + mean_later
        velocity = (products - places * mean_tick) * (1 / leverage)
        return Lines(samples, mean_tick, places * share, velocity, leverage)

    def ends(self, spans: Spans, samples: Indices) -> tuple[Lines, Lines]:
        """The lines through this many samples at the start of each run, and at its end."""
        start, stop = spans
        starts = np.array((start, stop - samples))
        heads, tails = zip(*self.lines(Spans(starts, starts + samples)), strict=True)
        return Lines(*heads), Lines(*tails)


def straight_pieces(
    fits: LineFits, stretches: Spans, cut_cost: Floats, slope_cost: Floats, clock: SampleClock
) -> Spans:
    """Cut each stretch where that explains most, and its parts again, while a cut is worth it.

    A piece is a rest or a line. The costs, one for each stretch, are sums of squares. Since a slope
    has a cost too, a step between two rests is not mistaken for a line through both.
    """

    def explained(spans: Spans, cost: Floats) -> Floats:
        lines = fits.lines(spans)
        by_slope: Floats = np.maximum(lines.slope_squares - cost, 0)
        return squared(lines.mean) * lines.samples + by_slope

    shortest, stride = max(2, clock.ticks(_SHORTEST_S)), clock.ticks(_STRIDE_S)
    parts = 1 + stretches.lengths // clock.ticks(_LONGEST_S)
    owner, nth = _each_of(parts)
    starts = [stretches.start[owner] + stretches.lengths[owner] * nth // parts[owner]]
    spans = _from_starts(starts[0], len(fits.ticks))
    while (long := spans.lengths >= 2 * shortest).any():
        spans, owner = spans.where(long), owner[long]
        counts = (spans.lengths - 2 * shortest) // stride + 1
        span, nth = _each_of(counts)
        start, stop, cost = spans.start[span], spans.stop[span], slope_cost[owner]
        at = start + shortest + nth * stride
        before, after = explained(Spans(np.array((start, at)), np.array((at, stop))), cost[span])
        gains = before + after
        first = counts.cumsum() - counts
        best = np.maximum.reduceat(gains, first)
        worth = best - explained(spans, cost) > cut_cost[owner]
        tops = (gains == best[span]).nonzero()[0]
        starts.append(cuts := at[tops[tops.searchsorted(first[worth])]])
        start, stop = spans.where(worth)
        spans = Spans(np.concatenate((start, cuts)), np.concatenate((cuts, stop)))
        owner = np.concatenate((owner[worth], owner[worth]))
    return _from_starts(np.sort(np.concatenate(starts)), len(fits.ticks))


def squared(points: ComplexPoints) -> Floats:
    """The squared distance of each from zero."""
    squares: Floats = points.real**2 + points.imag**2
    return squares


def _each_of(counts: Indices) -> tuple[Indices, Indices]:
    """For groups of these sizes, each member's group and its number within it."""
    group = np.arange(len(counts)).repeat(counts)
    return group, np.arange(len(group)) - (counts.cumsum() - counts)[group]


def _from_starts(start: Indices, end: int) -> Spans:
    return Spans(start, np.append(start[1:], end))
