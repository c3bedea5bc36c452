"""The gaze with its smooth movement taken out, so that a saccade shows during pursuit too."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gazelab.analysis.fixations.trace import Trace

_STEP_S, _WINDOW_S = 0.03, 0.24
"""Saccades fill less than half of such a window, so its median step is the smooth movement."""
_FASTEST_DEG_S = 100
"""No eye follows anything faster."""
_STANDARD_ERRORS = 1.5
_MEDIAN_VARIANCE = 3.5
"""For n normal values, in squared distances from median to quartile, divided by n."""


def steadied(trace: Trace) -> Trace:
    """The gaze as seen from a point that moves at the eye's running median velocity."""
    clock = trace.clock
    ticks = trace.seen[:: clock.ticks(_STEP_S)]
    if len(ticks) < 4:
        return trace
    deg = trace.deg[ticks]
    steps = (deg[1:] - deg[:-1]) * (1 / (ticks[1:] - ticks[:-1]))
    half = min(max(1, clock.ticks(_WINDOW_S / 2) // clock.ticks(_STEP_S)), (len(steps) - 1) // 2)
    width = 2 * half + 1
    hop = max(1, half // 2)
    axes = np.array([steps.real, steps.imag], np.float32)
    windows = np.sort(sliding_window_view(axes, width, axis=1)[:, ::hop])
    low, median, high = (windows[..., half + side * ((half + 1) // 2)] for side in (-1, 0, 1))
    # The quartile nearer to the median gives the noise, since saccades may fill the other.
    spread = np.minimum(median - low, high - median) ** 2
    variance = (spread[0] + spread[1]) * (_MEDIAN_VARIANCE / width)
    square = median[0] ** 2 + median[1] ** 2
    # Shrunk towards zero, so that noise does not set a resting eye adrift.
    trusted = np.maximum(1 - _STANDARD_ERRORS**2 * variance / np.maximum(square, 1e-18), 0)
    trusted[square > (_FASTEST_DEG_S * clock.period_s) ** 2] = 0
    x, y = median * trusted
    middles = ticks[half::hop][: len(x)]
    velocity = np.interp(np.arange(len(trace.deg), dtype=float), middles, x + 1j * y)
    return Trace(clock, trace.deg - velocity.cumsum())
