"""A clean trace cut into presentations, each set against its own baseline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazelab.analysis.cache import Arrays
from gazelab.analysis.pupil.cleaning import CleanPupil
from gazelab.geometry import Floats, Mask
from gazelab.protocols.schema.pupil import PupilSettings

COURSE_STEP_S = 0.025
"""The smoothed trace is kept in steps of this length, for time courses."""
LEAST_BASELINE_MEASURED = 0.25
_OVERRUN = 0.05
"""The share of a window that may lie in the next trial, since onsets vary by a frame or two."""

READY_FIXATIONS = "imported from fixations"
NOT_RECORDED = "no pupil size was recorded"
IMPOSSIBLE = "the sizes are no diameters in mm"
NO_BASELINE = "no baseline"
OVERRUN = "the window runs into the next trial"
TOO_MUCH_BRIDGED = "too much bridged or lost"
REASONS = "", READY_FIXATIONS, NOT_RECORDED, IMPOSSIBLE, NO_BASELINE, OVERRUN, TOO_MUCH_BRIDGED
FIGURES = (
    "pupil_change",
    "pupil_peak",
    "pupil_baseline",
    "pupil_bridged_percent",
    "pupil_lost_percent",
)


class Showing(NamedTuple):
    """A presentation's times, on the clock of its samples."""

    onset_s: float
    offset_s: float
    reach_s: float
    """The end of what any measure or time course needs of it."""
    next_trial_s: float


def measure_pupil(
    clean: CleanPupil, showings: Sequence[Showing], settings: PupilSettings
) -> Arrays:
    """For each showing its `figures`, and in `reason` the place in `REASONS` of why it has none.

    `course` holds their changes from the onset on, one after the other, and `steps` how many each.
    """
    onset_s, offset_s, reach_s, next_trial_s = np.array(showings).T
    window_s = settings.window_s or (0, offset_s - onset_s)
    start_s, end_s = onset_s + window_s[0], onset_s + window_s[1]
    overrun = end_s - next_trial_s > _OVERRUN * (end_s - start_s)
    end_s = np.minimum(end_s, next_trial_s)
    known = ~np.isnan(clean.size)
    size, size_s = _Integral(clean, np.where(known, clean.size, 0)), _Integral(clean, known)
    measured_s = _Integral(clean, clean.measured)
    before = onset_s - settings.baseline_s, onset_s
    with np.errstate(invalid="ignore", divide="ignore"):
        baseline = size(*before) / size_s(*before)
        mean = size(start_s, end_s) / size_s(start_s, end_s)
        measured, covered = (
            (100 * each(start_s, end_s) / (end_s - start_s)).round(4).clip(0, 100)
            for each in (measured_s, size_s)
        )
    first, stop = np.searchsorted(clean.time_s, (start_s, end_s))
    peak = [
        np.fmax.reduce(clean.size[a:b], initial=np.nan) for a, b in zip(first, stop, strict=True)
    ]
    faults = {
        OVERRUN: overrun & bool(settings.window_s),
        NO_BASELINE: measured_s(*before) < LEAST_BASELINE_MEASURED * settings.baseline_s,
        TOO_MUCH_BRIDGED: ~(100 - measured <= settings.max_bridged_percent) | np.isnan(peak),
    }
    reason = np.select(list(faults.values()), [REASONS.index(name) for name in faults])
    baseline[reason > 0] = np.nan
    figures = (
        mean - baseline,
        peak - baseline,
        baseline,
        (covered - measured).round(2),
        (100 - covered).round(2),
    )

    steps = np.where(reason > 0, 0, np.rint((reach_s - onset_s) / COURSE_STEP_S)).astype(np.intp)
    nth = np.arange(steps.sum()) - (steps.cumsum() - steps).repeat(steps)
    time_s = onset_s.repeat(steps) + (nth + 0.5) * COURSE_STEP_S
    course = np.interp(time_s, clean.time_s, clean.size, np.nan, np.nan) - baseline.repeat(steps)
    return {
        "figures": np.column_stack(figures),
        "reason": reason,
        "course": course.astype(np.float32),
        "steps": steps,
    }


def without_pupil(showings: int, reason: str) -> Arrays:
    """What `measure_pupil` would give, where there is nothing to measure."""
    return {
        "figures": np.full((showings, len(FIGURES)), np.nan),
        "reason": np.full(showings, REASONS.index(reason)),
        "course": np.empty(0, np.float32),
        "steps": np.zeros(showings, np.intp),
    }


class _Integral:
    """Of a value over time, between any two moments. A tick lasts halfway to its neighbours."""

    def __init__(self, clean: CleanPupil, values: "Floats | Mask") -> None:
        time_s, period_s = clean.time_s, clean.period_s
        middles_s = (time_s[1:] + time_s[:-1]) / 2
        self._edges_s = np.concatenate(([time_s[0] - period_s], middles_s, [time_s[-1] + period_s]))
        self._sums = np.append(0, np.cumsum(values * np.diff(self._edges_s)))

    def __call__(self, start_s: Floats, end_s: Floats) -> Floats:
        before, after = (np.interp(each, self._edges_s, self._sums) for each in (start_s, end_s))
        return np.asarray(after - before)
