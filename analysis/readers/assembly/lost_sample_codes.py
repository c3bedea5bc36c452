"""Values that stand for a lost sample, found by this: a tracked eye never rests on one exact value.

A mouse, a noiseless simulation and fixation points that are repeated on each sample do rest, and
gaze in whole pixels does briefly. So nothing is lost unless the rest of the recording jitters.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazelab.geometry import Floats, Indices, Mask

_BRIEF_S = 0.05
"""A value that lasts longer is a rest. Loggers that outrun their tracker repeat it for less."""
_LEAST_TURNS = 0.1
"""White noise turns back at two steps in three, filtered gaze at one in four, and a hand hardly."""
_JUMP = 8
"""In usual steps. Gaze comes to a value by small steps, and a code takes its place at once."""
_CHANCE = 1e-4


@dataclass(frozen=True)
class _Stays:
    """One eye's samples as stretches of one value. Lost samples are left out."""

    point: NDArray[np.complex128]
    length: Indices

    @classmethod
    def of(cls, x: Floats, y: Floats) -> "_Stays":
        first = np.flatnonzero(np.append(True, (x[1:] != x[:-1]) | (y[1:] != y[:-1]))[: len(x)])
        return cls(x[first] + 1j * y[first].astype(float), np.diff(first, append=len(x)))


@dataclass(frozen=True)
class _Jitter:
    step: float
    """The usual distance from one value to the next."""
    repeats: float
    """The chance that a sample equals the one before it."""


def lost_samples(
    points: Mapping[str, tuple[Floats, Floats]],
    shares: Mapping[str, tuple[Floats, Floats]],
    step_s: float,
) -> dict[str, Mask]:
    """For each eye that has any, the samples that hold a code or a value that was merely kept.

    `points` are in the file's own coordinates, and `shares` are the same as shares of the screen.
    """
    brief = max(2, int(_BRIEF_S / step_s)) if step_s else 2
    seen = {eye: np.isfinite(x) for eye, (x, _) in points.items()}
    runs = {eye: _Stays.of(x[seen[eye]], y[seen[eye]]) for eye, (x, y) in points.items()}
    jitters = {eye: _jitter(each, brief) for eye, each in runs.items()}
    found = {}
    for eye, (x, y) in shares.items():
        lost = (x == -1) & (y == -1)  # Minus the screen's size, which needs no other evidence.
        # An eye that was never tracked has no jitter of its own.
        if seen[eye].any() and (
            jitter := jitters[eye] or next(filter(None, jitters.values()), None)
        ):
            cornered = ((np.abs(x - 0.5) >= 0.5) & (np.abs(y - 0.5) >= 0.5))[seen[eye]]
            first = np.cumsum(runs[eye].length) - runs[eye].length
            if (coded := _coded(runs[eye], cornered[first], jitter)).any():
                lost[seen[eye]] |= np.repeat(coded, runs[eye].length)
        if lost.any():
            found[eye] = lost
    return found


def _jitter(runs: _Stays, brief: int) -> _Jitter | None:
    """How the eye moves between its rests; None if that is not as a tracked eye does."""
    moving = runs.length <= brief
    # One value may be a code, however long it lasts. Rests on many are what the file is made of.
    _, value = np.unique(runs.point[~moving], return_inverse=True)
    rested = np.bincount(value, runs.length[~moving], 1)
    samples = runs.length[moving].sum()
    if rested.sum() - rested.max() >= samples:
        return None
    middle = np.flatnonzero(moving[:-2] & moving[1:-1] & moving[2:]) + 1
    middle = middle[:: len(middle) // 5000 + 1]
    into, out = (runs.point[middle + n] - runs.point[middle + n - 1] for n in (0, 1))
    turns = np.count_nonzero((into * out.conj()).real < 0)
    if turns < max(5, _LEAST_TURNS * len(middle)):
        return None
    return _Jitter(float(np.median(np.abs(into))), 1 - np.count_nonzero(moving) / samples)


def _coded(runs: _Stays, cornered: Mask, jitter: _Jitter) -> Mask:
    """Which runs are lost. `cornered` ones lie on or beyond a corner of the screen."""
    point, length = runs.point, runs.length
    # Whole pixels repeat more often in some fixations than in others, hence the root.
    repeats = np.sqrt(max(jitter.repeats, 0.01))
    longest = 1 + np.log(_CHANCE / len(point)) / np.log(repeats) if repeats < 0.5 else np.inf
    too_long = length > longest
    round_value = (point == 0) | (point == -1 - 1j)
    at = np.flatnonzero(round_value | cornered | (length > 1))
    around = np.pad(point, 1, constant_values=np.inf)
    nearest = np.minimum(np.abs(point[at] - around[at]), np.abs(point[at] - around[at + 2]))
    at = at[nearest > _JUMP * jitter.step]
    _, value, visits = np.unique(point[at], return_inverse=True, return_counts=True)
    stayed = np.bincount(value, length[at])[value]
    is_code = round_value[at] | too_long[at] | (visits[value] > 2) | (cornered[at] & (stayed > 3))
    codes = np.unique(point[at[is_code]])
    if not len(codes):
        return too_long
    coded: Mask = np.isin(point, codes)
    if jitter.repeats > 0.02:  # Gaze in whole pixels can pass through the code's value.
        before, after = (np.abs(point - np.roll(point, shift)) for shift in (1, -1))
        coded &= np.maximum(before, after) > _JUMP * jitter.step
    return coded | too_long
