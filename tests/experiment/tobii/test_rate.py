"""Setting a Tobii's rate, and keeping it."""

import pytest

from gazelab.experiment.trackers.blocking_calls import TrackerError
from gazelab.experiment.trackers.tobii import TobiiTracker
from gazelab.protocols.schema.procedure import TrackerSettings
from tests.experiment.fake_tobii import TIMED_OUT
from tests.experiment.rigs import (
    Operator,
    events,
)
from tests.experiment.tobii.sittings import measured_hz, run, trial_rates_hz

pytestmark = pytest.mark.lab


def test_the_rate_is_set_and_read_back(device):
    device.rates_hz, device.statuses["set_gaze_output_frequency"] = [60, 120], [TIMED_OUT]
    for rate_hz in (120, 300):
        with pytest.raises(TrackerError, match="one of: 60, 120"):
            TobiiTracker(TrackerSettings(rate_hz=rate_hz))
    TobiiTracker(TrackerSettings(rate_hz=120))
    assert device.rate_hz == 120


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
