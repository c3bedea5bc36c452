"""The frame loop: show a page, read the keys, watch the tracker, keep the operator informed.

Time here is the flips' time. Nothing sleeps or reads the wall clock, so the same code runs on a
real display and on the virtual one.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from gazelab.experiment.displays.base import Display
from gazelab.experiment.feed import Feed
from gazelab.experiment.recorder import Recorder
from gazelab.experiment.trackers.base import Tracker, TrackerError
from gazelab.experiment.views import Blank, Keys, Message, Page, Panel, View
from gazelab.protocols.protocol import Protocol

T = TypeVar("T")
SILENCE_S = 1.0
CALL_TIMEOUT_S = 20.0
OPERATOR_HZ = 20
DEAF_S = 0.25
"""A key this soon after a prompt appears was meant for the screen before."""
WAIT = Message("One moment, please")
STOP_KEY = ("escape", "Stop")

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
        self._received, self._heard_us = 0, self.flip_us
        self._panel_due_us = 0.0

    def log(self, event: str, **fields: Any) -> None:
        """Record an event at the time of the last flip."""
        if self.recorder:
            self.recorder.event(self.flip_us, event, **fields)

    def frame(self, page: Page, operator: Page | None = None) -> list[str]:
        """Show one frame and give the keys pressed. `operator` is their page, where it differs."""
        self.flip_us = now_us = self.display.show(page)
        self.tracker.sees(page.view, now_us)
        feed = self.feed
        if feed.received != self._received:
            self._received, self._heard_us = feed.received, now_us
        while feed.notices:
            self.status.notice = f"Tracker: {feed.notices[0]}"
            self.log("tracker_notice", notice=feed.notices.popleft())
        if now_us >= self._panel_due_us and self.display.has_operator:
            self._panel_due_us = now_us + 1e6 / OPERATOR_HZ
            self.display.show_operator(self._panel(operator or page))
        return self.display.keys()

    def _panel(self, page: Page) -> Panel:
        status = self.status
        return Panel(
            Page(page.view, page.keys or (STOP_KEY,), page.entry, self.recorder is not None),
            step=status.step,
            trial=status.trial,
            trials=status.trials,
            head=self.feed.head(),
            gaze_px=self.feed.latest_gaze_px(),
            drift_deg=status.drift_deg,
            notice=status.notice,
        )

    def watch_tracker(self) -> None:
        """Raise if samples have stopped. A tracker sends them even when it sees no eye."""
        if self.flip_us - self._heard_us > SILENCE_S * 1e6:
            raise TrackerError("The tracker has stopped sending samples.")

    def animate(self, view_at: Callable[[float], View], duration_s: float) -> None:
        """Show `view_at(share of the time gone)` for a while."""
        start_us = self.flip_us
        while (share := (self.flip_us - start_us) / (duration_s * 1e6)) < 1:
            if "escape" in self.frame(Page(view_at(share))):
                raise Paused
            self.watch_tracker()

    def wait(self, call: Future[T], view: View) -> T:
        """Keep a view up until a call to the tracker returns."""
        start_us, page = self.tracker.now_us(), Page(view)
        while not call.done():
            if "escape" in self.frame(page):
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
            if "escape" in self.frame(Page(WAIT)):
                raise Paused
            if self.flip_us - start_us > 5 * SILENCE_S * 1e6:
                raise TrackerError(
                    "The tracker is connected but sends no samples. Plug it in again, and close "
                    "any other program that uses it."
                )

    def prompt(
        self,
        name: str,
        view: Callable[[], View],
        keys: Keys,
        *,
        entry: Callable[[], tuple[str, str] | None] = lambda: None,
        public: bool = False,
        deaf_s: float = DEAF_S,
    ) -> Iterator[str | None]:
        """Show a page for as long as this is iterated, giving each key, and None at each frame.

        With an operator's screen the participant sees the page only if it is `public`.
        """
        recording = self.recorder is not None
        hidden = Page(Blank()) if name == "count" else Page(WAIT, recording=recording)
        since_us, answered = self.tracker.now_us(), False
        while True:
            page = Page(view(), keys, entry(), recording)
            pressed = self.frame(page if public or not self.display.has_operator else hidden, page)
            shown_s = (self.flip_us - since_us) / 1e6
            if shown_s < deaf_s:
                pressed = [key for key in pressed if key == "escape"]
            if self._autopilot and not answered and shown_s > 2 * DEAF_S:
                pressed, answered = [*pressed, *self._autopilot(name)], True
            for key in pressed:
                if key == "escape" and key not in dict(keys) and name != "stop":
                    self.confirm_stop()
                    since_us, answered = self.flip_us, False
                    break
                yield key
            yield None

    def ask(
        self,
        name: str,
        view: View | Callable[[], View],
        keys: Keys,
        *,
        public: bool = False,
        watch: bool = False,
    ) -> str:
        """Wait for one of these keys. With `watch`, a silent tracker ends the wait."""
        live = view if callable(view) else lambda: view
        presses = self.prompt(name, live, keys, public=public)
        while (key := (next(presses) or "").lower()) not in dict(keys):
            if watch:
                self.watch_tracker()
        return key

    def ask_text(self, name: str, view: View, label: str) -> str | None:
        """A line typed by the operator, or None if they went back."""
        text = ""
        keys = ("enter", "Confirm"), ("escape", "Back")
        presses = self.prompt(name, lambda: view, keys, entry=lambda: (label, text))
        while (key := next(presses)) != "escape":
            if key == "enter" and text.strip():
                return text.strip()
            text = typed(text, key)[:80]
        return None

    def confirm_stop(self) -> None:
        """Raise `Stopped` if the operator means it."""
        self.log("paused", cause="escape")
        body = "All that was recorded is kept, and --resume goes on from here."
        if self.recorder is None:
            body = "Nothing is being recorded."
        elif self.recorder.error:
            body = "The disk is full: what has not been written yet would be lost."
        if self.ask("stop", Message("Stop now?", body), (("y", "Stop"), ("n", "Go on"))) == "y":
            raise Stopped
        self.log("continued")


def typed(text: str, key: str | None) -> str:
    """The text after a key."""
    if key == "backspace":
        return text[:-1]
    if key == "space":
        return text + " "
    return text + key if key and len(key) == 1 else text
