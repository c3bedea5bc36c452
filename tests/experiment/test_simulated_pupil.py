import numpy as np
import pytest

from gazelab.experiment.simulation.pupil import Pupil

TIME_S = np.arange(0, 10, 0.01)
GREY = 0.216


def change_mm(tell=lambda pupil: None, blinks=()):
    """Against a twin who is told nothing, and so has the same drift and noise."""
    twin, pupil = Pupil(1, 4, GREY), Pupil(1, 4, GREY)
    tell(pupil)
    change = pupil.measured_mm(TIME_S, blinks) - twin.measured_mm(TIME_S, ())
    return lambda start_s, end_s: change[round(100 * start_s) : round(100 * end_s), 0]


def test_it_narrows_in_light_after_a_latency_and_widens_more_slowly():
    during = change_mm(lambda pupil: (pupil.light(1, 1), pupil.light(GREY, 4)))
    narrowed_mm = during(3.9, 4).mean()
    assert during(0, 1.25) == pytest.approx(0)
    assert -0.64 * 1.2 < narrowed_mm < -0.63 * 0.8
    assert during(1.5, 1.51) / narrowed_mm == pytest.approx(1 - 1 / np.e, abs=0.01)
    assert during(5.05, 5.06) / narrowed_mm == pytest.approx(1 / np.e, abs=0.01)


def test_an_effect_has_its_whole_size_between_its_rise_and_its_fall():
    during = change_mm(lambda pupil: (pupil.evoke(0.1, 1), pupil.evoke(0, 5)))
    assert during(1.6, 5.2) == pytest.approx(0.1)
    assert during(1, 5).mean() == pytest.approx(0.09, abs=0.001)
    assert np.r_[during(0, 1.2), during(5.6, 10)] == pytest.approx(0)


def test_the_lid_spoils_the_samples_around_a_blink():
    during = change_mm(blinks=[(2, 2.15)])
    assert np.r_[during(0, 1.96), during(2.23, 10)] == pytest.approx(0)
    assert np.r_[during(1.96, 2), during(2.15, 2.22)].min() < -0.3


def test_blocks_join_up():
    whole, parts = Pupil(1, 4, GREY), Pupil(1, 4, GREY)
    for pupil in (whole, parts):
        pupil.light(0, 0.5)
        pupil.evoke(0.2, 2)
        pupil.light(1, 4.9)
    joined = np.concatenate([parts.measured_mm(each, ()) for each in np.split(TIME_S, 10)])
    assert joined == pytest.approx(whole.measured_mm(TIME_S, ()))
