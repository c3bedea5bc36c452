"""Fixations and smooth pursuits together: where the gaze rests, and where it travels.

Saccades are found in the gaze less its smooth movement. What lies between them is cut into straight
pieces, and is pursuit if it travels far enough, alone or with neighbours that go the same way.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazelab.analysis.fixations import adaptive
from gazelab.analysis.fixations.blinks_and_saccades import blinks
from gazelab.analysis.fixations.position_steps import SummedPositions
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.fixations.smooth_velocity import steadied
from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.straight_pieces import LineFits, Lines, squared, straight_pieces
from gazelab.analysis.fixations.trace import ComplexPoints, Fixations, Trace
from gazelab.geometry import Floats, Indices, Mask


@dataclass(frozen=True)
class PursuitSettings:
    """The values that agreement with human coders is most sensitive to. Each serves every rate."""

    travel_deg: float = 0.9
    """A pursuit covers this much, with the help of neighbours that move as it does."""
    brief_s: float = 0.5
    """The eye drifts for a while after a saccade, so briefer travel counts only in proportion."""
    slowest_deg_s: float = 0.5
    """Anything slower is drift, however far it gets."""
    unrest_deg2_s: float = 0.01
    """Without noise, a cut into pieces must explain this much squared distance, over time."""
    noise_multiple: float = 10
    """In noise, it must explain this many times the noise's variance as well."""


DEFAULTS = PursuitSettings()

_SLOPE_COST = 0.75
"""As a share of a cut's, which has a moment to choose as well as a size."""
_STEP_DEG, _STEP_ERRORS = 0.4, 3
"""Pieces whose ends miss each other by this, and these standard errors, have a saccade between."""
_SUDDEN_S, _SUDDEN_DEG = 0.025, 0.3
"""The samples within this time on either side must show this much of the step as well."""
_TURN_S = 0.04
"""How far a cut may lie from the turn that it stands for."""
_LEAP_S, _LEAP_DEG_S = 0.12, 10
"""A briefer piece is a saccade if it is this much faster than twice its neighbours."""
_BEFORE_STEP_S, _AFTER_STEP_S = 0.01, 0.03
_REST_S, _REST_SHARE, _REST_DEG_S = 0.25, 0.15, 2
"""A pursuit has stopped after this long under this share of its speed, and under this speed."""
_REST_TRAVEL_DEG = 1.2
"""And only if, by going on, it would have covered this much meanwhile."""
_FAR_DEG, _FAR_S = 2, 0.1
"""No drift goes this far, so it counts in full if it lasts this long."""
_HIDDEN_PER_S = 100
"""Times the noise's variance: the square of a saccade that could pass for a slope."""
_NEIGHBOUR_S = 0.4
"""A pursuit goes on after a saccade or a blink of up to this long."""
_MOST_LENT_DEG = 2
"""Or else a long pursuit would claim any neighbour with the faintest likeness."""
_LID_S = 0.4
"""For this long beside a blink, the lid may drag the measured gaze up or down."""
_EVEN = 0.6
"""The lid slows as it leaves a blink, so the halves of its movement are less alike than this."""


class Looks(NamedTuple):
    """Fixations and pursuits, in order. They never overlap."""

    events: Fixations
    speed_deg_s: Floats
    """Each pursuit's mean speed along its path, and NaN for a fixation."""

    @classmethod
    def still(cls, fixations: Fixations) -> "Looks":
        """Fixations alone."""
        return cls(fixations, np.full(len(fixations.spans.start), np.nan))

    @property
    def spans(self) -> Spans:
        """The ticks of each."""
        return self.events.spans

    @property
    def pursued(self) -> Mask:
        """Which are pursuits."""
        return ~np.isnan(self.speed_deg_s)


class _Pieces(NamedTuple):
    spans: Spans
    lines: Lines
    noise: Floats
    """The variance of one sample on one axis, if the noise were white."""
    speed_deg_s: Floats
    """Zero where noise could explain the slope."""
    leaps: Mask
    """Which are themselves saccades that noise hid."""
    hidden_step: Mask
    goes_on: Mask
    """Whether each runs into the next without a saccade."""


def looks(trace: Trace, settings: PursuitSettings = DEFAULTS) -> Looks:
    """The fixations and pursuits of a trace."""
    width = adaptive.quick_ticks(trace.deg, trace.clock)
    coarse = _averaged(trace, width)
    clock = coarse.clock
    stretches, noise_deg2_s = adaptive.between_saccades(steadied(coarse))
    if not len(noise_deg2_s):
        return Looks.still(stretches)
    ticks = stretches.inner_ticks()
    deg = coarse.deg[ticks]
    fits = LineFits(ticks, deg)
    pieces = _pieces(fits, stretches.spans.among(ticks), noise_deg2_s, clock, settings)

    rests = _rests(pieces, clock)
    parts = Spans.runs(pieces.goes_on & (rests[1:] == rests[:-1]))
    pursued = _travels(fits, pieces, parts, ~(rests | pieces.leaps)[parts.start], coarse, settings)
    pursued = pursued.repeat(parts.lengths)

    parts = Spans.runs(pieces.goes_on & (pursued[1:] == pursued[:-1]))
    spans, pursued = pieces.spans.grouped(parts), pursued[parts.start]
    speed_deg_s = _mean(pieces.speed_deg_s, pieces, parts)
    kept = pursued | (speed_deg_s <= settings.slowest_deg_s)
    kept |= adaptive.stays_in_place(SummedPositions(deg), spans, clock)
    speed_deg_s[~pursued] = np.nan
    stepped = pieces.hidden_step[parts.stop[:-1] - 1]
    spans.start[1:] += stepped * clock.ticks(_AFTER_STEP_S)
    spans.stop[:-1] -= stepped * int(_BEFORE_STEP_S / clock.period_s)
    kept &= (spans.lengths >= 2) & ~pieces.leaps[parts.start]
    start, stop = spans.where(kept)
    spans = Spans(ticks[start], ticks[stop - 1] + 1)
    long = spans.lengths >= clock.ticks(adaptive.DEFAULTS.shortest_s)
    return Looks(
        _in_full(Fixations(spans.where(long), ticks), trace, width), speed_deg_s[kept][long]
    )


def _averaged(trace: Trace, width: int) -> Trace:
    """The mean of every `width` ticks. Nothing here needs finer time, and it is much quicker."""
    if width == 1:
        return trace
    clock, starts = trace.clock, np.arange(0, len(trace.deg), width)
    deg = np.empty(len(starts) * width, complex)
    deg[: len(trace.deg)], deg[len(trace.deg) :] = trace.deg, np.nan
    groups = deg.reshape(-1, width)
    means = np.einsum("ij->i", groups) * (1 / width)
    partly = np.isnan(means.real).nonzero()[0]
    known = ~np.isnan(groups[partly].real)
    counts = known.sum(axis=1)
    means[partly] = np.where(known, groups[partly], 0).sum(axis=1) / np.maximum(counts, 1)
    means[partly[counts == 0]] = complex(np.nan, np.nan)
    return Trace(SampleClock(clock.time_s[starts], clock.period_s * width, None), means)


def _in_full(coarse: Fixations, trace: Trace, width: int) -> Fixations:
    """From the ticks of `_averaged` back to the trace's own."""
    if width == 1:
        return coarse
    steady = np.zeros(len(trace.deg) // width + 1, bool)
    steady[coarse.steady] = True
    ticks = (steady.repeat(width)[: len(trace.deg)] & ~np.isnan(trace.deg.real)).nonzero()[0]
    start, stop = Spans(coarse.spans.start * width, coarse.spans.stop * width).among(ticks)
    return Fixations(Spans(ticks[start], ticks[stop - 1] + 1), ticks)


def _pieces(
    fits: LineFits,
    stretches: Spans,
    noise_deg2_s: Floats,
    clock: SampleClock,
    settings: PursuitSettings,
) -> _Pieces:
    """Straight pieces, and whether a saccade that noise hid lies between them."""
    noise = noise_deg2_s / clock.period_s
    cost = settings.unrest_deg2_s / clock.period_s + settings.noise_multiple * noise
    spans = straight_pieces(fits, stretches, cost, cost * _SLOPE_COST, clock)
    owner = stretches.start.searchsorted(spans.start, "right") - 1
    lines, noise = fits.lines(spans), noise[owner]
    moves = lines.slope_squares > cost[owner] * _SLOPE_COST
    chosen = lines._replace(velocity=lines.velocity * moves)

    first, last = fits.ticks[spans.start], fits.ticks[spans.stop - 1]
    between = (last[:-1] + first[1:]) / 2
    step = chosen.at(np.append(0, between))[1:] - chosen.at(np.append(between, 0))[:-1]
    error = noise * (1 + 3 * moves) / lines.samples  # A line's end is less sure than its middle.
    turn = np.diff(chosen.velocity) * (_TURN_S / clock.period_s)
    limit = _STEP_DEG**2 + _STEP_ERRORS**2 * (error[1:] + error[:-1]) + squared(turn)
    # Lines also miss each other across a slow wiggle, but only a saccade is sudden.
    near = np.minimum(spans.lengths, clock.ticks(_SUDDEN_S))
    heads, tails = (each._replace(velocity=lines.velocity) for each in fits.ends(spans, near))
    sudden = heads.at(np.append(0, between))[1:] - tails.at(np.append(between, 0))[:-1]
    together = owner[1:] == owner[:-1]
    apart = (squared(step) > limit) & (squared(sudden) > _SUDDEN_DEG**2)
    speed_deg_s = abs(chosen.velocity) / clock.period_s
    goes_on = together & ~apart
    leaps = _leaps(speed_deg_s, together) & (last - first < clock.ticks(_LEAP_S))
    goes_on &= ~(leaps[1:] | leaps[:-1])
    return _Pieces(spans, lines, noise, speed_deg_s, leaps, together & apart, goes_on)


def _leaps(speed_deg_s: Floats, together: Mask) -> Mask:
    """Which pieces are much faster than those beside them in the same stretch."""
    beside = np.maximum(
        np.append(0, speed_deg_s[:-1] * together), np.append(speed_deg_s[1:] * together, 0)
    )
    leaps: Mask = speed_deg_s > 2 * beside + _LEAP_DEG_S
    leaps &= np.append(False, together) | np.append(together, False)
    return leaps


def _rests(pieces: _Pieces, clock: SampleClock) -> Mask:
    """The pieces in which the eye has stopped, or not yet started, with no saccade to mark it."""
    speed, glides = pieces.speed_deg_s, Spans.runs(pieces.goes_on)
    # The mean over distance rather than time, which rests do not lower.
    usual = _mean(speed**2, pieces, glides) / np.maximum(_mean(speed, pieces, glides), 1e-9)
    usual = usual.repeat(glides.lengths)
    slow = speed < np.minimum(_REST_SHARE * usual, _REST_DEG_S)
    runs = Spans.runs(pieces.goes_on & (slow[1:] == slow[:-1]))
    lasts_s = runs.reduce(pieces.lines.samples) * clock.period_s
    # A pursuit that turns back slows down on both sides of the turn.
    within = (
        np.append(False, pieces.goes_on)[runs.start]
        & np.append(pieces.goes_on, False)[runs.stop - 1]
    )
    long = (lasts_s > _REST_S * (1 + within)) & (lasts_s * usual[runs.start] > _REST_TRAVEL_DEG)
    rests: Mask = slow & long.repeat(runs.lengths)
    return rests


def _travels(
    fits: LineFits,
    pieces: _Pieces,
    parts: Spans,
    moving: Mask,
    trace: Trace,
    settings: PursuitSettings,
) -> Mask:
    """Whether each part, which is a run of pieces, is pursuit."""
    clock, lines, spans = trace.clock, pieces.lines, pieces.spans.grouped(parts)
    whole = fits.lines(spans)
    offsets = lines.mean - whole.mean.repeat(parts.lengths)
    # On average, noise adds two variances to a slope. Twice that is seldom passed.
    squares = squared(offsets) * lines.samples + lines.slope_squares - 4 * pieces.noise
    # For a straight path this is its length. A circle has one too, and jitter on the spot has none.
    extent_deg = np.sqrt(12 * np.maximum(parts.reduce(squares), 0) / whole.samples)
    first, last = fits.ticks[spans.start], fits.ticks[spans.stop - 1]
    duration_s = (last + 1 - first) * clock.period_s
    far = (extent_deg > _FAR_DEG) & (duration_s >= _FAR_S)
    travel_deg = extent_deg * np.maximum(np.minimum(duration_s / settings.brief_s, 1), far)
    travel_deg *= moving & ~_lid(fits, spans, whole, trace)

    # Pursuit keeps its velocity through a saccade, whereas drift takes a new one.
    near = np.minimum(spans.lengths, clock.ticks(settings.brief_s))
    setting_out, arriving = (each.velocity for each in fits.ends(spans, near))
    soon = first[1:] - last[:-1] <= clock.ticks(_NEIGHBOUR_S)
    alike = _likeness(arriving[:-1], setting_out[1:]) * soon
    offered_deg = np.minimum(travel_deg, _MOST_LENT_DEG)
    lent_deg = np.append(0, alike * offered_deg[:-1]) + np.append(alike * offered_deg[1:], 0)
    speed_deg_s = np.maximum(_mean(pieces.speed_deg_s, pieces, parts), extent_deg / duration_s)
    noise_deg2_s = pieces.noise[parts.start] * clock.period_s
    needed_deg = np.sqrt(settings.travel_deg**2 + _HIDDEN_PER_S * noise_deg2_s)
    travels: Mask = travel_deg + lent_deg > needed_deg
    travels &= moving & (speed_deg_s > settings.slowest_deg_s)
    return travels


def _lid(fits: LineFits, spans: Spans, lines: Lines, trace: Trace) -> Mask:
    """Which spans are beside a blink and mainly vertical, and not seen to keep their speed."""
    start, stop = blinks(trace)
    reach = trace.clock.ticks(_LID_S)
    begun: Indices = (start - reach).searchsorted(lines.mean_tick)
    beside = begun > (stop + reach).searchsorted(lines.mean_tick)
    beside &= spans.lengths < 2 * reach
    half = (spans.lengths + 1) // 2
    even = _likeness(*(each.velocity for each in fits.ends(spans, half))) > _EVEN
    even &= half >= trace.clock.ticks(_FAR_S)
    lid: Mask = beside & (abs(lines.velocity.imag) > abs(lines.velocity.real)) & ~even
    return lid


def _likeness(a: ComplexPoints, b: ComplexPoints) -> Floats:
    """One for equal velocities, and zero from 60 degrees or a factor of 3.7 apart."""
    unlike: Floats = 2 * squared(a - b) / np.maximum(squared(a) + squared(b), 1e-18)
    return (1 - unlike).clip(0)


def _mean(values: Floats, pieces: _Pieces, groups: Spans) -> Floats:
    """The mean over time in each group of pieces."""
    samples = pieces.lines.samples
    means: Floats = groups.reduce(values * samples) / groups.reduce(samples)
    return means
