"""The frame loop: show a page, read the keys, watch the tracker, keep the operator informed.

Time here is the flips' time. Nothing sleeps or reads the wall clock, so the same code runs on a
real display and on the virtual one.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from gazelab.experiment.displays.base import Display
from gazelab.experiment.displays.keyboard import typed, typed_numbers
from gazelab.experiment.feed import CONNECTION_LOST, Feed
from gazelab.experiment.recorder import Recorder
from gazelab.experiment.trackers.base import Tracker, TrackerError
from gazelab.experiment.views import Blank, Keys, Message, Page, Panel, View
from gazelab.protocols.protocol import Protocol

T = TypeVar("T")
SILENCE_S = 1.0
STALL_S = 0.1
"""A frame counts for no more silence than this: a computer that stalls holds the samples up too."""
CALL_TIMEOUT_S = 20.0
OPERATOR_HZ = 20
DEAF_S = 0.25
"""A key this soon after a prompt appears was meant for the screen before."""
WAIT = Message("One moment, please")
_BLANK = Blank()
STOP_KEY = ("escape", "Stop")
_RECORDING = {
    "human": "Recording gaze",
    "simulated": "Recording simulated gaze",
    "mouse": "Recording the mouse",
}

Autopilot = Callable[[str], Sequence[str]]
"""Gives the keys to press at the prompt of this name."""


class Stopped(Exception):
    """The operator ended the session."""


class Paused(Exception):
    """Escape cut a timed step short. The operator has yet to confirm."""


@dataclass
class Status:
    """What the operator's screen says beside the page."""

    step: str = ""
    trial: int = 0
    trials: int = 0
    drift_deg: float | None = None
    notice: str = ""
    recalibrate: bool | None = None
    """Whether the operator wants a calibration before the next image. None outside the trials."""


class Stage:
    """A display and a tracker, and the steps from which a session is made."""

    def __init__(
        self,
        protocol: Protocol,
        display: Display,
        tracker: Tracker,
        autopilot: Autopilot | None = None,
    ) -> None:
        self.protocol, self.display, self.tracker = protocol, display, tracker
        self.screen = protocol.screen.geometry
        self.feed = Feed(self.screen, tracker.device)
        self.recorder: Recorder | None = None
        self.status = Status()
        self.period_us = 1e6 / display.refresh_hz
        self.flip_us = tracker.now_us()
        self._autopilot = autopilot
        self._keys: deque[str] = deque()
        self._received, self._heard_us = 0, self.flip_us
        self._fault: str | None = None
        self._panel_due_us = 0.0

    def log(self, event: str, **fields: Any) -> None:
        """Record an event at the time of the last flip."""
        if self.recorder:
            self.recorder.event(self.flip_us, event, **fields)

    def frame(self, page: Page, operator: Page | None = None) -> str | None:
        """Show one frame and give the next key. `operator` is their page, where it differs."""
        before_us = self.flip_us
        self.flip_us = now_us = self.display.show(page)
        self._heard_us += max(0, now_us - before_us - round(STALL_S * 1e6))
        self.tracker.sees(page.view, now_us)
        feed = self.feed
        if feed.received != self._received:
            self._received, self._heard_us = feed.received, now_us
        elif now_us - self._heard_us > SILENCE_S * 1e6:  # It sends even when it sees no eye.
            self._fault = self._fault or "The tracker has stopped sending samples."
        while feed.notices:
            notice = feed.notices.popleft()
            self.status.notice = f"Tracker: {notice}"
            self.log("tracker_notice", notice=notice)
            if notice == CONNECTION_LOST:
                self._fault = "The connection to the tracker was lost."
        if now_us >= self._panel_due_us and self.display.has_operator:
            self._panel_due_us = now_us + 1e6 / OPERATOR_HZ
            self.display.show_operator(self._panel(operator or page))
        self._keys += self.display.keys()
        return self._keys.popleft() if self._keys else None

    @property
    def _recording(self) -> str:
        return _RECORDING[self.tracker.source] if self.recorder else ""

    def _panel(self, page: Page) -> Panel:
        status, live = self.status, self.feed.received > 0 and not self._fault
        return Panel(
            Page(page.view, page.keys or (STOP_KEY,), page.entry, self._recording),
            step=status.step,
            trial=status.trial,
            trials=status.trials,
            head=self.feed.head() if live else None,
            gaze_px=self.feed.latest_gaze_px() if live else (None, None),
            drift_deg=status.drift_deg,
            notice=status.notice,
        )

    def watch_tracker(self) -> None:
        """Raise if the tracker has failed since it was started, even if it is back by now."""
        if self._fault:
            raise TrackerError(self._fault)

    def animate(self, view_at: Callable[[float], View], duration_s: float) -> None:
        """Show `view_at(share of the time gone)` for a while."""
        start_us = self.flip_us
        while (share := (self.flip_us - start_us) / (duration_s * 1e6)) < 1:
            if self.frame(Page(view_at(share))) == "escape":
                raise Paused
            self.watch_tracker()

    def wait(self, call: Future[T], view: View = _BLANK) -> T:
        """Keep a view up until a call to the tracker returns."""
        start_us, page = self.tracker.now_us(), Page(view)
        while not call.done():
            if self.frame(page) == "escape":
                raise Paused
            if self.flip_us - start_us > CALL_TIMEOUT_S * 1e6:
                raise TrackerError(f"The tracker has not answered for {CALL_TIMEOUT_S:g} s.")
            self._heard_us = self.flip_us  # A tracker may hold its samples back while it computes.
        return call.result()

    def start_tracker(self) -> None:
        """Return once samples arrive: a tracker can accept the call and still send nothing."""
        self.wait(self.tracker.start(self.feed), WAIT)
        received, start_us = self.feed.received, self.tracker.now_us()
        while self.feed.received == received:
            if self.frame(Page(WAIT)) == "escape":
                raise Paused
            if self.flip_us - start_us > 5 * SILENCE_S * 1e6:
                raise TrackerError(
                    "The tracker is connected but sends no samples. Plug it in again, and close "
                    "any other program that uses it."
                )
        self.feed.notices.clear()
        self._fault = None

    def prompt(
        self,
        name: str,
        page: Callable[[], Page],
        *,
        meanwhile: View | None = WAIT,
        deaf: bool = True,
    ) -> Iterator[str | None]:
        """Show a page for as long as this is iterated, giving a key or None at each frame.

        With an operator's screen the participant sees `meanwhile` in its place, if given.
        """
        recording = self._recording
        since_us, answered = None, False
        while True:
            shown = replace(page(), recording=recording)
            can_stop = name != "stop" and "escape" not in dict(shown.keys)
            operators = replace(shown, keys=(*shown.keys, STOP_KEY)) if can_stop else shown
            if meanwhile and self.display.has_operator:
                shown = Page(meanwhile, recording=recording if meanwhile is WAIT else "")
            elif meanwhile:
                shown = operators
            key = self.frame(shown, operators)
            since_us = since_us or self.flip_us
            shown_s = (self.flip_us - since_us) / 1e6
            if deaf and shown_s < DEAF_S:
                if "escape" in self._keys:
                    key = None  # What follows an Escape is the answer to its question.
                elif key != "escape":
                    key = None
                    self._keys.clear()
            if self._autopilot and not answered and shown_s > 2 * DEAF_S:
                self._keys += self._autopilot(name)
                answered = True
            if key == "escape" and can_stop:
                self.confirm_stop()
                since_us, answered = None, False
            else:
                yield key

    def ask(
        self,
        name: str,
        view: View | Callable[[], View],
        keys: Keys,
        *,
        public: bool = False,
        watch: bool = False,
        deaf: bool = True,
    ) -> str:
        """Wait for one of these keys. With `watch`, a tracker's fault ends the wait."""
        presses = self.prompt(
            name,
            lambda: Page(view() if callable(view) else view, keys),
            meanwhile=None if public else WAIT,
            deaf=deaf,
        )
        while (key := (next(presses) or "").lower()) not in dict(keys):
            if watch:
                self.watch_tracker()
        return key

    def ask_text(self, name: str, view: View, label: str, *, numbers: bool = False) -> str | None:
        """A line typed by the operator, or None if they went back."""
        text = ""
        keys = ("enter", "Confirm"), ("escape", "Back")
        presses = self.prompt(name, lambda: Page(view, keys, (label, text)), deaf=False)
        while (key := next(presses)) != "escape":
            if key == "enter" and text.strip():
                return text.strip()
            text = (typed_numbers if numbers else typed)(text, key)[:80]
        return None

    def confirm_stop(self) -> None:
        """Raise `Stopped` if the operator means it."""
        self.log("paused", cause="escape")
        body = "All that was recorded is kept, and the session can be resumed later."
        if self.recorder is None:
            body = "Nothing is being recorded."
        elif self.recorder.error:
            body = "The windows close, and the terminal waits until there is room on the disk."
        keys: Keys = ("y", "Stop"), ("n", "Go on")
        if self.status.recalibrate is not None:  # People move during a break.
            keys += (("c", "Recalibrate and go on"),)
        match self.ask("stop", Message("Stop now?", body), keys, deaf=False):
            case "y":
                raise Stopped
            case "c":
                self.status.recalibrate = True
        self.log("continued")
