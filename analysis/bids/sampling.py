"""Samples as BIDS wants them: one row for each tick of a regular clock."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.fixations.sample_clock import LONGEST_FILL_S, MOST_ADDED_TICKS, SampleClock
from gazelab.analysis.readers.clocks import MAX_RATE_HZ
from gazelab.analysis.readers.recording import Recording, trial_span_us
from gazelab.errors import GazelabError
from gazelab.geometry import Indices

LONGEST_PAUSE_S = 60
"""A longer pause between two trials ends the run, rather than being filled."""
_STRIDE = 64
"""Over so many samples, the errors of their stamps even out."""


def unbroken(recording: Recording) -> Iterator[Recording]:
    """The recording, in parts wherever it pauses for long outside a trial."""
    time_us, trials = recording.time_us, recording.trials
    spans_us = list(map(trial_span_us, trials))
    resumed = np.flatnonzero(np.diff(time_us) > LONGEST_PAUSE_S * 1e6) + 1
    cuts = [
        int(row)
        for row in (resumed if recording.has_samples else ())
        if not any(start <= time_us[row - 1] and time_us[row] < end for start, end in spans_us)
    ]
    part_of = np.searchsorted(time_us[cuts], [end for _, end in spans_us])
    marked_in = np.searchsorted(time_us[cuts], [at_us for at_us, _ in recording.markers], "right")
    for number, (start, stop) in enumerate(pairwise([0, *cuts, len(time_us)])):
        yield replace(
            recording,
            columns={name: values[start:stop] for name, values in recording.columns.items()},
            trials=tuple(compress(trials, part_of == number)),
            markers=tuple(compress(recording.markers, marked_in == number)),
        )


@dataclass(frozen=True)
class Ticks:
    """Row n of a file is n / `rate_hz` after its first."""

    rate_hz: float
    rows: Indices
    """The row of each sample. Those between stand for samples that the tracker never sent."""

    @classmethod
    def of(cls, recording: Recording) -> "Ticks":
        """At the stated rate if the samples keep it, else at their own."""
        time_s = (recording.time_us - recording.time_us[0]) / 1e6
        rates_hz = [_own_rate_hz(time_s) or recording.rate_hz or 1]
        if len(time_s) > _STRIDE and (stride_s := (time_s[_STRIDE:] - time_s[:-_STRIDE]).min()):
            # For a tracker that changed its rate.
            rates_hz.append(round(min(_STRIDE / float(stride_s), MAX_RATE_HZ), 6))
        fits = [(rate_hz, *_fitted(time_s, rate_hz)) for rate_hz in rates_hz]
        least_s = min(error_s for *_, error_s in fits)
        rate_hz, rows, _ = next(fit for fit in fits if fit[2] <= least_s + 1 / fit[0])
        if rows[-1] - len(rows) > MOST_ADDED_TICKS:
            raise GazelabError(
                f"{recording.where} lacks over {MOST_ADDED_TICKS:,} samples, and BIDS wants a "
                "row for each. Check the times in its gaze file, or move it out of the study."
            )
        stated_hz = recording.device.rate_hz
        if stated_hz and rows[-1] * abs(rate_hz / stated_hz - 1) < 0.5:
            rate_hz = stated_hz
        return cls(rate_hz, rows)

    @property
    def padded(self) -> bool:
        return bool(self.rows[-1] >= len(self.rows))

    def times_us(self, time_us: NDArray[np.int64], rows: range) -> NDArray[np.int64]:
        """Of these rows. Each sample keeps its stamp, and those between share the time evenly."""
        first, last = self.rows.searchsorted((rows.start, rows.stop))
        near, at = slice(max(0, first - 1), last + 1), np.arange(rows.start, rows.stop)
        since_us = np.interp(at, self.rows[near], time_us[near] - time_us[0])
        filled: NDArray[np.int64] = time_us[0] + since_us.round().astype(np.int64)
        return filled


def _own_rate_hz(time_s: NDArray[Any]) -> float:
    """Counted across short gaps too, or the stamps' errors at each of them would add up."""
    steps_s = np.diff(time_s)
    if not (span_s := steps_s[(short := steps_s < LONGEST_FILL_S)].sum()):
        return 0
    in_bursts = np.median(steps_s) < span_s / short.sum() / 4  # Then no step is the interval.
    arrived = None if in_bursts else SampleClock.of(time_s).arrived
    ticks = short.sum() if arrived is None else np.diff(arrived)[short].sum()
    return round(float(ticks / span_s), 6)


def _fitted(time_s: NDArray[Any], rate_hz: float) -> tuple[Indices, float]:
    """Each sample's row at this rate, and how close nearly all stamps are to their row's time."""
    samples = np.arange(len(time_s))
    # After a late sample the next ones catch up. After a missing one they all stay late.
    stays = np.minimum.accumulate((time_s * rate_hz - samples)[::-1])[::-1]
    stays -= stays[0]
    rows = np.add(samples, np.rint(stays, out=stays), out=samples, casting="unsafe")
    errors_s = np.abs(rows / rate_hz - time_s, out=stays)
    return rows, float(np.percentile(errors_s, 95, overwrite_input=True))
