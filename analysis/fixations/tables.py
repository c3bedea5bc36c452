"""The public detectors, which turn spans of samples into tables."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazelab.analysis.fixations.trace import Clock, Spans, Trace, as_points, runs, totals
from gazelab.geometry import Screen
from gazelab.session.gaze import Gaze


def _velocity(trace: Trace) -> Spans:
    slow = np.zeros(len(trace.deg), bool)
    lag = trace.clock.ticks(0.02)
    speed = abs(trace.deg[lag:] - trace.deg[:-lag]) / (lag * trace.clock.period_s)
    slow[lag - lag // 2 :][: len(speed)] = speed < 30
    start, stop = runs(slow & trace.valid)
    keep = stop - start >= trace.clock.ticks(0.06)
    return start[keep], stop[keep]


def detect_fixations(
    time_s: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike, *, method: str = "adaptive"
) -> pd.DataFrame:
    """Fixations in one recording, with NaN for lost."""
    clock = Clock.of(np.asarray(time_s, float))
    trace = Trace(
        clock, clock.spread(as_points(np.asarray(x_deg, float), np.asarray(y_deg, float)))
    )
    start, stop = spans = _velocity(trace)
    first, after = clock.samples(spans)
    deg = totals(trace.deg, spans) / (stop - start)
    return pd.DataFrame(
        {
            "first_sample": first,
            "last_sample": after - 1,
            "onset_s": clock.time_s[start],
            "duration_s": (stop - start) * clock.period_s,
            "x_deg": deg.real,
            "y_deg": deg.imag,
            "lost_samples": 0 * start,
        }
    )


def eye_movements(gaze: Gaze, screen: Screen, *, method: str = "adaptive") -> pd.DataFrame:
    """Fixations in screen pixels."""
    px = np.full((len(gaze.time_s), 2), np.nan)
    for eye in gaze.eyes_px.values():
        px = np.where(np.isnan(px), eye, np.where(np.isnan(eye), px, (px + eye) / 2))
    table = detect_fixations(gaze.time_s, *screen.to_deg(px[:, 0], px[:, 1]), method=method)
    spans = table.first_sample.to_numpy(), table.last_sample.to_numpy() + 1
    table.insert(0, "kind", "fixation")
    table["x_deg"], table["y_deg"] = (totals(axis, spans) / (spans[1] - spans[0]) for axis in px.T)
    table.insert(7, "amplitude_deg", np.nan)
    return table.rename(columns={"x_deg": "x_px", "y_deg": "y_px"})
