"""Where a fixation starts, which saccades count, and loss between every few samples."""

import numpy as np
import pytest

from gazelab.analysis import detect_fixations
from gazelab.errors import GazelabError

METHODS = "adaptive", "tobii-ivt", "idt"


def test_a_fixation_from_the_landing_takes_in_the_wobble_and_keeps_its_place():
    time_s = np.arange(500) / 500
    after_s = (time_s - 0.44).clip(0)
    wobble_deg = 1.2 * np.exp(-after_s / 0.015) * np.sin(2 * np.pi * after_s / 0.025)
    x_deg = np.interp(time_s, [0.4, 0.44], [0, 10]) + wobble_deg
    settled, landed = (
        detect_fixations(time_s, x_deg, 0 * x_deg, start=start) for start in ("settled", "Landing")
    )
    assert landed["onset_s"].tolist() == pytest.approx([0, 0.443], abs=0.004)
    assert settled["onset_s"][1] > 0.46
    same = ["last_sample", "x_deg", "y_deg"]
    assert landed[same].equals(settled[same])


@pytest.mark.parametrize("method", METHODS[:2])
@pytest.mark.parametrize(("least_deg", "places"), [(0, [0, 0.8, 6, 6]), (1, [0.4, 6, 6])])
def test_small_saccades_are_ignored_and_blinks_are_not(method, least_deg, places):
    x_deg = np.repeat([0, 0.8, 6, np.nan, 6], [100, 100, 100, 50, 100])
    time_s = np.arange(len(x_deg)) / 300
    found = detect_fixations(time_s, x_deg, 0 * x_deg, method=method, min_saccade_deg=least_deg)
    assert found["x_deg"].tolist() == pytest.approx(places, abs=0.02)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(12))
def test_conventions_only_grow_fixations_and_never_make_them_overlap(method, seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 60, 30)
    x_deg = np.repeat(random.normal(0, 1.5, 30).cumsum(), lengths)
    x_deg += random.normal(0, random.choice([0, 0.02, 0.2]), len(x_deg))
    x_deg[np.repeat(random.random(30) < 0.15, lengths) | (random.random(len(x_deg)) < 0.03)] = (
        np.nan
    )
    gaze = np.arange(len(x_deg)) / random.choice([30, 60, 250]), x_deg, 0 * x_deg
    plain = detect_fixations(*gaze, method=method)
    found = detect_fixations(*gaze, method=method, start="landing", min_saccade_deg=1)
    first, last = found["first_sample"].to_numpy(), found["last_sample"].to_numpy()
    assert (first[1:] > last[:-1]).all()
    assert np.isfinite([x_deg[first], x_deg[last], found["x_deg"]]).all()
    holder = last.searchsorted(plain["last_sample"])
    assert (first[holder] <= plain["first_sample"]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "landed"}, "one of: settled, landing"),
        *(({"min_saccade_deg": v}, "degrees from 0 to 5") for v in (-1, 40, np.nan, "1")),
    ],
)
def test_a_convention_that_cannot_be_is_refused(options, message):
    with pytest.raises(GazelabError, match=message):
        detect_fixations([], [], [], **options)


@pytest.mark.parametrize(("rate_hz", "every", "count"), [(120, 3, 0), (120, 4, 1), (60, 3, 1)])
def test_tobii_ivt_needs_enough_samples_in_a_row_for_a_speed(rate_hz, every, count):
    x_deg = np.where(np.arange(120) % every, 0, np.nan)
    found = detect_fixations(np.arange(120) / rate_hz, x_deg, x_deg, method="tobii-ivt")
    assert len(found) == count
