"""The course of a session, on the virtual display."""

import gc
import re
import time
import tracemalloc
from contextlib import closing
from itertools import groupby
from pathlib import Path

import pytest

from gazelab.experiment.displays.operator_window import OperatorScreen
from gazelab.experiment.displays.virtual import VirtualDisplay
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.screens.views import Blank, Cross, Guide, Message, Review, Stimulus
from gazelab.experiment.session.sitting import record
from gazelab.experiment.session.sitting_plan import plan_new
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.experiment.trackers.blocking_calls import done
from gazelab.experiment.trackers.feed import CONNECTION_LOST
from gazelab.protocols.yaml.edit import editing
from gazelab.session.folder import Session
from gazelab.session.quality import session_quality
from gazelab.session.trials import Input
from tests.experiment.rigs import (
    DyingWindow,
    Operator,
    Watched,
    events,
    key,
    short_study,
    sit,
    template_study,
)


def test_the_steps_come_in_order(study):
    operator = Operator()
    session = sit(study, operator)
    assert operator.prompts == [
        *("consent", "position", "review", "instructions", "instructions"),
        *["count"] * 4,
        *("closing", "debrief"),
    ]
    assert [trial.answer("count") for trial in session.trials] == [None] * 4 + [3] * 4
    assert len(events(session, "closing_validation")[0]["validation"]) == 8
    assert session.info.status == "complete"


@pytest.mark.parametrize("refusal", [{"consent": ["n"]}, {"consent": ["escape y"]}])
def test_without_consent_no_gaze_is_taken_and_nothing_is_stored(study, refusal):
    display = Watched(has_operator=True)
    assert sit(study, Operator(**refusal), display) is None
    assert study.sessions() == []
    assert {panel.head for panel in display.panels} == {None}


def test_a_long_consent_has_pages_and_is_given_only_on_the_last(tmp_path):
    consent = "\n\n".join(f"Part {number}. " + "word " * 300 for number in range(3))
    study, display = short_study(tmp_path, edit=lambda p: p.update(consent=consent)), Watched()
    operator = Operator(page=["y space"], consent=["backspace", "n"])
    assert sit(study, operator, display) is None
    parts = [part for part, _ in groupby(page.view.body[5] for page in display.pages)]
    assert parts == list("01212")


@pytest.mark.parametrize(("refresh_hz", "frames"), [(60, 420), (59.94, 420), (144, 1008)])
def test_a_trial_ends_on_the_flip_nearest_to_its_deadline(tmp_path, refresh_hz, frames):
    session = sit(short_study(tmp_path, 7, scenes=1), display=Watched(refresh_hz=refresh_hz))
    assert {trial.presentations[0].frames for trial in session.trials} == {frames}


def test_late_frames_are_recorded_and_do_not_lengthen_the_trial(tmp_path):
    def miss_three_refreshes():
        display.refreshes += 3

    display = Watched({(2, 100): miss_three_refreshes})
    session = sit(short_study(tmp_path, 7, scenes=1), display=display)
    (late,) = session.trials[1].presentations
    assert (late.frames, late.late_frames) == (417, 1)
    assert late.offset_us - late.onset_us == pytest.approx(7e6, abs=1)
    (flip_us,) = events(session, "offset")[1]["late_flips_us"]
    assert flip_us - late.onset_us == pytest.approx(102e6 / 60, abs=1)


def test_a_leftover_key_skips_no_screen_and_types_no_count(study):
    def seen(during):
        display = Watched(during)
        session = sit(study, display=display, participant=f"p{len(during)}")
        return len(display.pages), [trial.answer("count") for trial in session.trials]

    leftovers = ["9", *["space"] * 40]
    assert seen({(4, 29): leftovers}) == seen({})


def test_a_count_typed_twice_does_not_answer_for_the_next_image(study):
    session = sit(study, Operator(count=["7 enter 7 enter", "2 enter"]))
    assert [trial.answer("count") for trial in session.trials[4:6]] == [7, 2]


def test_a_count_can_be_begun_confirmed_corrected_or_left_out(study):
    display = Watched({(5, 3): ["1", "2", "enter"], (6, 3): ["4"], (7, 3): ["²", "a"]})
    operator = Operator(count=["backspace 5 enter", "enter 0 enter", "7 x"])
    assert [t.answer("count") for t in sit(study, operator, display).trials[4:]] == [12, 5, 0, None]


def test_a_digit_after_enter_corrects_the_count(study):
    session = sit(study, display=Watched({(5, 3): ["5", "enter", "6", "enter"]}))
    assert session.trials[4].answer("count") == 6


def test_a_count_has_the_time_of_the_key_that_confirmed_it(study):
    during = {(5, 3): ["4"], (5, 10): ["enter"], (5, 20): ["enter"]}
    during |= {(6, 3): ["4", "enter"], (6, 15): ["5"], (6, 25): ["enter"]}
    session = sit(study, display=Watched(during))
    responses = zip(events(session, "response")[:2], session.trials[4:6], strict=True)
    after_s = [(event["time_us"] - trial.onset_us) / 1e6 for event, trial in responses]
    assert after_s == pytest.approx([9 / 60, 24 / 60], abs=2e-6)


def test_keys_that_come_within_one_frame_keep_their_own_times(study):
    def press():
        pressed_us.append(display.now_us() + 5000)
        display.pressed += ["1", "2", key("enter", pressed_us[0])]

    display, pressed_us = Watched({(5, 3): press}), []
    assert events(sit(study, display=display), "response")[0]["time_us"] == pressed_us[0]


def test_a_confirmed_count_survives_a_stop_after_its_image(study):
    session = sit(study, display=Watched({(5, 3): ["7", "enter", "escape"]}))
    assert (session.info.status, session.trials[4].answer("count")) == ("stopped", 7)


def test_the_participant_sees_nothing_of_the_operators_screen(study):
    display = Watched({(5, 3): ["4"]}, has_operator=True)
    sit(study, display=display)
    assert not any(page.entry or isinstance(page.view, Review) for page in display.pages)
    assert any(isinstance(panel.page.view, Review) for panel in display.panels)
    typing = next(panel for panel in display.panels if panel.page.entry == ("Count", "4"))
    assert isinstance(typing.page.view, Stimulus)
    status = typing.status
    assert (status.trial, status.trials, status.title) == (5, 8, "counting")
    assert {"0-9", "c", "escape"} <= dict(typing.page.keys).keys()
    assert typing.head.distance_mm == pytest.approx(700, abs=5)
    assert typing.gaze_px[0] == pytest.approx((960, 540), abs=60)


def test_recording_is_announced_but_not_during_a_trial(study):
    display = Watched()
    sit(study, display=display)
    labels = {kind: set() for kind in (Guide, Cross, Stimulus, Blank)}
    for page in display.pages:
        labels.get(type(page.view), set()).add(page.recording)
    assert labels == {Guide: {"recording_simulated"}, Cross: {""}, Stimulus: {""}, Blank: {""}}
    assert isinstance(display.pages[0].view, Message)
    assert display.pages[0].recording == display.pages[-1].recording == ""


class Slipping(SimulatedTracker):
    def slip(self):
        self.set_offset(self.offset_deg + (3, 0))  # noqa: RUF005 An array's sum.


@pytest.mark.parametrize(("answer", "calibrations"), [("c", 2), ("space", 1)])
def test_drift_is_measured_and_reported_but_traps_nobody(tmp_path, answer, calibrations):
    study, display, operator = short_study(tmp_path, cross_s=1), Watched(), Operator(drift=[answer])
    tracker = Slipping(study.protocol, study, 1, display.now_us)
    display.during[1, 5] = tracker.slip
    session = sit(study, operator, display, tracker)
    drifts = [round(trial.presentations[0].drift_deg) for trial in session.trials]
    assert drifts == [0, 3, 3, 3] + [0 if answer == "c" else 3] * 4
    assert operator.prompts.count("drift") == 1
    assert len(events(session, "calibration_accepted")) == calibrations
    if answer == "space":
        assert "drift" in session_quality(session, study.protocol).verdict
        assert round(events(session, "closing_validation")[0]["accuracy_deg"]) == 3


def test_the_operator_can_recalibrate_between_trials(study):
    session = sit(study, display=Watched({(2, 5): ["c"], (3, 5): ["c", "c"]}))
    first, second = events(session, "calibration_accepted")
    assert (
        session.trials[1].presentations[0].offset_us
        < second["time_us"]
        < session.trials[2].onset_us
    )
    accuracies = [trial.accuracy_deg for trial in session.trials]
    assert accuracies == [first["accuracy_deg"]] * 2 + [second["accuracy_deg"]] * 6


def test_after_a_break_the_operator_can_recalibrate_before_the_next_image(study):
    session = sit(study, Operator(stop=["c"]), Watched({(2, 5): ["escape"]}))
    _, second = events(session, "calibration_accepted")
    assert (
        session.trials[1].presentations[0].offset_us
        < second["time_us"]
        < session.trials[2].onset_us
    )


def test_a_calibration_asked_for_at_the_cross_comes_before_its_image(study):
    def press_at_the_third_cross(page):
        if isinstance(page.view, Cross) and len(display.images) == 2:
            display.pressed, display.each_frame = ["c"], lambda page: None

    display = Watched()
    display.each_frame = press_at_the_third_cross
    session = sit(study, display=display)
    _, second = events(session, "calibration_accepted")
    assert (
        session.trials[1].presentations[0].offset_us
        < second["time_us"]
        < session.trials[2].onset_us
    )
    assert len(display.images) == len(session.trials) == 8


def test_the_protocol_is_kept_as_it_was_run(study):
    plan, display = plan_new(study, "p1", "simulated", None, 1), Watched()
    with editing(study.protocol_file) as protocol:
        protocol["tasks"]["counting"]["duration_s"] = 9
    tracker = SimulatedTracker(study.protocol, study, 1, display.now_us)
    folder = record(plan, FrameLoop(plan.protocol, display, tracker, Operator()))
    assert Session.open(folder).protocol == study.protocol


def test_memory_stays_flat_over_200_trials(tmp_path):
    def repeat(protocol):
        protocol["allow_repeated_scenes"] = True
        protocol["tracker"]["rate_hz"] = 600
        for number in range(10):
            scenes = [f"s{scene:02}" for scene in range(1, 21)]
            protocol["subsets"][f"all{number}"] = {"modality": "rgb", "scenes": scenes}
        protocol["groups"]["A"] = {"free_viewing": [f"all{number}" for number in range(10)]}
        for name in ("comparisons", "contrasts"):
            del protocol[name]

    class Measuring(VirtualDisplay):
        used = []  # noqa: RUF012

        def ready(self, views):
            self.used.append(tracemalloc.get_traced_memory()[0])
            return True

    study, display = short_study(tmp_path, edit=repeat), Measuring()
    gc.collect()
    tracemalloc.start()
    try:
        sit(study, display=display)
    finally:
        tracemalloc.stop()
    assert len(display.used) == 200
    # Keeping the samples of 100 trials would take 7 MB.
    assert min(display.used[175:]) - min(display.used[75:100]) < 1e6


class Troubled(Slipping):
    """It runs at half the protocol's rate, and can report that its connection is lost."""

    def start(self, feed):
        self.unplug = lambda: feed.notices.append(CONNECTION_LOST)
        return super().start(feed)

    def restore_rate(self):
        return done(30.0)


def test_the_manual_lists_every_event_and_its_fields(tmp_path):
    def unplug():
        tracker.unplug()
        return ""

    study, display = short_study(tmp_path, cross_s=1), Watched()
    whole = sit(study, participant="whole")
    folder = sit(study, Operator(stop=["n"]), Watched({(n, 5): ["escape"] for n in (1, 2)})).folder
    with (folder / "gaze.tsv").open("a") as file:
        file.write("1\t12")
    tracker = Troubled(study.protocol, study, 1, display.now_us)
    display.during[1, 5] = tracker.slip
    troubled = sit(study, Operator(closing=[unplug]), display, tracker, resume=True)

    def with_more_steps(protocol):
        task = protocol["tasks"]["search"]
        task["break_every"] = 2
        task["steps"][1]["cross"]["wait_for_gaze"] = {"x_deg": 15, "radius_px": 1, "timeout_s": 1}
        task["steps"] += [{"blank": {"click": True}}, {"rating": {"question": "Sure?"}}]
        task["steps"] += [{"type": {"question": "Why?"}}]
        rows = "s01,car,present,yes\n" + "".join(f"s0{n},car,absent,\n" for n in (2, 3, 4))
        table = tmp_path / "search" / task["trials"]
        table.write_text(f"scene,target,presence,practice\n{rows}")

    slow, readiness = Watched(), [False]
    slow.ready = lambda views: readiness.pop() if readiness else True
    stepped = sit(template_study(tmp_path / "search", "search", 4, with_more_steps), display=slow)

    manual = (Path(__file__).resolve().parents[2] / "docs" / "files.md").read_text("utf-8")
    introduction, table = manual.partition("## Events")[2].split("\n## ")[0].split("| Event |")
    rows = {
        name: row
        for row in table.splitlines()
        if row.startswith("| `")
        for name in re.findall(r"`(\w+)`", row.split("|")[1])
    }
    written = whole.events + troubled.events + stepped.events
    assert {event["event"] for event in written} == rows.keys() - {"marker", "marker_fault"}
    for event in written:
        assert event.keys() <= set(re.findall(r"`(\w+)`", introduction + rows[event["event"]]))


def test_the_death_of_the_operators_window_leaves_the_session_one_screen(study):
    with closing(OperatorScreen(study.protocol, DyingWindow)) as screen:
        screen.wait_until_open()
        pressed, deadline_s = [], time.monotonic() + 30
        while screen.alive and time.monotonic() < deadline_s:
            pressed += screen.inputs()
            time.sleep(0.01)
    assert (pressed, screen.alive) == ([Input("keyboard", "7", 0, "operator")], False)
