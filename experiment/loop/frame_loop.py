"""The frame loop: show a page, read the keys, watch the tracker, keep the operator informed.

Time here is the flips' time. Nothing sleeps or reads the wall clock, so the same code runs on a
real display and on the virtual one.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from gazelab.experiment.displays.display import Display
from gazelab.experiment.inputs.key_presses import Key, typed, typed_numbers
from gazelab.experiment.recorder import Recorder
from gazelab.experiment.screens.views import Blank, Head, Keys, Message, Page, Panel, View
from gazelab.experiment.trackers.feed import CONNECTION_LOST, RATE_CHANGED, Feed
from gazelab.experiment.trackers.gaze_source import Tracker, TrackerError
from gazelab.protocols.schema.protocol import Protocol

T = TypeVar("T")
SILENCE_S = 1.0
"""After so long without a sample, the tracker is asked whether it is still there."""
STALE_S = 0.3
"""A sample older than this no longer says where the eyes are."""
STALL_S = 0.1
"""A frame counts for no more silence than this: a computer that stalls holds the samples up too."""
CALL_TIMEOUT_S = 20.0
OPERATOR_HZ = 20
DEAF_S = 0.25
"""A key this soon after a prompt appears was meant for the screen before."""
WAIT = Message("One moment, please")
_BLANK = Blank()
_NO_SAMPLES = Message(
    "The tracker sends no samples",
    "Perhaps it sees no eyes.\nThe session goes on once the participant faces the screen.",
)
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
class OperatorStatus:
    """What the operator's screen says beside the page."""

    step: str = ""
    trial: int = 0
    trials: int = 0
    drift_deg: float | None = None
    notice: str = ""
    recalibrate: bool | None = None
    """Whether the operator wants a calibration before the next image. None outside the trials."""


class FrameLoop:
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
        self.status = OperatorStatus()
        self.period_us = 1e6 / display.refresh_hz
        self.flip_us = tracker.now_us()
        self.rate_hz = protocol.tracker.rate_hz
        """The tracker's rate for the trials, as last read."""
        self.rate_in_doubt = False
        self._autopilot = autopilot
        self._keys: deque[Key] = deque()
        self._received, self._silent_us = 0, 0
        self._started, self._unexplained_us = False, 0
        self._call: Future[Any] | None = None
        self._inquiry: Future[None] | None = None
        self._fault: str | None = None
        self._panel_due_us = 0.0

    def log(self, event: str, *, time_us: int | None = None, **fields: Any) -> None:
        """Record an event, by default at the time of the last flip."""
        if self.recorder:
            self.recorder.event(self.flip_us if time_us is None else time_us, event, **fields)

    def frame(self, page: Page, operator: Page | None = None) -> Key | None:
        """Show one frame and give the next key. `operator` is their page, where it differs."""
        before_us, feed = self.flip_us, self.feed
        self.flip_us = now_us = self.display.show(page)
        self.tracker.sees(page.view, now_us)
        if feed.received != self._received:
            self._received, self._silent_us, self._inquiry = feed.received, 0, None
            self._unexplained_us = 0
        else:
            self._note_silence(min(now_us - before_us, round(STALL_S * 1e6)))
        while feed.notices:
            notice = feed.notices.popleft()
            self.status.notice = f"Tracker: {notice}"
            self.log("tracker_notice", notice=notice)
            if notice == CONNECTION_LOST:
                self._fault = "The connection to the tracker was lost."
            self.rate_in_doubt |= notice == RATE_CHANGED
        if now_us >= self._panel_due_us and self.display.has_operator:
            self._panel_due_us = now_us + 1e6 / OPERATOR_HZ
            self.display.show_operator(self._panel(operator or page))
        self._take(self.display.keys())
        return self._keys.popleft() if self._keys else None

    def _take(self, keys: Iterable[str]) -> None:
        self._keys += (key if isinstance(key, Key) else Key(key, self.flip_us) for key in keys)

    def _note_silence(self, frame_us: int) -> None:
        """Tell a tracker that has failed from one that skips samples because it sees no eyes."""
        self._silent_us += frame_us
        # A tracker may hold its samples back, and its answers too, while it calibrates.
        if not self._started or self._fault or (self._call and not self._call.done()):
            return
        self._unexplained_us += frame_us
        if self._inquiry is None and self._unexplained_us > SILENCE_S * 1e6:
            self._inquiry = self.tracker.explain_silence()
        if self._inquiry and self._inquiry.done():
            if error := self._inquiry.exception():
                self._fault = str(error)
            self._inquiry, self._unexplained_us = None, 0
        elif self._unexplained_us > 3 * SILENCE_S * 1e6:
            self._fault = "The tracker has stopped sending samples, and does not answer."

    @property
    def _current(self) -> bool:
        return self._silent_us < STALE_S * 1e6

    def head(self) -> Head:
        """Where the eyes are now. The last sample may be from before the chair was left."""
        return self.feed.head() if self._current else Head()

    @property
    def _recording(self) -> str:
        return _RECORDING[self.tracker.source] if self.recorder else ""

    def _panel(self, page: Page) -> Panel:
        status, live = self.status, self._started and not self._fault
        return Panel(
            Page(page.view, page.keys or (STOP_KEY,), page.entry, self._recording),
            step=status.step,
            trial=status.trial,
            trials=status.trials,
            head=self.head() if live else None,
            gaze_px=self.feed.latest_gaze_px() if live and self._current else (None, None),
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

    def wait(self, call: Future[T], view: View = _BLANK, *, tries: int = 1) -> T:
        """Keep a view up until a call to the tracker returns. Each try has the whole time limit."""
        start_us, page, limit_s = self.tracker.now_us(), Page(view), tries * CALL_TIMEOUT_S
        self._call = call
        while not call.done():
            if self.frame(page) == "escape":
                raise Paused
            if self.flip_us - start_us > limit_s * 1e6:
                raise TrackerError(f"The tracker has not answered for {limit_s:g} s.")
        return call.result()

    def start_tracker(self) -> None:
        """Return once samples arrive: a tracker can accept the call and still send nothing."""
        self._started = False
        self.wait(self.tracker.start(self.feed), WAIT)
        self.feed.notices.clear()
        self._started, self._fault, self._inquiry = True, None, None
        self._received, self._silent_us, self._unexplained_us = self.feed.received, 0, 0
        received = self._received
        while self._received == received and self._silent_us <= 5 * SILENCE_S * 1e6:
            if self.frame(Page(WAIT)) == "escape":
                raise Paused
        self.await_samples()

    def await_samples(self) -> None:
        """Hold the session while the tracker is silent, so that no image is shown unrecorded."""
        self.watch_tracker()
        if self._silent_us <= SILENCE_S * 1e6:
            return
        detail = "The tracker is connected but sends no samples."
        self.log("paused", cause="silence", detail=detail)
        page = Page(_NO_SAMPLES, (("r", "Reconnect the tracker"),))
        presses = self.prompt("silence", lambda: page)
        while self._silent_us:
            if next(presses) in ("r", "R"):
                raise TrackerError(f"{detail} Close any other program that uses it.")
            self.watch_tracker()
        self.log("continued")

    def keep_rate(self) -> None:
        """Put the tracker's rate back. If it will not go, the operator decides and it is logged."""
        wanted_hz = self.protocol.tracker.rate_hz
        while (rate_hz := self.wait(self.tracker.restore_rate())) not in (wanted_hz, self.rate_hz):
            page = Message(
                f"The tracker runs at {rate_hz:g} Hz",
                f"It will not go back to the protocol's {wanted_hz:g} Hz. If you go on, the "
                "recording says at which rate it was made.",
            )
            if self.ask("rate", page, (("r", "Try again"), ("space", "Go on")), watch=True) != "r":
                break
        if rate_hz != self.rate_hz:
            self.log("rate_changed", rate_hz=rate_hz, wanted_hz=wanted_hz)
        self.rate_hz, self.rate_in_doubt = rate_hz, False

    def prompt(
        self,
        name: str,
        page: Callable[[], Page],
        *,
        meanwhile: View | None = WAIT,
        deaf: bool = True,
    ) -> Iterator[Key | None]:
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
                self._take(self._autopilot(name))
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
