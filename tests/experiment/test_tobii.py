"""The adapter through the SDK's real Python layer, with a test for each of its traps.

.ci/run runs these with SDK 2.1, and again with 1.11.
"""

import math
import threading
from dataclasses import replace

import numpy as np
import pytest

from gazelab.experiment.check import check_tracker
from gazelab.experiment.recorder import Recorder
from gazelab.experiment.screens.views import Guide, Head
from gazelab.experiment.trackers.blocking_calls import TrackerError
from gazelab.experiment.trackers.feed import Feed
from gazelab.experiment.trackers.tobii import TobiiTracker, on_gaze
from gazelab.protocols.schema.procedure import TrackerSettings
from gazelab.session.columns import read_columns
from gazelab.session.quality import session_quality
from tests.experiment import fake_tobii
from tests.experiment.fake_tobii import CONNECTION_FAILED, FAILED, NO_DISPLAY_AREA, TIMED_OUT
from tests.experiment.rigs import (
    HURRIED,
    Disk,
    Operator,
    RealTime,
    events,
    few_points,
    short_study,
    sit,
    target_of,
    until,
)

pytestmark = pytest.mark.lab
COLLECT = "screen_based_calibration_collect_data"


@pytest.fixture
def study(tmp_path):
    return short_study(tmp_path, duration_s=0.2, cross_s=0, scenes=1, edit=few_points)


@pytest.fixture
def started(device, study):
    """A running tracker and its feed."""
    tracker = TobiiTracker(study.protocol.tracker)
    feed = Feed(study.protocol.screen.geometry, tracker.device)
    tracker.start(feed).result()
    yield tracker, feed
    tracker.stop()


def run(study, device, operator=None, during=None, **waits):
    tracker = TobiiTracker(study.protocol.tracker)
    display = RealTime(tracker.now_us, device, during=during)
    return sit_with(study, operator, display, tracker, **waits)


def sit_with(study, operator, display, tracker, **waits):
    return sit(study, operator, display, tracker, source="human", waits=replace(HURRIED, **waits))


def next_sample(feed):
    count = feed.received
    until(lambda: feed.received > count + 1)


def calibrate(tracker, points=((0.1, 0.1), (0.9, 0.9))):
    tracker.calibrator.begin().result()
    for point in points:
        tracker.calibrator.collect(point).result()
    return tracker.calibrator.compute().result()


def test_a_session_keeps_every_sample_on_the_trackers_clock(study, device):
    session = run(study, device)
    assert read_columns(session.folder / "gaze.tsv")["system_time_us"].tolist() == device.sent
    assert all(device.sent[0] < trial.onset_us < device.sent[-1] for trial in session.trials)
    assert (session.info.source, session.info.device.serial) == ("human", "TPNA1-0001")
    assert (device.calibrating, device.callbacks) == (False, {})
    # A call from the drawing thread could freeze the screen.
    drawing = [name for name, _, thread in device.calls if thread is threading.main_thread()]
    assert set(drawing) <= {"get_sdk_version"}


def test_the_clock_is_the_sdks(started):
    assert fake_tobii.now_us() - 1000 < started[0].now_us() < fake_tobii.now_us() + 1000


@pytest.mark.parametrize("rate_hz", [60, 600, 1200])
def test_a_disk_that_stalls_for_two_seconds_loses_no_sample(tmp_path, device, monkeypatch, rate_hz):
    stalls = Disk(monkeypatch).stalls

    def at_rate(protocol):
        few_points(protocol)
        protocol["tracker"]["rate_hz"] = rate_hz

    device.rate_hz = rate_hz
    study = short_study(tmp_path, 0.6, 0, 1, at_rate)
    session = run(study, device, during={(1, 1): lambda: stalls.append(2)})
    assert not stalls
    assert read_columns(session.folder / "gaze.tsv")["system_time_us"].tolist() == device.sent
    assert not any(trial.interrupted for trial in session.trials)


def test_the_file_has_each_value_as_it_was_sent(started, device, data, tmp_path):
    tracker, feed = started
    sent = fake_tobii.read_recording(data / "tobii" / "sdk_60hz.csv")
    tracker.stop()
    files = Recorder(tmp_path, 1)
    feed.record = files.samples
    for sample in sent:
        on_gaze(feed, sample)
    files.close()
    columns = read_columns(tmp_path / "gaze.tsv")
    for name in ("system", "device"):
        assert columns[f"{name}_time_us"].tolist() == [each[f"{name}_time_stamp"] for each in sent]
    for eye in ("left", "right"):
        for key, names in {
            "gaze_point_on_display_area": "x_norm y_norm",
            "gaze_point_in_user_coordinate_system": "point_x_mm point_y_mm point_z_mm",
            "gaze_origin_in_user_coordinate_system": "origin_x_mm origin_y_mm origin_z_mm",
            "gaze_point_validity": "point_valid",
            "gaze_origin_validity": "origin_valid",
            "pupil_diameter": "pupil_mm",
            "pupil_validity": "pupil_valid",
        }.items():
            found = np.array([columns[f"{eye}_{name}"] for name in names.split()], np.float32)
            expected = np.array([each[f"{eye}_{key}"] for each in sent], np.float32)
            np.testing.assert_array_equal(found.T.squeeze(), expected)


@pytest.mark.parametrize(("point", "flag"), [((0.0, 0.0), 0), ((math.nan, math.nan), 1)])
def test_a_lost_eye_is_never_a_position(started, device, point, flag):
    lost = {"left_gaze_point_on_display_area": point, "left_gaze_point_validity": flag}
    device.looks_at, device.alter = (1.25, 0.25), lambda sample: sample | lost
    next_sample(feed := started[1])
    assert feed.latest_gaze_px() == (None, (2400, 270))
    assert np.isnan(feed.gaze_px(feed.between(0, math.inf), "left")[-1]).all()


def test_the_guide_is_a_mirror_and_knows_the_distance(started):
    next_sample(feed := started[1])
    head = feed.head()
    assert head.left[0] < 0.5 < head.right[0]
    assert head.distance_mm == pytest.approx(690)


def test_a_display_area_of_no_size_gives_no_distance(device, study):
    device.size_mm = 0.0, 0.0
    feed = Feed(study.protocol.screen.geometry, TobiiTracker(study.protocol.tracker).device)
    on_gaze(
        feed, fake_tobii.looking_at(0.5, 0.5) | {"system_time_stamp": 1, "device_time_stamp": 1}
    )
    assert (feed.received, feed.head().distance_mm) == (1, None)


def test_an_error_in_the_callback_is_not_swallowed(started, device):
    device.alter = lambda sample: {}
    until(lambda: started[1].notices)
    assert "could not be read" in started[1].notices[0]


def test_discovery_tries_again(device):
    device.empty_searches = 2
    assert TobiiTracker(TrackerSettings()).device.model == "Fake Nano"


def test_a_search_that_fails_or_times_out_is_tried_again(device):
    device.statuses["find_all_eyetrackers"] = [FAILED, TIMED_OUT]
    assert TobiiTracker(TrackerSettings()).device.model == "Fake Nano"


def test_a_tracker_that_was_never_set_up_says_what_to_do(device):
    device.statuses["get_display_area"] = [NO_DISPLAY_AREA]
    with pytest.raises(TrackerError, match="Make a display setup"):
        TobiiTracker(TrackerSettings())


def test_a_tracker_is_checked_afresh_each_time_that_it_comes_back(started, device):
    tracker, feed = started
    device.statuses["get_display_area"], device.size_mm = [FAILED], (345.0, 194.0)
    for words in ("operation failed", "setup has changed", "setup has changed"):
        with pytest.raises(TrackerError, match=words):
            tracker.start(feed).result()


def test_a_setting_changed_under_a_session_is_in_its_verdict(study, device):
    session = run(study, device, during={(1, 1): lambda: device.notify("display_area_changed")})
    assert "the tracker's display area changed" in session_quality(session, study.protocol).concerns


def test_a_tracker_that_keeps_its_calibration_to_itself_can_be_calibrated(started, device):
    device.statuses["calibration_retrieve"] = [FAILED, FAILED]
    computed = calibrate(started[0])
    assert (len(computed.points), computed.data, computed.unchanged) == (2, b"", False)


def test_samples_that_the_tracker_did_not_use_are_no_data(started, device):
    device.samples_a_point = 2
    assert calibrate(started[0]).points == ()


def test_no_tracker_is_an_error_and_never_a_simulation(device, study, gazelab):
    device.serials = []
    result = gazelab("run", study.folder, "--participant", "p1", fails=True)
    assert "No Tobii tracker was found" in result.output
    other_sdk = "tobii-research>=2.1" if fake_tobii.is_sdk_1() else "tobii-research==1.11.0"
    assert all(cause in result.output for cause in ("TX300", "Spectrum", other_sdk))
    assert study.sessions() == []


def test_one_of_several_is_chosen_by_serial(device):
    device.serials = ["TPNA1-1", "TPNA1-2"]
    assert TobiiTracker(TrackerSettings(serial="tpna1-2")).device.serial == "TPNA1-2"
    for serial in (None, "TPNA1-3"):
        with pytest.raises(TrackerError, match=r"tracker\.serial to one of: TPNA1-1, TPNA1-2"):
            TobiiTracker(TrackerSettings(serial=serial))


def test_the_rate_is_set_and_read_back(device):
    device.rates_hz, device.statuses["set_gaze_output_frequency"] = [60, 120], [TIMED_OUT]
    for rate_hz in (120, 300):
        with pytest.raises(TrackerError, match="one of: 60, 120"):
            TobiiTracker(TrackerSettings(rate_hz=rate_hz))
    TobiiTracker(TrackerSettings(rate_hz=120))
    assert device.rate_hz == 120


def test_a_retry_after_a_failed_subscription_reaches_the_device(study, device):
    device.statuses["subscribe_to"] = [CONNECTION_FAILED]
    session = run(study, device, Operator(tracker=["space"]))
    assert (session.info.status, len(events(session, "paused"))) == ("complete", 1)


def test_a_subscription_that_times_out_is_noticed_by_its_silence(study, device):
    device.statuses["subscribe_to"] = [TIMED_OUT]
    assert "sends no samples" in events(run(study, device, silence_s=0.05), "paused")[0]["detail"]


def test_a_point_that_timed_out_is_known_to_have_no_data(study, device):
    device.statuses[COLLECT] = [TIMED_OUT]
    session = run(study, device, Operator(review=["enter p"], points=["1 enter"]))
    first, second = events(session, "calibration_attempt")
    assert "no data at calibration point 1" in first["concerns"]
    assert not any("no data" in concern for concern in second["concerns"])
    assert device.called("screen_based_calibration_discard_data") == [(0.1, 0.1)]


def test_a_point_that_failed_is_tried_once_more(started, device):
    device.statuses[COLLECT] = [FAILED]
    np.testing.assert_allclose(calibrate(started[0]).points, [(0.1, 0.1), (0.9, 0.9)], rtol=1e-6)


def test_a_compute_that_fails_or_has_no_points_is_a_failure(started, device):
    assert calibrate(started[0], points=()) is None
    device.statuses["calibration_compute_and_apply"] = [FAILED]
    assert calibrate(started[0]) is None


def test_a_previous_persons_calibration_is_not_used_silently(study, device):
    device.statuses["calibration_compute_and_apply"] = [TIMED_OUT]
    session = run(study, device)
    assert "earlier calibration" in events(session, "calibration_attempt")[0]["concerns"][0]
    assert events(session, "calibration_accepted")[0]["reason"] == "unattended"


def test_a_tracker_left_in_calibration_mode_calibrates_and_restores(started, device):
    device.calibrating, tracker = True, started[0]
    first, second = calibrate(tracker), calibrate(tracker)
    assert device.calibration == second.data != first.data
    tracker.calibrator.end().result()
    tracker.calibrator.restore(first.data).result()
    assert (device.calibration, device.calibrating) == (first.data, False)


def test_a_calibration_that_hangs_pauses_and_goes_on(study, device):
    def recover():
        device.released.set()
        return "space"

    device.hangs = {COLLECT}
    session = run(study, device, Operator(tracker=[recover]), call_s=1)
    assert "has not answered" in events(session, "paused")[0]["detail"]
    assert session.info.status == "complete"


def test_an_unplugged_tracker_pauses_until_it_is_back_and_calibrated(study, device):
    def plug_in():
        device.unplugged = False
        return "space"

    during = {(1, 1): lambda: device.notify("stream_buffer_overflow"), (2, 1): device.unplug}
    session = run(study, device, Operator(tracker=["space", plug_in]), during)
    assert [trial.interrupted for trial in session.trials] == [False, True, False, False]
    notices = [event["notice"] for event in events(session, "tracker_notice")]
    assert notices == ["stream buffer overflow"] * (not fake_tobii.is_sdk_1()) + ["connection lost"]
    assert device.calibration == b"computed 2"
    assert read_columns(session.folder / "gaze.tsv")["system_time_us"].tolist() == device.sent


def test_a_tracker_that_was_away_during_a_prompt_is_calibrated_again(study, device):
    def replug():
        device.unplug()
        device.unplugged = False
        return "2 enter"

    session = run(study, device, Operator(count=[replug], tracker=["space"]))
    assert len(events(session, "calibration_accepted")) == 2
    assert not any(trial.interrupted for trial in session.trials)


def test_a_tracker_set_up_for_another_screen_is_refused(study, device, gazelab):
    device.size_mm = 345.0, 194.0
    result = gazelab("run", study.folder, "--participant", "p1", fails=True)
    assert "345 x 194 mm, and the protocol says 528 x 297" in result.output


@pytest.mark.parametrize(
    ("fault", "failed"),
    [
        ({}, []),
        ({"size_mm": (345.0, 194.0)}, ["Display area"]),
        ({"size_mm": (0.0, 0.0)}, ["Display area"]),
        ({"silent": True}, ["Samples"]),
        ({"refuses_rate": lambda: True, "rate_hz": 33}, ["Tracker"]),
        ({"alter": lambda s: s if s["device_time_stamp"] % 2 else {}}, ["Samples"]),
        ({"alter": lambda s: s | {"system_time_stamp": s["system_time_stamp"] - 10**6}}, ["Clock"]),
    ],
)
def test_the_check_measures_the_tracker(study, device, fault, failed):
    vars(device).update(fault)
    findings = list(check_tracker(study, listen_s=0.5))
    assert [each.subject for each in findings if each.outcome != "ok"] == failed
    assert failed or "60.0 Hz measured" in findings[2].detail


def measured_hz(session, start_us, end_us):
    time_us = read_columns(session.folder / "gaze.tsv")["system_time_us"]
    return round(1e6 / np.median(np.diff(time_us[(time_us >= start_us) & (time_us < end_us)])))


def trial_rates_hz(session, first=0):
    return [
        measured_hz(session, each.onset_us, each.presentations[0].offset_us)
        for each in session.trials[first:]
    ]


def test_a_rate_that_calibrating_changed_is_put_back_before_validating(study, device):
    session = run(study, device)
    dot = next(each for each in events(session, "dot") if each["purpose"] == "validation")
    assert measured_hz(session, dot["time_us"], dot["time_us"] + 200_000) == 60
    assert trial_rates_hz(session) == [60] * 4
    assert session.info.device.rate_hz == 60
    assert events(session, "rate_changed") == events(session, "tracker_notice") == []


def test_a_rate_that_is_stuck_while_calibrating_is_no_loss_and_is_put_back_after(study, device):
    device.refuses_rate = lambda: device.calibrating
    session = run(study, device)
    assert events(session, "calibration_accepted")[0]["loss_percent"] < 20  # Not 1 - 33 / 60.
    assert trial_rates_hz(session) == [60] * 4
    assert events(session, "rate_changed") == []


def test_a_rate_that_cannot_be_put_back_is_told_and_recorded(study, device):
    device.refuses_rate, operator = lambda: True, Operator(rate=["r", "space"])
    session = run(study, device, operator)
    assert (session.info.device.rate_hz, trial_rates_hz(session)) == (33, [33] * 4)
    assert operator.prompts.count("rate") == 2
    assert [(e["rate_hz"], e["wanted_hz"]) for e in events(session, "rate_changed")] == [(33, 60)]


@pytest.mark.parametrize(("stuck", "after_hz", "stated_hz"), [(False, 60, 60), (True, 30, None)])
def test_a_rate_that_another_program_changes_is_put_back_before_the_next_image(
    study, device, stuck, after_hz, stated_hz
):
    def change():
        device.refuses_rate = lambda: stuck
        device.change_rate(30)

    session = run(study, device, during={(2, 1): change})
    assert trial_rates_hz(session, first=2) == [after_hz] * 2
    assert session.info.device.rate_hz == stated_hz


def test_eyes_unseen_for_both_tries_are_no_data_and_no_hung_tracker(study, device):
    def leave_at_the_second_point(page):
        device.sees_eyes = target_of(page.view) != (0.9, 0.9)

    # As in life, two tries take longer than the limit for one call.
    device.unseen_collect_s, tracker = 1.1, TobiiTracker(study.protocol.tracker)
    display = RealTime(tracker.now_us, device, has_operator=True)
    display.each_frame = leave_at_the_second_point
    session = sit_with(study, None, display, tracker, call_s=2)
    assert events(session, "paused") == []
    assert (
        "no data at calibration point 2" in events(session, "calibration_accepted")[0]["concerns"]
    )
    assert "No data at point 2." in {panel.status.notice for panel in display.panels}


def test_a_calibration_that_fails_for_want_of_eyes_names_the_points(study, device):
    device.sees_eyes, device.sends_unseen, device.unseen_collect_s = False, 2, 0.01
    (attempt,) = events(run(study, device, Operator(review=["escape"])), "calibration_attempt")
    assert attempt["failed"]
    assert "no data at calibration point 1, 2" in attempt["concerns"]


def test_closed_eyes_cut_no_image_and_hold_the_next_until_they_open(tmp_path, device):
    def open_eyes():
        device.sees_eyes = True
        return ""

    study = short_study(tmp_path, duration_s=0.8, cross_s=0, scenes=1, edit=few_points)
    during = {(1, 1): lambda: setattr(device, "sees_eyes", False)}
    session = run(study, device, Operator(silence=[open_eyes]), during, silence_s=0.3)
    assert [trial.interrupted for trial in session.trials] == [False] * 4
    assert [event["cause"] for event in events(session, "paused")] == ["silence"]
    assert len(events(session, "calibration_accepted")) == 1
    assert trial_rates_hz(session, first=1) == [60] * 3


def test_a_tracker_that_answers_but_has_stopped_sending_costs_one_image(study, device):
    def mend():
        device.silent = False
        return "space"

    operator = Operator(tracker=[mend])
    session = run(
        study, device, operator, {(1, 1): lambda: setattr(device, "silent", True)}, silence_s=0.1
    )
    assert [event["cause"] for event in events(session, "paused")][:2] == ["silence", "tracker"]
    assert trial_rates_hz(session, first=1) == [60] * 3


def test_the_guide_shows_no_eyes_once_the_chair_is_empty(study, device):
    def leave_then_stop(page):
        if isinstance(page.view, Guide):
            heads.append(page.view.head)
            device.sees_eyes = len(heads) < 10
            display.pressed += ["escape"] * (len(heads) == 50)

    tracker, heads = TobiiTracker(study.protocol.tracker), []
    display = RealTime(tracker.now_us, device)
    display.each_frame = leave_then_stop
    sit_with(study, Operator(position=[""]), display, tracker)
    assert (heads[8].distance_mm, heads[49]) == (pytest.approx(690), Head())


def test_the_check_does_not_blame_the_cable_for_an_empty_chair(study, device):
    device.sees_eyes, device.sends_unseen = False, 2
    samples = list(check_tracker(study, listen_s=0.5))[2]
    assert (samples.outcome, "sit at the screen" in samples.detail) == ("ok", True)
