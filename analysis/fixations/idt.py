"""The dispersion-threshold detector, I-DT (Salvucci and Goldberg 2000)."""

import numpy as np

from gazelab.analysis.fixations.spans import Spans, window_maxima
from gazelab.analysis.fixations.trace import Fixations, Trace
from gazelab.geometry import Floats

DISPERSION_DEG = 1.0
"""The most that a fixation's horizontal and vertical ranges may add up to."""
SHORTEST_S = 0.1


def idt(trace: Trace) -> Fixations:
    """Each earliest window that is compact enough, grown until it no longer is. Loss ends it."""
    shortest = max(2, trace.clock.ticks(SHORTEST_S))
    x, y = trace.deg.real, trace.deg.imag
    # With the negatives, one running maximum finds all four extremes. NaN spreads and fails.
    extremes = np.array([x, -x, y, -y])
    possible = (window_maxima(extremes, shortest).sum(axis=0) <= DISPERSION_DEG).nonzero()[0]
    edges, nth = [], 0
    while nth < len(possible):
        start = int(possible[nth])
        stop = start + _compact_length(extremes[:, start:], 4 * shortest)
        edges.append((start, stop))
        nth = int(possible.searchsorted(stop + 1))  # The sample that broke out is the saccade's.
    return Fixations(Spans(*np.array(edges, np.intp).reshape(-1, 2).T), trace.seen)


def _compact_length(extremes: Floats, guess: int) -> int:
    while True:
        fits = np.maximum.accumulate(extremes[:, :guess], axis=1).sum(axis=0) <= DISPERSION_DEG
        if not fits[-1]:
            return int(fits.argmin())
        if guess >= extremes.shape[1]:
            return len(fits)
        guess *= 4
