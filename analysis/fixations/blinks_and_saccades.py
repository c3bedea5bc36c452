"""Blinks and saccades: what lies between the fixations."""

import numpy as np

from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.trace import Trace
from gazelab.geometry import Indices

BLINK_S = (0.07, 0.5)
"""Shorter loss is the tracker's flicker. Longer loss is a look away, or closed eyes."""
GLIMPSE_S = 0.1
"""A tracker may find a half-covered pupil for this long in the middle of a blink."""
LONGEST_SACCADE_S = 0.2


def blinks(trace: Trace) -> Spans:
    """Loss of a blink's length, with gaze before and after, in samples that the tracker sent."""
    clock, lost = trace.clock, np.isnan(trace.deg.real)
    loss = Spans.of(lost)
    # Only loss that is long in itself joins up, or steady flicker would add up to blinks.
    loss = loss.where(loss.lengths >= max(2, clock.ticks(BLINK_S[0] / 3)))
    loss = loss.joined(loss.start[1:] - loss.stop[:-1] <= clock.ticks(GLIMPSE_S))
    shortest, longest = map(clock.ticks, BLINK_S)
    return loss.where(
        (loss.lengths - loss.among(trace.seen).lengths >= shortest)
        & (loss.lengths <= longest)
        & (loss.start > 0)
        & (loss.stop < len(lost))
        & (2 * clock.samples(loss).lengths > loss.lengths)
    )


def saccades(trace: Trace, fixations: Spans, blinks: Spans) -> tuple[Spans, Indices]:
    """The short, mostly tracked moves between fixations, and the fixation that each one leaves."""
    moves = Spans(fixations.stop[:-1], fixations.start[1:])
    tracked = moves.among(trace.seen).lengths
    leaves = (
        (moves.lengths <= trace.clock.ticks(LONGEST_SACCADE_S))
        & (2 * tracked >= np.maximum(moves.lengths, 1))
        & (moves.among(blinks.start).lengths == 0)
    ).nonzero()[0]
    return moves.where(leaves), leaves
