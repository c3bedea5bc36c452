"""Where a saccade begins and ends when noise or a slow tracker shows only its middle."""

import numpy as np

from gazelab.analysis.fixations.position_steps import SummedPositions
from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.trace import Trace
from gazelab.geometry import Floats

_SACCADE_S, _SACCADE_S_PER_DEG = 0.018, 0.0022
"""The main sequence: a saccade's duration grows in line with its amplitude."""
_SETTLING_S_PER_DEG = 0.001
_LARGEST_DEG = 20
"""A longer jump is more often a blink than a saccade, and is given no more time."""
_AT_REST_DEG_S = 1
"""No measured eye is this still: a mouse or a simulation is, and has nothing to trim."""
_PLACE_S, _MARGIN_S = 0.07, 0.008


def without_saccades(
    trace: Trace, positions: SummedPositions, spans: Spans, unseen: Floats, settling_s: float
) -> tuple[Floats, Floats]:
    """The first and last tick of each fixation, in fractions, once its saccades have their time.

    `positions` and `spans` count only tracked samples. `unseen` is, for each saccade between
    two spans, the share of its usual duration that it is given even if the signal shows less.
    """
    clock, seen = trace.clock, trace.seen
    first, last = seen[spans.start].astype(float), seen[spans.stop - 1].astype(float)
    # The sample that a jump arrives at belongs to the jump.
    first += (spans.start > 0) & (seen[spans.start - 1] + 1 == first)

    leave, land = spans.stop[:-1], spans.start[1:]
    middle, amplitude_deg = _middles(
        positions, spans, clock.ticks(_PLACE_S), clock.ticks(_MARGIN_S)
    )
    unrest_deg = abs(positions.deg[land + 1] - positions.deg[land]) + abs(
        positions.deg[leave - 1] - positions.deg[leave - 2]
    )
    ticks_per_s = unseen * (unrest_deg > _AT_REST_DEG_S * clock.period_s) / clock.period_s
    before_s = (_SACCADE_S + _SACCADE_S_PER_DEG * amplitude_deg) / 2
    after_s = before_s + settling_s + _SETTLING_S_PER_DEG * amplitude_deg
    # Counted from the far side, so that loss in between already pays for some of the time.
    earliest = seen[leave - 1] + 1 + (middle - leave)
    latest = seen[land] - (land - middle)
    first[1:] = np.maximum(first[1:], earliest + after_s * ticks_per_s)
    last[:-1] = np.minimum(last[:-1], latest - 1 - before_s * ticks_per_s)
    return first, last


def _middles(
    positions: SummedPositions, spans: Spans, place: int, margin: int
) -> tuple[Floats, Floats]:
    """When each saccade was half way, to a fraction of a sample, and its amplitude."""
    leave, land = spans.stop[:-1], spans.start[1:]
    start, stop = spans.start[:-1], spans.stop[1:]
    before, after = np.maximum(leave - place, start), np.minimum(land + place, stop)
    origin = positions.sum(before, leave) / (leave - before)
    jump = positions.sum(land, after) / (after - land) - origin
    # An instant jump at the middle would leave the same area under the curve.
    before, after = np.maximum(leave - margin, start), np.minimum(land + margin, stop)
    arrived = ((positions.sum(before, after) - (after - before) * origin) * jump.conj()).real
    amplitude_deg = abs(jump)
    middle = after - arrived / np.maximum(amplitude_deg**2, 1e-12)
    return middle.clip(leave - 0.5, land + 0.5), np.minimum(amplitude_deg, _LARGEST_DEG)
