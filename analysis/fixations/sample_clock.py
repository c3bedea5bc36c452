"""The tracker's regular ticks, recovered from timestamps that may be rounded, late or missing."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.fixations.spans import Spans, window_maxima
from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Indices

SLOWEST_HZ, FASTEST_HZ = 5, 20_000
LONGEST_FILL_S = 0.6
"""A pause in the samples gets this many ticks at most: more than any blink or bridged gap."""
MOST_ADDED_TICKS = 20_000_000
_LARGEST_BATCH = 64
"""Samples that were stamped on arrival may share one time, up to this many."""


@dataclass(frozen=True)
class SampleClock:
    """The tracker's ticks, including those whose sample never arrived."""

    time_s: Floats
    period_s: float
    arrived: "Indices | None"
    """The tick of each sample, or None where the ticks are the samples."""

    @classmethod
    def of(cls, time_s: Floats) -> "SampleClock":
        """The clock behind these timestamps."""
        _check_order(time_s)
        steps_s = time_s[1:] - time_s[:-1]
        pace = _pace(time_s, steps_s)
        period_s = _plausible(pace.period_s, len(time_s))
        before, missing = _never_arrived(time_s, steps_s, pace._replace(period_s=period_s))
        if not missing.any():
            return cls(time_s, period_s, None)
        if missing.sum() > MOST_ADDED_TICKS:
            raise GazelabError(
                f"At {1 / period_s:.0f} Hz, over {MOST_ADDED_TICKS:,} samples are missing between "
                "these timestamps. Check the times, or pass each stretch of recording on its own."
            )
        ticks = np.ones(len(time_s), np.intp)
        ticks[0] = 0
        ticks[before + 1] += missing
        arrived = ticks.cumsum()
        return cls(np.interp(np.arange(arrived[-1] + 1), arrived, time_s), period_s, arrived)

    def ticks(self, duration_s: float) -> int:
        """The whole number of ticks nearest to a duration, and at least one."""
        # The margin keeps a measured period's last digits from deciding a tie: 25 ms at 60 Hz.
        return max(1, int(duration_s / self.period_s + 0.51))

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """One value per tick from one per sample, NaN where none arrived."""
        if self.arrived is None:
            return values
        spread = np.full((len(self.time_s), *values.shape[1:]), np.nan, values.dtype)
        spread[self.arrived] = values
        return spread

    def samples(self, spans: Spans) -> Spans:
        """The samples that arrived during these ticks."""
        return spans if self.arrived is None else spans.among(self.arrived)

    def durations_s(self, spans: Spans) -> Floats:
        """From each span's first tick to the end of its last."""
        return self.time_s[spans.stop - 1] - self.time_s[spans.start] + self.period_s


def _check_order(time_s: Floats) -> None:
    if not (finite := np.isfinite(time_s)).all():
        raise GazelabError(
            f"Sample {finite.argmin()} has no time ({time_s[finite.argmin()]}). "
            "Give every sample its time, and mark lost gaze by NaN in the position alone."
        )
    if (back := time_s[1:] < time_s[:-1]).any():
        at = int(back.argmax())
        raise GazelabError(
            f"Time runs backwards at sample {at + 1}, from {time_s[at]} s to {time_s[at + 1]} s. "
            "Sort the samples by time, and pass one recording at a time."
        )


class _Pace(NamedTuple):
    period_s: float
    usual_s: float = 0
    """A step that the timestamps' errors often give, with no sample missing."""
    batch: int = 2
    """The number of samples over which those errors even out."""


def _pace(time_s: Floats, steps_s: Floats) -> _Pace:
    if len(time_s) < 2 or time_s[0] == time_s[-1]:
        return _Pace(0)
    ordered_s = np.sort(steps_s)
    least, short, median, long = (ordered_s[int(q * len(steps_s))] for q in (0.02, 0.25, 0.5, 0.9))
    # Loss only lengthens steps, by any number of periods. Jitter and batching shorten some too, and
    # coarse rounding gives steps of just two sizes.
    if least > 0.7 * short and not (median > 1.6 * short and long < 2.4 * short):
        return _Pace(float(ordered_s[: ordered_s.searchsorted(1.6 * short)].mean()))
    lag = max(1, min(_LARGEST_BATCH, len(steps_s) // 3))
    strides_s = np.sort(time_s[lag::lag] - time_s[:-lag:lag])
    if not (period_s := strides_s[(len(strides_s) - 1) // 2] / lag):
        return _Pace(0)
    between_batches_s = ordered_s[ordered_s.searchsorted(period_s / 2) :]
    usual_s = between_batches_s[int(0.8 * (len(between_batches_s) - 1))]
    rough = _Pace(period_s, usual_s, int(min(8 + usual_s / period_s, _LARGEST_BATCH)))
    # Gaps lengthen the strides, so measure again without them.
    gaps, missing = _never_arrived(time_s, steps_s, rough)
    return rough._replace(period_s=float(np.delete(steps_s, gaps[missing > 0]).mean()))


def _plausible(period_s: float, samples: int) -> float:
    if 1 / FASTEST_HZ <= period_s <= 1.001 / SLOWEST_HZ:
        return period_s
    if samples < 10:  # Too few to tell a wrong unit from a gap.
        return min(max(period_s, 1 / FASTEST_HZ), 1 / SLOWEST_HZ)
    raise GazelabError(
        f"The samples are typically {period_s:.3g} s apart, but fixations can be found only at "
        f"{SLOWEST_HZ} to {FASTEST_HZ:,} Hz. Check that the times are in seconds."
    )


def _never_arrived(time_s: Floats, steps_s: Floats, pace: _Pace) -> tuple[Indices, Indices]:
    """The samples after which some may be missing, and how many."""
    period_s, usual_s, batch = pace
    before = (steps_s > max(period_s, usual_s) + period_s / 2).nonzero()[0]
    if not len(before):
        return before, before
    # After a late sample the next ones catch up. After a missing one they all stay late.
    early_s = np.arange(len(time_s)) * period_s - time_s
    soonest_s = window_maxima(np.concatenate((early_s[1:], np.full(batch - 1, -np.inf))), batch)
    stays_s = early_s[before] - soonest_s[before]
    return before, np.rint(stays_s.clip(0, LONGEST_FILL_S) / period_s).astype(np.intp)
