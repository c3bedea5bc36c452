"""All the eye movements of a trace, from which both the table and the labels are made."""

from typing import NamedTuple

import numpy as np

from gazelab.analysis.fixations import blinks_and_saccades
from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.trace import ComplexPoints, Fixations, Trace
from gazelab.geometry import Indices, Mask

_SHORTEST_REST_S = 0.06
"""What a pursuit leaves of a fixation must last this long to be one still."""
_END_S = 0.05
"""The line through this much of a pursuit says where it starts or ends, in spite of noise."""


class Movements(NamedTuple):
    """Looks, which are fixations and pursuits in order, and what lies between them."""

    looks: Fixations
    pursued: Mask
    """Which of the looks are pursuits."""
    saccades: Spans
    leaves: Indices
    """The look that each saccade leaves."""
    blinks: Spans

    @classmethod
    def of(cls, trace: Trace, fixations: Fixations, pursuits: Spans | None) -> "Movements":
        """The movements, with pursuit taking the place of any fixation at the same time."""
        looks, pursued = fixations, np.zeros(len(fixations.spans.start), bool)
        if pursuits is not None and len(pursuits.start):
            looks, pursued = _with_pursuits(trace, fixations, pursuits)
        blinks = blinks_and_saccades.blinks(trace)
        return cls(
            looks, pursued, *blinks_and_saccades.saccades(trace, looks.spans, blinks), blinks
        )

    def places(
        self, trace: Trace, points: ComplexPoints
    ) -> tuple[ComplexPoints, ComplexPoints, ComplexPoints]:
        """Each look's start, mean and end. For a fixation, all three are its mean."""
        means = self.looks.centres(points)
        starts, ends = means.copy(), means.copy()
        spans = self.looks.spans.where(self.pursued)
        starts[self.pursued], ends[self.pursued] = points[spans.start], points[spans.stop - 1]
        return starts, means, ends


def _with_pursuits(trace: Trace, fixations: Fixations, pursuits: Spans) -> tuple[Fixations, Mask]:
    length = len(trace.deg)
    pursuing = pursuits.mask(length)
    steady = np.zeros(length, bool)
    steady[fixations.steady] = True
    steady[trace.seen[pursuing[trace.seen]]] = True
    ticks = steady.nonzero()[0]
    number = np.zeros(length, np.intp)
    number[fixations.spans.mask(length)] = 1 + np.arange(len(fixations.spans.start)).repeat(
        fixations.spans.lengths
    )
    number[pursuing] = -1 - np.arange(len(pursuits.start)).repeat(pursuits.lengths)
    number = number[ticks]
    first = np.flatnonzero(np.diff(number, prepend=0.5))
    spans = Spans(ticks[first], ticks[np.r_[first[1:], len(ticks)] - 1] + 1)
    kept = (number[first] < 0) | (
        (number[first] > 0) & (spans.lengths >= trace.clock.ticks(_SHORTEST_REST_S))
    )
    return Fixations(spans.where(kept), ticks), number[first][kept] < 0
