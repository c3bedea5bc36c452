"""The fixation cross, and the drift that is measured on it."""

from gazelab.experiment.loop.frame_loop import Paused
from gazelab.experiment.quality.accuracy_and_precision import gaze_quality, mean_known
from gazelab.experiment.screens.views import Cross
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.protocols.steps import CrossStep

DRIFT_WINDOW_S = 0.4
"""The end of the cross, on which drift is measured."""
SHORTEST_CROSS_S = 0.6
"""On a shorter cross the eyes may not have arrived, so drift is not measured."""


def show_cross(trial: RunningTrial, step: CrossStep) -> None:
    """Show the cross for its time. It never waits for the gaze, so it cannot trap anyone."""
    if step.ending.duration_s:
        for frame in trial.frames(Cross(), step.ending.duration_s):
            if frame == 1:
                trial.loop.log("cross", trial=trial.number)
            if trial.keys.pause and not trial.seen:
                raise Paused


def drift_deg(trial: RunningTrial) -> float | None:
    """How far the gaze was from the cross that the last flip took away, if there was one."""
    loop, before = trial.loop, trial.neighbour(-1)
    if not isinstance(before, CrossStep) or (before.ending.duration_s or 0) < SHORTEST_CROSS_S:
        return None
    samples = loop.feed.between(loop.flip_us - DRIFT_WINDOW_S * 1e6, loop.flip_us)
    centre_px = loop.screen.width_px / 2, loop.screen.height_px / 2
    return mean_known(
        gaze_quality(loop.feed.gaze_px(samples, eye), centre_px, loop.screen).accuracy_deg
        for eye in trial.eyes
    )
