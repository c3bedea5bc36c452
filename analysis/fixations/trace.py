"""What every detector works on: one point of gaze for each tick of the tracker's clock."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError
from gazelab.geometry import Floats

Points: TypeAlias = NDArray[np.complexfloating[Any, Any]]
"""x + iy, so that one operation serves both axes and `abs` is a distance. NaN is lost."""
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Spans: TypeAlias = tuple[Indices, Indices]
"""The starts of some stretches of samples, and their exclusive stops."""

LOST = complex(np.nan, np.nan)
LONGEST_FILL_S = 0.6
"""A pause in the samples is filled with this much loss at most: more than any blink or bridge."""
SLOWEST_HZ, FASTEST_HZ = 5, 20_000
_BATCH = 16
"""Samples over which rounded, jittered or batched timestamps even out."""


@dataclass(frozen=True)
class Clock:
    """The tracker's ticks, including those whose sample never arrived."""

    time_s: Floats
    period_s: float
    arrived: Indices | None
    """The tick of each sample, or None where the ticks are the samples."""

    @classmethod
    def of(cls, time_s: Floats) -> "Clock":
        """The clock behind these timestamps, which may be repeated, rounded or jittered."""
        steps_s = time_s[1:] - time_s[:-1]
        _check_order(time_s, steps_s)
        period_s = _period_s(time_s, steps_s)
        before, missing = _never_arrived(time_s, steps_s, period_s)
        if not len(before):
            return cls(time_s, period_s, None)
        ticks = np.ones(len(time_s), np.intp)
        ticks[0] = 0
        ticks[before + 1] += missing
        arrived = ticks.cumsum()
        return cls(np.interp(np.arange(arrived[-1] + 1), arrived, time_s), period_s, arrived)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """One value per tick from one per sample."""
        if self.arrived is None:
            return values
        spread = np.full(len(self.time_s), LOST if values.dtype.kind == "c" else np.nan)
        spread[self.arrived] = values
        return spread

    def ticks(self, duration_s: float) -> int:
        """The whole number of ticks nearest to a duration, and at least one."""
        return max(1, round(duration_s / self.period_s))

    def samples(self, spans: Spans) -> Spans:
        """The samples that arrived during these ticks."""
        if self.arrived is None:
            return spans
        return self.arrived.searchsorted(spans[0]), self.arrived.searchsorted(spans[1])


@dataclass(frozen=True)
class Trace:
    """Gaze in degrees at each tick."""

    clock: Clock
    deg: Points

    @cached_property
    def valid(self) -> Mask:
        """Where there is a position."""
        return ~np.isnan(self.deg.real)


def as_points(x: Floats, y: Floats) -> Points:
    """Points that are lost wherever either coordinate is not finite."""
    points = np.empty(len(x), complex)
    points.real, points.imag = x, y
    points[~np.isfinite(points)] = LOST
    return points


def runs(mask: Mask) -> Spans:
    """The stretches where a mask is true."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[::2], edges[1::2]


def totals(values: NDArray[Any], spans: Spans) -> NDArray[Any]:
    """The sum over each of some ordered spans, none of them empty."""
    edges = np.empty(2 * len(spans[0]), np.intp)
    edges[::2], edges[1::2] = spans
    if len(edges) and edges[-1] == len(values):
        edges = edges[:-1]
    return np.add.reduceat(values, edges)[::2]


def joined(spans: Spans, join: Mask) -> Spans:
    """The spans, with each made one with the next where `join` says so."""
    apart = np.ones(len(spans[0]) + 1, bool)
    apart[1:-1] = ~join
    return spans[0][apart[:-1]], spans[1][apart[1:]]


def _check_order(time_s: Floats, steps_s: Floats) -> None:
    if not (finite := np.isfinite(time_s)).all():
        raise GazelabError(
            f"Sample {finite.argmin()} has no time ({time_s[finite.argmin()]}). "
            "Give every sample its time, and mark lost gaze by NaN in the position alone."
        )
    if (back := steps_s < 0).any():
        at = int(back.argmax())
        raise GazelabError(
            f"Time runs backwards at sample {at + 1}, from {time_s[at]} s to {time_s[at + 1]} s. "
            "Sort the samples by time, and pass one recording at a time."
        )


def _period_s(time_s: Floats, steps_s: Floats) -> float:
    if len(time_s) < 2:
        return 1 / SLOWEST_HZ
    lag = max(1, min(_BATCH, len(steps_s) // 4))
    strides_s = np.sort(time_s[lag::lag] - time_s[:-lag:lag])
    period_s = float(strides_s[(len(strides_s) - 1) // 2]) / lag
    return period_s or 1 / SLOWEST_HZ


def _never_arrived(time_s: Floats, steps_s: Floats, period_s: float) -> tuple[Indices, Indices]:
    """The samples after which some are missing, and how many."""
    before = (steps_s > 1.5 * period_s).nonzero()[0]
    missing = np.minimum(steps_s[before] - period_s, LONGEST_FILL_S) / period_s
    return before, np.rint(missing).astype(np.intp)
