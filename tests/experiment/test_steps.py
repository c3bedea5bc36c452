"""Every kind of step on the virtual display, with a participant who follows a script."""

import math
import random
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np
import pytest

from gazelab.experiment.inputs.key_presses import Keyboard
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.screens.step_screens import scale_points
from gazelab.experiment.screens.views import Blank, Cross, Message, Scale, Wording
from gazelab.experiment.session.sitting import record
from gazelab.experiment.session.sitting_plan import SittingPlan
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.experiment.steps import STEPS
from gazelab.experiment.steps.running_step import RunningStep
from gazelab.experiment.trackers.feed import SAMPLE_COLUMNS
from gazelab.geometry import Rect
from gazelab.protocols.steps import (
    ANY_KEY,
    NO_IMAGE,
    NO_RESPONSE,
    BlankStep,
    CountStep,
    CrossStep,
    Ending,
    FeedbackStep,
    GazeWait,
    ImageId,
    Lettering,
    Place,
    PlannedImage,
    PlannedTrial,
    RatingStep,
    ShowStep,
    Step,
    TextStep,
    TypedStep,
)
from gazelab.session.folder import Session
from gazelab.session.trials import Input
from tests.experiment.rigs import HURRIED, Operator, Watched, events, few_points, short_study

FIRST, SECOND = ImageId("s01", "rgb"), ImageId("s02", "rgb")
CROSS, FEEDBACK = CrossStep(ending=Ending(1)), FeedbackStep(ending=Ending(0.1))
PERIOD_US = 1e6 / 60
CENTRE, AWAY, LOST = (960, 540), (1500, 540), None


@pytest.fixture
def study(tmp_path):
    return short_study(tmp_path, edit=few_points)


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


def test_a_trial_of_two_images_has_two_presentations_and_counts_the_last(study):
    steps = CROSS, show(FIRST, 0.5), show(SECOND, 0.25), CountStep(None)
    trial = run(study, steps, Watched({(1, 3): ["9", "enter"], (2, 3): ["4", "enter"]}))
    found = [(each.stimulus.image, each.frames) for each in trial.presentations]
    assert found == [(FIRST, 30), (SECOND, 15)]
    assert trial.presentations[0].offset_us == trial.presentations[1].onset_us
    assert [each.drift_deg is None for each in trial.presentations] == [False, True]
    assert (trial.variables, trial.answer("count")) == ({"task": "counting", "cue": "left"}, 4)


def test_an_escape_during_the_first_image_waits_for_the_end_of_the_trial(study):
    steps, operator = (show(FIRST, 0.5), CROSS, show(SECOND, 0.5)), Operator(stop=["n"])
    trial = run(study, steps, Watched({(1, 3): ["escape"]}), operator)
    assert [each.frames for each in trial.presentations] == [30, 30]
    assert operator.prompts.count("stop") == 1


def test_a_new_kind_of_step_takes_a_class_and_a_line(study, monkeypatch):
    @dataclass(frozen=True)
    class CueStep(Step):
        kind = "cue"

    class RunningCue(RunningStep):
        def first_view(self):
            return Message(self.trial.planned.variables["cue"])

    monkeypatch.setitem(STEPS, CueStep, RunningCue)
    run(study, (CueStep(ending=Ending(0.1), marker=9), show(FIRST, 0.5)), display := Watched())
    views = [page.view for page in display.pages]
    onset = views.index(display.images[0])
    assert views[onset - 7 : onset].count(Message("left")) == 6 == views.count(Message("left"))


def test_steps_last_their_frames_and_follow_one_another_in_1000_trials(study):
    draw = random.Random(0)
    frames = {0.05: 3, 0.1: 6, 0.5: 30}
    orders = [draw.sample(list(frames), 3) for _ in range(1000)]
    planned = [(text("+", a), BlankStep(ending=Ending(b)), show(FIRST, c)) for a, b, c in orders]
    session = run_all(study, planned, display := Watched())
    wanted = [frames[duration_s] for order in orders for duration_s in order]
    views = [page.view for page in display.pages]
    runs = [len(list(same)) for _, same in groupby(views[views.index(Wording(Lettering("+"))) :])]
    assert runs[:3000] == wanted
    assert [each["frames"] for each in events(session, "step_ended")] == wanted
    onsets_us = [step.onset_us for trial in session.trials for step in trial.steps]
    assert [round((b - a) / PERIOD_US) for a, b in pairwise(onsets_us)] == wanted[:-1]


@pytest.mark.parametrize(
    ("acts", "answer", "frames", "feedback"),
    [
        ([(123.4, "f")], ("key", "f", 123_400, True), 9, ["Correct"]),
        ([(50, "k"), (123.4, "J"), (124, "f")], ("key", "j", 123_400, False), 9, ["Wrong"]),
        ([(-3, "f")], ("key", None, None, False), 30, ["Too slow"]),
        ([(501, "f")], ("key", None, None, False), 30, ["Too slow"]),
        ([(495, "f")], ("key", "f", 495_000, True), 30, ["Correct"]),
    ],
)
def test_a_key_has_its_own_time_and_counts_only_while_its_step_is_up(
    study, acts, answer, frames, feedback
):
    steps = show(FIRST, 0.5, keys=("f", "j"), correct=("f",)), FEEDBACK
    trial = run(study, steps, display := Watched(), acts=[acts])
    assert (answers(trial), trial.presentations[0].frames) == ([answer], frames)
    assert words_shown(display) == feedback


@pytest.mark.parametrize("rating", [[], [(50, "3")]])
@pytest.mark.parametrize(
    ("acts", "feedback"), [([(100, "f")], "Correct"), ([(100, "j")], "Wrong"), ([], "Too slow")]
)
def test_feedback_is_on_the_scored_response_though_a_rating_follows_it(
    study, acts, rating, feedback
):
    sure = RatingStep("How sure?", 1, 5, ending=Ending(0.2))
    steps = show(FIRST, 0.3, keys=("f", "j"), correct=("f",)), sure, FEEDBACK
    run(study, steps, display := Watched(), acts=[acts, rating])
    assert words_shown(display) == [feedback]


def test_each_count_has_the_name_of_its_step(study):
    steps = show(FIRST, 0.1), CountStep(None, name="cars"), CountStep(None, name="people")
    assert [each.name for each in run(study, steps).responses] == ["cars", "people"]


def test_a_step_can_outlast_its_response_and_give_it_a_meaning(study):
    step = show(FIRST, 0.5, keys=("f", "j"), on_response=False, meanings=(("f", "old"),))
    trial = run(study, (step,), acts=[[(100, "f"), (200, "j")]])
    assert (answers(trial), trial.presentations[0].frames) == ([("key", "old", 100_000, None)], 30)


@pytest.mark.parametrize(("acts", "right"), [([], True), ([(100, "space")], False)])
def test_on_a_no_go_trial_waiting_is_right(study, acts, right):
    steps = text("X", 0.3, keys=("space",), correct=(NO_RESPONSE,)), FEEDBACK
    trial = run(study, steps, display := Watched(), acts=[acts])
    assert trial.responses[0].correct is right
    assert words_shown(display) == ["X", "Correct" if right else "Wrong"]


def test_a_key_that_is_held_down_from_before_is_no_response(study):
    keyboard = Keyboard("participant")
    keyboard.type("f")
    (repeat,) = keyboard.take()
    trial = run(study, (show(FIRST, keys=("f",)),), acts=[[(30, repeat), (60, repeat), (400, "f")]])
    assert answers(trial) == [("key", "f", 400_000, None)]


def test_images_are_placed_and_a_click_names_one(study):
    images = (
        PlannedImage(FIRST, "left", Place(480, 540, width_px=400)),
        PlannedImage(FIRST, "right", Place(1440, 300, 400, 150)),
    )
    step = ShowStep(images, ending=Ending(click=True, correct=("right",)))
    acts = [[(100, CENTRE), (300, (1440.5, 300.5))]]
    trial = run(study, (step, BlankStep(ending=Ending(0.1))), display := Watched(), acts=acts)
    left, right = trial.presentations
    assert (left.name, left.stimulus.rect) == ("left", Rect(280, 390, 400, 300))
    assert (right.name, right.stimulus.rect) == ("right", Rect(1340, 225, 200, 150))
    assert (left.onset_us, left.offset_us) == (right.onset_us, right.offset_us)
    assert answers(trial) == [("click", "right", 300_000, True)]
    assert trial.responses[0].place_px == (1440.5, 300.5)
    assert sum(page.pointer for page in display.pages) == left.frames


@pytest.mark.parametrize(
    ("least", "most", "keys", "acts", "value"),
    [
        (1, 7, (), ["8", "0", "5"], 5),
        (1, 3, ("a", "s", "d"), ["2", "d"], 3),
        (-3, 3, (), ["enter", "2", "left", "left", "left", "enter"], -2),
        (0, 10, (), ["right"] * 9 + ["enter"], 10),
        (0, 100, (), [(5, 5), 73], 73),
    ],
)
def test_a_rating_takes_a_key_or_a_click(study, least, most, keys, acts, value):
    box = scale_points(Scale("", least, most), study.protocol.screen.geometry)[value]
    acts = [(box.x + 1, box.y + 1) if act == value else act for act in acts]
    step = RatingStep("How nice?", least, most, ending=Ending(keys=keys), name="liking")
    trial = run(study, (step,), acts=[[(50 * n, act) for n, act in enumerate(acts, 1)]])
    assert answers(trial) == [("rating", value, 50_000 * len(acts), None)]
    (shown,) = trial.presentations
    assert (shown.stimulus.image, shown.stimulus.rect) == (NO_IMAGE, Rect(0, 0, 1920, 1080))


@pytest.mark.parametrize(
    ("keys", "value", "right"),
    [
        (
            ["enter", "Б", "x", "backspace", *"ыть", "space", "猫", "enter"],
            "Быть 猫",
            True,
        ),
        ([*"cynx7", "lshift", "enter"], "cynx7", False),
        ([*"быть", "space", "猫"], "быть 猫", False),
        ([], None, False),
    ],
)
def test_a_typed_answer_is_confirmed_with_enter(study, keys, value, right):
    step = TypedStep("What was it?", ending=Ending(1, correct=("быть 猫",)))
    trial = run(study, (step,), acts=[list(enumerate(keys))])
    assert [(each.kind, each.value, each.correct) for each in trial.responses] == [
        ("text", value, right)
    ]
    assert (trial.responses[0].rt_us is not None) == ("enter" in keys)


def test_without_an_image_the_steps_that_ask_present_the_screen_or_else_the_texts(study):
    asking = text("cue", 0.1), text("word", 0.2, keys=("f",)), FEEDBACK
    reading = text("one", 0.1), CrossStep(ending=Ending(0.2)), text("two", 0.3)
    session = run_all(study, [asking, reading, (CrossStep(ending=Ending(0.4)),)])
    frames = [[shown.frames for shown in trial.presentations] for trial in session.trials]
    assert frames == [[12], [6, 18], [24]]


@pytest.mark.parametrize("window", ["participant", "operator"])
@pytest.mark.parametrize("screens", [1, 2])
def test_no_key_of_the_participants_is_a_command(study, window, screens):
    keys = "escape", "y", "c", "n", "x", "7", "enter"
    planned = [(CrossStep(ending=Ending(0.2)), show(FIRST, keys=keys), CountStep(None))] * len(keys)
    mashed = [(10 * n, key) for n, key in enumerate(keys * 2)]
    acts = [
        each for key in keys for each in (mashed, [(100, key), *[(101, k) for k in keys]], mashed)
    ]
    display, operator = Watched(has_operator=screens == 2), Operator()
    session = run_all(study, planned, display, operator, acts=acts, by=window)
    assert [(t.answer("key"), t.answer("count")) for t in session.trials] == [(k, 3) for k in keys]
    assert "stop" not in operator.prompts
    assert len(events(session, "calibration_accepted")) == 1


@pytest.mark.parametrize(
    ("step", "screens", "keys"),
    [
        (show(FIRST, keys=("escape", "y")), 1, ["ctrl+q", "ctrl+y"]),
        (show(FIRST, keys=(ANY_KEY,)), 1, ["lctrl", "escape", "ctrl+y"]),
        (TypedStep("?"), 1, ["escape", "y", "ctrl+y"]),
        (show(FIRST, keys=("f",)), 1, ["escape", "escape"]),
        (show(FIRST, keys=("f",)), 2, ["escape", "y", "escape", "c", "ctrl+q", "y"]),
    ],
)
def test_the_operator_can_stop_a_step_that_waits_and_is_shown_how(study, step, screens, keys):
    display = Watched(has_operator=screens == 2)
    acts = [[(200 * n, key) for n, key in enumerate(keys, 1)]]
    session = run_all(study, [(step,)] * 2, display, acts=acts)
    (trial,) = session.trials
    assert (session.events[-1]["cause"], trial.interrupted, trial.responses) == ("escape", True, ())
    assert trial.presentations[0].frames == pytest.approx(12 * len(keys) + 1, abs=1)
    if screens == 2:
        first = next(panel for panel in display.panels if panel.status.step)
        assert first.page.keys == (("ctrl+k", "Recalibrate next"), ("ctrl+q", "Stop"))


def test_a_pause_shows_its_keys_as_they_have_to_be_pressed(study):
    steps, operator = (show(FIRST, 0.5, keys=("y", "space")),), Operator(stop=["n"])
    run_all(study, [steps] * 2, display := Watched(), operator, acts=[[(100, "escape")]])
    page = next(page for page in display.pages if getattr(page.view, "title", "") == "Stop now?")
    assert [key for key, _ in page.keys] == ["ctrl+y", "n", "ctrl+k"]


def gate(least_s=None, timeout_s=2):
    return CrossStep(ending=Ending(least_s, gaze=GazeWait(*CENTRE, 80, 0.3, timeout_s)))


@pytest.mark.parametrize("rate_hz", [60, 300])
@pytest.mark.parametrize("arrival_ms", [101, 205, 309, 413])
def test_the_gaze_acts_on_the_next_flip(tmp_path, rate_hz, arrival_ms):
    def edit(protocol):
        few_points(protocol)
        protocol["tracker"]["rate_hz"] = rate_hz

    study, steps = short_study(tmp_path, edit=edit), (gate(), show(FIRST, 0.1))
    cross, image = run(study, steps, gaze=lambda ms: CENTRE if ms >= arrival_ms else AWAY).steps
    arrived_us = math.ceil((cross.onset_us + 1000 * arrival_ms) * rate_hz / 1e6) * 1e6 / rate_hz
    flips_us = cross.onset_us + PERIOD_US * np.arange(200)
    drawn_us = arrived_us + 300_000 + 4000  # The time that is left for drawing.
    assert image.onset_us == pytest.approx(flips_us[flips_us >= drawn_us][0], abs=2)


@pytest.mark.parametrize(
    ("gaze", "least_s", "waited_ms"),
    [
        (lambda ms: LOST if 200 < ms < 390 else CENTRE, None, 700),
        (lambda ms: LOST if 90 < ms < 110 else CENTRE, None, 300),
        (lambda ms: LOST if 290 < ms < 325 else CENTRE, None, 333),
        (lambda ms: AWAY if 190 < ms < 210 else CENTRE, None, 517),
        (lambda ms: AWAY if 400 < ms < 890 else CENTRE, 0.8, 1200),
        (lambda ms: CENTRE, 0.8, 783),
    ],
)
def test_neither_a_blink_nor_a_glance_is_a_rest(study, gaze, least_s, waited_ms):
    cross, image = run(study, (gate(least_s), show(FIRST, 0.1)), gaze=gaze).steps
    assert (image.onset_us - cross.onset_us) / 1000 == pytest.approx(waited_ms + 17, abs=18)


@pytest.mark.parametrize("choice", ["space", "c"])
def test_a_wait_for_gaze_traps_nobody(study, choice):
    operator = Operator(gaze=[choice])
    steps, gaze = (gate(), show(FIRST, 0.1)), lambda ms: LOST if ms < 2100 else CENTRE
    session = run_all(study, [steps], None, operator, gaze=gaze)
    assert [each["recalibrate"] for each in events(session, "gaze_timeout")] == [choice == "c"]
    assert len(events(session, "calibration_accepted")) == 1 + (choice == "c")
    assert events(session, "step_ended")[0]["cause"] == "timeout"
    assert (session.info.status, session.trials[0].presentations[0].frames) == ("complete", 6)


def test_a_wait_that_runs_out_after_an_image_is_asked_about_after_the_trial(study):
    steps = show(FIRST, 0.1), gate(timeout_s=0.5), show(SECOND, 0.1)
    session = run_all(study, [steps, (show(FIRST, 0.1),)], gaze=lambda ms: LOST)
    (asked,), (_, second) = events(session, "gaze_timeout"), session.trials[0].presentations
    assert second.onset_us - session.trials[0].steps[1].onset_us == pytest.approx(5e5, abs=2)
    assert asked["time_us"] > second.offset_us


def test_a_response_is_in_the_file_before_anything_shows_its_effect(study):
    display, found = Watched(), []

    def look(page):
        if isinstance(page.view, Wording) and not isinstance(display.pages[-2].view, Wording):
            lines = (study.sessions_folder / "p1" / "events.jsonl").read_text()
            found.append(lines.count('"event": "response"'))

    display.each_frame = look
    steps = show(FIRST, keys=("f",), correct=("f",)), FEEDBACK
    run_all(study, [steps] * 20, display, acts=[[(20, "f")], []] * 20)
    assert found == list(range(1, 21))


def test_the_operator_sees_the_step_the_response_and_the_accuracy(study):
    steps = show(FIRST, 0.5, keys=("f", "j"), correct=("f",)), FEEDBACK
    acts = [[(100, "f")], [], [], [], [(250, "j")]]
    run_all(study, [steps] * 3, display := Watched(has_operator=True), acts=acts)
    seen = {
        (status.response, status.right, status.scored): None
        for status in (panel.status for panel in display.panels)
        if status.step == "2/2 feedback"
    }
    assert list(seen) == [("f, 100 ms", 1, 1), ("none", 1, 2), ("j, 250 ms", 1, 3)]


def test_a_trial_waits_for_its_images_and_says_for_how_long(study):
    class Slow(Watched):
        asked = 0

        def ready(self, views):
            self.asked += 1
            return self.asked != 2 and self.asked != 3

    steps = CrossStep(ending=Ending(0.1)), show(FIRST, 0.1)
    session = run_all(study, [steps] * 3, display := Slow())
    views = [page.view for page in display.pages]
    kinds = [type(view) for view, _ in groupby(views[views.index(Cross()) :])]
    assert kinds[:7].count(Blank) == 1
    (loading,), (first, second, _) = events(session, "loading"), session.trials
    assert loading["time_us"] == first.presentations[0].offset_us
    assert second.steps[0].onset_us - loading["time_us"] == pytest.approx(2 * PERIOD_US, abs=2)


def test_a_marker_and_the_patch_come_with_a_steps_first_flip(tmp_path):
    def edit(protocol):
        few_points(protocol)
        protocol["markers"] = {"photodiode": {"corner": "top-left"}, "responses": True}
        protocol["markers"]["serial"] = {"port": "never opened"}

    steps = replace(CROSS, marker=0), replace(show(FIRST, keys=("f",)), marker=42), FEEDBACK
    study, display = short_study(tmp_path, edit=edit), Watched()
    session = run_all(study, [steps], display, acts=[[], [(100, "f")]])
    _, image, feedback = (step.onset_us for step in session.trials[0].steps)
    marked = [(each["code"], each["time_us"]) for each in events(session, "marker")]
    assert marked == [(42, image), (250, image + 100_000), (7, feedback)]
    flashes_us = [round(n * PERIOD_US) for n, page in enumerate(display.pages, 1) if page.flash]
    assert flashes_us == [image, feedback]
