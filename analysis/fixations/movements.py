"""All the eye movements of a trace, from which both the table and the labels are made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple, get_args

import numpy as np

from gazelab.analysis.fixations import conventions
from gazelab.analysis.fixations.adaptive import adaptive
from gazelab.analysis.fixations.blinks_and_saccades import blinks, saccades
from gazelab.analysis.fixations.idt import idt
from gazelab.analysis.fixations.ivt import tobii_ivt
from gazelab.analysis.fixations.pursuit import Looks, looks
from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.straight_pieces import LineFits
from gazelab.analysis.fixations.trace import ComplexPoints, Fixations, Trace
from gazelab.errors import GazelabError, suggest
from gazelab.geometry import Indices, Mask
from gazelab.protocols.schema.methods import LARGEST_IGNORED_DEG, FixationStart

FixationDetector = Callable[[Trace], Fixations]
METHODS: Mapping[str, FixationDetector] = {"adaptive": adaptive, "tobii-ivt": tobii_ivt, "idt": idt}
_END_S = 0.1
"""The line through this much of a pursuit says where it starts or ends, in spite of noise."""


class Movements(NamedTuple):
    """Fixations and pursuits, and what lies between them."""

    looks: Looks
    saccades: Spans
    leaves: Indices
    """The look that each saccade leaves."""
    blinks: Spans


@dataclass(frozen=True)
class Detector:
    """A method, followed by the conventions that are asked for."""

    method: FixationDetector
    landing: bool
    min_saccade_deg: float

    def __call__(self, trace: Trace) -> Fixations:
        """The fixations, where pursuit is not looked for."""
        return self._by_convention(trace, self.method(trace))

    def movements(self, trace: Trace, *, pursuit: bool) -> Movements:
        """Every event of the trace."""
        found = self._looks(trace) if pursuit else Looks.still(self(trace))
        blinked = blinks(trace)
        return Movements(found, *saccades(trace, found.spans, blinked), blinked)

    def _looks(self, trace: Trace) -> Looks:
        found = looks(trace)
        if self.method is not adaptive:  # Whose steps the search for pursuit has already taken.
            found = _with_fixations_of(self.method, trace, found)
        if not (self.landing or self.min_saccade_deg) or not len(found.speed_deg_s):
            return found
        spans = found.spans
        pursuing = spans.where(found.pursued).mask(len(trace.deg))
        joined = self._by_convention(_held(trace, found, pursuing), found.events, pursuing)
        parts = joined.spans.among(spans.stop - 1)
        distance = parts.reduce(found.speed_deg_s * spans.lengths)
        return Looks(joined, distance / parts.reduce(spans.lengths))

    def _by_convention(
        self, trace: Trace, found: Fixations, pursuing: "Mask | None" = None
    ) -> Fixations:
        if self.min_saccade_deg:
            found = conventions.without_small_saccades(trace, found, self.min_saccade_deg, pursuing)
        return conventions.from_landing(trace, found) if self.landing else found


def detector(method: str, start: str = "settled", min_saccade_deg: Any = 0) -> Detector:
    """The detector with these settings, which are checked."""
    if (name := str(method).casefold()) not in METHODS:
        raise GazelabError(f"There is no fixation method {method!r}. {suggest(name, METHODS)}")
    if (moment := str(start).casefold()) not in (starts := get_args(FixationStart)):
        raise GazelabError(f"A fixation cannot start at {start!r}. {suggest(moment, starts)}")
    if not (
        isinstance(min_saccade_deg, Real) and 0 <= float(min_saccade_deg) <= LARGEST_IGNORED_DEG
    ):
        raise GazelabError(
            f"min_saccade_deg is {min_saccade_deg!r}. Give a number of degrees from 0 to "
            f"{LARGEST_IGNORED_DEG}."
        )
    return Detector(METHODS[name], moment == "landing", float(min_saccade_deg))


def places(
    trace: Trace, found: Looks, points: ComplexPoints
) -> tuple[ComplexPoints, ComplexPoints, ComplexPoints]:
    """Each look's start, mean and end among `points`. For a fixation, all three are its mean."""
    means = found.events.centres(points)
    starts, ends, pursued = means.copy(), means.copy(), found.pursued
    if pursued.any():
        pursuits = Fixations(found.spans.where(pursued), found.events.steady)
        ticks = pursuits.inner_ticks()
        spans = pursuits.spans.among(ticks)
        near = np.minimum(spans.lengths, trace.clock.ticks(_END_S))
        heads, tails = LineFits(ticks, points[ticks]).ends(spans, near)
        starts[pursued], ends[pursued] = (
            heads.at(ticks[spans.start]),
            tails.at(ticks[spans.stop - 1]),
        )
    return starts, means, ends


def _with_fixations_of(method: FixationDetector, trace: Trace, found: Looks) -> Looks:
    """The pursuits, and the fixations that a method finds in the rest of the gaze."""
    pursuits = Fixations(found.spans.where(found.pursued), found.events.steady)
    pursuing, lost = pursuits.spans.mask(len(trace.deg)), complex(np.nan, np.nan)
    sight = trace.sight and replace(
        trace.sight, gaze_mm=np.where(pursuing, lost, trace.sight.gaze_mm)
    )
    fixations = method(Trace(trace.clock, np.where(pursuing, lost, trace.deg), sight))
    # A method may bridge the very shortest pursuit, as it would a loss.
    free = ~fixations.spans.mask(len(trace.deg))[pursuits.spans.start]
    spans = Spans(
        *map(np.concatenate, zip(fixations.spans, pursuits.spans.where(free), strict=True))
    )
    speed_deg_s = np.append(
        Looks.still(fixations).speed_deg_s, found.speed_deg_s[found.pursued][free]
    )
    order = spans.start.argsort()
    steady = np.sort(np.append(fixations.steady, pursuits.inner_ticks()))
    return Looks(Fixations(spans.where(order), steady), speed_deg_s[order])


def _held(trace: Trace, found: Looks, pursuing: Mask) -> Trace:
    """The gaze as if each pursuit had stayed where it began, so that only saccades move it."""
    starts, _, ends = (each[found.pursued] for each in places(trace, found, trace.deg))
    pursuits = found.spans.where(found.pursued)
    travelled = np.zeros(len(trace.deg) + 1, complex)
    travelled[pursuits.stop] = ends - starts
    deg = trace.deg.copy()
    deg[pursuing] = starts.repeat(pursuits.lengths) + 0 * deg[pursuing]  # Loss stays loss.
    return Trace(trace.clock, deg - travelled[:-1].cumsum())
