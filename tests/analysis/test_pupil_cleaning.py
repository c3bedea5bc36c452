"""From two eyes' raw pupil sizes to one trace, against the trace that they were made from."""

import numpy as np
import pytest

from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.pupil.cleaning import clean_pupil
from gazelab.protocols.schema.pupil import PupilSettings


def true_mm(time_s):
    return 4 + 0.3 * np.sin(time_s)


def recorded(rate_hz, seed=0):
    """Eyes of two sizes, with noise, spikes, dropouts, and a blink with its lid every 4 s."""
    draw, time_s = np.random.default_rng(seed), np.arange(30 * rate_hz) / rate_hz
    from_blink_s, eyes = abs(time_s % 4 - 2), {}
    for eye, offset_mm in (("left", 0.2), ("right", -0.2)):
        mm = true_mm(time_s) + offset_mm + draw.normal(0, 0.005, len(time_s))
        mm *= np.interp(from_blink_s, (0.1, 0.15), (0.5, 1))
        mm[draw.random(len(mm)) < 0.005] += 1
        mm[(from_blink_s < 0.1) | (draw.random(len(mm)) < 0.1)] = np.nan
        eyes[eye] = mm.round(2)
    return time_s, eyes


def cleaned(time_s, eyes, unit="mm", **settings):
    return clean_pupil(SampleClock.of(time_s), eyes, unit, PupilSettings(**settings))


@pytest.mark.parametrize("rate_hz", [30, 60, 300, 1200])
@pytest.mark.parametrize("skipped", [False, True])
def test_blinks_and_spikes_leave_no_mark(rate_hz, skipped):
    time_s, eyes = recorded(rate_hz)
    if skipped:
        arrived = np.isfinite(eyes["left"]) | np.isfinite(eyes["right"])
        time_s, eyes = time_s[arrived], {eye: mm[arrived] for eye, mm in eyes.items()}
    clean = cleaned(time_s, eyes)
    inner = (clean.time_s > 0.5) & (clean.time_s < 29)
    assert abs(clean.size - true_mm(clean.time_s))[inner].max() < 0.025
    assert 0.07 < 1 - clean.measured[inner].mean() < 0.17


def test_the_mean_does_not_jump_when_an_eye_drops_out():
    time_s, eyes = recorded(60)
    eyes["right"][(time_s > 7) & (time_s < 13)] = np.nan
    assert np.nanmax(abs(cleaned(time_s, eyes).size - true_mm(time_s))[:-60]) < 0.025


def test_eyes_that_are_never_seen_together_do_not_alternate():
    time_s = np.arange(600) / 60
    left, right = np.where(time_s < 5, 4.2, np.nan), np.where(time_s < 5, np.nan, 3.8)
    assert cleaned(time_s, {"left": left, "right": right}).size == pytest.approx(4)


@pytest.mark.parametrize("skipped", [False, True])
def test_a_long_gap_stays_lost(skipped):
    time_s = np.arange(1000) / 100
    gap = (time_s >= 4) & (time_s < 6)
    arrived = ~(gap & skipped)
    clean = cleaned(time_s[arrived], {"left": np.where(gap, np.nan, 4)[arrived]})
    assert np.isnan(clean.size[abs(clean.time_s - 5) < 1]).all()
    assert clean.size[abs(clean.time_s - 5) > 1.1] == pytest.approx(4)


@pytest.mark.parametrize("rate_hz", [60, 1200])
def test_the_light_reflex_of_a_quiet_tracker_is_no_artefact(rate_hz):
    time_s = np.arange(20 * rate_hz) / rate_hz
    mm = (5 - np.tanh((time_s - 10) / 0.2)).round(2)
    assert cleaned(time_s, {"left": mm}).measured.all()


@pytest.mark.parametrize(("unit", "power"), [("diameter_au", 1), ("area_au", 2)])
def test_other_units_are_cleaned_alike_without_limits_in_mm(unit, power):
    time_s, eyes = recorded(300)
    clean = cleaned(time_s, {"left": 700 * eyes["left"] ** power}, unit)
    expected = 700 * (true_mm(time_s) + 0.2) ** power
    assert clean.size[150:-300] == pytest.approx(expected[150:-300], rel=0.01)


def test_any_pattern_of_loss_stays_within_what_was_measured():
    draw = np.random.default_rng(0)
    for _ in range(200):
        time_s = np.arange(draw.integers(2, 80)) / draw.choice([30, 60, 500])
        sizes = draw.uniform(3, 5, (2, len(time_s)))
        sizes[draw.random(sizes.shape) < draw.random()] = np.nan
        clean = cleaned(time_s, {"left": sizes[0]})
        assert np.isfinite(clean.size[clean.measured]).all()
        assert not (abs(clean.size - 4) > 1).any()
        cleaned(time_s, {"left": sizes[0], "right": sizes[1]})
