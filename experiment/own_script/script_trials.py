"""A script's trials as events. It is told what each flip showed, and finds the onsets itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gazelab.errors import GazelabError
from gazelab.experiment.markers.codes import STEP_CODES
from gazelab.experiment.markers.sender import Markers
from gazelab.experiment.screens.views import Stimulus
from gazelab.geometry import Rect, Screen
from gazelab.protocols.steps import NO_IMAGE
from gazelab.session.trial_events import offset_event, onset_event, response_event, step_event
from gazelab.session.trials import PlacedImage, Playback, Presentation, Response, StepOnset

STEP_KIND = "script"
_Shown = tuple[int, PlacedImage, str]
"""A trial's number, an image in its place, and its name."""


@dataclass
class _Trial:
    number: int
    variables: Mapping[str, str]
    practice: bool
    has_images: bool
    marks: list[tuple[str, int]] = field(default_factory=list)
    """The names and the codes that wait for the next flip."""
    steps: int = 0
    presentations: int = 0
    began_us: int = 0
    onset_us: int = 0
    """Of its latest image or mark, from which a response is timed."""
    flips: int = 0
    has_onset: bool = False
    """Without an image or a mark, nothing says which of several flips a response is to."""


class ScriptTrials:
    def __init__(
        self, log: Callable[..., None], markers: Markers, screen: Screen, begun: int = 0
    ) -> None:
        self.begun = begun
        """How many trials have begun, those of earlier sittings too."""
        self._log, self._markers = log, markers
        self._screen = PlacedImage(NO_IMAGE, Rect(0, 0, screen.width_px, screen.height_px))
        self._trial: _Trial | None = None
        self._showing: dict[_Shown, tuple[int, Presentation]] = {}

    def begin(self, variables: Mapping[str, str], *, practice: bool, has_images: bool) -> None:
        self.begun += 1
        self._trial = _Trial(self.begun, variables, practice, has_images)

    def mark(self, name: str, code: int) -> None:
        self._running("mark").marks.append((name, code))

    def flipped(self, flip_us: int, stimuli: Sequence[Stimulus]) -> None:
        """Images that are shown together begin and end together, as the analysis takes them."""
        shown: list[_Shown] = []
        if trial := self._trial:
            placed = [(PlacedImage(each.image, each.rect), each.name) for each in stimuli]
            placed = placed if trial.has_images else [(self._screen, "")]
            shown = [(trial.number, *each) for each in dict.fromkeys(placed)]
        new = shown if set(shown) != set(self._showing) else None
        for each in () if new is None else list(self._showing):
            self._take_away(each, flip_us)
        if not trial:
            return
        marks, trial.marks = trial.marks, []
        trial.flips += 1
        trial.has_onset |= bool(marks or (new and trial.has_images))
        codes = [mark for mark in marks if mark[1]] or [("", STEP_CODES["show"])] * bool(new)
        for name, code in codes:
            self._markers.send(code, flip_us, trial=trial.number, kind=STEP_KIND, name=name)
        for name in [name for name, _ in marks] or [""] * (bool(new) or not trial.steps):
            self._step(trial, name, flip_us)
        for each in new or ():
            self._present(trial, each, flip_us)

    def played(self, stimulus: Stimulus, added: Playback) -> tuple[int, int] | None:
        """Add to the account of a clip on show. It gives its trial and presentation, if any."""
        shown = self.begun, PlacedImage(stimulus.image, stimulus.rect), stimulus.name
        if shown not in self._showing:
            return None
        place, begun = self._showing[shown]
        playback = (begun.playback or Playback()) + added
        self._showing[shown] = place, replace(begun, playback=playback)
        return self.begun, place

    def respond(self, response: Response) -> Response:
        """Time it from the latest onset. With a reaction time of its own, it lies that far on."""
        trial = self._running("respond")
        if not trial.steps:
            raise GazelabError("Nothing of this trial has been shown. Flip the window first.")
        if response.value is None:
            response = replace(response, rt_us=None)
        elif response.rt_us is None:
            if trial.has_onset or trial.flips == 1:
                response = replace(response, rt_us=response.time_us - trial.onset_us)
        else:
            time_us = min(trial.onset_us + response.rt_us, response.time_us)
            response = replace(response, time_us=time_us)
        self._markers.response(response, trial.number)
        self._log(**response_event(trial.number, response))
        return response

    def end(self, now_us: int) -> None:
        """Its images end at the next flip, as they stay on the screen until then."""
        trial, self._trial = self._trial, None
        if trial and trial.steps and not trial.presentations:  # Or its responses would be lost.
            self._present(trial, shown := (trial.number, self._screen, ""), trial.began_us)
            self._take_away(shown, now_us)

    def cut_short(self, now_us: int) -> None:
        """No flip will follow. What belongs to a trial that had not ended is interrupted."""
        running = self._trial.number if self._trial else None
        for each in list(self._showing):
            self._take_away(each, now_us, interrupted=each[0] == running)
        self._trial = None

    def _running(self, call: str) -> _Trial:
        if not self._trial:
            raise GazelabError(f"No trial is running. Call trial() before {call}().")
        return self._trial

    def _step(self, trial: _Trial, name: str, flip_us: int) -> None:
        trial.steps += 1
        trial.began_us, trial.onset_us = trial.began_us or flip_us, flip_us
        self._log(**step_event(trial.number, trial.steps, StepOnset(STEP_KIND, flip_us, name)))

    def _present(self, trial: _Trial, shown: _Shown, onset_us: int) -> None:
        trial.presentations += 1
        begun = Presentation(shown[1], onset_us, name=shown[2])
        self._showing[shown] = trial.presentations, begun
        self._log(**onset_event(trial.number, trial.variables, begun, practice=trial.practice))

    def _take_away(self, shown: _Shown, offset_us: int, *, interrupted: bool = False) -> None:
        place, begun = self._showing.pop(shown)
        ended = replace(begun, offset_us=offset_us, interrupted=interrupted)
        self._log(**offset_event(shown[0], ended, place))
