"""Running a trial, with one file for each kind of step in `protocols/steps.py`."""

from collections.abc import Callable
from typing import Any

from gazelab.experiment.steps.cross import show_cross
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.experiment.steps.show import show_image
from gazelab.experiment.steps.spoken_count import ask_count
from gazelab.protocols.steps import CountStep, CrossStep, ShowStep

STEPS: dict[type, Callable[[RunningTrial, Any], None]] = {
    CrossStep: show_cross,
    ShowStep: show_image,
    CountStep: ask_count,
}


def run_steps(trial: RunningTrial) -> None:
    trial.loop.display.prepare(trial.stimuli[trial.planned.images[0]])
    for index, step in enumerate(trial.planned.steps):
        trial.index = index
        STEPS[type(step)](trial, step)
        if trial.loop.status.recalibrate and not trial.seen:
            return  # The trial can wait for the new calibration.
    trial.pause_if_asked()
