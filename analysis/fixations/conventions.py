"""Two things on which coders differ, applied to any detector's fixations.

Neither lets the samples of a movement into a fixation's position.
"""

import numpy as np

from gazelab.analysis.fixations.blinks_and_saccades import LONGEST_SACCADE_S, blinks, saccades
from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.trace import Fixations, Trace
from gazelab.geometry import Mask

_LONGEST_WOBBLE_S = 0.06
_ARRIVED = 0.85
"""The share of a saccade's way that the eye has covered when it lands."""
_STOPPING_S = 0.01
"""The eye needs this long for the rest of the way, and for its overshoot."""


def without_small_saccades(
    trace: Trace, fixations: Fixations, least_deg: float, pursuing: "Mask | None" = None
) -> Fixations:
    """Fixations are one where only a saccade of less than this parts them.

    Joining moves a fixation's position, so the smallest go first, until no such saccade is left.
    A span on the ticks of `pursuing` joins only another such.
    """
    spans, steady = fixations.spans, fixations.inner_ticks()
    blinked = blinks(trace)
    while len(spans.start) > 1:
        apart_deg, (_, leaves) = (
            np.full(len(spans.start) - 1, np.inf),
            saccades(trace, spans, blinked),
        )
        apart_deg[leaves] = abs(np.diff(Fixations(spans, steady).centres(trace.deg)))[leaves]
        if pursuing is not None:
            apart_deg[np.diff(pursuing[spans.start])] = np.inf
        around = np.r_[np.inf, apart_deg, np.inf]
        join = (apart_deg < least_deg) & (apart_deg < around[:-2]) & (apart_deg <= around[2:])
        if not join.any():
            break
        spans = spans.joined(join)
    return Fixations(spans, steady)


def from_landing(trace: Trace, fixations: Fixations) -> Fixations:
    """Each fixation begins when the saccade before it first arrives, and so takes in the wobble."""
    spans, clock = fixations.spans, trace.clock
    if len(spans.start) < 2:
        return fixations
    centres = fixations.centres(trace.deg)
    left, settled = spans.stop[:-1], spans.start[1:]
    ticks = settled[:, None] + np.arange(-clock.ticks(_LONGEST_WOBBLE_S) - 1, 1)
    way = np.diff(centres)[:, None]
    covered = ((trace.deg[ticks.clip(0)] - centres[:-1, None]) * way.conj()).real
    beyond = covered - _ARRIVED * abs(way) ** 2
    arrived = (beyond[:, 1:] > 0) & (ticks[:, 1:] >= left[:, None])
    each, first = np.arange(len(left)), arrived.argmax(1)
    before, after = beyond[each, first], beyond[each, first + 1]
    # It arrived between two samples, unless the first of them was lost.
    early = np.divide(
        after, after - before, out=np.ones(len(left)), where=(before <= 0) & (after > 0)
    )
    landed = np.ceil(ticks[each, first + 1] - early + _STOPPING_S / clock.period_s).astype(np.intp)
    landed = np.where(arrived.any(1), landed.clip(left + 1, settled), settled)
    landed = np.where(settled - left > clock.ticks(LONGEST_SACCADE_S), settled, landed)
    start = np.r_[spans.start[0], trace.seen[trace.seen.searchsorted(landed)]]
    return Fixations(Spans(start, spans.stop), fixations.inner_ticks())
