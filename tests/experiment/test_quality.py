import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.experiment.quality.accuracy_and_precision import Quality, gaze_quality
from gazelab.experiment.quality.calibration_result import CalibrationResult, Measurement
from gazelab.geometry import Screen
from gazelab.protocols.schema.procedure import CalibrationSettings

SCREEN = Screen(1920, 1080, 528, 297, 650)
CENTRE = 960, 540


def test_figures_match_etdqualitizer(data):
    expected = pd.read_csv(data / "validation" / "expected.csv")
    files = {name: pd.read_csv(data / "validation" / name, sep="\t") for name in set(expected.file)}
    assert len(expected) == 36
    for name, eye, target, *figures in expected.itertuples(index=False):
        rows = files[name][files[name].target_id == target]
        gaze_px = rows[[f"{eye}_x", f"{eye}_y"]].to_numpy() + CENTRE
        target_px = tuple(rows[["tar_x", "tar_y"]].to_numpy()[0] + CENTRE)
        assert gaze_quality(gaze_px, target_px, SCREEN) == pytest.approx(figures, abs=1e-4)


def test_a_case_worked_on_paper():
    one_degree_px = 650 * math.tan(math.radians(1)) * 1920 / 528
    gaze_px = np.array([(960, 540), (960 + one_degree_px, 540), (np.nan, np.nan)] * 5)
    assert gaze_quality(gaze_px, CENTRE, SCREEN) == pytest.approx((0.5, 1, 0.5, 100 / 3))


def test_samples_that_never_arrived_count_as_lost():
    assert gaze_quality(np.array([CENTRE] * 30), CENTRE, SCREEN, expected=60).loss_percent == 50
    assert gaze_quality(np.empty((0, 2)), CENTRE, SCREEN) == (None, None, None, 100)


@given(st.lists(st.tuples(st.floats(-500, 2500), st.floats(-500, 1500)), min_size=2, max_size=30))
def test_mirroring_and_reversing_change_nothing(points):
    gaze_px, target_px = np.array(points), (400, 300)
    mirrored = gaze_quality((1920, 1080) - gaze_px[::-1], (1520, 780), SCREEN)
    assert gaze_quality(gaze_px, target_px, SCREEN) == pytest.approx(mirrored, abs=1e-5)


def test_one_bad_point_is_not_hidden_by_a_good_mean():
    measurements = tuple(
        Measurement(point, "left", CENTRE, Quality(off_deg, 0.1, 0.1, 0))
        for point, off_deg in enumerate([0.2, 0.2, 2.6, 0.2], 1)
    )
    concerns = CalibrationResult(1, measurements).concerns(["left"], CalibrationSettings())
    assert concerns == ["left eye 2.60° off at validation point 3"]
