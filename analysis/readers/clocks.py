"""Time stamps: their unit, their order, and where a clock starts again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.readers.hints import US_PER_UNIT
from gazelab.analysis.readers.questions import Question
from gazelab.errors import GazelabError
from gazelab.geometry import Floats

RowCodes = NDArray[np.integer[Any]]
Microseconds = NDArray[np.int64]
MIN_RATE_HZ, MAX_RATE_HZ = 4, 2500
_SLOWEST_TRACKER_HZ = 24


def typical_step(time: NDArray[Any]) -> float:
    """The usual interval between distinct stamps, in any row order; 0 if there is none."""
    if not ((steps := np.diff(time)) >= 0).all():
        steps = np.diff(np.sort(time))
    steps = steps[steps > 0]
    return float(np.median(steps, overwrite_input=True)) if len(steps) else 0


def unit_of(step: float) -> str | None:
    """The unit of the samples' interval. Trackers' rates span less than 1000 times, so one fits."""
    if step in (0, 1):  # Steps of one may just count the samples.
        return None
    rates_hz = {unit: 1e6 / (step * us) for unit, us in US_PER_UNIT.items()}
    return next((u for u, hz in rates_hz.items() if _SLOWEST_TRACKER_HZ <= hz <= MAX_RATE_HZ), None)


def unit_question(where: str, of: str = "times") -> Question:
    return Question(
        f"{where} does not state the unit of its {of}. Give --time-unit "
        f"({', '.join(US_PER_UNIT)}).",
        ("--time-unit", "UNIT"),
        {"time_unit": "ms"},
    )


def to_us(time: Floats, unit: str, where: str) -> Microseconds:
    with np.errstate(over="ignore"):
        time_us = np.round(time * US_PER_UNIT[unit])
    if not np.all(np.abs(time_us) < 2**53):
        raise GazelabError(f"{where} has a time of {np.abs(time).max():g} {unit}. Correct it.")
    return time_us.astype(np.int64)


def split_clocks(time: Floats, stimulus: RowCodes) -> list[RowCodes]:
    """The rows of each clock in time order.

    Rows that are merely out of order fall back into place when sorted. Rows of two clocks that
    cover the same times would be dealt into each other like cards.
    """
    rows = np.arange(len(time))
    backwards = time[1:] < time[:-1]
    if not backwards.any() and _changes(stimulus) <= len(time) / 4:
        return [rows]
    order = np.argsort(time, kind="stable")
    piece = np.concatenate([[0], np.cumsum(backwards)])
    if _changes(piece[order]) > 4 * (piece[-1] + 1):
        return list(np.split(rows, np.flatnonzero(backwards) + 1))
    if _changes(stimulus[order]) > max(len(time) / 4, 10):
        return [order[stimulus[order] == each] for each in np.unique(stimulus)]
    return [order]


def wraps(time: Floats) -> bool:
    """Whether stamps are the microseconds within each second, as beside a column of seconds."""
    steps = np.diff(time)
    if not 0 <= time.min() < time.max() < 1e6 or not (steps < 0).any() or not (steps > 0).any():
        return False
    step = np.median(steps[steps > 0])
    # A clock that starts again with each trial does so at the same value.
    restarts = time[1:][steps < 0]
    return bool(np.median(steps[steps < 0]) + 1e6 < 1.5 * step and np.median(restarts) > 0)


def _changes(labels: RowCodes) -> int:
    return int(np.count_nonzero(labels[1:] != labels[:-1]))


def refined(time_us: Microseconds, device_us: Floats) -> Microseconds:
    """Stamps that were rounded too coarsely for their rate, restored from the tracker's clock."""
    grain_us = int(np.gcd.reduce(np.diff(time_us))) if len(time_us) > 2 else 0
    if not np.isfinite(device_us).all() or not 0 < typical_step(device_us) < 2 * grain_us:
        return time_us
    device, own = device_us - device_us.mean(), time_us - time_us[0]
    fitted = device * ((device * own).sum() / (device * device).sum()) + own.mean()
    if np.abs(fitted - own).max() > grain_us:
        return time_us
    restored: Microseconds = np.round(fitted).astype(np.int64) + int(time_us[0])
    return restored
