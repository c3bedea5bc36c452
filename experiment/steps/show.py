"""One image or clip, or several at once."""

from dataclasses import replace

from gazelab.experiment.screens.views import XY, Images, Page, View, stimuli_in
from gazelab.experiment.steps.playhead import Playhead
from gazelab.experiment.steps.running_step import RunningStep
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.protocols.steps import CountStep, ShowStep
from gazelab.session.trials import Playback


class RunningShow(RunningStep[ShowStep]):
    def __init__(self, trial: RunningTrial, index: int, step: ShowStep) -> None:
        super().__init__(trial, index, step)
        self._playheads: dict[int, Playhead] = {}
        """By the number of the clip's presentation."""

    def first_view(self) -> View:
        step, after = self.step, self.trial.planned.steps[self.index + 1 : self.index + 2]
        count = next((each for each in after if isinstance(each, CountStep)), None)
        stimuli = tuple(replace(self.trial.placed(image), count=count) for image in step.images)
        if len(stimuli) == 1 and not (step.caption or step.cross):
            return stimuli[0]
        return Images(stimuli, step.caption, step.cross)

    def run(self) -> None:
        trial = self.trial
        trial.keys.count, trial.keys.entered = "", None  # Typed before, so no count of this image.
        self._playheads = {
            place: Playhead(stimulus.timing, self.loop.period_us / 1e6)
            for place, stimulus in enumerate(stimuli_in(self.view), trial.presentations + 1)
            if stimulus.timing is not None
        }
        if self._playheads:
            trial.await_loading([self.view])
        super().run()

    def flip(self, page: Page, operator: Page) -> None:
        if not self._playheads:
            return super().flip(page, operator)
        loop, playheads = self.loop, self._playheads
        time_s = (loop.next_flip_us() - self.onset_us) / 1e6 if self.frames else 0
        wanted = [playhead.wanted_at(time_s) for playhead in playheads.values()]
        frames = loop.display.cue(self.view, wanted)

        def log() -> None:
            for (place, playhead), *both in zip(playheads.items(), wanted, frames, strict=True):
                playhead.note_flip(*both)
                loop.log_frame(self.trial.number, place, playhead.frame, playhead.clip_us)
            loop.status.playback = sum((each.played for each in playheads.values()), Playback())

        loop.at_next_flip.append(log)
        try:
            return super().flip(page, operator)
        finally:
            if log in loop.at_next_flip:  # The flip failed, and a later one shows something else.
                loop.at_next_flip.remove(log)

    def runs_on(self, duration_s: float) -> bool:
        time_s = (self.loop.flip_us - self.onset_us) / 1e6
        return any(each.runs_on(time_s, duration_s) for each in self._playheads.values())

    def playback_of(self, presentation: int) -> Playback | None:
        playhead, offset_us = self._playheads.get(presentation), self.loop.flip_us - self.onset_us
        return playhead.played_until(offset_us / 1e6) if playhead else None

    def end(self) -> None:
        super().end()
        if played := [each for place in self._playheads if (each := self.playback_of(place))]:
            self.loop.status.note_playback(sum(played, Playback()), self.trial.number)

    def clicked(self, place_px: XY) -> str | None:
        """The image that is uppermost there. A click beside them all is no response."""
        for stimulus in reversed(stimuli_in(self.view)):
            rect, (x_px, y_px) = stimulus.rect, place_px
            if (
                0 <= x_px - rect.left_px < rect.width_px
                and 0 <= y_px - rect.top_px < rect.height_px
            ):
                return stimulus.name or stimulus.image.scene
        return None
