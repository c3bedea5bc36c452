"""The default detector on simulated gaze, whose fixations are known."""

import numpy as np
import pytest

from gazelab.analysis.fixations import detect_fixations
from tests.fixations.simulate import noise, scanpath, steps

RATES_HZ = (30, 60, 120, 300, 1200, 2000)


def assert_recovered(table, truth, within_deg, within_s=0.06):
    """Noise may split the odd fixation, but each must be found where it was, and no other."""
    assert len(truth.places_deg) <= len(table) <= len(truth.places_deg) + 2
    nth = truth.onsets_s.searchsorted(table.onset_s + table.duration_s / 2) - 1
    assert set(nth) == set(range(len(truth.places_deg)))
    errors_deg = np.linalg.norm(table[["x_deg", "y_deg"]] - truth.places_deg[nth], axis=1)
    assert np.quantile(errors_deg, 0.9) < within_deg
    found_s = np.bincount(nth, table.duration_s)
    assert np.mean(abs(found_s - (truth.offsets_s - truth.onsets_s))) < within_s


@pytest.mark.parametrize("rate_hz", RATES_HZ)
@pytest.mark.parametrize("noise_deg", [0, 0.03, 0.3, 0.5])
def test_one_setting_serves_every_rate_and_noise(rate_hz, noise_deg):
    truth = scanpath(rate_hz)
    deg = truth.deg + noise(len(truth.deg), noise_deg)
    assert_recovered(detect_fixations(truth.time_s, *deg.T), truth, 0.02 + noise_deg)


@pytest.mark.parametrize("rate_hz", [60, 300, 1200])
def test_coloured_noise(rate_hz):
    truth = scanpath(rate_hz)
    deg = truth.deg + noise(len(truth.deg), 0.15, taps=round(0.03 * rate_hz))
    assert_recovered(detect_fixations(truth.time_s, *deg.T), truth, 0.15)


@pytest.mark.parametrize("rate_hz", [60, 300])
def test_noise_that_changes_does_not_blunt_the_quiet_part(rate_hz):
    places = [(0.6 * (nth % 2), 0) for nth in range(20)] + [(5, 5), (0, 5)] * 10
    time_s, x, y = steps(rate_hz, places)
    added = noise(len(x), 1) * np.where(time_s < 10, 0.02, 0.4)[:, None]
    table = detect_fixations(time_s, x + added[:, 0], y + added[:, 1])
    np.testing.assert_allclose(table[["x_deg", "y_deg"]], places, atol=0.3)


@pytest.mark.parametrize("rate_hz", [60, 300])
def test_saccades_slower_than_the_noise_are_found_by_their_shift(rate_hz):
    places = [(1.2 * (nth % 2), 0) for nth in range(20)]
    time_s, x, y = steps(rate_hz, places)
    added = noise(len(x), 0.35)
    table = detect_fixations(time_s, x + added[:, 0], y + added[:, 1])
    np.testing.assert_allclose(table[["x_deg", "y_deg"]], places, atol=0.3)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_pixel_rounding_is_not_movement(rate_hz):
    truth = scanpath(rate_hz)
    deg = np.round((truth.deg + noise(len(truth.deg), 0.005)) * 25) / 25
    assert_recovered(detect_fixations(truth.time_s, *deg.T), truth, 0.04)


@pytest.mark.parametrize(("rate_hz", "polled_hz"), [(30, 60), (60, 75), (60, 144), (60, 1000)])
def test_samples_repeated_by_polling_a_slower_tracker(rate_hz, polled_hz):
    truth = scanpath(rate_hz)
    deg = truth.deg + noise(len(truth.deg), 0.2)
    time_s = np.arange(0, truth.time_s[-1], 1 / polled_hz)
    latest = truth.time_s.searchsorted(time_s + 1e-9) - 1
    assert_recovered(detect_fixations(time_s, *deg[latest].T), truth, 0.2)


@pytest.mark.parametrize("rate_hz", [60, 500])
def test_a_spike_neither_splits_nor_moves_a_fixation(rate_hz):
    time_s, x, y = steps(rate_hz, [(1, 2)], each_s=1)
    x[len(x) // 2] = 30
    table = detect_fixations(time_s, x, y)
    assert table[["first_sample", "last_sample", "x_deg"]].to_numpy().tolist() == [
        [0, len(x) - 1, 1]
    ]


@pytest.mark.parametrize("rate_hz", [60, 120, 1000])
@pytest.mark.parametrize("arrived", [True, False])
def test_short_loss_is_bridged_and_counted_and_long_loss_is_not(rate_hz, arrived):
    def with_loss(loss_s):
        time_s, x, y = steps(rate_hz, [(1, 2)], each_s=2)
        x[rate_hz : rate_hz + round(loss_s * rate_hz)] = np.nan
        kept = np.isfinite(x) | arrived
        return detect_fixations(time_s[kept], x[kept], y[kept])

    short = with_loss(0.15)
    assert short.lost_samples.tolist() == [round(0.15 * rate_hz)]
    assert short.duration_s.tolist() == pytest.approx([2])
    long = with_loss(0.15 + 1 / rate_hz)
    assert long.lost_samples.tolist() == [0, 0]
    assert long.duration_s.tolist() == pytest.approx([1, 0.85 - 1 / rate_hz])


def test_loss_is_not_bridged_between_two_places():
    time_s, x, y = steps(60, [(0, 0), (1, 0)])
    x[28:32] = np.nan
    table = detect_fixations(time_s, x, y)
    assert table[["first_sample", "last_sample"]].to_numpy().tolist() == [[0, 27], [32, 59]]


@pytest.mark.parametrize("rate_hz", [60, 300])
def test_flicker(rate_hz):
    truth = scanpath(rate_hz)
    deg = truth.deg + noise(len(truth.deg), 0.1)
    deg[np.random.default_rng(0).random(len(deg)) < 0.3] = np.nan
    assert_recovered(detect_fixations(truth.time_s, *deg.T), truth, 0.1)


@pytest.mark.parametrize("rate_hz", [60, 500])
@pytest.mark.parametrize("speed_deg_s", [4, 10, 20, 40])
@pytest.mark.parametrize("noise_deg", [0, 0.03, 0.3])
def test_pursuit_is_not_a_fixation(rate_hz, speed_deg_s, noise_deg):
    time_s = np.arange(10 * rate_hz) / rate_hz
    angle = speed_deg_s * time_s / 8
    deg = 8 * np.column_stack([np.cos(angle), np.sin(angle)]) + noise(len(angle), noise_deg)
    durations_s = detect_fixations(time_s, *deg.T).duration_s
    if noise_deg > 0.1 and speed_deg_s <= 10:  # Like a row of fixations: each must be compact.
        assert (durations_s * speed_deg_s < 4.5).all()
    else:
        assert durations_s.sum() < 1


@pytest.mark.parametrize("rate_hz", [60, 500])
@pytest.mark.parametrize("noise_deg", [0.02, 0.3])
def test_a_long_stare_with_drift_is_kept(rate_hz, noise_deg):
    time_s = np.arange(10 * rate_hz) / rate_hz
    deg = 0.2 * time_s[:, None] + noise(len(time_s), noise_deg)
    table = detect_fixations(time_s, *deg.T)
    assert len(table) <= 2
    assert table.duration_s.sum() > 9.8


@pytest.mark.parametrize("rate_hz", [60, 500, 2000])
def test_a_tracker_that_follows_nothing_gives_no_fixations(rate_hz):
    x, y = np.random.default_rng(0).uniform(-20, 20, (2, 10 * rate_hz))
    assert detect_fixations(np.arange(len(x)) / rate_hz, x, y).duration_s.sum() < 0.2
