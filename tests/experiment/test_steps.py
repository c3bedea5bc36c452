"""Every kind of step on the virtual display, and the responses to it."""

import random
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import pytest

from gazelab.experiment.inputs.key_presses import Keyboard
from gazelab.experiment.screens.step_screens import scale_points
from gazelab.experiment.screens.views import Blank, Cross, Message, Scale, Wording
from gazelab.experiment.steps import STEPS
from gazelab.experiment.steps.running_step import RunningStep
from gazelab.geometry import Rect
from gazelab.protocols.steps import (
    NO_IMAGE,
    NO_RESPONSE,
    BlankStep,
    CountStep,
    CrossStep,
    Ending,
    Lettering,
    Place,
    PlannedImage,
    RatingStep,
    ShowStep,
    Step,
    TypedStep,
)
from tests.experiment.rigs import Operator, Watched, events, few_points, short_study
from tests.experiment.scripted_steps import (
    CENTRE,
    CROSS,
    FEEDBACK,
    FIRST,
    PERIOD_US,
    SECOND,
    answers,
    run,
    run_all,
    show,
    text,
    words_shown,
)


@pytest.fixture
def study(tmp_path):
    return short_study(tmp_path, edit=few_points)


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
