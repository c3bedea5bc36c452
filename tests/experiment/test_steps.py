"""Trials that no protocol can spell yet: any steps, in any order."""

from dataclasses import dataclass

import pytest

from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.screens.views import Message
from gazelab.experiment.session.sitting import record
from gazelab.experiment.session.sitting_plan import SittingPlan
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.experiment.steps import STEPS
from gazelab.protocols.steps import (
    CountStep,
    CrossStep,
    Ending,
    ImageId,
    PlannedImage,
    PlannedTrial,
    ShowStep,
)
from gazelab.session.folder import Session
from tests.experiment.rigs import Operator, Watched

FIRST, SECOND = ImageId("s01", "rgb"), ImageId("s02", "rgb")
CROSS = CrossStep(ending=Ending(1))


def show(image, duration_s):
    return ShowStep((PlannedImage(image),), ending=Ending(duration_s))


def run(study, steps, display, operator=None):
    """A session of one trial with these steps."""

    class OneTrial(SittingPlan):
        trials = (PlannedTrial({"task": "counting", "cue": "left"}, steps),)

    plan = OneTrial(study, study.protocol, "p1", "A", 1, "simulated")
    tracker = SimulatedTracker(study.protocol, study, 1, display.now_us)
    loop = FrameLoop(study.protocol, display, tracker, operator or Operator())
    session = Session.open(record(plan, loop))
    assert session.info.status == "complete"
    (trial,) = session.trials
    return trial


def test_a_trial_of_two_images_has_two_presentations_and_counts_the_last(study):
    steps = CROSS, show(FIRST, 0.5), show(SECOND, 0.25), CountStep(None)
    trial = run(study, steps, Watched({(1, 3): ["9", "enter"], (2, 3): ["4", "enter"]}))
    found = [(each.stimulus.image, each.frames) for each in trial.presentations]
    assert found == [(FIRST, 30), (SECOND, 15)]
    assert [each.drift_deg is None for each in trial.presentations] == [False, True]
    assert (trial.variables, trial.answer("count")) == ({"task": "counting", "cue": "left"}, 4)


def test_an_escape_during_the_first_image_waits_for_the_end_of_the_trial(study):
    steps, operator = (
        (show(FIRST, 0.5), CROSS, show(SECOND, 0.5)),
        Operator(stop=["n"]),
    )
    trial = run(study, steps, Watched({(1, 3): ["escape"]}), operator)
    assert [each.frames for each in trial.presentations] == [30, 30]
    assert operator.prompts.count("stop") == 1


@pytest.mark.parametrize(("duration_s", "frames"), [(0.05, 3), (0.1, 6), (0.5, 30)])
def test_a_new_kind_of_step_takes_a_function_and_a_line(study, monkeypatch, duration_s, frames):
    @dataclass(frozen=True)
    class CueStep:
        duration_s: float

    def show_cue(trial, step):
        list(trial.frames(Message(trial.planned.variables["cue"]), step.duration_s))

    monkeypatch.setitem(STEPS, CueStep, show_cue)
    run(study, (CueStep(duration_s), show(FIRST, 0.5)), display := Watched())
    views = [page.view for page in display.pages]
    onset = views.index(display.images[0])
    assert views.count(Message("left")) == frames
    assert views[onset - frames : onset] == [Message("left")] * frames
