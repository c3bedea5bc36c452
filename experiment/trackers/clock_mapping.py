"""Placing a tracker's time stamps on the session's clock.

A sample can arrive late but never early, so the smallest lag of an arrival behind its stamp is the
best measure of the offset between the clocks. Delays and bursts then change nothing.
"""

from collections.abc import Iterable

MAX_DRIFT = 200e-6
"""How fast two computers' clocks may part. The offset is allowed to grow no faster."""
SAME_CLOCK_US = 200_000
"""Stamps from this computer that are no older than this on arrival were read from its clock."""
MAX_EARLY_US = 1_000_000


class ClockMapping:
    """It begins from the stamps and arrivals of the first samples, which may then be placed too.

    A tracker on this computer may stamp with the session's own clock. Its stamps are then kept.
    """

    def __init__(self, first_us: Iterable[tuple[float, float]], *, this_computer: bool) -> None:
        lag_us = min(arrival_us - stamp_us for stamp_us, arrival_us in first_us)
        self.same_clock = this_computer and 0 <= lag_us < SAME_CLOCK_US
        self._offset_us = 0 if self.same_clock else lag_us
        self._last_us: tuple[float, float] | None = None

    def place(self, stamp_us: float, arrival_us: float) -> int | None:
        """A sample's time, which is later than the one before. None if the stamp cannot be true."""
        lag_us = arrival_us - stamp_us
        last_stamp_us, last_time_us = self._last_us or (stamp_us - 2, float("-inf"))
        step_us = stamp_us - last_stamp_us
        if step_us < 2 or lag_us < self._offset_us - MAX_EARLY_US:
            return None
        if not self.same_clock:
            self._offset_us = min(self._offset_us + MAX_DRIFT * step_us, lag_us)
        # A better offset is taken up over several samples, so that time never runs backwards.
        time_us = round(max(stamp_us + self._offset_us, last_time_us + step_us / 2))
        self._last_us = stamp_us, time_us
        return time_us
