"""A Tobii's samples, from its callback to the file and the screens."""

import math
import threading

import numpy as np
import pytest

from gazelab.experiment.recorder import Recorder
from gazelab.experiment.screens.views import Guide, Head
from gazelab.experiment.trackers.feed import Feed
from gazelab.experiment.trackers.tobii import TobiiTracker, on_gaze
from gazelab.session.columns import read_columns
from tests.experiment import fake_tobii
from tests.experiment.rigs import (
    Disk,
    Operator,
    RealTime,
    events,
    few_points,
    short_study,
    until,
)
from tests.experiment.tobii.sittings import next_sample, run, sit_with, trial_rates_hz

pytestmark = pytest.mark.lab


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
