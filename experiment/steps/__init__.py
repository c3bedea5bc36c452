"""Running a trial, with one file for each kind of step in `protocols/steps.py`."""

from dataclasses import replace
from itertools import chain
from typing import Any

from gazelab.experiment.steps.cross import RunningCross
from gazelab.experiment.steps.feedback import RunningFeedback
from gazelab.experiment.steps.gaze_rest import offer_calibration
from gazelab.experiment.steps.rating import RunningRating
from gazelab.experiment.steps.running_step import RunningStep
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.experiment.steps.show import RunningShow
from gazelab.experiment.steps.spoken_count import RunningCount
from gazelab.experiment.steps.text import RunningText
from gazelab.experiment.steps.typed_answer import RunningTypedAnswer
from gazelab.protocols.steps import (
    BlankStep,
    CountStep,
    CrossStep,
    Ending,
    FeedbackStep,
    RatingStep,
    ShowStep,
    TextStep,
    TypedStep,
)

STEPS: dict[type, type[RunningStep[Any]]] = {
    CrossStep: RunningCross,
    BlankStep: RunningStep,
    TextStep: RunningText,
    ShowStep: RunningShow,
    RatingStep: RunningRating,
    TypedStep: RunningTypedAnswer,
    FeedbackStep: RunningFeedback,
    CountStep: RunningCount,
}
TRIALS_AHEAD = 3
"""So many are loaded while one runs."""
AFTER_A_PROMPT_S = 1.0
"""The least time for which a step returns when its wait for the gaze has been given up."""


def run_steps(trial: RunningTrial) -> None:
    """The last step stays up, so that the next trial can begin on the very next refresh."""
    try:
        _run(trial)
    except BaseException:
        trial.loop.clear_screen()
        raise
    if not trial.following:
        trial.loop.clear_screen()


def _run(trial: RunningTrial) -> None:
    loop, steps = trial.loop, _steps(trial)
    loop.guard.reserve(key for step in steps for key in step.keys)
    if loop.guard.reserved and loop.display.has_operator:
        loop.guard.reserve(["escape"])  # With one screen, nothing would tell the operator.
    _choose_screen_presentations(trial, steps)
    own = [step.views() for step in steps]
    later = [
        step.views() for each in trial.following for step in _steps(replace(trial, planned=each))
    ]
    loop.display.prepare([*chain(*own, *later)])
    trial.await_loading([*chain(*own)])
    for index, step in enumerate(steps):
        loop.display.prepare([*chain(*own[index:], *later)])
        step.run()
        if trial.overdue and trial.can_restart and not offer_calibration(trial):
            ending = step.step.ending
            ending = replace(ending, gaze=None, duration_s=_without_gaze_s(ending))
            type(step)(trial, index, replace(step.step, ending=ending)).run()
        if loop.status.recalibrate and trial.can_restart:
            return  # The trial can wait for the new calibration.
    trial.seen = True
    trial.pause_if_asked()
    if trial.overdue and trial.following and not loop.status.recalibrate:
        offer_calibration(trial)


def _steps(trial: RunningTrial) -> list[RunningStep[Any]]:
    return [STEPS[type(step)](trial, index, step) for index, step in enumerate(trial.planned.steps)]


def _without_gaze_s(ending: Ending) -> float:
    return max(ending.duration_s or 0, AFTER_A_PROMPT_S)


def _choose_screen_presentations(trial: RunningTrial, steps: list[RunningStep[Any]]) -> None:
    """In a trial without an image, gaze is analysed on the steps that matter most."""
    if trial.planned.images:
        return
    worded = [each for each in steps if isinstance(each.step, TextStep | RatingStep | TypedStep)]
    choices = (
        [each for each in worded if each.takes_response],
        worded,
        [each for each in steps if each.takes_response],
        steps,
    )
    for step in next(filter(None, choices), []):
        step.present_the_screen()
