"""Whether two recordings hold one viewing, judged by the gaze alone.

A file may come again longer, shorter, corrected or under another name. No two viewings share a
series of fixation durations or a tracker's noise, and both survive a correction of the positions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gazelab.analysis.readers.recording import Media, Recording, span_us
from gazelab.geometry import Mask
from gazelab.session.gaze import gaze_of
from gazelab.session.trials import Presentation

_FIXATIONS, _STEPS = 6, 64
"""In a stretch: enough that no two people have one in common by chance."""
_FEWEST_TURNS = 12
"""Steps that nearly all go one way, or back and forth, could be anybody's."""
_MOST_PROBES, _MOST_CHECKED = 1000, 400
_SAME_PX = 1e-3
SAME_ONSET_US = 100_000


@dataclass(frozen=True, eq=False)
class GazeTrail:
    """Where the gaze was, without what was lost: a row for each sample or fixation."""

    time_us: NDArray[np.int64]
    px: NDArray[np.complex128]
    duration_us: NDArray[np.int64] | None

    @classmethod
    def of(cls, run: Recording) -> "GazeTrail":
        columns = run.columns
        if not run.has_samples:
            return cls(run.time_us, columns["x_px"] + 1j * columns["y_px"], columns["duration_us"])
        total, count = np.zeros(len(run.time_us), complex), np.zeros(len(run.time_us))
        for xy in gaze_of(columns, run.screen, None).eyes_px.values():
            px = np.ascontiguousarray(xy).view(complex)[:, 0]
            np.add(total, px, out=total, where=(known := np.isfinite(px)))
            count += known
        seen = count > 0
        return cls(run.time_us[seen], total[seen] / count[seen], None)

    @classmethod
    def joined(cls, trails: Sequence["GazeTrail"]) -> "GazeTrail":
        """One after the other, though their clocks may differ."""
        if len(trails) == 1:
            return trails[0]
        durations = [each.duration_us for each in trails if each.duration_us is not None]
        return cls(
            np.concatenate([each.time_us for each in trails]),
            np.concatenate([each.px for each in trails]),
            np.concatenate(durations) if len(durations) == len(trails) else None,
        )

    def __getitem__(self, rows: slice) -> "GazeTrail":
        durations_us = None if self.duration_us is None else self.duration_us[rows]
        return GazeTrail(self.time_us[rows], self.px[rows], durations_us)

    def during(self, shown: Presentation[Media]) -> "GazeTrail":
        return self[slice(*np.searchsorted(self.time_us, span_us(shown)))]

    def equals(self, other: "GazeTrail") -> bool:
        return (
            np.array_equal(self.time_us, other.time_us)
            and np.array_equal(self.duration_us, other.duration_us)  # type: ignore[arg-type]
            and bool((abs(self.px - other.px) < _SAME_PX).all())
        )

    def begins_with(self, other: "GazeTrail") -> bool:
        return len(other.px) > 0 and self[: len(other.px)].equals(other)

    @cached_property
    def _stretches(self) -> tuple[NDArray[np.uint64], NDArray[Any], NDArray[Any]]:
        """A sorted code for each telling stretch, where each starts among the places, and those."""
        if self.duration_us is None:
            steps_px = np.diff(self.px.real)
            moved = np.flatnonzero(abs(steps_px) > _SAME_PX)
            codes, starts = _direction_codes(steps_px[moved] > 0)
            places = self.px[moved]
        else:
            series = self.duration_us, np.round(self.px.real * 10).astype(np.int64)
            codes, starts = map(np.concatenate, zip(*map(_value_codes, series), strict=True))
            places = self.px
        order = np.argsort(codes)
        return codes[order], starts[order], places

    def shares_stretch(self, other: "GazeTrail") -> bool:
        """Whether some of the gaze is in both, on any clock, and shifted or scaled in any way."""
        if (self.duration_us is None) != (other.duration_us is None):
            return False
        short, long = sorted((self._stretches, other._stretches), key=lambda each: len(each[0]))
        probes = np.arange(0, len(short[0]), len(short[0]) // _MOST_PROBES + 1)
        found = np.searchsorted(long[0], short[0][probes]).clip(max=len(long[0]) - 1)
        hits = np.flatnonzero(long[0][found] == short[0][probes])[:_MOST_CHECKED]
        if not len(hits):
            return False
        members = np.arange(_STEPS if self.duration_us is None else _FIXATIONS)
        a, b = (
            places[starts[at[hits], None] + members]
            for (_, starts, places), at in ((short, probes), (long, found))
        )
        alike = _likeness(a, b) > 0.99
        # Each trial may have had its own correction, so the whole need not agree so closely.
        return bool(alike.any() and _likeness(a[alike].ravel(), b[alike].ravel()) > 0.9)


def _direction_codes(rightwards: Mask) -> tuple[NDArray[np.uint64], NDArray[Any]]:
    """The directions of each `_STEPS` successive steps, as the bits of one number."""
    codes, width = rightwards.astype(np.uint64), 1
    while width < _STEPS:
        codes, width = codes[:-width] | (codes[width:] << np.uint64(width)), 2 * width
    turns = np.bitwise_count(codes ^ (codes >> np.uint64(1)))
    starts = np.flatnonzero((turns >= _FEWEST_TURNS) & (turns <= _STEPS - _FEWEST_TURNS))
    return codes[starts], starts


def _value_codes(values: NDArray[np.int64]) -> tuple[NDArray[np.uint64], NDArray[Any]]:
    """A hash of each `_FIXATIONS` successive values, if most of them differ."""
    if len(values) < _FIXATIONS:
        return np.empty(0, np.uint64), np.empty(0, np.intp)
    windows = sliding_window_view(values, _FIXATIONS)
    starts = np.flatnonzero(np.count_nonzero(np.diff(np.sort(windows)), axis=1) >= _FIXATIONS / 2)
    weights = np.full(_FIXATIONS, 0x9E3779B97F4A7C15, np.uint64).cumprod()
    return (windows[starts].astype(np.uint64) * weights).sum(axis=1), starts


def _likeness(a: NDArray[Any], b: NDArray[Any]) -> Any:
    """The weaker of the two axes' correlations, along the last dimension; 0 for a still point."""
    one, other = (np.stack([px.real, px.imag]) for px in (a, b))
    one, other = (each - each.mean(axis=-1, keepdims=True) for each in (one, other))
    spread = np.sqrt((one**2).sum(axis=-1) * (other**2).sum(axis=-1))
    return (abs((one * other).sum(axis=-1)) / np.maximum(spread, _SAME_PX)).min(axis=0)


def same_viewing(
    one: GazeTrail, mine: Presentation[Media], other: GazeTrail, theirs: Presentation[Media]
) -> bool:
    """Whether one person's two presentations of an image are one, as two programs exported it.

    This asks for less than `shares_stretch`, since the person and the image are known to agree.
    """
    a, b = one.during(mine), other.during(theirs)
    if not (len(a.px) and len(b.px)):
        return False
    if a.begins_with(b) or b.begins_with(a):
        return True
    if a.duration_us is not None and b.duration_us is not None:
        fewer = min(len(a.px), len(b.px))
        if len(np.intersect1d(a.px.round(1), b.px.round(1))) >= max(3, fewer / 2):
            return True
        if np.array_equal(a.duration_us, b.duration_us) and len(set(a.duration_us)) >= 3:
            return True
        # Ready fixations often have no clock but their trial's.
        return _same_path(a, mine.onset_us, b, theirs.onset_us)
    return abs(mine.onset_us - theirs.onset_us) <= SAME_ONSET_US and _same_path(a, 0, b, 0)


def _same_path(a: GazeTrail, a_zero_us: int, b: GazeTrail, b_zero_us: int) -> bool:
    """Whether both visit several places, and the same at the same times but for a shift."""
    times_us = a.time_us - a_zero_us, b.time_us - b_zero_us
    end_us = min(
        time_us[-1] + (0 if each.duration_us is None else each.duration_us[-1])
        for each, time_us in zip((a, b), times_us, strict=True)
    )
    if (start_us := max(time_us[0] for time_us in times_us)) >= end_us:
        return False
    moments_us = np.linspace(start_us, end_us, 200)
    one, other = (
        each.px[np.searchsorted(time_us, moments_us, "right") - 1]
        for each, time_us in zip((a, b), times_us, strict=True)
    )

    def reach_px(px: NDArray[Any]) -> float:
        return float(np.percentile(abs(px - complex(np.median(px.real), np.median(px.imag))), 80))

    if (near_px := 0.1 * min(reach_px(one), reach_px(other))) <= reach_px(one - other):
        return False
    # A look from the cross to a face may well come twice. Three such steps in step do not.
    return int((abs(np.diff(one[::10])) > 3 * near_px).sum()) >= 3
