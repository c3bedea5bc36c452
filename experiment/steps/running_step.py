"""What all steps do: show frames until their ending, take a response, and record it all.

A step lasts until the flip that replaces it, whoever makes that flip. Only then is its end
recorded, since a key that is pressed during its last frame is still its response.
"""

import math
from dataclasses import replace
from typing import ClassVar, Generic, Literal, NamedTuple, TypeVar

from gazelab.experiment.inputs.key_presses import CLICK, is_fresh, names_of
from gazelab.experiment.loop.frame_loop import Paused
from gazelab.experiment.screens.views import XY, Blank, Page, View, stimuli_in
from gazelab.experiment.steps.gaze_rest import GazeRest
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.geometry import Rect
from gazelab.protocols.steps import ANY_KEY, NO_IMAGE, NO_RESPONSE, Step
from gazelab.session.trial_events import offset_event, onset_event, step_event
from gazelab.session.trials import (
    Input,
    PlacedImage,
    Playback,
    Presentation,
    Response,
    ResponseKind,
    StepOnset,
)

StepT = TypeVar("StepT", bound=Step)
Cause = Literal["time", "response", "gaze", "timeout", "interrupted"]
_NOT_ANY_KEY = {"escape", "lctrl", "rctrl"}
"""The operator needs them."""


class Answer(NamedTuple):
    kind: ResponseKind
    value: int | str | None


class RunningStep(Generic[StepT]):
    """As it stands, a blank that ends on time, gaze, a key or a click.

    Another kind of step gives its own `first_view`, and its own `hear` if it has other answers.
    """

    asks_for: ClassVar[ResponseKind | None] = None
    """The kind of response that it takes whatever its ending says."""

    def __init__(self, trial: RunningTrial, index: int, step: StepT) -> None:
        self.trial, self.loop, self.index, self.step = trial, trial.loop, index, step
        self.view = self.first_view()
        self.onset_us = self.frames = 0
        self.cause: Cause = "interrupted"
        self._placed = [(PlacedImage(s.image, s.rect), s.name) for s in stimuli_in(self.view)]
        self._shown: dict[int, Presentation] = {}
        self._answered = False
        self._last_flip_us = 0
        self._late_us: list[int] = []

    def first_view(self) -> View:
        return Blank()

    def views(self) -> tuple[View, ...]:
        """Those to load ahead."""
        return (self.view,)

    @property
    def keys(self) -> tuple[str, ...]:
        """Those that the participant may press."""
        return self.step.ending.keys

    @property
    def takes_clicks(self) -> bool:
        return self.step.ending.click

    @property
    def takes_response(self) -> bool:
        return bool(self.keys) or self.takes_clicks

    def hear(self, given: Input) -> Answer | None:
        """What the participant's key or click answers, if anything."""
        if given.place_px:
            clicked = self.clicked(given.place_px) if self.takes_clicks else None
            return None if clicked is None else Answer(self.asks_for or "click", clicked)
        key = self.pressed(given)
        return Answer("key", key) if key else None

    def unconfirmed(self) -> Answer | None:
        """What is kept of an answer whose time ran out. It counts as missed all the same."""
        return None

    def pressed(self, given: Input) -> str | None:
        """Which of the step's keys this is. One that is held down from before is none."""
        names = names_of(given) if is_fresh(given) else ()
        if named := [name for name in names if name in self.keys]:
            return named[0]
        if ANY_KEY in self.keys and names and _NOT_ANY_KEY.isdisjoint(names):
            return names[0]
        return None

    def clicked(self, place_px: XY) -> int | str | None:
        return CLICK

    def is_right(self, value: int | str) -> bool:
        return str(value) in self.step.ending.correct

    def flip(self, page: Page, operator: Page) -> None:
        self.loop.flip(page, operator)

    def runs_on(self, duration_s: float) -> bool:
        """Whether it takes another frame, although the next flip is the nearest to its end."""
        return False

    def playback_of(self, presentation: int) -> Playback | None:
        return None

    def present_the_screen(self) -> None:
        whole = Rect(0, 0, self.loop.screen.width_px, self.loop.screen.height_px)
        self._placed = [(PlacedImage(NO_IMAGE, whole), self.step.name)]

    def run(self) -> None:
        """However it ends, both its onset and its offset are recorded."""
        ending = self.step.ending
        if not (ending.duration_s or ending.gaze or self.takes_response or self._placed):
            return
        self.await_onset()
        try:
            self.cause = self._show()
        finally:
            self.await_offset()

    def await_onset(self) -> None:
        self.loop.at_next_flip.append(self._mark)
        self.loop.after_next_flip.append(self.begin)

    def await_offset(self) -> None:
        if self.frames:
            self.loop.after_next_flip.append(self.end)
        else:  # It was cut short before its first flip.
            self.loop.at_next_flip.clear()
            self.loop.after_next_flip.remove(self.begin)

    def begin(self) -> None:
        """Called just after the first flip."""
        loop, trial, step, planned = self.loop, self.trial, self.step, self.trial.planned
        self.onset_us = self._last_flip_us = loop.flip_us
        self.frames, place = 1, self.index + 1
        loop.log(**step_event(trial.number, place, StepOnset(step.kind, self.onset_us, step.name)))
        for placed, name in self._placed:
            shown = Presentation(placed, self.onset_us, drift_deg=trial.drift_deg, name=name)
            trial.seen, trial.presentations = True, trial.presentations + 1
            self._shown[trial.presentations] = shown = replace(shown, longest_s=self._longest_s)
            loop.log(
                **onset_event(trial.number, planned.variables, shown, practice=planned.practice)
            )
        if self._placed:
            trial.drift_deg = None
        trial.undecided = self.takes_response
        loop.status.step = f"{place}/{len(planned.steps)} {step.name or step.kind}"
        to_come = loop.tracker.meets(planned, step, self.view, self.onset_us)
        if loop.autopilot:
            loop.simulated += sorted(to_come, key=lambda given: given.time_us)

    def end(self) -> None:
        """Called just after the flip that took it away."""
        loop, number, interrupted = self.loop, self.trial.number, self.cause == "interrupted"
        loop.simulated.clear()
        if not interrupted:
            self._note_flip()
            for given in [*loop.inputs]:
                if given.by == "participant" and given.time_us < loop.flip_us:
                    self._offer(given)
                    loop.inputs.remove(given)
        counts = {"frames": self.frames, "late_frames": len(self._late_us)}
        self.end_presentations()
        loop.log("step_ended", trial=number, step=self.index + 1, cause=self.cause, **counts)
        if self.takes_response and not self._answered and not interrupted:
            self.trial.record(self._response(self.unconfirmed(), None))

    def end_presentations(self) -> None:
        loop, number, interrupted = self.loop, self.trial.number, self.cause == "interrupted"
        for place, shown in self._shown.items():
            shown = replace(shown, offset_us=loop.flip_us, interrupted=interrupted)
            shown = replace(shown, frames=self.frames, late_frames=len(self._late_us))
            shown = replace(shown, playback=self.playback_of(place))
            loop.log(**offset_event(number, shown, place), late_flips_us=self._late_us[:100])

    @property
    def _longest_s(self) -> float | None:
        ending = self.step.ending
        if ending.gaze:
            return max(ending.duration_s or 0, ending.gaze.timeout_s)
        return ending.duration_s

    def _mark(self) -> None:
        self.loop.markers.step(self.step, self.loop.flip_us, self.trial.number)

    def _show(self) -> Cause:
        loop, trial, ending = self.loop, self.trial, self.step.ending
        rest = ending.gaze and GazeRest(ending.gaze, loop.feed, trial.eyes, loop.rate_hz)
        page, operator = self._page(), trial.keys.page(self.view)
        self.flip(replace(page, flash=loop.markers.marks(self.step)), operator)
        longest_s, waits = self._longest_s, self._longest_s is None and self.takes_response
        last_flip_us = math.inf if waits else self._last_flip_of(longest_s or 0)
        while True:
            loop.watchdog.check()
            if rest:
                loop.display.linger()
                loop.tracker.poll()
                loop.gather()
            if changed := bool(loop.inputs):
                self._take_inputs()
            if trial.keys.pause and trial.can_restart:
                raise Paused
            if self._answered and (ending.on_response or waits):
                return "response"
            if rest and self._has_rested(rest):
                return "gaze"
            if loop.flip_us >= last_flip_us and not self.runs_on(longest_s or 0):
                trial.overdue = ending.gaze or trial.overdue
                return "timeout" if rest else "time"
            if changed or self.frames == 1:
                page, operator = self._page(), trial.keys.page(self.view)
            try:
                self.flip(page, operator)
            finally:
                self.frames += loop.flip_us != self._last_flip_us
                self._note_flip()

    def _page(self) -> Page:
        open_ = self.takes_response and not self._answered
        return Page(self.view, pointer=open_ and self.takes_clicks, responding=open_)

    def _has_rested(self, rest: GazeRest) -> bool:
        least_us = self._last_flip_of(self.step.ending.duration_s or 0)
        return rest.is_over(self.onset_us) and self.loop.flip_us >= least_us

    def _last_flip_of(self, duration_s: float) -> float:
        """After a flip at or past this time, the next is the one nearest to the deadline."""
        return self.onset_us + duration_s * 1e6 - 1.5 * self.loop.period_us

    def _note_flip(self) -> None:
        if self.loop.flip_us - self._last_flip_us > 1.5 * self.loop.period_us:
            self._late_us.append(self.loop.flip_us)
        self._last_flip_us = self.loop.flip_us

    def _take_inputs(self) -> None:
        inputs = self.loop.inputs
        while inputs:
            if (given := inputs.popleft()).by == "operator":
                self.trial.keys.press(given)
            else:
                self._offer(given)

    def _offer(self, given: Input) -> None:
        if not self._answered and given.time_us >= self.onset_us and (answer := self.hear(given)):
            self._answered = True
            self.trial.record(self._response(answer, given))

    def _response(self, answer: Answer | None, given: Input | None) -> Response:
        kind, value = answer or (self.asks_for or ("key" if self.keys else "click"), None)
        time_us = given.time_us if given else self.loop.flip_us
        ending, confirmed = self.step.ending, value if given else None
        right = NO_RESPONSE in ending.correct if confirmed is None else self.is_right(confirmed)
        return Response(
            kind,
            ending.meaning(value) if kind == "key" and isinstance(value, str) else value,
            time_us,
            "participant",
            self.step.name,
            rt_us=None if confirmed is None else time_us - self.onset_us,
            correct=right if ending.correct else None,
            place_px=given.place_px if given else None,
        )
