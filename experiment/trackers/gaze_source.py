"""What a session needs from a tracker."""

import time
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Protocol

from gazelab.errors import GazelabError
from gazelab.experiment.screens.views import View
from gazelab.experiment.trackers.feed import Feed
from gazelab.protocols.schema.procedure import Point
from gazelab.session.info import Device, Source

COLLECT_TRIES = 2
"""How often `collect` may ask the device, which can block for 10 s each time."""


def real_time_us() -> int:
    return time.perf_counter_ns() // 1000


class TrackerError(GazelabError):
    """The tracker is gone, silent or hung, or refused a call."""


@dataclass(frozen=True)
class Computed:
    """A calibration that the tracker has applied."""

    data: bytes
    points: tuple[Point, ...]
    """Those at which it had usable data."""
    unchanged: bool = False


class Tracker(Protocol):
    """A source of gaze. Whatever may block gives a future, so that the screen stays alive."""

    source: Source
    device: Device

    def now_us(self) -> int:
        """The clock of the samples' `system_time_us`."""

    def start(self, feed: Feed) -> Future[None]:
        """Send samples to the feed. After a fault, a second call connects afresh."""

    def stop(self) -> None:
        """Send no more samples."""

    def explain_silence(self) -> Future[None]:
        """Called when samples stay away. It fails, unless unseen eyes can be the cause."""

    def restore_rate(self) -> Future[float]:
        """Put the tracker back to its rate, if it has left it, and give the rate now in force."""

    def sees(self, view: View, flip_us: int) -> None:
        """Called at each frame, for a tracker that simulates the person in front of it."""

    def begin_calibration(self) -> Future[None]:
        """Enter calibration mode, with no point collected."""

    def collect(self, point: Point) -> Future[bool]:
        """Collect data at a point, in place of any from before. False if there is surely none."""

    def compute(self) -> Future[Computed | None]:
        """Compute and apply a calibration. After None, the tracker holds its earlier one."""

    def end_calibration(self) -> Future[None]:
        """Leave calibration mode, if in it."""

    def restore(self, data: bytes) -> Future[None]:
        """Apply a calibration computed earlier."""
