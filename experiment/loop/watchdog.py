"""Telling a tracker that has failed from one that skips samples because it sees no eyes."""

from concurrent.futures import Future
from typing import Any

from gazelab.experiment.trackers.blocking_calls import TrackerError
from gazelab.experiment.trackers.feed import Feed
from gazelab.experiment.trackers.gaze_source import GazeSource

STALE_S = 0.3
"""A sample older than this no longer says where the eyes are."""
STALL_US = 100_000
"""A frame counts for no more silence than this: a computer that stalls holds the samples up too."""


class Watchdog:
    def __init__(self, tracker: GazeSource, feed: Feed, silence_s: float) -> None:
        self._tracker, self._feed, self._limit_us = tracker, feed, silence_s * 1e6
        self.armed = False
        self.fault: str | None = None
        self.call: Future[Any] | None = None
        """A tracker may hold its samples back, and its answers too, until this is done."""
        self.silent_us = self._unexplained_us = self._received = 0
        self._inquiry: Future[None] | None = None

    def arm(self) -> None:
        """Start afresh, with a tracker that has just been started."""
        self.armed, self.fault = True, None
        self._note_samples()

    def note_frame(self, frame_us: int) -> None:
        if self._feed.received != self._received:
            self._note_samples()
        else:
            self._note_silence(min(frame_us, STALL_US))

    def check(self) -> None:
        """Raise if the tracker has failed since it was started, even if it is back by now."""
        if self.fault:
            raise TrackerError(self.fault)

    @property
    def is_current(self) -> bool:
        return self.silent_us < STALE_S * 1e6

    def _note_samples(self) -> None:
        self._received, self._inquiry = self._feed.received, None
        self.silent_us = self._unexplained_us = 0

    def _note_silence(self, frame_us: int) -> None:
        self.silent_us += frame_us
        if self.call and self.call.done():
            self.call = None
        if not self.armed or self.fault or self.call:
            return
        self._unexplained_us += frame_us
        if self._inquiry is None and self._unexplained_us > self._limit_us:
            self._inquiry = self._tracker.explain_silence()
        if self._inquiry and self._inquiry.done():
            if error := self._inquiry.exception():
                self.fault = str(error)
            self._inquiry, self._unexplained_us = None, 0
        elif self._unexplained_us > 3 * self._limit_us:
            self.fault = "The tracker has stopped sending samples, and does not answer."
