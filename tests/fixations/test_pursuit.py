import numpy as np
import pytest

from gazelab.analysis import classify_samples, detect_fixations
from gazelab.analysis.fixations import eye_movements
from gazelab.errors import GazelabError
from gazelab.geometry import Screen
from gazelab.session.gaze import Gaze
from tests.fixations.following import (
    circular,
    lagging,
    pursuit,
    recorded,
    rest,
    reversing,
    saccade,
    straight,
    zigzag,
)
from tests.fixations.simulate import noise, scanpath

SCREEN = Screen(1920, 1080, 528, 297, 700)
PX_PER_MM = 1920 / 528
METHODS = ["adaptive", "tobii-ivt", "idt"]
TRACKERS = [(30, 0.1), (60, 0), (60, 0.1), (120, 0.3), (500, 0.02), (1000, 0.5), (2000, 0.02)]


def between_fixations(*events):
    return [rest(0.5), saccade(-4), *events, saccade(-6j), rest(0.5)]


def share(labels, truth, kind, called=None):
    return np.mean(labels[truth == kind] == (called or kind))


def px_of(deg, middle):
    return middle + np.tan(np.radians(deg)) * 700 * PX_PER_MM


def table_of(time_s, x, y, **options):
    gaze = Gaze(time_s, {"left": np.column_stack([px_of(x, 960), px_of(y, 540)])}, {})
    return eye_movements(gaze, SCREEN, pursuit=True, **options)


@pytest.mark.parametrize(("rate_hz", "noise_deg"), TRACKERS)
@pytest.mark.parametrize("speed", [2, 5, 15, 40])
@pytest.mark.parametrize("path", [straight, circular, reversing, zigzag])
def test_pursuit_of_any_speed_and_path(path, speed, rate_hz, noise_deg):
    *gaze, truth = recorded(between_fixations(pursuit(path(speed), 3)), rate_hz, noise_deg)
    labels = classify_samples(*gaze)
    swings_within_the_noise = (
        speed == 2 and noise_deg**2 / rate_hz > 1e-4 and path in (reversing, zigzag)
    )
    if not swings_within_the_noise:
        assert share(labels, truth, "pursuit") > 0.88
    assert np.isin(labels[truth == "pursuit"], ["pursuit", "fixation"]).mean() > 0.88
    assert share(labels, truth, "fixation") > 0.85


@pytest.mark.parametrize("rate_hz", [60, 250, 1000])
@pytest.mark.parametrize("speed", [15, 40])
def test_catch_up_saccades_part_a_pursuit_and_are_left_out_of_its_speed(rate_hz, speed):
    *gaze, _ = recorded([rest(0.4), saccade(-20), *lagging(straight(speed, 0), 1.2)], rate_hz)
    table = table_of(*gaze)
    assert table.kind.tolist() == ["fixation", *["saccade", "pursuit"] * 3]
    assert table.speed_deg_s[2::2].tolist() == pytest.approx([0.75 * speed] * 3, rel=0.05)


@pytest.mark.parametrize("speed", [20, 40, 60])
def test_a_brief_fast_pursuit_is_no_saccade(speed):
    *gaze, truth = recorded(between_fixations(pursuit(straight(speed), 0.22)), 500)
    assert share(classify_samples(*gaze), truth, "pursuit") > 0.7


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("speed", [3, 10, 25])
def test_pursuit_may_start_and_stop_without_a_saccade(method, speed):
    *gaze, _ = recorded([rest(1), pursuit(straight(speed), 1), rest(1)], 120)
    table = table_of(*gaze, method=method)
    looks = table[table.kind != "saccade"]
    assert looks.kind.tolist() == ["fixation", "pursuit", "fixation"]
    assert looks.onset_s.tolist() == pytest.approx([0, 1, 2], abs=0.08)


@pytest.mark.parametrize(("rate_hz", "noise_deg"), [*TRACKERS, (60, 0.5)])
def test_still_viewing_and_slow_drift_are_fixation(rate_hz, noise_deg):
    path = scanpath(rate_hz)
    x, y = (path.deg + noise(len(path.deg), noise_deg)).T
    assert np.mean(classify_samples(path.time_s, x, y) == "pursuit") < 0.05
    *gaze, truth = recorded([rest(20, drift_deg_s=0.3)], rate_hz, noise_deg)
    assert share(classify_samples(*gaze), truth, "fixation") > 0.85


def test_fixations_are_those_that_are_found_without_pursuit():
    path = scanpath(500)
    x, y = (path.deg + noise(len(path.deg), 0.03)).T
    table, still = table_of(path.time_s, x, y), detect_fixations(path.time_s, x, y)
    fixations = table[table.kind == "fixation"]
    assert fixations.onset_s.to_numpy() == pytest.approx(still.onset_s.to_numpy(), abs=0.02)
    assert fixations.x_px.to_numpy() == pytest.approx(px_of(still.x_deg.to_numpy(), 960), abs=1)


@pytest.mark.parametrize(
    "path", [straight(8, 0), straight(8, np.pi / 2), lambda t: 1j * reversing(8)(t)]
)
@pytest.mark.parametrize("lost_s", [0.1, 0.3])
def test_pursuit_goes_on_after_a_blink(path, lost_s):
    time_s, x, y, _ = recorded([pursuit(path, 2.4)], 120, 0.05)
    closed = (time_s >= 1.1) & (time_s < 1.1 + lost_s)
    x[closed] = np.nan
    labels = classify_samples(time_s, x, y)
    assert set(labels[closed]) == {"blink"}
    assert np.mean(labels[~closed] == "pursuit") > 0.95


def test_the_lid_is_not_pursued():
    time_s, x, y, _ = recorded([rest(2)], 500)
    y += 10 * np.exp(-abs(time_s - 1.15) / 0.07) * (time_s > 1.15)
    y[(time_s > 1) & (time_s <= 1.15)] = np.nan
    labels = classify_samples(time_s, x, y)
    assert "pursuit" not in labels
    assert set(labels[time_s > 1.6]) == {"fixation"}


@pytest.mark.parametrize("fault", ["jitter", "rounded", "dropped", "flicker", "polled", "epoch"])
def test_irregular_recordings(fault):
    time_s, x, y, truth = recorded(between_fixations(pursuit(circular(12), 3)), 300, 0.05)
    random, kept = np.random.default_rng(0), np.arange(len(time_s))
    if fault == "jitter":
        time_s = np.sort(time_s + random.normal(0, 0.001, len(kept)))
    elif fault == "rounded":
        time_s = time_s.round(2)
    elif fault == "dropped":
        kept = kept[random.random(len(kept)) > 0.1]
    elif fault == "flicker":
        x[random.random(len(kept)) < 0.2] = np.nan
    elif fault == "polled":
        x, y = x[kept // 5 * 5], y[kept // 5 * 5]
    else:
        time_s = time_s + 1.7e9
    labels, tracked = classify_samples(time_s[kept], x[kept], y[kept]), ~np.isnan(x[kept])
    assert set(labels[~tracked]) <= {"lost"}
    for kind in ("pursuit", "fixation"):
        assert share(labels[tracked], truth[kept][tracked], kind) > 0.88


def test_a_pursuit_hours_into_a_recording_is_measured_as_well():
    _, x, y, _ = recorded(between_fixations(pursuit(straight(10), 1)), 60)
    x, y = (np.r_[np.full(3 * 3600 * 60, np.nan), axis] for axis in (x, y))
    table = table_of(np.arange(len(x)) / 60, x, y)
    assert table.speed_deg_s.dropna().tolist() == pytest.approx([10], rel=0.02)


def test_a_row_says_where_a_pursuit_went():
    *gaze, _ = recorded(
        [rest(0.5), saccade(-5), pursuit(straight(10, 0), 1), saccade(3), rest(0.5)], 500
    )
    _, there, followed, on, _ = table_of(*gaze).itertuples()
    assert followed.kind == "pursuit"
    places = [followed.start_x_px, followed.x_px, followed.end_x_px]
    assert places == pytest.approx(px_of(np.array([-5, 0, 5]), 960), abs=12)
    assert [followed.start_y_px, followed.end_y_px] == pytest.approx([540, 540], abs=2)
    assert (there.end_x_px, on.start_x_px) == (followed.start_x_px, followed.end_x_px)
    amplitudes = [there.amplitude_deg, followed.amplitude_deg, on.amplitude_deg]
    assert amplitudes == pytest.approx([5, 10, 3], abs=0.3)


def test_a_full_circle_has_a_speed_but_no_amplitude():
    *gaze, _ = recorded([pursuit(circular(4 * np.pi, radius=4), 2)], 120)
    (row,) = table_of(*gaze).itertuples()
    assert row.speed_deg_s == pytest.approx(4 * np.pi, rel=0.05)
    assert row.amplitude_deg < 0.3


def test_small_saccades_join_pursuits_but_not_a_fixation_to_one():
    *gaze, _ = recorded([rest(0.5), saccade(1), *lagging(straight(10, 0), 1.6)], 500)
    assert (table_of(*gaze).kind == "pursuit").sum() == 4
    table = table_of(*gaze, min_saccade_deg=2)
    assert table.kind.tolist() == ["fixation", "saccade", "pursuit"]
    assert table.speed_deg_s[2] == pytest.approx(7.5, rel=0.05)


def test_a_pursuit_can_start_at_the_landing():
    *gaze, truth = recorded([rest(0.5), saccade(8), pursuit(straight(10), 1)], 120, 0.15)
    settled, landed = (table_of(*gaze, start=start).onset_s[2] for start in ("settled", "landing"))
    assert landed < settled - 0.015
    assert landed == pytest.approx(gaze[0][truth == "pursuit"][0], abs=0.017)


@pytest.mark.parametrize("seed", range(60))
def test_rows_and_labels_agree_on_any_gaze(seed):
    random = np.random.default_rng(seed)
    events = []
    for _ in range(random.integers(1, 15)):
        duration_s, way = (
            random.uniform(0.02, 0.8),
            straight(random.uniform(1, 50), random.uniform(0, 7)),
        )
        events.append(
            [rest(duration_s), pursuit(way, duration_s / 2), saccade(way(0.2))][random.integers(3)]
        )
    time_s, x, y, _ = recorded(
        events, random.choice([10, 30, 60, 250, 1200]), random.choice([0, 0.05, 0.5]), seed
    )
    x, y = (30 * np.sin(axis / 30) for axis in (x, y))
    for start in random.integers(len(x), size=random.integers(5)):
        x[start : start + random.integers(len(x) // 8 + 1)] = np.nan
    options = {
        "method": random.choice(METHODS[::2]),
        "start": random.choice(["settled", "landing"]),
        "min_saccade_deg": random.choice([0, 1.5]),
    }
    labels, table = classify_samples(time_s, x, y, **options), table_of(time_s, x, y, **options)
    rows = table[table.kind != "blink"]
    assert (rows.first_sample.to_numpy()[1:] > rows.last_sample.to_numpy()[:-1]).all()
    assert np.isfinite(rows[["x_px", "start_x_px", "end_y_px", "duration_s"]]).all(axis=None)
    assert (rows.speed_deg_s.notna() == (rows.kind == "pursuit")).all()
    expected = np.full(len(x), "other", object)
    for row in rows.itertuples():
        expected[row.first_sample : row.last_sample + 1] = row.kind
    tracked = ~np.isnan(x)
    assert set(labels[~tracked]) <= {"lost", "blink"}
    assert (
        np.where(labels == "blink", "other", labels)[tracked].tolist() == expected[tracked].tolist()
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rate_hz", [30, 1000])
@pytest.mark.parametrize("length", [0, 1, 2, 3, 5, 9, 70, 200])
def test_tiny_and_all_lost_input(length, rate_hz, method):
    time_s, zeros, lost = np.arange(length) / rate_hz, np.zeros(length), np.full(length, np.nan)
    options = {"method": method, "start": "landing", "min_saccade_deg": 1}
    assert classify_samples(time_s, lost, lost, **options).tolist() == ["lost"] * length
    labels = classify_samples(time_s, zeros, zeros, **options)
    assert len(labels) == length
    assert set(labels) <= {"fixation", "other"}
    assert table_of(time_s, lost, lost, **options).speed_deg_s.empty


def test_bad_input_is_named():
    with pytest.raises(GazelabError, match="3, 2 and 3 values"):
        classify_samples([0, 0.1, 0.2], [0, 0], [0, 0, 0])
    with pytest.raises(GazelabError, match="in seconds"):
        classify_samples(np.arange(50) * 2, np.zeros(50), np.zeros(50))
