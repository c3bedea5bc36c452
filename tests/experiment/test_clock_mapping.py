"""A tracker's stamps on the session's clock, against simulated true times."""

import numpy as np
import pytest

from gazelab.experiment.trackers.clock_mapping import ClockMapping


def placed(stamp_us, arrival_us, this_computer=False):
    pairs = list(zip(stamp_us.tolist(), arrival_us.tolist(), strict=True))
    clock = ClockMapping(pairs[:75], this_computer=this_computer)
    return np.array([clock.place(*pair) for pair in pairs], float)


@pytest.mark.parametrize("drift", [-100e-6, 0, 100e-6])
def test_ten_minutes_of_delays_stalls_and_drift_stay_within_2_ms(drift):
    rng, true_us = np.random.default_rng(1), 5e9 + np.arange(90_000) * 1e6 / 150
    arrival_us = true_us + 200 + rng.exponential(4000, len(true_us))
    arrival_us[rng.integers(75, len(true_us), 20)] += rng.uniform(1e5, 3e6, 20)
    time_us = placed(true_us * (1 + drift) + 7e11, np.maximum.accumulate(arrival_us))
    print(f"at most {abs(time_us - true_us).max():.0f} µs off")
    assert abs(time_us - true_us).max() < 2000
    assert (np.diff(time_us) > 0).all()


def test_a_slow_beginning_is_made_good_without_going_back():
    true_us = np.arange(300) * 1e6 / 150
    delay_us = np.maximum(np.minimum(50_000, 700_000 - true_us), 0)
    time_us = placed(true_us + 1e9, true_us + delay_us)
    assert (np.diff(time_us) > 3000).all()
    assert abs(time_us - true_us)[150:].max() <= 1


@pytest.mark.parametrize(("this_computer", "off_us"), [(True, 0), (False, 8000)])
def test_stamps_from_the_sessions_own_clock_are_kept(this_computer, off_us):
    true_us = np.arange(100) * 10_000.0
    assert set(placed(true_us, true_us + 8000, this_computer) - true_us) == {off_us}


def test_a_stamp_that_repeats_or_lies_ahead_is_refused_and_changes_nothing():
    clock = ClockMapping([(0, 500)], this_computer=False)
    pairs = (0, 500), (0, 600), (9e9, 700), (1000, 1500)
    assert [clock.place(*pair) for pair in pairs] == [500, None, None, 1500]
