"""Gazepoint Control's own calibration, at the protocol's points."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import Empty, SimpleQueue

from gazelab.experiment.quality.accuracy_and_precision import BOTH_EYES
from gazelab.experiment.trackers.blocking_calls import in_thread
from gazelab.experiment.trackers.calibrator import Computed, PointResult, SelfCalibrator
from gazelab.experiment.trackers.gazepoint.connection import Connection
from gazelab.experiment.trackers.gazepoint.messages import Message, setting
from gazelab.protocols.schema.procedure import Point

POINT_S = 10.0
"""A point takes about 2 s. A calibration that is closed in its window just falls silent."""


def read_result(message: Message, count: int) -> Computed | None:
    """None if no eye was seen at any point. The tracker does not hand its calibration out."""

    def place(prefix: str, number: int) -> Point | None:
        x, y = (message.measure(f"{prefix}{axis}{number}") for axis in "XY")
        return (x, y) if math.isfinite(x + y) else None

    results = []
    for number in range(1, count + 1):
        if f"CALX{number}" in message.fields and (target := place("CAL", number)):
            for eye, side in zip(BOTH_EYES, "LR", strict=True):
                seen = message.text(f"{side}V{number}") == "1"
                results.append(PointResult(eye, target, place(side, number) if seen else None))
    used = tuple(dict.fromkeys(each.target_norm for each in results if each.gaze_norm))
    return Computed(b"", used, results=tuple(results)) if used else None


class GazepointCalibrator(SelfCalibrator):
    def __init__(self, connection: Callable[[], Connection]) -> None:
        self._connection = connection  # Each reconnection gives another.
        self._cancelled = threading.Event()
        self._running = threading.Lock()

    def calibrate(self, points: Sequence[Point]) -> Future[Computed | None]:
        cancelled = self._cancelled = threading.Event()

        def calibrate() -> Computed | None:
            with self._running:  # One that was cancelled closes its window first.
                return self._run(self._connection(), points, cancelled)

        return in_thread(calibrate)

    def cancel(self) -> None:
        self._cancelled.set()

    def close(self, timeout_s: float) -> None:
        """Leave no window of Gazepoint Control over the screen."""
        self.cancel()
        if self._running.acquire(timeout=timeout_s):
            self._running.release()

    def _run(
        self, connection: Connection, points: Sequence[Point], cancelled: threading.Event
    ) -> Computed | None:
        messages: SimpleQueue[Message] = SimpleQueue()
        connection.require(
            setting("CALIBRATE_START", STATE=0),  # A killed program may have left one running.
            setting("CALIBRATE_CLEAR"),
            *(setting("CALIBRATE_ADDPOINT", X=x, Y=y) for x, y in points),
        )
        connection.on_calibration = messages.put
        try:
            connection.require(
                setting("CALIBRATE_SHOW", STATE=1), setting("CALIBRATE_START", STATE=1)
            )
            deadline_s = time.monotonic() + POINT_S
            while connection.is_open and not cancelled.is_set() and time.monotonic() < deadline_s:
                try:
                    message = messages.get(timeout=0.05)
                except Empty:
                    continue
                if message.id == "CALIB_RESULT":
                    return read_result(message, len(points))
                if message.id == "CALIB_START_PT" and 0 < message.integer("PT") <= len(points):
                    self.point = points[message.integer("PT") - 1]
                    deadline_s = time.monotonic() + POINT_S
            return None
        finally:
            self.point, connection.on_calibration = None, lambda message: None
            connection.ask(setting("CALIBRATE_START", STATE=0), setting("CALIBRATE_SHOW", STATE=0))
