"""Stamps that say when samples arrived, or that are too coarse to tell them apart."""

import numpy as np

from gazelab.geometry import Floats, Mask

_WINDOW = 48
_MOST_IN_BURST = 16
_WIDEST_STEP_US, _LONGEST_PERIOD_US = 2_000, 250_000


def burst_step(time: Floats) -> float:
    """The true interval of sorted samples whose stamps crowd together; 0 if they do not."""
    if len(time) < 8:
        return 0
    window = min(_WINDOW, len(time) - 1)
    step = float(np.median(time[window:] - time[:-window])) / window
    crowded = np.mean(np.diff(time) < step / 4)
    return step if 0.1 <= crowded <= 1 - 1 / _MOST_IN_BURST else 0


def evened(time: Floats, step: float, us_per_unit: float, point: Floats) -> "Floats | None":
    """The stamps at an even pace from each burst's first; None unless they are a tracker's bursts.

    `point` is the gaze, as (samples, 2).
    """
    from scipy.ndimage import median_filter

    steps = np.diff(time)
    within = steps < step / 4
    first = np.flatnonzero(np.append(True, ~within))
    sizes, gaps = np.diff(first, append=len(time)), np.diff(time[first])
    period = float(np.median(gaps)) if len(gaps) else np.inf
    if (
        np.median(steps[within]) * us_per_unit > _WIDEST_STEP_US
        or period * us_per_unit > _LONGEST_PERIOD_US
        or not _one_trace(point, within, max(2, round(period / step)))
    ):
        return None
    unbroken = gaps < np.maximum(sizes[:-1], sizes[1:]) * step + period / 2
    step = gaps[unbroken].sum() / sizes[:-1][unbroken].sum() if unbroken.any() else step
    # A running median takes out the jitter of arrival, and keeps the jump at a pause.
    late = time[first] - time[0] - first * step
    usual = median_filter(late, 9, mode="nearest")
    late = np.where(np.abs(usual - late) < period, usual, late)
    even: Floats = time[0] + np.arange(len(time)) * step + np.repeat(late, sizes)
    return np.maximum.accumulate(even)


def _one_trace(point: Floats, within: Mask, size: int) -> bool:
    """Whether the rows of a burst follow each other, and are not copies or those of two eyes."""
    near, far = (np.hypot(*(point[lag:] - point[:-lag]).T) for lag in (1, size))
    near, far = near[within & np.isfinite(near)], far[np.isfinite(far)]
    if not len(near) or not len(far) or not far.any():
        return True
    copies = np.mean(near > 0) < np.mean(far > 0) / 10
    return not copies and bool(np.median(near) <= 1.3 * np.median(far))
