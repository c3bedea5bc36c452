from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.statistics_check import one_study
from gazelab.analysis import analyze, binarise, heatmap, metrics
from gazelab.analysis.statistics.contrasts import holm
from gazelab.analysis.statistics.intervals import Bootstrap, Estimate
from gazelab.analysis.statistics.permutation_test import Permutations, permutation_test
from gazelab.geometry import Screen
from tests.analysis.designs import HUMAN_ROW, add_viewers, two_scenes

pytestmark = pytest.mark.usefixtures("no_report")
SHAPE = 480, 640
SCREEN = Screen(1920, 1080, 528, 297, 1575)  # On which the scenes' pixels are those of the grid.
SIGMA_DEG = 4 / 9
SCENES = "s01", "s02", "s03", "s04"


def full_scores(results, one, other):
    """Every metric at full resolution, for two selections of the fixations."""
    sigma_px = SIGMA_DEG * results.trials["x_px_per_deg"][0]

    def blurred(rows):
        weights = rows["duration_s"] / rows.groupby("participant")["duration_s"].transform("sum")
        return heatmap(rows["x_px"], rows["y_px"], shape=SHAPE, sigma_px=sigma_px, weights=weights)

    a = blurred(one)
    b = other if isinstance(other, np.ndarray) else blurred(other)
    kinds = {"continuous": (a, b), "binary": (binarise(a), binarise(b))}
    scores = {(k, m): v for k, maps in kinds.items() for m, v in metrics.compare(*maps).items()}
    tries = [(b, one)] if b is other else [(b, one), (a, other)]
    for name in ("nss", "auc_judd"):
        values = [getattr(metrics, name)(m, rows["x_px"], rows["y_px"]) for m, rows in tries]
        scores["fixations", name] = np.mean(values)
    return scores


def assert_close(found, scores):
    for key in scores[0]:
        tolerance = {"nss": 0.12, "auc_judd": 0.025}.get(key[1], 0.015)
        assert found[key] == pytest.approx(np.mean([s[key] for s in scores]), abs=tolerance), key


def test_chance_and_ceiling_equal_brute_force_at_full_resolution(tmp_path):
    study = two_scenes(tmp_path, SHAPE[::-1], SCENES, statistics={}, sigma_deg=SIGMA_DEG)
    results = analyze(add_viewers(study, 2, screen=SCREEN))
    table = results.statistics.set_index(["comparison", "maps", "metric"]).sort_index()
    used = results.fixations.query("used")

    def rows(scene, people):
        return used[(used["scene"] == scene) & used["participant"].isin(people)]

    looking, counting = {"p0", "p2"}, {"p1", "p3"}
    mismatched = list(permutations(SCENES, 2))
    scores = [full_scores(results, rows(a, looking), rows(b, counting)) for a, b in mismatched]
    assert_close(table.loc[HUMAN_ROW, "chance"], scores)
    everyone = looking | counting
    splits = [{"p0", *others} for others in combinations(everyone - {"p0"}, 1)]
    scores = [
        full_scores(results, rows(s, a), rows(s, everyone - a)) for s in SCENES for a in splits
    ]
    assert_close(table.loc[HUMAN_ROW, "ceiling"], scores)

    centre = results.map("s01", "rgb", model="centre_bias")
    scores = [full_scores(results, rows(scene, looking), centre) for scene in SCENES]
    assert_close(table.loc["Centre", "value"], scores)
    assert_close(table.loc["Centre", "chance"], scores)  # It is the same map for every scene.
    scores = [full_scores(results, rows(scene, ["p0"]), rows(scene, ["p2"])) for scene in SCENES]
    assert_close(table.loc["Centre", "ceiling"], scores)
    assert set(table.loc["Centre", "ceiling_viewers"]) == {"1 vs 1"}
    convergence = results.convergence.query("task == 'free_viewing'").set_index(["maps", "metric"])
    assert convergence["value"]["continuous", "cc"] == pytest.approx(
        np.mean([s["continuous", "cc"] for s in scores]), abs=0.01
    )


def test_a_planted_difference_is_found_where_it_was_planted():
    table = one_study(0, planted_share=0.5).query("maps == 'continuous' and metric == 'cc'")
    found = table.loc[table["p_adjusted"] < 0.05, "comparison"]
    assert set(found) == {"Event: TD vs BU", "BU: RGB vs event", "contrast"}


def test_without_a_shared_participant_effect_the_interval_is_students():
    values = np.random.default_rng(0).normal(0.2, 1, (12, 1))
    estimate = Estimate.of(values, np.zeros((12, 50, 1)), participants=24)
    expected = stats.ttest_1samp(values[:, 0], 0)
    assert np.ravel(estimate.interval(0.9)) == pytest.approx(expected.confidence_interval(0.9))
    one_sided = stats.ttest_1samp(values[:, 0], 0, alternative="greater")
    assert estimate.p_above_zero() == pytest.approx(one_sided.pvalue)


def test_what_participants_move_in_all_scenes_widens_the_interval():
    together = np.broadcast_to(np.tile([-0.1, 0.1], 25)[None, :, None], (10, 50, 1))
    estimate = Estimate.of(np.ones((10, 1)), together, participants=24)
    assert estimate.error == pytest.approx(0.1 * np.sqrt(9 / 10))
    assert np.isnan(Estimate.of(np.ones((1, 1)), together[:1], 24).interval(0.95)).all()


def test_permutation_p_and_holm_worked_on_paper():
    regrouped = np.array([[[1, 5], [2, 5], [3, 5], [4, 5]]], float)
    p_value, corrected = permutation_test(np.array([[2.0, 5.0]]), regrouped)
    assert p_value.tolist() == corrected.tolist() == [3 / 5, 1]
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03]))
    assert adjusted == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


@given(st.integers(1, 7), st.integers(1, 7), st.integers(0, 99))
def test_the_same_people_stay_together_when_their_groups_swap_conditions(one, other, seed):
    a, b = [f"a{n}" for n in range(one)], [f"b{n}" for n in range(other)]
    draws = Permutations(a + b, 30, seed)
    first = draws.reassigned(a + b, np.repeat([0, 1], [one, other]))
    swapped = draws.reassigned(b + a, np.repeat([0, 1], [other, one]))
    assert (first.sum(1) == one).all()
    assert (np.roll(swapped, one, axis=1) == ~first).all()
    bootstrap = Bootstrap(dict.fromkeys(a, "A") | dict.fromkeys(b, "B"), 30, seed)
    assert bootstrap.weights(a).sum(1) == pytest.approx([one] * 30)


def test_someone_who_saw_both_conditions_stays_on_both_sides():
    draws = Permutations("abc", 50, 0)
    first = draws.reassigned(["a", "b", "a", "c"], np.array([0, 0, 1, 1]))
    assert (first[:, 0] != first[:, 2]).all()
    assert (first.sum(1) == 2).all()
    assert len(np.unique(first, axis=0)) == 4
