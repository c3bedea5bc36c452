"""Finding a Tobii, checking it, and losing it."""

import pytest

from gazelab.experiment.check import check_tracker
from gazelab.experiment.trackers.blocking_calls import TrackerError
from gazelab.experiment.trackers.tobii import TobiiTracker
from gazelab.protocols.schema.procedure import TrackerSettings
from gazelab.session.columns import read_columns
from gazelab.session.quality import session_quality
from tests.experiment import fake_tobii
from tests.experiment.fake_tobii import CONNECTION_FAILED, FAILED, NO_DISPLAY_AREA, TIMED_OUT
from tests.experiment.rigs import (
    Operator,
    events,
)
from tests.experiment.tobii.sittings import run, trial_rates_hz

pytestmark = pytest.mark.lab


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


def test_a_retry_after_a_failed_subscription_reaches_the_device(study, device):
    device.statuses["subscribe_to"] = [CONNECTION_FAILED]
    session = run(study, device, Operator(tracker=["space"]))
    assert (session.info.status, len(events(session, "paused"))) == ("complete", 1)


def test_a_subscription_that_times_out_is_noticed_by_its_silence(study, device):
    device.statuses["subscribe_to"] = [TIMED_OUT]
    assert "sends no samples" in events(run(study, device, silence_s=0.05), "paused")[0]["detail"]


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


def test_the_check_does_not_blame_the_cable_for_an_empty_chair(study, device):
    device.sees_eyes, device.sends_unseen = False, 2
    samples = list(check_tracker(study, listen_s=0.5))[2]
    assert (samples.outcome, "sit at the screen" in samples.detail) == ("ok", True)
