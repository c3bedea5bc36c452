"""Two eyes on a screen: fixations in pixels, saccades and blinks."""

import numpy as np
import pytest

from gazelab.analysis.fixations import eye_movements
from gazelab.analysis.fixations.movements import METHODS
from gazelab.geometry import Screen
from gazelab.session.gaze import Gaze
from tests.fixations.simulate import noise, steps

SCREEN = Screen(2000, 1000, 500, 250, 500)
every_method = pytest.mark.parametrize("method", METHODS)


def looking(places_px, rate_hz=60, each_s=1):
    time_s, x, y = steps(rate_hz, places_px, each_s)
    return time_s + 100, np.column_stack([x, y])


def rows(table, kind, *columns):
    return table.loc[table.kind == kind, list(columns)].to_numpy().tolist()


@every_method
@pytest.mark.parametrize("eye", ["left", "right", "combined"])
def test_fixations_and_the_saccades_between_them(method, eye):
    places = [[1000, 500], [1500, 500], [-3000, 9000]]
    time_s, px = looking(places)
    table = eye_movements(Gaze(time_s, {eye: px}, {}), SCREEN, method=method)
    assert table.kind.tolist() == ["fixation", "saccade", "fixation", "saccade", "fixation"]
    assert rows(table, "fixation", "x_px", "y_px") == places
    assert rows(table, "saccade", "x_px", "y_px") == places[1:]
    assert table.amplitude_deg[1] == pytest.approx(np.degrees(np.arctan(125 / 500)))
    assert table.onset_s[0] == 100
    assert table.duration_s.sum() == pytest.approx(3)


@every_method
def test_angles_are_seen_from_the_measured_eyes(method):
    time_s, px = looking([(1000, 500), (1500, 500)])
    left, right = (np.tile([x_mm, 125.0, 250], (len(px), 1)) for x_mm in (220, 280))
    left[50:70], right[:5] = np.nan, 0
    gaze = Gaze(time_s, {"left": px, "right": px}, {"left": left, "right": right})
    amplitude_deg = eye_movements(gaze, SCREEN, method=method).amplitude_deg[1]
    assert amplitude_deg == pytest.approx(np.degrees(np.arctan(125 / 250)))


@every_method
@pytest.mark.parametrize("lost", [slice(0, 20), slice(20, 45), slice(40, 60), slice(1, None, 2)])
def test_a_lost_eye_causes_no_jump(method, lost):
    time_s, px = looking([(1000, 500)])
    left, right = px - 60, px + 60
    left[lost] = np.nan
    table = eye_movements(Gaze(time_s, {"left": left, "right": right}, {}), SCREEN, method=method)
    assert rows(table, "fixation", "duration_s", "x_px", "y_px", "lost_samples") == [
        pytest.approx([1, 1000, 500, 0])
    ]


def test_an_eye_that_strays_as_it_is_lost_does_not_shift_what_follows():
    time_s, px = looking([(1000, 500), (400, 500)])
    left, right = px - 20 + noise(len(px), 2), px + 20
    left[49] += 300
    left[50:] = np.nan
    table = eye_movements(Gaze(time_s, {"left": left, "right": right}, {}), SCREEN)
    assert table.x_px.iloc[-1] == pytest.approx(400, abs=2)


def test_an_eye_that_is_hardly_ever_found_is_ignored():
    time_s, px = looking([(1000, 500)], each_s=5)
    left = np.full_like(px, np.nan)
    left[100:103] = 0
    table = eye_movements(Gaze(time_s, {"left": left, "right": px}, {}), SCREEN)
    assert rows(table, "fixation", "x_px", "y_px") == [[1000, 500]]


@every_method
@pytest.mark.parametrize("rate_hz", [60, 600])
@pytest.mark.parametrize(("loss_s", "blinks"), [(0.03, 0), (0.1, 1), (0.3, 1), (0.8, 0)])
def test_only_loss_of_a_blinks_length_is_a_blink(method, rate_hz, loss_s, blinks):
    time_s, px = looking([(1000, 500)], rate_hz, each_s=3)
    lost = round(loss_s * rate_hz)
    px[rate_hz : rate_hz + lost] = np.nan
    table = eye_movements(Gaze(time_s, {"left": px}, {}), SCREEN, method=method)
    expected = [pytest.approx([101, loss_s, lost])] * blinks
    assert rows(table, "blink", "onset_s", "duration_s", "lost_samples") == expected
    assert table.x_px.isna().sum() == blinks
    assert "saccade" not in set(table.kind)


def test_a_glimpse_of_the_pupil_does_not_make_two_blinks():
    time_s, px = looking([(1000, 500)], each_s=3)
    px[60:66] = px[67:73] = np.nan
    table = eye_movements(Gaze(time_s, {"left": px}, {}), SCREEN)
    assert rows(table, "blink", "first_sample", "last_sample") == [[60, 72]]


def test_samples_that_never_arrived_are_no_blink():
    time_s, px = looking([(1000, 500), (200, 500)])
    kept = (time_s < 100.9) | (time_s > 101.1)
    table = eye_movements(Gaze(time_s[kept], {"left": px[kept]}, {}), SCREEN)
    assert table.kind.tolist() == ["fixation", "fixation"]


@every_method
@pytest.mark.parametrize("length", [0, 1, 2, 100])
@pytest.mark.parametrize("eyes", [(), ("left",), ("left", "right")])
def test_no_gaze_gives_an_empty_table(method, length, eyes):
    px, mm = (dict.fromkeys(eyes, np.full((length, axes), np.nan)) for axes in (2, 3))
    table = eye_movements(Gaze(np.arange(length) / 60, px, mm), SCREEN, method=method)
    assert table.empty
    assert list(table) == [
        *("kind", "first_sample", "last_sample", "onset_s", "duration_s"),
        *("x_px", "y_px", "amplitude_deg", "lost_samples"),
    ]
