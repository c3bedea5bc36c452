"""Calibrating a Tobii, with a test for each of the SDK's traps."""

import numpy as np
import pytest

from gazelab.experiment.trackers.tobii import TobiiTracker
from tests.experiment.fake_tobii import FAILED, TIMED_OUT
from tests.experiment.rigs import (
    Operator,
    RealTime,
    events,
    target_of,
)
from tests.experiment.tobii.sittings import calibrate, run, sit_with

pytestmark = pytest.mark.lab
COLLECT = "screen_based_calibration_collect_data"


def test_a_tracker_that_keeps_its_calibration_to_itself_can_be_calibrated(started, device):
    device.statuses["calibration_retrieve"] = [FAILED, FAILED]
    computed = calibrate(started[0])
    assert (len(computed.points), computed.data, computed.unchanged) == (2, b"", False)


def test_samples_that_the_tracker_did_not_use_are_no_data(started, device):
    device.samples_a_point = 2
    assert calibrate(started[0]).points == ()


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
