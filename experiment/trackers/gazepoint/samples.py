"""From a Gazepoint's records to samples on the session's clock."""

import math
import threading
from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.views import XY
from gazelab.experiment.trackers.clock_mapping import ClockMapping
from gazelab.experiment.trackers.feed import RATE_CHANGED, Feed
from gazelab.experiment.trackers.gazepoint.messages import Message, MessageError

STREAMS = (
    *("COUNTER", "TIME_TICK"),
    *(f"{part}_{eye}" for part in ("POG", "EYE", "PUPIL") for eye in ("LEFT", "RIGHT")),
)
"""What a record must hold. Its other stamp, `TIME`, is coarser and starts again at calibrations."""
SETTLE_US = 500_000
"""The first samples are held back for so long, until the offset between the clocks is known."""
RATE_TOLERANCE = 0.1
"""A real one that is set to 60 Hz runs at 60.9."""
_RATE_SAMPLES = 25
_NOTICE_US = 1_000_000


class Record(NamedTuple):
    number: int
    stamp_us: float
    values: list[float]
    """Both eyes' columns of a sample."""
    places: tuple[XY | None, XY | None]
    """In the camera's image."""
    distance_mm: float | None
    """From the camera."""


def read_record(message: Message, tick_hz: float) -> Record:
    def flagged(flag: str, *names: str, scale: float = 1) -> list[float]:
        values = [message.measure(name) * scale for name in names]
        return [*values, message.text(flag) == "1" and math.isfinite(sum(values))]

    values, places, distances_mm = [], [], []
    for eye in "LR":
        x, y, seen = flagged(f"{eye}POGV", f"{eye}POGX", f"{eye}POGY")
        across, down, in_view = flagged(f"{eye}PV", f"{eye}PCX", f"{eye}PCY")
        # Lengths come in metres. While their flag is 0 they go on, but are stale or far off.
        origin_mm = flagged(f"{eye}PUPILV", *(f"{eye}EYE{axis}" for axis in "XYZ"), scale=1000)
        pupil_mm = flagged(f"{eye}PUPILV", f"{eye}PUPILD", scale=1000)
        if not in_view:  # Their flag may stay 1 while the camera finds no pupil.
            origin_mm[-1] = pupil_mm[-1] = False
        values += [x, y, math.nan, math.nan, math.nan, seen, *origin_mm, *pupil_mm]
        places.append((across, down) if in_view else None)
        distances_mm += [origin_mm[2]] if origin_mm[3] else []
    return Record(
        message.integer("CNT"),
        message.integer("TIME_TICK") * 1e6 / tick_hz,
        values,
        (places[0], places[1]),
        sum(distances_mm) / len(distances_mm) if distances_mm else None,
    )


class SampleStream:
    """One connection's samples. It tells the feed of those that are missing or unreadable."""

    def __init__(self, feed: Feed, tick_hz: float, rate_hz: float, *, this_computer: bool) -> None:
        self.settled = threading.Event()
        """Set once the clocks are matched and `rate_hz` is measured."""
        self.rate_hz = self._wanted_hz = rate_hz
        self.problem: MessageError | None = None
        """The last thing that could not be read."""
        self._feed, self._tick_hz, self._this_computer = feed, tick_hz, this_computer
        self._clock: ClockMapping | None = None
        self._held: list[tuple[Record, int]] = []
        self._last: Record | None = None
        self._steps_us: deque[float] = deque()
        self._missing = self._unreadable = self._notice_due_us = 0

    def add(self, message: Message, arrival_us: int) -> None:
        try:
            self._held.append((read_record(message, self._tick_hz), arrival_us))
        except MessageError as error:
            self.note_unreadable(error)
            return
        if self._clock:
            self._release()
        elif len(self._held) > _RATE_SAMPLES and arrival_us - self._held[0][1] >= SETTLE_US:
            self._release()
            self.settled.set()
        self._tell_if_due()

    def note_unreadable(self, error: MessageError) -> None:
        self.problem = error
        self._unreadable += 1
        self._tell_if_due()

    def finish(self) -> None:
        if self._held:
            self._release()
        self._tell()

    def _release(self) -> None:
        held, self._held = self._held, []
        self._clock = self._clock or ClockMapping(
            ((record.stamp_us, arrival_us) for record, arrival_us in held),
            this_computer=self._this_computer,
        )
        for record, arrival_us in held:
            if (time_us := self._clock.place(record.stamp_us, arrival_us)) is None:
                self.note_unreadable(MessageError("a time stamp that is out of order"))
                continue
            self._follow(record)
            self._feed.eye_places, self._feed.eye_distance_mm = record.places, record.distance_mm
            self._feed.add(np.array([[time_us, round(record.stamp_us), *record.values]], float))

    def _follow(self, record: Record) -> None:
        """Count what is missing, and measure the rate, which Gazepoint Control alone can set."""
        last, self._last = self._last, record
        if last is None or (count := record.number - last.number) < 1:
            return
        self._missing += count - 1
        self._steps_us.append((record.stamp_us - last.stamp_us) / count)
        if len(self._steps_us) < _RATE_SAMPLES:
            return
        measured_hz = 1e6 / median(self._steps_us)
        self._steps_us.clear()
        known_hz = (self._wanted_hz, self.rate_hz)
        near_hz = (each for each in known_hz if abs(measured_hz - each) < RATE_TOLERANCE * each)
        if (rate_hz := next(near_hz, float(round(measured_hz)))) != self.rate_hz:
            self.rate_hz = rate_hz
            self._feed.notices.append(RATE_CHANGED)

    def _tell_if_due(self) -> None:
        """Once a second at most, so that a bad connection does not flood the events."""
        if (self._missing or self._unreadable) and real_time_us() >= self._notice_due_us:
            self._notice_due_us = real_time_us() + _NOTICE_US
            self._tell()

    def _tell(self) -> None:
        if self._missing:
            self._feed.notices.append(f"samples missing by its counter: {self._missing}")
        if self._unreadable and self.problem:
            what = self.problem.what
            self._feed.notices.append(f"unreadable messages: {self._unreadable}, such as {what}")
        self._missing = self._unreadable = 0
