"""Trials of given steps on the virtual display, with a participant who follows a script."""

from dataclasses import replace
from itertools import groupby

from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.screens.views import Wording
from gazelab.experiment.session.sitting import record
from gazelab.experiment.session.sitting_plan import SittingPlan
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.experiment.trackers.feed import SAMPLE_COLUMNS
from gazelab.protocols.steps import (
    CrossStep,
    Ending,
    FeedbackStep,
    ImageId,
    Lettering,
    PlannedImage,
    PlannedTrial,
    ShowStep,
    TextStep,
)
from gazelab.session.folder import Session
from gazelab.session.trials import Input
from tests.experiment.rigs import HURRIED, Operator, Watched

FIRST, SECOND = ImageId("s01", "rgb"), ImageId("s02", "rgb")
CROSS, FEEDBACK = CrossStep(ending=Ending(1)), FeedbackStep(ending=Ending(0.1))
PERIOD_US = 1e6 / 60
CENTRE, AWAY, LOST = (960, 540), (1500, 540), None


def show(image, duration_s=None, **ending):
    return ShowStep((PlannedImage(image),), ending=Ending(duration_s, **ending))


def text(words, duration_s=None, **ending):
    return TextStep(Lettering(words), ending=Ending(duration_s, **ending))


class Scripted(SimulatedTracker):
    """`acts` has, for each step met, (ms after its onset, key or place of a click) pairs.

    From the first step on, the eyes are at `gaze(ms since that step)`, if it is given.
    """

    def __init__(self, study, display, acts=(), gaze=None, by="participant"):
        super().__init__(study.protocol, study, 1, display.now_us)
        self.acts, self.gaze, self.by, self.first_us = list(acts), gaze, by, None

    def meets(self, trial, step, view, onset_us):
        self.first_us = self.first_us or onset_us
        return [
            self._input(what, onset_us + round(1000 * ms))
            for ms, what in (self.acts.pop(0) if self.acts else ())
        ]

    def _input(self, what, time_us):
        if isinstance(what, Input):
            return replace(what, time_us=time_us)
        if isinstance(what, str):
            return Input("keyboard", what, time_us, self.by)
        return Input("mouse", "click", time_us, "participant", what)

    def samples(self, first, count):
        assert first < 2000 * self.device.rate_hz, "the session is stuck"
        block = super().samples(first, count).copy()
        for row in block if self.gaze and self.first_us else ():
            place = self.gaze((row[0] - self.first_us) / 1000)
            values = (place[0] / 1920, place[1] / 1080, 1) if place else (0.5, 0.5, 0)
            for eye in ("left", "right"):
                names = f"{eye}_x_norm", f"{eye}_y_norm", f"{eye}_point_valid"
                row[[SAMPLE_COLUMNS.index(name) for name in names]] = values
        return block


def run_all(study, planned, display=None, operator=None, **script):
    """A session of these trials, each given as its steps."""

    class Planned(SittingPlan):
        trials = tuple(PlannedTrial({"task": "counting", "cue": "left"}, s) for s in planned)

    display = display or Watched()
    plan = Planned(study, study.protocol, "p1", "A", 1, "simulated")
    tracker = Scripted(study, display, **script)
    waits = replace(HURRIED, look_s=0.6)
    loop = FrameLoop(study.protocol, display, tracker, operator or Operator(), waits)
    return Session.open(record(plan, loop))


def run(study, steps, *arguments, **script):
    session = run_all(study, [steps], *arguments, **script)
    assert session.info.status == "complete"
    (trial,) = session.trials
    return trial


def answers(trial):
    return [(each.kind, each.value, each.rt_us, each.correct) for each in trial.responses]


def words_shown(display):
    views = (page.view for page in display.pages if isinstance(page.view, Wording))
    return [view.lettering.text for view, _ in groupby(views)]
