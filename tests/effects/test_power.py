"""Forecasts against the formulas of simple designs, and against simulated studies."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from gazelab.analysis.effects.estimate import estimate
from gazelab.analysis.power.claims import Claim
from gazelab.analysis.power.forecast import Forecast
from gazelab.analysis.power.of_effects import Spread, from_pilot, from_spread
from gazelab.analysis.power.outlook import Outlook
from tests.effects.simulated import Design

DESIGN = Design(participants=8, scenes=12)
SPREAD = Spread(np.sqrt(1 + 2 * 0.7**2 + 2 * 0.5**2 / 4), 0.7, 0.7, 0.5, 0.5)


def stated(design=DESIGN, difference=0.5):
    return from_spread(design.table(np.random.default_rng(0)), design.effect, difference, SPREAD)


def outlook(forecast):
    return Outlook(Claim("", forecast, 0.05, 1, "it", "So"), 0.8)


def test_cohens_sample_sizes_for_half_a_standard_deviation():
    paired = Forecast(0.5, 10, 0, 1 / 10, 0, 0)
    two_groups = Forecast(0.5, 10, 0, 4 / 10, 0, 0, participant_groups=2)
    assert (outlook(paired).needed(0), outlook(two_groups).needed(0)) == (34, 128)


@pytest.mark.parametrize(
    ("kind", "parts"),
    [
        ("within", (0.5**2 / 8, 0.5**2 / 12, 4 / 96)),
        ("between", (4 * 0.7**2 / 8, 0.5**2 / 12, 4 / 96)),
        ("scenes", (0.5**2 / 8, 4 * 0.7**2 / 12, 4 / 96)),
    ],
)
def test_a_stated_spread_gives_the_designs_known_error(kind, parts):
    found = stated(replace(DESIGN, a=kind))
    assert (found.of_participants, found.of_items, found.residual) == pytest.approx(parts, rel=1e-4)


def test_the_parts_of_a_spread_add_up_to_it():
    for spread in (Spread(2), Spread(2, participant=1.5), Spread(2, scene_slope=0)):
        parts = spread.variances()
        assert sum(v / 4 ** k.endswith("slope") for k, v in parts.items()) == pytest.approx(4)


def test_the_forecast_is_the_share_of_studies_that_find_the_effect():
    design, rng = Design(participants=16, scenes=16), np.random.default_rng(0)
    found = [estimate(design.table(rng, 0.5), design.effect).p_value < 0.05 for _ in range(80)]
    assert stated().power(16, 16, 0.05) == pytest.approx(np.mean(found), abs=0.12)


def test_scenes_cap_the_power_at_that_of_a_t_test_over_them():
    forecast = stated(difference=0.3)
    cap = stats.nct.sf(stats.t.isf(0.025, 11), 11, 0.3 / 0.5 * np.sqrt(12))
    assert forecast.power(1e7, 12, 0.05) == pytest.approx(cap, abs=1e-3)
    sentence = outlook(forecast).sentence
    assert "more participants cannot give 80% power" in sentence
    assert f"below {np.ceil(100 * cap):.0f}%" in sentence
    scenes, _, _, people = sentence.split("; ")[1].split()[:4]
    assert forecast.power(int(people), int(scenes), 0.05) >= 0.8


def test_a_larger_pilot_and_a_stated_difference_narrow_the_range():
    def width(participants, scenes, difference):
        design = Design(participants=participants, scenes=scenes)
        pilot = estimate(design.table(np.random.default_rng(1), 0.5), design.effect)
        return np.ptp(from_pilot(pilot, difference).range(24, 20, 0.05))

    assert width(40, 40, 0.5) < width(6, 12, 0.5) < width(6, 12, None)
