"""What a session relies on, for every tracker in the registry."""

import time
from contextlib import closing

import numpy as np
import pytest

from gazelab.experiment.check import area_problem
from gazelab.experiment.trackers.calibrator import SelfCalibrator
from gazelab.experiment.trackers.feed import SAMPLE_COLUMNS, Feed
from gazelab.experiment.trackers.registry import TRACKERS
from tests.experiment.mock_gazepoint import MockGazepoint
from tests.experiment.rigs import RealTime, few_points, short_study, until

STAND_INS = {"tobii": "device", "gazepoint": "mock", "simulated": None, "mouse": None}
"""The fixture that takes each one's hardware's place. One that is not named is never connected."""


@pytest.fixture
def mock():
    with closing(MockGazepoint()) as mock:
        yield mock


class WithPointer(RealTime):
    def show_pointer(self):
        return lambda: (960, 540)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.lab] * (name == "tobii")) for name in TRACKERS]
)
def test_a_tracker_keeps_the_contract(name, request, tmp_path):
    stand_in = STAND_INS[name] and request.getfixturevalue(STAND_INS[name])

    def edit(protocol):
        few_points(protocol)
        if name == "gazepoint":
            stand_in.named_in(protocol)

    study = short_study(tmp_path, scenes=1, edit=edit)
    protocol, blocks = study.protocol, []
    tracker = TRACKERS[name].load().connect(protocol, study, 1)
    assert (tracker.device.rate_hz, area_problem(tracker, protocol)) == (60, None)
    tracker.attach(WithPointer(tracker.now_us))
    feed = Feed(protocol.screen.geometry, tracker.device)
    feed.record = lambda block: blocks.append((block, tracker.now_us()))
    began_us = tracker.now_us()
    try:
        for _ in range(2):  # The second start is that after a fault.
            tracker.start(feed).result(30)
            until(lambda wanted=feed.received + 20: feed.received > wanted)
        points = protocol.calibration.points
        np.testing.assert_allclose(calibrate(tracker.calibrator, points).points, points, atol=1e-4)
        assert tracker.restore_rate().result(30) == 60
    finally:
        tracker.stop()
    tracker.stop()
    time.sleep(0.05)  # A sample may have been on its way.
    received = feed.received
    time.sleep(0.1)
    samples = np.concatenate([block for block, _ in blocks])
    assert samples.shape == (received, len(SAMPLE_COLUMNS))

    time_us = samples[:, 0]
    assert time_us[0] > began_us - 20_000
    assert all(block[-1, 0] <= arrival_us + 20_000 for block, arrival_us in blocks)
    assert (np.diff(time_us) > 0).all()
    assert np.median(np.diff(time_us)) == pytest.approx(1e6 / 60, rel=0.02)
    columns = dict(zip(SAMPLE_COLUMNS, samples.T, strict=True))
    assert all(set(columns[flag]) <= {0, 1} for flag in columns if flag.endswith("_valid"))
    for eye in ("left", "right"):
        seen = columns[f"{eye}_point_valid"] == 1
        assert seen.any()
        assert (abs(feed.gaze_px(samples[seen], eye) - (960, 540)) < (1200, 800)).all()
        pupil_mm = columns[f"{eye}_pupil_mm"][columns[f"{eye}_pupil_valid"] == 1]
        assert ((pupil_mm > 1) & (pupil_mm < 9)).all()
    assert list(feed.notices) == []


def calibrate(calibrator, points):
    if isinstance(calibrator, SelfCalibrator):
        return calibrator.calibrate(points).result(30)
    calibrator.begin().result(30)
    assert all(calibrator.collect(point).result(30) for point in points)
    computed = calibrator.compute().result(30)
    calibrator.end().result(30)
    return computed
