"""One image, or several at once."""

from dataclasses import replace

from gazelab.experiment.screens.views import XY, Images, View, stimuli_in
from gazelab.experiment.steps.running_step import RunningStep
from gazelab.protocols.steps import CountStep, ShowStep


class RunningShow(RunningStep[ShowStep]):
    def first_view(self) -> View:
        step, after = self.step, self.trial.planned.steps[self.index + 1 : self.index + 2]
        count = next((each for each in after if isinstance(each, CountStep)), None)
        stimuli = tuple(replace(self.trial.placed(image), count=count) for image in step.images)
        if len(stimuli) == 1 and not (step.caption or step.cross):
            return stimuli[0]
        return Images(stimuli, step.caption, step.cross)

    def run(self) -> None:
        keys = self.trial.keys
        keys.count, keys.entered = "", None  # What was typed before it is no count of this image.
        super().run()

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
