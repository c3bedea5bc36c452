"""The default detector: steps in position, judged against the noise around them.

Noise is measured as the running median of the very statistic that is thresholded. So it may change
during a recording, and be coloured by a tracker's own filter, with no model of either.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazelab.analysis.fixations.position_steps import SummedPositions, running_median
from gazelab.analysis.fixations.saccade_edges import without_saccades
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.trace import ComplexPoints, Fixations, Trace
from gazelab.geometry import Floats, Indices, Mask


@dataclass(frozen=True)
class AdaptiveSettings:
    """The values that agreement with human coders is most sensitive to. Each serves every rate."""

    speed_deg_s: float = 22
    """In a signal without noise, the eye is in a saccade above this speed."""
    noise_multiple: float = 3
    """A step is real if it is this many times the median step nearby."""
    same_place_deg: float = 0.2
    """Without noise, neighbours closer than this are one fixation."""
    hidden_step_deg: float = 0.5
    """In noise, a smaller shift in the mean position is taken for drift."""
    settling_s: float = 0.025
    """How long the eye wobbles after a small saccade, where the signal cannot show it."""
    shortest_s: float = 0.06


DEFAULTS = AdaptiveSettings()
LONGEST_BRIDGE_S = 0.15
"""Longer loss could hide a whole fixation elsewhere, so it always ends a fixation."""

_QUICK_S, _SLOW_S, _FIXATION_S = 0.008, 0.07, 0.2
"""Averaged on each side of a step: to see it in flight, to compare places, to find it in noise."""
_QUICK_NOISE_S, _SLOW_NOISE_S = 1.5, 4
"""Over which the noise of quick and of slow steps is measured: many windows of each."""
_PIECE_S = 0.025
"""A shorter lull is the turning point of a wobble or a blink."""
_LONGEST_POLL_S = 0.04
"""A position that is held for longer is a still pointer, not a slow tracker."""
_SACCADE_DEG = 0.5
"""A jump of this size between samples is no drift, however slow the tracker."""
_SMALL_SACCADE_DEG_S = 60
"""The peak speed of a small saccade. A threshold above this may have missed some."""
_WORST_NOISE_DEG = 2
"""Where the typical step is larger, the tracker is not following an eye."""
_REJOIN_MULTIPLE = 2
"""Lower than `noise_multiple`, because a jump or a gap has already pointed at this very place."""
_SEARCHES = 4
_DRIFT_DEG_S, _SPREAD_DEG = 1.5, (0.6, 1.5)
"""A fixation's RMS spread beyond noise may grow at this rate with its duration, in this range."""


class _Steady(NamedTuple):
    """The samples between jumps, closed up, so that no spike or saccade enters a mean."""

    positions: SummedPositions
    samples: Indices
    """Their numbers among the samples that have a position."""
    noise_deg: Floats
    """The median slow step around each."""


class _Cuts(NamedTuple):
    """The gaze, cut at the jumps that can be seen from one moment to the next."""

    positions: SummedPositions
    limit_deg: Floats
    """The quick step above which the eye is in a saccade, from each tracked sample."""
    quick_s: float
    steady: _Steady
    spans: Spans
    """Counted in the steady samples."""


def adaptive(trace: Trace, settings: AdaptiveSettings = DEFAULTS) -> Fixations:
    """Cut the gaze at jumps, undo false cuts, add those that noise hid, and trim the edges."""
    if (cuts := _cut_at_jumps(trace, settings)) is None:
        return Fixations.none()
    clock, (_, limit_deg, quick_s, steady, spans) = trace.clock, cuts
    blind = limit_deg[steady.samples.clip(max=len(limit_deg) - 1)] > _SMALL_SACCADE_DEG_S * quick_s
    spans = _cut_at_hidden_steps(steady, spans, blind, clock, settings)
    return _trimmed(
        trace, cuts, spans.where(stays_in_place(steady.positions, spans, clock)), settings
    )


def between_saccades(trace: Trace) -> tuple[Fixations, Floats]:
    """The stretches between jumps, wherever they drift, and the noise around each.

    The noise is the variance on one axis of the mean position over one second, in square degrees.
    """
    if (cuts := _cut_at_jumps(trace, DEFAULTS)) is None:
        return Fixations.none(), np.empty(0)
    found = _trimmed(trace, cuts, cuts.spans, DEFAULTS)
    step_deg = found.spans.among(found.steady).means(cuts.steady.noise_deg)
    # The distance between two means has Rayleigh's distribution, and this is its median.
    return found, step_deg**2 * (trace.clock.ticks(_SLOW_S) * trace.clock.period_s / np.log(16))


def _cut_at_jumps(trace: Trace, settings: AdaptiveSettings) -> _Cuts | None:
    clock, seen = trace.clock, trace.seen
    positions = SummedPositions(trace.deg[seen])
    quick = quick_ticks(positions.deg, clock)
    if len(seen) < 2 * quick:
        return None
    quick_s = quick * clock.period_s
    steps_deg = positions.steps(quick)
    limit_deg = _limit(
        min(settings.speed_deg_s * quick_s, _SACCADE_DEG),
        running_median(steps_deg, clock.ticks(_QUICK_NOISE_S)).clip(max=_WORST_NOISE_DEG),
        settings.noise_multiple,
    )
    calm = Spans.of((steps_deg <= limit_deg) & _bridgeable(seen[:-1], seen[1:], clock))
    pieces = _long_enough(Spans(calm.start, calm.stop + 1), clock)
    if not len(pieces.start):
        return None
    steady, pieces = _closed_up(positions, pieces, clock)
    spans = pieces.joined(_same_fixation(steady, pieces, trace, settings))
    return _Cuts(positions, limit_deg, quick_s, steady, spans)


def _trimmed(trace: Trace, cuts: _Cuts, spans: Spans, settings: AdaptiveSettings) -> Fixations:
    samples = cuts.steady.samples
    spans = Spans(samples[spans.start], samples[spans.stop - 1] + 1)
    # The share of a saccade's slow start and end that is lost in noise or between samples.
    unseen = (
        1 - (settings.speed_deg_s * _QUICK_S / cuts.limit_deg[spans.start[1:] - 1]) ** 2
    ).clip(0)
    first, last = without_saccades(trace, cuts.positions, spans, unseen, settings.settling_s)
    return _snapped(first, last, trace.seen[samples], trace.clock.ticks(settings.shortest_s))


def quick_ticks(deg: ComplexPoints, clock: SampleClock) -> int:
    """The number of samples whose mean still shows a saccade in flight."""
    return max(clock.ticks(_QUICK_S), _repeats(deg, clock))


def _repeats(deg: ComplexPoints, clock: SampleClock) -> int:
    """How often a script that polls a slower tracker wrote each sample, which hides its noise."""
    changes = (deg[1:] != deg[:-1]).nonzero()[0]
    if len(changes) > 0.8 * len(deg):
        return 1
    holds = changes[1:] - changes[:-1]
    holds = holds[holds <= clock.ticks(_LONGEST_POLL_S)]
    return int(np.ceil(holds.mean() - 0.05)) if 2 * holds.sum() > len(deg) else 1


def _limit(floor_deg: float, noise_deg: Floats, multiple: float) -> Floats:
    """The eye's own unrest and the tracker's noise are independent, so their squares add."""
    return np.sqrt(floor_deg**2 + (multiple * noise_deg) ** 2)


def _bridgeable(tick: Indices, next_tick: Indices, clock: SampleClock) -> Mask:
    return next_tick - tick <= 1 + int(LONGEST_BRIDGE_S / clock.period_s + 0.05)


def _long_enough(pieces: Spans, clock: SampleClock) -> Spans:
    return pieces.where(pieces.lengths >= max(2, clock.ticks(_PIECE_S)))


def _closed_up(
    positions: SummedPositions, pieces: Spans, clock: SampleClock
) -> tuple[_Steady, Spans]:
    samples = pieces.mask(len(positions.deg)).nonzero()[0]
    positions, pieces = SummedPositions(positions.deg[samples]), pieces.among(samples)
    slow = clock.ticks(_SLOW_S)
    stride = max(1, slow // 4)
    at, steps_deg = positions.steps_within(pieces, slow, stride)
    noise_deg = running_median(steps_deg, clock.ticks(_SLOW_NOISE_S) // stride)
    return _Steady(positions, samples, np.interp(np.arange(len(samples)), at, noise_deg)), pieces


def _same_fixation(
    steady: _Steady, pieces: Spans, trace: Trace, settings: AdaptiveSettings
) -> Mask:
    """Whether each piece goes on in the next, after only a spike or a short loss."""
    at, slow = pieces.start[1:], trace.clock.ticks(_SLOW_S)
    before, after, weight = steady.positions.around(
        at, Spans(pieces.start[:-1], pieces.stop[1:]), slow
    )
    limit_deg = _limit(settings.same_place_deg, steady.noise_deg[at] / weight, _REJOIN_MULTIPLE)
    left, back = steady.samples[at - 1], steady.samples[at]
    soon = (back - left <= slow + 1) & _bridgeable(trace.seen[left], trace.seen[back], trace.clock)
    same: Mask = soon & (abs(after - before) < limit_deg)
    return same


def _cut_at_hidden_steps(
    steady: _Steady, spans: Spans, blind: Mask, clock: SampleClock, settings: AdaptiveSettings
) -> Spans:
    """Where noise could hide a saccade's speed, find it by the lasting shift that it leaves."""
    wide, slow = clock.ticks(_FIXATION_S), clock.ticks(_SLOW_S)
    search = spans.where(spans.reduce(blind, np.logical_or))
    for _ in range(_SEARCHES):  # A large step masks its neighbours until it has been cut.
        if not len(search.start):
            break
        at, steps_deg = steady.positions.steps_within(search, wide, clock.ticks(_QUICK_S / 2))
        noise_deg = steady.noise_deg[at] * (slow / wide) ** 0.5  # Wider means are less noisy.
        limit_deg = _limit(settings.hidden_step_deg, noise_deg, settings.noise_multiple)
        real = (steps_deg > limit_deg) & blind[at]
        if not real.any():
            break
        cuts = _peaks(at[real], steps_deg[real], slow)
        starts, stops = (np.sort(np.concatenate((edges, cuts))) for edges in spans)
        spans = _long_enough(Spans(starts, stops), clock)
        search = spans.where(cuts.searchsorted(spans.start) < cuts.searchsorted(spans.stop + 1))
    return spans


def _peaks(at: Indices, heights: Floats, reach: int) -> Indices:
    """The highest of each group of places that follow one another within `reach`."""
    groups = Spans.runs(at[1:] - at[:-1] <= reach)
    tops = (heights == groups.reduce(heights, np.maximum).repeat(groups.lengths)).nonzero()[0]
    peaks: Indices = at[tops[tops.searchsorted(groups.start)]]
    return peaks


def stays_in_place(positions: SummedPositions, spans: Spans, clock: SampleClock) -> Mask:
    """False for pursuit and the slide of an eyelid, whose mean is a place that nobody looked at."""
    variance = (
        spans.means(abs(positions.deg) ** 2) - abs(positions.sum(*spans) / spans.lengths) ** 2
    )
    noise = Spans(spans.start, spans.stop - 1).means(
        abs(positions.deg[1:] - positions.deg[:-1]) ** 2
    )
    allowed_deg = (spans.lengths * (clock.period_s * _DRIFT_DEG_S)).clip(*_SPREAD_DEG)
    stays: Mask = variance - noise < allowed_deg**2
    return stays


def _snapped(first: Floats, last: Floats, steady: Indices, shortest: int) -> Fixations:
    """Fixations between the steady ticks nearest to these moments, if enough is left of them."""
    ends = np.concatenate((first, last))
    above = steady.searchsorted(ends).clip(1, len(steady) - 1)
    nearest = above - (ends - steady[above - 1] < steady[above] - ends)
    start, end = nearest[: len(first)], nearest[len(first) :]
    spans = Spans(steady[start], steady[end] + 1)
    return Fixations(
        spans.where((spans.lengths >= shortest) & (2 * (end - start) >= shortest)), steady
    )
