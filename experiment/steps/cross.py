"""The fixation cross, and the drift that is measured on it."""

import math

from gazelab.experiment.quality.accuracy_and_precision import gaze_quality, mean_known
from gazelab.experiment.screens.views import XY, Cross, View
from gazelab.experiment.steps.running_step import RunningStep
from gazelab.protocols.steps import CrossStep

DRIFT_WINDOW_S = 0.4
"""The end of the cross, on which drift is measured."""
SHORTEST_CROSS_S = 0.6
"""On a shorter cross the eyes may not have arrived, so drift is not measured."""


class RunningCross(RunningStep[CrossStep]):
    def first_view(self) -> View:
        return Cross()

    def begin(self) -> None:
        super().begin()
        self.loop.log("cross", trial=self.trial.number)

    def end(self) -> None:
        super().end()
        loop, trial = self.loop, self.trial
        centre_px = loop.screen.width_px / 2, loop.screen.height_px / 2
        if not (window_s := self._settled_s(centre_px)):
            trial.drift_deg = None
            return
        loop.tracker.poll()
        samples = loop.feed.between(loop.flip_us - window_s * 1e6, loop.flip_us)
        trial.drift_deg = mean_known(
            gaze_quality(loop.feed.gaze_px(samples, eye), centre_px, loop.screen).accuracy_deg
            for eye in trial.eyes
        )
        if not trial.seen:
            loop.status.drift_deg = trial.drift_deg

    def _settled_s(self, centre_px: XY) -> float:
        """For how long before its end the eyes should have been on the cross."""
        ending = self.step.ending
        if (wait := ending.gaze) and math.dist((wait.x_px, wait.y_px), centre_px) > 1:
            return 0
        if wait and self.cause == "gaze":
            return min(wait.rest_s, DRIFT_WINDOW_S)
        lasted = self.cause == "timeout" or (
            self.cause == "time" and (ending.duration_s or 0) >= SHORTEST_CROSS_S
        )
        return DRIFT_WINDOW_S if lasted else 0
