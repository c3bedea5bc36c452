"""Curves, bands and clusters, against values that are worked out another way."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.time_course_check import simulated
from gazelab.analysis import analyze
from gazelab.analysis.time_course.bins import Stretches, binned
from gazelab.analysis.time_course.clusters import cluster_test
from gazelab.analysis.time_course.curves import Curves, band
from gazelab.analysis.time_course.sentences import time_course_methods
from tests.analysis.lab_trials import LOST, ON_LEFT, ON_RIGHT, answer, pair, shown, trial
from tests.analysis.pupils import add_pupils, widening
from tests.studies import add_session, make_study


def draw(seed=0):
    return np.random.default_rng(seed)


def of_cells(*cells, within):
    """One curve for each participant and cell."""
    cell = np.repeat(range(len(cells)), [len(each) for each in cells])
    who = (
        np.concatenate([np.arange(len(each)) for each in cells]) if within else np.arange(len(cell))
    )
    return Curves(np.vstack(cells), who, 0 * who, cell)


def test_bins_are_the_means_of_their_milliseconds():
    random = draw()
    edges_ms = np.sort(random.choice(np.arange(-300, 900), 40, replace=False))
    values = np.where(random.random(39) < 0.3, np.nan, random.normal(size=39))
    each_ms = pd.Series(values.repeat(np.diff(edges_ms)), range(edges_ms[0], edges_ms[-1]))
    expected = each_ms.groupby(each_ms.index // 50).mean().reindex(range(-3, 20))
    stretches = Stretches(np.ones(39, int), edges_ms[:-1] / 1e3, edges_ms[1:] / 1e3, values)
    found = binned(stretches, 2, range(-3, 20), 0.05)
    assert found[1] == pytest.approx(expected.to_numpy(), nan_ok=True)
    assert np.isnan(found[0]).all()


def test_a_band_of_one_scene_is_students_interval_over_participants():
    values, who = draw().normal(size=(12, 3)), np.array([0] * 7 + [1, 2, 3, 4, 5])
    found = band(Curves(values, who, 0 * who, 0 * who), 0, 0.9)
    means = pd.DataFrame(values).groupby(who).mean()
    low, high = stats.ttest_1samp(means, 0).confidence_interval(0.9)
    assert np.array([found.low, found.high]) == pytest.approx(np.array([low, high]))
    assert (found.participants.tolist(), found.trials.tolist()) == ([6] * 3, [12] * 3)


def test_p_is_that_of_going_through_every_change_of_sign():
    differences = draw(3).normal(0, 1, (8, 12)) + np.repeat([0, 1.2, 0], 4)

    def largest(values):
        t, mass, masses = stats.ttest_1samp(values, 0).statistic, 0, [0]
        for each in t * (abs(t) > stats.t.ppf(0.975, 7)):
            mass = mass + each if mass * each > 0 else each
            masses.append(abs(mass))
        return max(masses)

    chance = [largest(differences * np.c_[list(signs)]) for signs in product((1, -1), repeat=8)]
    curves = of_cells(differences, 0 * differences, within=True)
    test = cluster_test(curves, (1, -1), 20_000, draw())
    best = max(test.clusters, key=lambda each: abs(each.mass))
    assert (test.design, best.mass) == ("within", pytest.approx(chance[0]))
    assert best.p_value == pytest.approx(np.mean(np.array(chance) >= chance[0] - 1e-9), abs=0.005)


def test_between_participants_the_mass_is_of_welchs_t():
    a, b = draw().normal(6, 2, (5, 4)), draw(1).normal(0, 1, (9, 4))
    test = cluster_test(of_cells(a, b, within=False), (1, -1), 999, draw())
    (cluster,) = test.clusters
    assert cluster.mass == pytest.approx(stats.ttest_ind(a, b, equal_var=False).statistic.sum())
    assert (test.design, cluster.difference) == ("between", pytest.approx(a.mean() - b.mean()))


def test_an_interaction_is_the_difference_of_differences():
    cells = draw().normal(0, 0.1, (4, 6, 5)) + np.array([3, 1, 5, 4])[:, None, None]
    curves = of_cells(*cells, within=True)
    mixed = replace(curves, participant=curves.participant + 6 * (curves.cell // 2))
    for design, each in (
        ("within", curves),
        ("mixed", mixed),
        ("between", of_cells(*cells, within=False)),
    ):
        test = cluster_test(each, (1, -1, -1, 1), 199, draw())
        assert (test.design, test.clusters[0].difference) == (design, pytest.approx(1, abs=0.1))


def test_unlike_scenes_are_not_taken_for_an_effect():
    random, counts = draw(), np.zeros(3)
    for _ in range(60):
        null, real = (simulated(random, "nested", 16, 16, effect=size) for size in (0, 1.5))
        for n, curves in enumerate((null, replace(null, item=0 * null.item), real)):
            counts[n] += any(
                c.p_value <= 0.05 for c in cluster_test(curves, (1, -1), 99, random).clusters
            )
    assert counts[0] <= 6
    assert counts[1] >= 20
    assert counts[2] >= 50


def test_too_little_data_gets_a_reason():
    values = draw().normal(size=(2, 6, 4))
    assert (
        "3 participants"
        in cluster_test(of_cells(*values[:, :2], within=True), (1, -1), 9, draw()).reason
    )
    curves = of_cells(*values, within=True)
    assert "2 scenes" in cluster_test(replace(curves, item=curves.cell), (1, -1), 9, draw()).reason
    nothing = replace(curves, values=curves.values * np.nan)
    assert "3 participants" in cluster_test(nothing, (1, -1), 9, draw()).reason
    assert cluster_test(of_cells(*values[:, :3], within=False), (1, -1), 9, draw()).least_p == 0.1


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Everybody looks right, and then left from 0.5 s before they answer, if the load is high."""
    by_load = {"by": "load", "levels": ["high", "low"], "item": "none"}
    looks = {"measure": "dwell_s", "area": "left", **by_load}

    def edit(protocol):
        protocol["comparisons"] = {}
        protocol["analysis"]["time_course"] = {"bin_s": 0.1}
        protocol["effects"] = {
            "onset": looks,
            "response": {**looks, "align": "response"},
            "sides": {
                "measure": "dwell_s",
                "by": "area",
                "levels": ["left", "right"],
                "item": "none",
            },
            "pupil": {"measure": "pupil_change", **by_load},
            "loss": {"measure": "loss_percent", **by_load},
            "typo": {**looks, "by": "lode"},
        }

    study = make_study(tmp_path_factory.mktemp("study"), "free-viewing", edit=edit)
    rts_s = {1: 1, 2: 2, 3: 1, 4: 2}
    trials, gaze = [], {}
    for n, rt_s in rts_s.items():
        images = [replace(each, offset_us=each.onset_us + rt_s * 10**6) for each in pair(n)]
        trials.append(trial(n, images, answer(n, "f", rt_s), load="high" if n < 3 else "low"))
        gaze[n] = [(-0.5, ON_RIGHT), *[(rt_s - 0.5, ON_LEFT)] * (n < 3)]
    gaze[2][1:1] = [(0.6, LOST), (1.0, ON_RIGHT)]
    for who in range(8):

        def size(n, time_s, who=who):
            by_mm = (0.1 + who / 100) * (n < 3) + (-1) ** (n + who) / 100
            return 3 + who / 4 + widening(time_s, by_mm)

        for n in (3, 4):
            gaze[n][1:] = [(0.2, LOST), (draw(n * who).uniform(0.3, 0.5), ON_RIGHT)]
        add_pupils(study, f"P{who}", trials, size, looks=gaze)
    return analyze(study, quick=True)


def course(results, effect, level):
    return (
        results.time_course.set_index(["effect", "level"])
        .sort_index()
        .loc[effect, level]
        .set_index("time_s")
    )


def test_ended_trials_and_lost_gaze_are_no_looks_elsewhere(results):
    high = course(results, "onset", "high").loc[[0.25, 0.75, 1.25, 1.75]]
    assert high["value"].tolist() == [0, 1, 0, 1]
    assert high["n_trials"].tolist() == [16, 8, 8, 8]
    assert high["n_participants"].tolist() == [8] * 4


def test_from_the_response_trials_of_any_length_line_up(results):
    high = course(results, "response", "high")
    assert high.index[[0, -1]].tolist() == [-1.95, -0.05]
    assert (high.loc[-0.45:, "value"] == 1).all()
    assert (high.loc[:-0.55, "value"].dropna() == 0).all()
    cluster = results.clusters.set_index("effect").loc["response"]
    assert (cluster["start_s"], cluster["end_s"], cluster["align"]) == (-0.5, 0, "response")
    assert cluster["p_value"] == pytest.approx(2 / 2**8, abs=0.005)
    assert cluster["p_adjusted"] == pytest.approx(4 * cluster["p_value"])


def test_two_areas_of_one_trial(results):
    left, right = (course(results, "sides", level)["value"] for level in ("left", "right"))
    assert (left + right).to_numpy() == pytest.approx(1)


def test_the_pupil_follows_what_was_planted(results):
    high = course(results, "pupil", "high")
    assert high["value"].to_numpy() == pytest.approx(widening(high.index, 0.135), abs=0.003)
    assert (high["unit"].iloc[0], high["n_trials"].iloc[0]) == ("mm", 16)


def test_the_files_and_the_methods(results):
    clusters = pd.read_csv(results.folder / "clusters.csv")
    assert clusters["effect"].unique().tolist() == ["onset", "response", "sides", "pupil", "typo"]
    assert "lode is not a column" in clusters["note"].iloc[-1]
    assert len(pd.read_csv(results.folder / "time_course.csv")) == 4 * 2 * 20
    text = time_course_methods(results.study.protocol.analysis.time_course, results.clusters)
    assert "bins of 100 ms from the onset or the response" in text


@pytest.mark.parametrize("has_onsets", [True, False])
def test_ready_fixations_need_their_onsets(tmp_path, has_onsets):
    effect = {
        "measure": "dwell_s",
        "area": "vehicles",
        "by": "answer_glasses",
        "levels": ["yes", "no"],
    }
    study = make_study(
        tmp_path, "free-viewing", edit=lambda p: p.update(effects={"Looks": effect}, comparisons={})
    )

    def looks(cell, first):
        box = next(iter(study.scenes[cell.scene].areas.values())).rectangle
        on, off = (box.left_px + 5, box.top_px + 5, 0.5), (2, 2, 0.5)
        return [on, off] if first else [off, on]

    for who, glasses in enumerate(["yes", "no"] * 2):
        imported = {"runs": [{"format": "table", "has_onsets": has_onsets}]}
        own = lambda cell, glasses=glasses: looks(cell, glasses == "yes")  # noqa: E731
        add_session(study, f"P{who}", "all", own, answers={"glasses": glasses}, imported=imported)
    results = analyze(study, quick=True)
    if has_onsets:
        assert course(results, "Looks", "yes")["value"].round(3).tolist() == [1] * 10 + [0] * 10
    assert ("3 participants" if has_onsets else "with onsets") in results.clusters["note"].item()


def test_a_window_follows_the_pupil_past_the_response(tmp_path):
    def edit(protocol):
        effect = {"measure": "pupil_change", "by": "load", "levels": ["high", "low"]}
        protocol.update(effects={"pupil": effect}, comparisons={})
        protocol["analysis"]["time_course"] = {"align": "response", "window_s": [-0.5, 1.5]}

    study = make_study(tmp_path, "free-viewing", edit=edit)
    rts_s = {1: 1, 2: 2.5}
    trials = [
        trial(n, [shown(n, "s01", duration_s=1)], answer(n, "f", rt_s), load="high")
        for n, rt_s in rts_s.items()
    ]
    # As another program logs one: 1 s is its reaction time, but it stands at the trial's end.
    trials += [trial(3, [shown(3, "s01")], answer(3, "f", 1, after_s=1), load="high")]
    add_pupils(study, "A", trials, lambda n, t: 4 + widening(t - rts_s.get(n, 1), 0.2))
    high = course(analyze(study, quick=True), "pupil", "high")
    assert (len(high), set(high["n_trials"])) == (40, {2})
    assert high["value"].to_numpy() == pytest.approx(widening(high.index, 0.2), abs=0.005)
