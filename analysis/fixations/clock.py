"""The tracker's regular ticks, recovered from timestamps that may be rounded, late or missing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.fixations.spans import Indices, Spans
from gazelab.errors import GazelabError
from gazelab.geometry import Floats

SLOWEST_HZ, FASTEST_HZ = 5, 20_000
LONGEST_FILL_S = 0.6
"""A pause in the samples gets this many ticks at most: more than any blink or bridged gap."""
MOST_ADDED_TICKS = 20_000_000
_BATCH = 16
"""Samples over which rounded, jittered or batched timestamps even out."""


@dataclass(frozen=True)
class Clock:
    """The tracker's ticks, including those whose sample never arrived."""

    time_s: Floats
    period_s: float
    arrived: Indices | None
    """The tick of each sample, or None where the ticks are the samples."""

    @classmethod
    def of(cls, time_s: Floats) -> "Clock":
        """The clock behind these timestamps."""
        _check_order(time_s)
        steps_s = time_s[1:] - time_s[:-1]
        period_s = _period_s(time_s, steps_s)
        before, missing = _never_arrived(time_s, steps_s, period_s)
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


def _period_s(time_s: Floats, steps_s: Floats) -> float:
    if len(time_s) < 2:
        return 1 / SLOWEST_HZ
    # Loss only lengthens a step, and rounding or batching shortens some. So the typical step is the
    # period if none is much shorter, and otherwise the typical stride over many samples is.
    ordered_s = np.sort(steps_s[:: len(steps_s) // 10_000 | 1])
    period_s = ordered_s[len(ordered_s) // 4]
    if ordered_s[len(ordered_s) // 50] > 0.7 * period_s and ordered_s[len(ordered_s) // 2] < (
        1.5 * period_s
    ):
        period_s = ordered_s[: ordered_s.searchsorted(1.6 * period_s)].mean()
    else:
        lag = max(1, min(4 * _BATCH, len(steps_s) // 3))
        strides_s = np.sort(time_s[lag::lag] - time_s[:-lag:lag])
        period_s = strides_s[(len(strides_s) - 1) // 2] / lag
    if 1 / FASTEST_HZ <= period_s <= 1.001 / SLOWEST_HZ:
        return float(period_s)
    if len(time_s) < 10:  # Too few to tell a wrong unit from a gap.
        return 1 / SLOWEST_HZ if period_s > 1 / FASTEST_HZ else 1 / FASTEST_HZ
    raise GazelabError(
        f"The samples are typically {period_s:.3g} s apart, but fixations can be found only at "
        f"{SLOWEST_HZ} to {FASTEST_HZ:,} Hz. Check that the times are in seconds."
    )


def _never_arrived(time_s: Floats, steps_s: Floats, period_s: float) -> tuple[Indices, Indices]:
    """The samples after which some may be missing, and how many."""
    before = (steps_s > 1.5 * period_s).nonzero()[0]
    if not len(before):
        return before, before
    # After a late sample the next ones catch up. After a missing one they all stay late.
    ahead = np.minimum(before[:, None] + np.arange(_BATCH + 1), len(time_s) - 1)
    late_s = time_s[ahead] - ahead * period_s
    stays_s = late_s[:, 1:].min(axis=1) - late_s[:, 0]
    return before, np.rint(stays_s.clip(0, LONGEST_FILL_S) / period_s).astype(np.intp)
