"""What the simulated tracker and the mouse share: samples that are made here, on a fixed beat."""

import math
import threading
import time
from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.views import View
from gazelab.experiment.trackers.blocking_calls import done
from gazelab.experiment.trackers.calibrator import Computed
from gazelab.experiment.trackers.feed import SAMPLE_COLUMNS, Feed
from gazelab.experiment.trackers.gaze_source import GazeSource
from gazelab.geometry import Floats
from gazelab.protocols.schema.procedure import Point
from gazelab.protocols.schema.protocol import Protocol

_VIRTUAL_BATCH_US = 100_000


class PretendCalibrator:
    """Takes every point, so that a rehearsal has all the screens of a real session."""

    def __init__(self) -> None:
        self._collected: dict[Point, None] = {}

    def begin(self) -> Future[None]:
        self._collected = {}
        return done(None)

    def collect(self, point: Point) -> Future[bool]:
        self._collected[point] = None
        return done(True)

    def compute(self) -> Future[Computed | None]:
        return done(Computed(self.fit(), tuple(self._collected)))

    def end(self) -> Future[None]:
        return done(None)

    def restore(self, data: bytes) -> Future[None]:
        return done(None)

    def fit(self) -> bytes:
        """Make a calibration, and apply it."""
        return b"none needed"


class GeneratedTracker(GazeSource):
    """In real time a thread sends the samples that are due. On a virtual clock the frames do."""

    def __init__(self, protocol: Protocol, virtual_clock: Callable[[], int] | None = None) -> None:
        self._screen, self._rate_hz = protocol.screen.geometry, protocol.tracker.rate_hz
        self._clock = virtual_clock or real_time_us
        self._feed: Feed | None = None
        self._thread: threading.Thread | None = None
        self._lock = threading.RLock()
        self._next, self._sent_us = 0, 0

    def now_us(self) -> int:
        return self._clock()

    def start(self, feed: Feed) -> Future[None]:
        self.stop()
        self._next, self._feed = self._first_after(self.now_us()), feed
        feed.eye_places = (0.42, 0.5), (0.58, 0.5)
        if self._clock is real_time_us:
            self._thread = threading.Thread(target=self._keep_sending, daemon=True)
            self._thread.start()
        return done(None)

    def stop(self) -> None:
        self._send(self.now_us())
        self._feed = None
        if self._thread:
            self._thread.join()

    def poll(self) -> None:
        self._send(self.now_us())

    def sees(self, view: View, flip_us: int) -> None:
        if self._thread is None and flip_us - self._sent_us >= _VIRTUAL_BATCH_US:
            self._send(flip_us)

    @abstractmethod
    def samples(self, first: int, count: int) -> Floats:
        """The samples with these numbers. Number 0 would be at time 0."""

    def blank_samples(self, first: int, count: int) -> Floats:
        """Samples with their times, and nothing valid."""
        block = np.full((count, len(SAMPLE_COLUMNS)), np.nan)
        block[:, :2] = np.round(np.arange(first, first + count) * (1e6 / self._rate_hz))[:, None]
        block[:, _FLAGS] = 0
        return block

    def _first_after(self, time_us: int) -> int:
        return math.floor(time_us * self._rate_hz / 1e6) + 1

    def _send(self, until_us: int) -> None:
        with self._lock:
            self._sent_us = until_us
            count = self._first_after(until_us) - self._next
            if (feed := self._feed) and count > 0:
                feed.add(self.samples(self._next, count))
                self._next += count

    def _keep_sending(self) -> None:
        while self._feed:
            self._send(self.now_us())
            time.sleep(0.01)


_FLAGS = [index for index, name in enumerate(SAMPLE_COLUMNS) if name.endswith("_valid")]
