"""Tobii's I-VT filter (Olsen 2012) with the settings of Pro Lab's "I-VT (Fixation)"."""

import numpy as np

from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.trace import ComplexPoints, Fixations, Trace
from gazelab.geometry import Floats, Indices

WINDOW_S = 0.02
SPEED_DEG_S = 30
MERGE_S, MERGE_DEG = 0.075, 0.5
SHORTEST_S = 0.06
_BLOCK = 16_384
"""Samples whose angles are worked out together, so that the temporaries stay in the cache."""


def tobii_ivt(trace: Trace) -> Fixations:
    """Slow samples, merged where they are close in time and place, unless too short."""
    period_s, sight = trace.clock.period_s, trace.sight

    def angle_deg(a: ComplexPoints, b: ComplexPoints, at: Indices) -> Floats:
        return sight.angle_deg(a, b, at) if sight else abs(a - b)

    points = _median_of_three(sight.gaze_mm if sight else trace.deg)
    early, late = _windows(trace, max(1, int(WINDOW_S / period_s + 0.05)))
    slow = np.zeros(len(points), bool)
    for start in range(0, len(early), _BLOCK):
        a, at, b = (ticks[start : start + _BLOCK] for ticks in (early, trace.seen, late))
        slow[at] = angle_deg(points[a], points[b], at) < SPEED_DEG_S * period_s * (b - a)

    spans = Spans.of(slow)
    centres = spans.means(points)
    soon = spans.start[1:] - spans.stop[:-1] < MERGE_S / period_s - 0.05
    spans = spans.joined(soon & (angle_deg(centres[:-1], centres[1:], spans.start[1:]) < MERGE_DEG))
    return Fixations(spans.where(spans.lengths > SHORTEST_S / period_s - 0.05), slow.nonzero()[0])


def _windows(trace: Trace, steps: int) -> tuple[Indices, Indices]:
    """The ticks between which each sample's speed is measured. Loss shortens a window.

    A window that is centred on its sample needs three in a row. Fewer have no speed, and so are
    no fixation.
    """
    tracked = Spans.of(~np.isnan(trace.deg.real))
    first, last = (edge.repeat(tracked.lengths) for edge in (tracked.start, tracked.stop - 1))
    early = np.maximum(trace.seen - (steps + 1) // 2, first)
    late = np.minimum(np.maximum(trace.seen + steps // 2, early + 1), last)
    return early, np.where(last - first < min(steps, 2), early, late)


def _median_of_three(points: ComplexPoints) -> ComplexPoints:
    """Each axis on its own. A sample beside a lost one stays as it is."""
    filtered = points.copy()
    axes = points.view(float)  # x and y alternate, so neighbours in time lie two apart.
    a, b, c = axes[:-4], axes[2:-2], axes[4:]
    filtered.view(float)[2:-2] = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return np.where(np.isnan(filtered), points, filtered)
