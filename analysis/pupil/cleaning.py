"""One clean pupil trace from two eyes, after Kret and Sjak-Shie (2019).

They set their limits in median absolute deviations, which are next to nothing where a tracker is
quiet or rounds its sizes. So each limit here also has a floor, as a share of the pupil's diameter,
which holds in any unit.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from gazelab.analysis.fixations.position_steps import running_median
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.fixations.spans import Spans
from gazelab.geometry import Floats, Indices, Mask
from gazelab.protocols.schema.pupil import PupilSettings
from gazelab.session.info import PupilUnit

POSSIBLE_MM = 1.5, 9.0
MADS = 16
BLINK_S = 0.075
"""A gap of this length or more may be the lid's doing."""
_APART_S, _ISLAND_S = 0.04, 0.05
_TREND_S = 0.25
_FASTEST_PER_S = 2.5
"""Diameters per second. The reflex to a bright flash stays below this."""
_LEAST_OUTLIER = 0.02
_OFFSET_S = 0.5
"""Over which the usual difference between the eyes is measured."""
_RARE = 0.1
"""An eye tracked for less than this share of the other's time gives no difference to rely on."""
_SIGMA_S_AT_1_HZ = np.sqrt(np.log(2)) / (2 * np.pi)
"""Of the Gaussian that passes half the power at 1 Hz."""
_TIE_S = 1e-4


@dataclass(frozen=True)
class CleanPupil:
    """A value for each of the tracker's ticks, also those whose sample never arrived."""

    time_s: Floats
    period_s: float
    size: Floats
    """NaN in a gap that is too long to bridge."""
    measured: Mask
    """Where the size rests on a sound sample of at least one eye."""


def clean_pupil(
    clock: SampleClock, eyes: Mapping[str, Floats], unit: PupilUnit, settings: PupilSettings
) -> CleanPupil:
    """Drop each eye's artefacts, take the eyes' mean, bridge its gaps and smooth it.

    `eyes` has a size for each sample that arrived, with NaN for lost.

    >>> time_s, mm = np.arange(200) / 100, np.full(200, 4.0)
    >>> mm[100:120], mm[97:100], mm[50] = np.nan, (3.8, 3.1, 2.2), 6
    >>> clean = clean_pupil(SampleClock.of(time_s), {"left": mm}, "mm", PupilSettings())
    >>> np.allclose(clean.size, 4), bool(clean.measured[96])
    (True, False)
    """
    sound = {
        eye: _without_artefacts(clock.spread(size), clock, unit, settings.margin_s)
        for eye, size in eyes.items()
    }
    size = mean_of_eyes(sound, clock)
    measured = ~np.isnan(size)
    if len(known := measured.nonzero()[0]):
        gaps = Spans.of(~measured)
        size[~measured] = np.interp((~measured).nonzero()[0], known, size[known])
        if settings.smooth_hz:
            size = _smoothed(size, _SIGMA_S_AT_1_HZ / settings.smooth_hz / clock.period_s)
        before, after = (gaps.start - 1).clip(0), gaps.stop.clip(max=len(size) - 1)
        long = clock.time_s[after] - clock.time_s[before] - clock.period_s > settings.max_gap_s
        size[gaps.where(long | ~measured[before] | ~measured[after]).mask(len(size))] = np.nan
    return CleanPupil(clock.time_s, clock.period_s, size, measured)


def mean_of_eyes(eyes: Mapping[str, Floats], clock: SampleClock) -> Floats:
    """The mean at each tick. Pupils differ in size, so a lost one is rebuilt from the other."""
    counts = {eye: np.count_nonzero(~np.isnan(size)) for eye, size in eyes.items()}
    usable = {eye: eyes[eye] for eye in eyes if counts[eye] > _RARE * max(counts.values())}
    if not {"left", "right"} <= usable.keys():
        return next(iter(usable.values()), np.full(len(clock.time_s), np.nan)).copy()
    left, right = usable["left"], usable["right"]
    mean, differences = (left + right) / 2, left - right
    both = (~np.isnan(mean)).nonzero()[0]
    if len(alone := (np.isnan(left) != np.isnan(right)).nonzero()[0]):
        if len(both):
            usual = running_median(differences[both], clock.ticks(_OFFSET_S))
            half = np.interp(alone, both, usual) / 2
        else:
            half = np.full(len(alone), (np.nanmedian(left) - np.nanmedian(right)) / 2)
        mean[alone] = np.where(np.isnan(left[alone]), right[alone] + half, left[alone] - half)
    return mean


def _without_artefacts(
    size: Floats, clock: SampleClock, unit: PupilUnit, margin_s: float
) -> Floats:
    diameter = np.sqrt(size) if unit == "area_au" else size
    least, most = POSSIBLE_MM if unit == "mm" else (0, np.inf)
    kept = ((diameter >= least) & (diameter <= most)).nonzero()[0]
    if len(kept) > 1:
        usual = _median(diameter[kept])
        kept = kept[_slow_enough(diameter[kept], kept, clock.period_s, usual)]
        kept = _without_islands(kept, clock.period_s)
    if len(kept) > 1:
        off = abs(diameter[kept] - running_median(diameter[kept], clock.ticks(_TREND_S) | 1))
        kept = kept[off <= max(_limit(off), _LEAST_OUTLIER * usual)]
        kept = _without_margins(kept, len(size), clock.period_s, margin_s)
    sound = np.full(len(size), np.nan)
    sound[kept] = size[kept]
    return sound


def _slow_enough(diameter: Floats, ticks: Indices, period_s: float, usual: float) -> Mask:
    """Where neither the step from the last sample nor that to the next is too fast for a pupil."""
    steps = np.concatenate(([0], abs(np.diff(diameter)) / np.diff(ticks), [0]))
    faster = np.maximum(steps[:-1], steps[1:])
    floor = usual * max(_FASTEST_PER_S * period_s, _LEAST_OUTLIER / 2)
    return np.asarray(faster <= max(_limit(faster), floor))


def _without_islands(kept: Indices, period_s: float) -> Indices:
    if not len(kept):
        return kept
    runs = _runs(kept, period_s, _APART_S)
    wide = (kept[runs.stop - 1] - kept[runs.start] + 1) * period_s > _ISLAND_S - _TIE_S
    return kept[wide.repeat(runs.lengths)]


def _without_margins(kept: Indices, ticks: int, period_s: float, margin_s: float) -> Indices:
    runs = _runs(kept, period_s, BLINK_S)
    first, last = (kept[edge].repeat(runs.lengths) for edge in (runs.start, runs.stop - 1))
    margin = (margin_s - _TIE_S) / period_s
    opened, closed = (
        (kept - first > margin) | (first == 0),
        (last - kept > margin) | (last == ticks - 1),
    )
    return np.asarray(kept[opened & closed])


def _runs(ticks: Indices, period_s: float, gap_s: float) -> Spans:
    """The stretches of `ticks` that gaps of at least this length part."""
    breaks = (np.diff(ticks) > (gap_s - _TIE_S) / period_s + 1).nonzero()[0] + 1
    return Spans(np.append(0, breaks), np.append(breaks, len(ticks)))


def _limit(values: Floats) -> float:
    median = _median(values)
    return median + MADS * _median(abs(values - median))


def _median(values: Floats) -> float:
    """Of an even spread of the values, which is as good for a limit and far quicker."""
    return float(np.median(values[:: len(values) // 10_000 | 1]))


def _smoothed(size: Floats, sigma_ticks: float) -> Floats:
    taps = 2 * int(np.ceil(4 * sigma_ticks)) + 1
    row = cv2.GaussianBlur(size[None], (taps, 1), sigma_ticks, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(row[0], float)
