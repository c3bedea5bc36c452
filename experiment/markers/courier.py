"""A thread that takes markers to one device, so that no frame waits for it."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Literal, NamedTuple

from gazelab.experiment.markers.outlet import MarkerError, Outlet

LATE_US = 5_000
STALE_US = 100_000
"""A pulse that has waited so long is dropped, since it would mark the wrong moment."""
HANG_US = 500_000


class Marker(NamedTuple):
    code: int
    time_us: int
    """Of what it marks."""
    sent_us: int


class Fault(NamedTuple):
    """A marker that did not reach a device in time."""

    marker: Marker
    outcome: Literal["late", "lost"]
    notice: str
    delay_us: int | None = None


class Courier:
    """Only `ready` and `close` wait, and neither for longer than it is told to."""

    def __init__(self, outlet: Outlet, now_us: Callable[[], int]) -> None:
        self.outlet, self._now_us = outlet, now_us
        self._queue: SimpleQueue[Marker | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._owed: deque[Marker] = deque()
        """Those that have been neither delivered nor given up, oldest first."""
        self._faults: deque[Fault] = deque()
        self._opened = threading.Event()
        self._refusal: str | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def ready(self, timeout_s: float) -> None:
        """Raise unless the device has opened."""
        if not self._opened.wait(timeout_s):
            raise MarkerError(f"{self._hangs} Plug it in again.")
        if self._refusal:
            raise MarkerError(self._refusal)

    def take(self, marker: Marker) -> None:
        self._owed.append(marker)
        self._queue.put(marker)

    def faults(self) -> Iterator[Fault]:
        """Those since the last call."""
        if self._owed:
            self._give_up(self._now_us() - HANG_US)
        while self._faults:
            yield self._faults.popleft()

    def close(self, timeout_s: float) -> None:
        self._queue.put(None)
        self._thread.join(timeout_s)
        self._give_up(float("inf"))

    @property
    def _hangs(self) -> str:
        return f"The {self.outlet.label} does not answer."

    def _give_up(self, before_us: float) -> None:
        with self._lock:
            while self._owed and self._owed[0].sent_us < before_us:
                self._faults.append(Fault(self._owed.popleft(), "lost", self._hangs))

    def _work(self) -> None:
        try:
            self.outlet.open()
        except Exception as error:
            self._refusal = self._explained(error)
        self._opened.set()
        while marker := self._queue.get():
            fault = self._deliver(marker)
            with self._lock:
                if self._owed and self._owed[0] is marker:  # Else it is reported already.
                    self._owed.popleft()
                    self._faults += filter(None, [fault])
            if not fault or fault.outcome == "late":
                with suppress(Exception):  # If the device stays broken, the next marker says so.
                    self.outlet.rest()
        with suppress(Exception):
            self.outlet.close()

    def _deliver(self, marker: Marker) -> Fault | None:
        outlet = self.outlet
        try:
            outlet.open()
            if not outlet.carries_time and self._now_us() - marker.sent_us > STALE_US:
                return Fault(marker, "lost", f"The {outlet.label} does not keep up.")
            outlet.send(marker.code, marker.time_us)
        except Exception as error:  # Whatever a driver raises must cost no gaze.
            return Fault(marker, "lost", self._explained(error))
        delay_us = self._now_us() - marker.sent_us
        if outlet.carries_time or delay_us <= LATE_US:
            return None
        notice = f"The {outlet.label} got a marker {delay_us / 1e3:.0f} ms late."
        return Fault(marker, "late", notice, delay_us)

    def _explained(self, error: Exception) -> str:
        if isinstance(error, MarkerError):
            return str(error)
        return f"The {self.outlet.label} failed ({error})."
