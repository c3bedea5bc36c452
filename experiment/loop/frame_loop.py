"""Each frame: show a page, read the inputs, watch the tracker, keep the operator informed.

Time here is the flips' time. Nothing sleeps or reads the wall clock, so the same code runs on a
real display and on the virtual one.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from gazelab.experiment.displays.display import Display
from gazelab.experiment.inputs.key_guard import KeyGuard
from gazelab.experiment.inputs.key_presses import Autopilot, key_name
from gazelab.experiment.loop.watchdog import Watchdog
from gazelab.experiment.markers.sender import Markers
from gazelab.experiment.recorder import Recorder
from gazelab.experiment.screens.views import Blank, Head, OperatorStatus, Page, Panel, View
from gazelab.experiment.trackers.feed import CONNECTION_LOST, RATE_CHANGED, Feed
from gazelab.experiment.trackers.gaze_source import GazeSource
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.trials import Input

OPERATOR_HZ = 20
_DRAWING_SHARE = 0.12
"""Of a refresh, the least that it takes to draw a frame."""


class Stopped(Exception):
    """The operator ended the session."""


class Paused(Exception):
    """Escape cut a timed step short. The operator has yet to confirm."""


@dataclass(frozen=True)
class Waits:
    """How long people and trackers are given, where the protocol has no say."""

    deaf_s: float = 0.25
    """A key this soon after a prompt appears was meant for the screen before."""
    shrink_s: float = 0.9
    """For the eyes to find a dot and settle."""
    look_s: float = 1.0
    burst_s: float = 0.25
    silence_s: float = 1.0
    """After so long without a sample, the tracker is asked whether it is still there."""
    call_s: float = 20.0


class FrameLoop:
    """A display and a gaze source, on one clock."""

    def __init__(
        self,
        protocol: Protocol,
        display: Display,
        tracker: GazeSource,
        autopilot: Autopilot | None = None,
        waits: Waits | None = None,
        markers: Markers | None = None,
    ) -> None:
        self.protocol, self.display, self.tracker = protocol, display, tracker
        self.autopilot, self.waits = autopilot, waits or Waits()
        self.screen = protocol.screen.geometry
        self.feed = Feed(self.screen, tracker.device)
        self.watchdog = Watchdog(tracker, self.feed, self.waits.silence_s)
        self.recorder: Recorder | None = None
        self.markers = markers or Markers(protocol.markers, tracker.now_us)
        self.markers.log = self.log
        self.status = OperatorStatus()
        self.inputs: deque[Input] = deque()
        """Those that no frame has given yet."""
        self.simulated: deque[Input] = deque()
        """What a simulated participant is going to press, in order."""
        self.guard = KeyGuard()
        self.at_next_flip: deque[Callable[[], None]] = deque()
        """Each is called once, before anything else is done. It must be quick."""
        self.after_next_flip: deque[Callable[[], None]] = deque()
        """Each is called once, when all that was pressed before that flip is in `inputs`."""
        self.period_us = 1e6 / display.refresh_hz
        self.flip_us = self._before_us = tracker.now_us()
        self.rate_hz = protocol.tracker.rate_hz
        """The tracker's rate for the trials, as last read."""
        self.rate_in_doubt = False
        self._panel_due_us = 0.0
        self._operator_words = protocol.phrases.for_operator

    def log(self, event: str, *, time_us: int | None = None, **fields: Any) -> None:
        """Record an event, by default at the time of the last flip."""
        if self.recorder:
            self.recorder.event(self.flip_us if time_us is None else time_us, event, **fields)

    def log_frame(self, trial: int, presentation: int, frame: int, clip_us: int) -> None:
        """Record which frame of a clip the last flip showed."""
        if self.recorder:
            self.recorder.frame(trial, presentation, self.flip_us, frame, clip_us)

    def next_flip_us(self) -> float:
        """The time of the first refresh that a frame can still be drawn for.

        A busy computer stamps a flip late, so the flip before it has a say too.
        """
        period_us = self.period_us
        drawn_us = self.tracker.now_us() + _DRAWING_SHARE * period_us
        return min(
            stamp_us + max(least, math.ceil((drawn_us - stamp_us) / period_us)) * period_us
            for stamp_us, least in ((self.flip_us, 1), (self._before_us, 2))
        )

    def frame(
        self, page: Page, operator: Page | None = None, *, public: bool = False
    ) -> Input | None:
        """Show one frame and give the next key. `operator` is their page, where it differs.

        The participant's keys work only on a `public` page, or in a line that is being typed.
        Even there, neither their Escape nor a key that only the operator is offered does.
        """
        operator = operator or page
        self.flip(self._labelled(page, page, public), operator, public=public)
        while self.inputs:
            if (key := self.inputs.popleft()).by == "operator":
                return key
            commands = {"escape", *dict(operator.keys)} - ({*dict(page.keys)} - {"escape"})
            heard = (public or operator.entry) and key_name(key) not in commands
            if heard and key.device == "keyboard":
                return key
        return None

    def flip(self, page: Page, operator: Page | None = None, *, public: bool = False) -> None:
        """Show one frame, and add what has been pressed to `inputs`."""
        before_us = self.flip_us
        self.flip_us = now_us = self.display.show(page)
        try:
            if self.at_next_flip:
                _call_all(self.at_next_flip)
            self.tracker.sees(page.view, now_us)
            self.gather()
        finally:
            if self.after_next_flip:
                _call_all(self.after_next_flip)
        self._keep_watch(before_us, page, operator or page, public)

    def flipped_elsewhere(self, view: View) -> None:
        """Take note of a flip that the user's own script has just made."""
        before_us, self.flip_us = self.flip_us, self.tracker.now_us()
        self.tracker.sees(view, self.flip_us)
        self._keep_watch(before_us, Page(view), Page(view), False)

    def gather(self) -> None:
        """Add to `inputs` what has been pressed by now."""
        while self.simulated and self.simulated[0].time_us <= self.tracker.now_us():
            self.inputs.append(self.guard.attributed(self.simulated.popleft()))
        for given in self.display.inputs():
            self.inputs.append(self.guard.attributed(given))

    def clear_screen(self) -> None:
        """Take away a step that no other frame has replaced, so that its end is recorded."""
        try:
            if self.after_next_flip:
                self.flip(Page(Blank()))
        finally:
            _call_all(self.after_next_flip)

    def frame_or_pause(self, view: View) -> None:
        """Show one frame, during which only Escape works."""
        if key_name(self.frame(Page(view))) == "escape":
            raise Paused

    def animate(self, view_at: Callable[[float], View], duration_s: float) -> None:
        """Show `view_at(share of the time gone)` for a while."""
        start_us = self.flip_us
        while (share := (self.flip_us - start_us) / (duration_s * 1e6)) < 1:
            self.frame_or_pause(view_at(share))
            self.watchdog.check()

    def head(self) -> Head:
        """Where the eyes are now. The last sample may be from before the chair was left."""
        return self.feed.head() if self.watchdog.is_current else Head()

    def _keep_watch(self, before_us: int, page: Page, operator: Page, public: bool) -> None:
        self._before_us = before_us
        self.watchdog.note_frame(self.flip_us - before_us)
        while self.feed.notices:
            self._note(self.feed.notices.popleft())
        self.status.notice = self.markers.poll() or self.status.notice
        if self.flip_us >= self._panel_due_us and self.display.has_operator:
            self._panel_due_us = self.flip_us + 1e6 / OPERATOR_HZ
            self.display.show_operator(self._panel(operator, page, public))

    def _note(self, notice: str) -> None:
        self.status.notice = f"Tracker: {notice}"
        self.log("tracker_notice", notice=notice)
        if notice == CONNECTION_LOST:
            self.watchdog.fault = "The connection to the tracker was lost."
        self.rate_in_doubt |= notice == RATE_CHANGED

    def _labelled(self, page: Page, participants: Page, public: bool) -> Page:
        """The page with the operator's keys as they have to be pressed."""
        if not (page.keys and self.guard.reserved):
            return page
        plain = {key for key, _ in participants.keys if public and key != "escape"}
        keys = ((k if k in plain else self.guard.for_operator(k), does) for k, does in page.keys)
        return replace(page, keys=tuple(keys))

    def _panel(self, page: Page, participants: Page, public: bool) -> Panel:
        status, watchdog = self.status, self.watchdog
        live = watchdog.armed and not watchdog.fault
        stop = (("escape", self._operator_words("stop")),)
        page = Page(page.view, page.keys or stop, page.entry, status.recording)
        return Panel(
            self._labelled(page, participants, public),
            replace(status),  # A copy, as another thread sends it later.
            head=self.head() if live else None,
            gaze_px=self.feed.latest_gaze_px() if live and watchdog.is_current else (None, None),
        )


def _call_all(calls: deque[Callable[[], None]]) -> None:
    """Whatever one of them raises, such as Ctrl-C, the others still record what was seen."""
    if calls:
        try:
            calls.popleft()()
        finally:
            _call_all(calls)
