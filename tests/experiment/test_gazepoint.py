"""The Gazepoint adapter against a mock. Every protocol here names that mock's port."""

import math
import socket
import struct
from contextlib import closing, nullcontext
from dataclasses import replace

import numpy as np
import pytest

from gazelab.experiment import lab
from gazelab.experiment.check import check_tracker
from gazelab.experiment.displays.display import WrongScreenError
from gazelab.experiment.screens.views import Dot, Guide
from gazelab.experiment.trackers.blocking_calls import NoTrackerError, TrackerError
from gazelab.experiment.trackers.feed import Feed
from gazelab.experiment.trackers.gazepoint import GazepointTracker, calibration, connection
from gazelab.geometry import Screen
from gazelab.protocols.schema.procedure import TrackerSettings
from gazelab.protocols.yaml.edit import editing
from gazelab.session.columns import read_columns
from gazelab.session.gaze import read_gaze
from gazelab.session.info import DisplayArea
from gazelab.study import Study
from tests.experiment.mock_gazepoint import TICK_HZ, MockGazepoint
from tests.experiment.rigs import (
    HURRIED,
    Operator,
    RealTime,
    events,
    few_points,
    short_study,
    sit,
    until,
)


@pytest.fixture
def mock():
    with closing(MockGazepoint(150)) as mock:
        yield mock


def study_for(mock, folder, duration_s=0.2):
    def edit(protocol):
        few_points(protocol)
        mock.named_in(protocol)

    return short_study(folder, duration_s, cross_s=0, scenes=1, edit=edit)


@pytest.fixture
def study(tmp_path, mock):
    return study_for(mock, tmp_path)


@pytest.fixture
def start(mock):
    """Gives a running tracker and its feed."""
    trackers = []

    def start():
        trackers.append(tracker := GazepointTracker(TrackerSettings(port=mock.port, rate_hz=150)))
        feed = Feed(Screen(1920, 1080, 528, 297, 650), tracker.device)
        tracker.start(feed).result()
        return tracker, feed

    yield start
    for tracker in trackers:
        tracker.stop()


def run(study, mock, operator=None, during=None, each_frame=None, resume=False, **waits):
    assert study.protocol.tracker.port == mock.port
    tracker = GazepointTracker(study.protocol.tracker)
    display = RealTime(tracker.now_us, mock, during=during)
    if each_frame:
        display.each_frame = lambda page: each_frame(page, display)
    waits = replace(HURRIED, **waits)
    return sit(study, operator, display, tracker, resume, source="human", waits=waits)


def stamps(session):
    columns = read_columns(session.folder / "gaze.tsv")
    return columns["system_time_us"], columns["device_time_us"].astype(np.int64).tolist()


def assert_whole(session, mock):
    """Every sample once and in order, up to the last image's end. More may have been on the way."""
    time_us, own_us = stamps(session)
    assert own_us == list(mock.true_us)[: len(own_us)]
    assert mock.true_us[own_us[-1]] > session.trials[-1].presentations[0].offset_us
    assert (np.diff(time_us) > 0).all()


def notices(session):
    return [event["notice"] for event in events(session, "tracker_notice")]


def test_the_default_is_gazepoint_controls_own():
    assert (TrackerSettings().host, TrackerSettings().port) == ("127.0.0.1", 4242)


@pytest.mark.parametrize("same_clock", [True, False])
def test_a_session_at_150_hz_has_every_sample_and_onsets_within_2_ms(tmp_path, mock, same_clock):
    mock.first_answer_s = 1
    if same_clock:
        mock.clock_offset_us = mock.drift = 0
    study = study_for(mock, tmp_path, duration_s=0.5)
    session = run(study, mock, during={(n, 2): lambda: mock.stall(0.4) for n in (1, 3)})
    assert (session.info.status, len(session.trials), notices(session)) == ("complete", 4, [])
    assert_whole(session, mock)
    time_us, own_us = stamps(session)
    true_us = np.array([mock.true_us[each] for each in own_us])
    # Onsets are read from the clock of the true times, so an error here is one against the onsets.
    # It takes just one prompt sample in several seconds, which even a busy computer gives.
    off_us = abs(time_us - true_us)[true_us >= session.trials[0].onset_us]
    print(f"{len(time_us)} samples, at most {off_us.max():.0f} µs off")
    assert off_us.max() < 2000
    assert not mock.window_shown
    until(lambda: not mock.is_connected)


def test_its_own_calibration_is_kept_point_by_point_and_then_validated(study, mock):
    def look(page, display):
        if isinstance(page.view, Dot) and mock.window_shown:
            dots.add((page.view.x_px, page.view.y_px))
        if isinstance(page.view, Guide):
            heads.append(page.view.head)

    mock.unseen_points, mock.point_s, dots, heads = [2], 0.4, set(), []
    session = run(study, mock, each_frame=look)
    (attempt,) = events(session, "calibration_attempt")
    assert mock.points == [(0.1, 0.1), (0.9, 0.9)]
    assert dots == {(192, 108), (1728, 972)}
    assert [tuple(each.values()) for each in attempt["tracker_results"]] == [
        ("left", [0.1, 0.1], [0.096, 0.1]),
        ("right", [0.1, 0.1], [0.102, 0.1]),
        ("left", [0.9, 0.9], None),
        ("right", [0.9, 0.9], None),
    ]
    assert "no data at calibration point 2" in attempt["concerns"]
    assert [row["target_px"] for row in attempt["validation"]] == [[576, 756]] * 2
    assert (heads[-1].left, heads[-1].right, heads[-1].distance_mm) == (
        (0.3, 0.45),
        (0.7, 0.45),
        650,
    )
    gaze = read_gaze(session.folder, session.info.screen, pupil=session.info.device.pupil_column)[1]
    np.testing.assert_allclose(gaze.pupils["left"], 4)
    assert (session.info.device.model, session.info.device.pupil_unit) == ("Gazepoint GP3HD", "mm")


def test_a_calibration_without_eyes_or_without_an_end_has_failed(start, mock, monkeypatch):
    calibrator, mock.unseen_points = start()[0].calibrator, [1]
    assert calibrator.calibrate([(0.5, 0.5)]).result() is None
    monkeypatch.setattr(calibration, "POINT_S", 0.2)
    mock.abandons_calibration, mock.unseen_points = True, []
    assert calibrator.calibrate([(0.5, 0.5)]).result() is None
    until(lambda: not mock.window_shown)


def test_escape_closes_its_calibration_window(study, mock):
    def escape(page, display):
        if isinstance(page.view, Dot) and not pressed:
            pressed.append(display.pressed.append("escape"))

    def stop():
        until(lambda: not mock.window_shown)
        return "y"

    mock.point_s, pressed, operator = 60, [], Operator(stop=[stop])
    session = run(study, mock, operator, each_frame=escape)
    assert (session.info.status, mock.calibrations, mock.window_shown) == ("stopped", 0, False)
    assert operator.prompts[-1] == "stop"


def test_a_lost_connection_pauses_and_goes_on_after_a_new_calibration(tmp_path, mock):
    study = study_for(mock, tmp_path, duration_s=0.5)
    session = run(study, mock, Operator(tracker=["space"]), {(2, 1): mock.disconnect})
    assert [trial.interrupted for trial in session.trials] == [False, True, False, False]
    assert (notices(session), mock.calibrations) == (["connection lost"], 2)
    assert_whole(session, mock)


def test_a_tracker_that_hangs_is_noticed(study, mock):
    def hang():
        mock.silent = mock.deaf = True

    def mend():
        mock.silent = mock.deaf = False
        return "space"

    operator = Operator(tracker=[mend], silence=[""])
    session = run(study, mock, operator, {(1, 1): hang}, silence_s=0.3)
    assert "does not answer" in events(session, "paused")[-1]["detail"]
    assert session.info.status == "complete"


def test_rubbish_and_missing_samples_are_told_and_cost_no_other(tmp_path, mock):
    rubbish = b'\xff\x00<<REC CNT="x" />\r\n<REC />\r\n' + b"z" * 200_000
    during = {(1, 1): lambda: setattr(mock, "skips", 7), (2, 1): lambda: mock.send(rubbish)}
    session = run(study_for(mock, tmp_path, duration_s=0.6), mock, during=during)
    assert notices(session)[0] == "samples missing by its counter: 7"
    assert notices(session)[1].startswith("unreadable messages")
    assert_whole(session, mock)


def test_a_session_resumes_on_todays_port(study, mock):
    def sitting(now, resume, during=None):
        def open_display(protocol, now_us):
            return nullcontext(RealTime(now_us, now, during=during))

        opened = Study.open(study.folder)
        assert opened.protocol.tracker.port == now.port
        equipment = lab.Lab("gazepoint", False, open_display, Operator(), HURRIED)
        options = {"group": None, "despite_changes": False, "answers": {}, "ask": None}
        lab.run(opened, "p1", equipment, resume=resume, announce=id, made_room=bool, **options)

    sitting(mock, False, {(2, 1): ["escape"]})
    asked = len(mock.commands)
    assert study.sessions()[0].info.status == "stopped"
    with closing(MockGazepoint(150)) as now:
        with editing(study.folder / "protocol.yaml") as protocol:
            now.named_in(protocol)
        sitting(now, True)
    (session,) = study.sessions()
    assert (session.info.status, len(session.trials), now.calibrations) == ("complete", 4, 1)
    assert len(mock.commands) == asked
    # A session that began on a Tobii has a display area, which does not fit these eye positions.
    area = DisplayArea(top_left_mm=(0, 9, 0), top_right_mm=(9, 9, 0), bottom_left_mm=(0, 0, 0))
    assert read_gaze(session.folder, session.info.screen, area)[2].origins_mm == {}


def test_no_gaze_is_asked_for_before_the_start(study, mock):
    GazepointTracker(study.protocol.tracker)
    assert not [name for name in mock.commands if name.startswith("ENABLE")]


def test_an_absent_gazepoint_says_what_to_do():
    with socket.socket() as ours:  # Bound and not listening, so that the port is no one else's.
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(NoTrackerError, match=r"Start it.*tracker\.port"):
            GazepointTracker(TrackerSettings(port=ours.getsockname()[1]))


def test_another_screen_is_refused(study, mock):
    mock.screen_px = 1280, 1024
    with pytest.raises(WrongScreenError, match="1280 x 1024 pixels, and the protocol says 1920"):
        lab.Lab("gazepoint").connect(study.protocol, study, 0)


def test_a_screen_that_changed_meanwhile_is_refused(start, mock):
    tracker, feed = start()
    mock.screen_px = 1280, 1024
    with pytest.raises(TrackerError, match="another screen"):
        tracker.start(feed).result()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"rate_hz": 60}, "runs at 60 Hz, and tracker.rate_hz is 150"),
        ({"rate_hz": 60, "states_rate": False}, "runs at 60 Hz"),
        ({"frequency": 0}, "ticks in a second"),
        ({"refused": {"SCREEN_SIZE"}}, "'SCREEN_SIZE' without its WIDTH"),
        ({"refused": {"ENABLE_SEND_EYE_LEFT"}}, "a refusal of ENABLE_SEND_EYE_LEFT"),
    ],
)
def test_a_tracker_that_cannot_deliver_is_refused(start, mock, fault, words):
    vars(mock).update(fault)
    with pytest.raises(TrackerError, match=words):
        start()
    until(lambda: not mock.is_connected)


def test_a_program_that_never_answers_is_given_up(start, mock, monkeypatch):
    monkeypatch.setattr(connection, "ANSWER_S", 0.1)
    mock.deaf = True
    with pytest.raises(TrackerError, match="has not answered"):
        start()


def test_a_frequency_that_is_the_bits_of_a_float_is_understood(start, mock):
    (mock.frequency,) = struct.unpack("q", struct.pack("d", TICK_HZ))
    own_us = start()[1].between(0, math.inf)[:, 1]
    assert np.median(np.diff(own_us)) == pytest.approx(1e6 / 150, abs=2)


def test_a_rate_that_is_changed_under_a_session_is_noticed(start, mock):
    tracker, feed = start()
    mock.rate_hz = 60
    until(lambda: tracker.restore_rate().result() == 60)
    assert "gaze output frequency changed" in feed.notices


def test_the_check_measures_it(study):
    findings = {each.subject: each for each in check_tracker(study, "gazepoint", listen_s=1.5)}
    assert findings["Tracker"].detail == "Gazepoint GP3HD 123456789, SDK 2.4"
    measured_hz, words = findings["Samples"].detail.split(maxsplit=1)
    assert float(measured_hz) == pytest.approx(150, rel=0.01)
    assert words.startswith("Hz measured, 150 Hz expected")
    assert {each.outcome for each in findings.values()} == {"ok"}
