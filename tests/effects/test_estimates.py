"""Effects against independent values, and the reasons that take a number's place."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from gazelab.analysis import estimate_effect
from gazelab.analysis.effects.effect_tables import effect_tables
from gazelab.analysis.effects.estimate import estimate
from gazelab.analysis.effects.selection import effect_rows
from gazelab.analysis.effects.sentences import effect_cautions, effect_sentence, effects_methods
from gazelab.errors import ArgumentError
from gazelab.protocols.schema.effects import Effect
from gazelab.protocols.schema.protocol import Protocol
from tests.effects.simulated import Design
from tests.studies import make_study

SMALL = Design(participants=8, scenes=12)
A = {"measure": "y", "by": "a", "levels": ["x", "y"]}


def table_of(design=SMALL, seed=0, difference=0.5):
    return design.table(np.random.default_rng(seed), difference)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["within", "between"])
def test_without_items_it_is_the_paired_or_welchs_t_test(kind, seed):
    table = table_of(replace(SMALL, a=kind, participants=16, unbalanced=kind == "between"), seed)
    means = table.groupby(["a", "participant"])["y"].mean()
    if kind == "within":
        expected = stats.ttest_rel(means["x"], means["y"])
    else:
        expected = stats.ttest_ind(means["x"], means["y"], equal_var=False)
    found = estimate_effect(table, **A, item=None)
    assert (found.p_value, found.df) == pytest.approx((expected.pvalue, expected.df), rel=5e-3)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(), abs=2e-3)


def test_two_areas_of_a_trial_give_the_quasi_f_test_of_their_differences():
    table = table_of(replace(SMALL, a="area", slope_sd=2))
    y = table["y"].to_numpy().reshape(8, 12, 2) @ [1, -1]
    rest = y - y.mean(0) - y.mean(1)[:, None] + y.mean()
    squares = np.array(
        [12 * y.mean(1).var(ddof=1), 8 * y.mean(0).var(ddof=1), (rest**2).sum() / 77]
    )
    total = squares @ [1, 1, -1]
    found = estimate_effect(table, measure="y", by="area", levels=["x", "y"])
    assert found.difference == pytest.approx(y.mean())
    assert found.standard_error == pytest.approx(np.sqrt(total / 96), rel=1e-3)
    assert found.df == pytest.approx(total**2 / (squares**2 / [7, 11, 77]).sum(), rel=1e-2)


def test_unbalanced_data_give_the_reml_fit_of_the_whole_covariance_matrix():
    table = table_of(replace(SMALL, unbalanced=True, scenes=16, slope_sd=1), 3)
    a, y = (table["a"] == "x").to_numpy() - 0.5, table["y"].to_numpy()
    same = [np.equal.outer(*[table[name].to_numpy()] * 2) for name in ("participant", "scene")]
    parts = np.array([np.eye(len(y)), *same, *(each * np.outer(a, a) for each in same)])
    x = np.column_stack([np.ones(len(y)), a])

    def solved(variances):
        inverse = np.linalg.inv(np.tensordot(variances, parts, 1))
        information = x.T @ inverse @ x
        slopes = np.linalg.solve(information, x.T @ inverse @ y)
        left = y - x @ slopes
        logs = np.linalg.slogdet(information)[1] - np.linalg.slogdet(inverse)[1]
        return logs + left @ inverse @ left, slopes[1], np.linalg.inv(information)[1, 1] ** 0.5

    best = optimize.minimize(lambda v: solved(v)[0], np.ones(5), bounds=[(1e-6, None)] * 5).x
    found = estimate_effect(table, **A)
    assert (found.difference, found.standard_error) == pytest.approx(solved(best)[1:], abs=1e-3)


def test_an_interaction_is_the_difference_of_two_differences():
    table = table_of(replace(SMALL, a="between", b=True))
    means = table.groupby(["b", "a"])["y"].mean().to_numpy()
    found = estimate_effect(table, **A, interaction={"by": "b", "levels": ["u", "v"]})
    assert found.difference == pytest.approx(means @ [1, -1, -1, 1], abs=1e-6)
    assert list(found.levels["level"]) == ["x, u", "y, u", "x, v", "y, v"]
    assert found.sentence.startswith("The difference in y between a x and y was")


@pytest.mark.parametrize("seed", range(3))
def test_order_unit_and_the_order_of_levels_change_nothing_else(seed):
    table = table_of(replace(SMALL, unbalanced=True, scenes=16), seed)
    other = table.sample(frac=1, random_state=seed).assign(y=lambda t: 5e4 + 1000 * t["y"])
    first, second = (
        estimate_effect(table, **A),
        estimate_effect(other, **A | {"levels": ["Y", "x"]}),
    )
    assert (second.low, second.high) == pytest.approx((-1e3 * first.high, -1e3 * first.low), abs=1)


def test_a_variable_may_be_typed_as_its_column_is_headed():
    table = table_of().rename(columns={"a": "gap_s"}).assign(block_kind="main")
    typed = {"measure": "Y", "by": "Gap S", "item": "Scene", "where": {"Block kind": "Main"}}
    assert estimate_effect(table, **A | typed).p_value == estimate_effect(table_of(), **A).p_value


def test_scenes_that_differ_in_their_effect_are_no_effect():
    design, rng = Design(participants=24, scenes=6, slope_sd=1.5), np.random.default_rng(0)
    tables = [design.table(rng) for _ in range(40)]
    assert sum(estimate_effect(each, **A).p_value < 0.05 for each in tables) <= 5
    assert sum(estimate_effect(each, **A, item=None).p_value < 0.05 for each in tables) > 5


@pytest.mark.parametrize("noise", [0, 1e-9, 1e-6, 1e-4])
def test_next_to_no_residual_still_gives_the_participants_error(noise):
    table = table_of()
    table["y"] = (table["a"] == "x") * table["participant"] + noise * table["y"]
    found = estimate_effect(table, **A)
    assert (found.standard_error, found.df) == pytest.approx((stats.sem(range(8)), 7), rel=0.02)


def test_a_trials_measure_counts_once_for_all_its_areas_and_images():
    table = table_of()
    rows = [
        table.assign(presentation=number, area=area, scene=table["scene"] + 100 * number)
        for number in (1, 2)
        for area in ("sign", "car")
    ]
    once, repeated = estimate_effect(table, **A), estimate_effect(pd.concat(rows), **A)
    assert repeated.row() == pytest.approx(once.row() | {"items_are": "scene sets"})
    assert len(effect_rows(pd.concat(rows), Effect(**A))) == len(table)
    by_area = estimate_effect(pd.concat(rows), measure="y", by="area", levels=["sign", "car"])
    assert "each trial is in both levels" in by_area.reason


def test_two_images_that_share_a_trials_time_are_one_item():
    areas = table_of(replace(SMALL, a="area", slope_sd=2))
    side = areas["area"] == "y"
    images = areas.assign(presentation=1 + side, scene=areas["scene"] + 100 * side)
    claim = {"measure": "y", "by": "area", "levels": ["x", "y"]}
    found = estimate_effect(images, **claim)
    assert found.standard_error == pytest.approx(estimate_effect(areas, **claim).standard_error)
    assert ("12 scene sets" in found.sentence, found.notes) == (True, ())
    images.loc[side, "scene"] = 100 + (images["scene"] + images["participant"]) % 12
    assert "changing company" in estimate_effect(images, **claim).notes[0]


def test_a_participants_measure_counts_once():
    table = table_of(replace(SMALL, a="between"))
    ages = np.array([20, 31, 25, 44, 23, 38, 30, 29])
    found = estimate_effect(table.assign(y=ages[table["participant"]]), **A)
    expected = stats.ttest_ind(ages[::2], ages[1::2], equal_var=False)
    assert found.p_value == pytest.approx(expected.pvalue, rel=5e-3)


def test_missing_values_are_counted_by_level_and_cause():
    table = table_of()
    never = (table["a"] == "y") & (table["participant"] == 0)
    table = table.assign(first_fixation_s=table["y"].mask(never), rt_s=table["y"].mask(never))
    for measure, cause in (("first_fixation_s", "never looked"), ("rt_s", "no response")):
        found = estimate_effect(table, **A | {"measure": measure})
        assert list(found.levels["missing"]) == ["", f"6 {cause}"]
        assert effect_cautions(found.row()) == [
            f"6 of 96 values are missing and left out (y: 6 {cause})."
        ]


def test_two_areas_are_compared_in_the_trials_that_have_both():
    table = table_of(replace(SMALL, a="area")).query("scene > 1 or area == 'x'")
    found = estimate_effect(table, measure="y", by="area", levels=["x", "y"])
    assert (found.n_items, found.levels["missing"][0]) == (10, "16 without the other area")


def test_yes_or_no_is_a_share_however_it_is_spelled():
    table = table_of(replace(SMALL, measure="yes/no"))
    table["size"] = np.where(table["a"] == "x", 4.0, 16.0)
    spelled = table.assign(y=np.where(table["y"], "Yes", "no"))
    found = estimate_effect(spelled, measure="y", by="size", levels=[4, "16"])
    assert list(found.levels["mean"]) == pytest.approx(list(table.groupby("a")["y"].mean()))
    assert found.levels["high"].max() <= 1
    assert "percentage points" in found.sentence


def lopsided(measure, low, high):
    """Four participants, of whom one stands far out in the level x."""
    near = np.array([0, 0.01, 0.02, 0.9, 0.4, 0.5, 0.45, 0.5])
    values = {"participant": [*"abcd"] * 2, "a": [*"xxxxyyyy"], measure: low + (high - low) * near}
    return pd.DataFrame(values)


@pytest.mark.parametrize(
    ("measure", "near", "far", "edge"),
    [
        ("dwell_s", 0, 3, "low"),
        ("dwell_percent", 0, 100, "low"),
        ("dwell_percent", 100, 0, "high"),
        ("visits", 0, 100, "low"),
        ("rt_s", 0, 5, "low"),
        ("luminance", 1, 0, "high"),
    ],
)
def test_a_levels_interval_ends_where_its_measure_does(measure, near, far, edge):
    table, claim = lopsided(measure, near, far), {"by": "a", "levels": ["x", "y"], "item": None}
    found = estimate_effect(table, measure=measure, **claim)
    free = estimate_effect(table.rename(columns={measure: "score"}), measure="score", **claim)
    assert found.levels[edge][0] == near
    assert not min(near, far) <= free.levels[edge][0] <= max(near, far)
    assert (found.difference, found.p_value) == pytest.approx((free.difference, free.p_value))


def test_dwell_lasts_no_longer_than_the_image_and_a_signed_time_has_no_limit():
    claim = {"by": "a", "levels": ["x", "y"], "item": None}
    table = lopsided("dwell_s", 3, 0).assign(trial_duration_s=3)
    assert estimate_effect(table, measure="dwell_s", **claim).levels["high"][0] == 3
    assert (
        estimate_effect(lopsided("lag_s", -0.1, 3), measure="lag_s", **claim).levels["low"][0]
        < -0.2
    )


@pytest.mark.parametrize("measure", ["lag_s", "change_percent", "shift_hz", "change_in_rt_s"])
def test_a_users_own_measure_may_be_negative_though_no_value_of_the_sample_is(measure):
    table = lopsided(measure, 0.1, 90)
    found = estimate_effect(table, measure=measure, by="a", levels=["x", "y"], item=None)
    low, mean, high = found.levels.loc[0, ["low", "mean", "high"]]
    assert low < 0
    assert mean - low == pytest.approx(high - mean)


@pytest.mark.parametrize("measure", ["revisits", "area_fixations", "count_error"])
def test_a_count_that_happens_to_be_0_or_1_is_no_share(measure):
    table = lopsided(measure, 0, 1).assign(**{measure: [1, 1, 1, 0, 0, 1, 0, 0]})
    found = estimate_effect(table, measure=measure, by="a", levels=["x", "y"], item=None)
    assert found.levels["high"][0] > 1
    assert (found.levels["low"][1] < 0) == (measure == "count_error")
    assert "percentage points" not in found.sentence


def test_a_ratings_interval_stays_on_its_scale(tmp_path):
    def rated(protocol):
        protocol["tasks"]["search"]["steps"][-1] = {"rating": {"question": "Sure?", "max": 7}}

    protocol = make_study(tmp_path, "search", edit=rated).protocol
    for measure, near, far in (("rating_response", 7, 1), ("answer_age", 120, 20)):
        effect = Effect(measure=measure, by="a", levels=["x", "y"], item="none")
        found = estimate(lopsided(measure, near, far), effect, protocol=protocol)
        assert found.levels["high"][0] == near


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda t: t.query("participant < 2"), "from 2 participants"),
        (lambda t: t.query("scene < 2"), "from 2 scenes"),
        (lambda t: t.assign(scene="(screen)"), "item: word"),
        (lambda t: t.query("a == 'x'"), "No observation has a = y"),
        (lambda t: t.head(0), "No observation has a = x"),
        (lambda t: t.assign(y=np.nan), "has no value in the level x"),
        (lambda t: t.assign(y=7 + 1e-15 * t["y"]), "never varies"),
        (lambda t: t.assign(y=t["participant"] + (t["a"] == "x")), "the very same throughout"),
        (lambda t: t.assign(task=t["a"]), "no task in common"),
    ],
)
def test_a_reason_takes_the_place_of_a_number(change, reason):
    found = estimate_effect(change(table_of()), **A)
    assert reason in found.reason
    assert np.isnan([found.difference, found.low, found.p_value]).all()
    assert found.sentence.startswith("No estimate")


def test_the_rounding_of_time_stamps_is_no_spread():
    table = table_of()
    table["latency_s"] = np.where(table["y"] > table["y"].median(), 0.216667, 0.216666)
    found = estimate_effect(table, **A | {"measure": "latency_s"})
    assert found.reason == "latency_s never varies within a level: it is 0.2167."


def test_equal_means_of_all_participants_are_a_reason():
    table = table_of().assign(y=lambda t: t["scene"] // 2 % 2)
    assert "the very same" in estimate_effect(table, **A, item=None).reason


def test_an_interaction_needs_all_four_cells():
    table = table_of().assign(b=lambda t: t["a"])
    found = estimate_effect(table, **A, interaction={"by": "b", "levels": ["x", "y"]})
    assert "all four combinations" in found.reason


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"by": "trail"}, "Did you mean trial"),
        ({"measure": "word"}, "holds words"),
        ({"levels": ["x", "X"]}, "both levels are the same"),
        ({"levels": ["x", "y", "z"]}, "between two levels"),
        ({"where": {"a": "x"}}, "both compared and held"),
        ({"confidence": 95}, "a share"),
    ],
)
def test_a_mistake_is_named(wrong, message):
    with pytest.raises(ArgumentError, match=message):
        estimate_effect(table_of().assign(word="cat"), **A | wrong)


def test_p_values_are_corrected_over_the_effects_that_have_one():
    table = table_of(difference=1).assign(z=table_of(seed=1, difference=0)["y"])
    effects = {name: Effect(**A | {"measure": name}) for name in ("y", "z", "absent")}
    rows = effect_tables(Protocol.model_construct(effects=effects), table)["effects"]
    least, most = (estimate(table, effects[name]).p_value for name in "yz")
    assert list(rows["p_adjusted"][:2]) == pytest.approx([2 * least, max(most, 2 * least)])
    assert "could be due to chance" in effect_sentence(rows.iloc[1])
    assert "absent is not a column" in effect_sentence(rows.iloc[2])
    assert "corrected over the 2 effects" in effects_methods(rows)


def test_a_range_keeps_the_numbers_within_it():
    table = table_of().assign(age=lambda t: 20 + t["participant"], n=lambda t: t["scene"] / 10)
    for typed, kept in {
        "0.2 to 0,9": "0.2 <= n <= 0.9",
        "0.9 TO 0.2": "0.2 <= n <= 0.9",
        "> 0.2": "n > 0.2",
        ">=0.2": "n >= 0.2",
        "< 0.9": "n < 0.9",
    }.items():
        found = estimate_effect(table, **A, where={"n": typed})
        assert found.n_observations == len(table.query(kept))
        assert found.difference == estimate_effect(table.query(kept), **A).difference
    by_age = estimate_effect(table, measure="y", by="age", levels=["< 24", "24 to 99"], item=None)
    means = table.groupby(table["age"] < 24)["y"].mean()
    assert by_age.difference == pytest.approx(means[True] - means[False])


def test_a_level_that_only_looks_like_a_range_is_matched_as_text():
    table = table_of().replace({"a": {"x": "18 to 30", "y": ">30"}})
    found = estimate_effect(table, **A | {"levels": ["18 to 30", ">30"]})
    assert found.difference == estimate_effect(table_of(), **A).difference


def test_the_displays_of_a_trial_are_averaged_only_when_asked():
    target = table_of().assign(
        trial=lambda t: t.index, display=2, presentation=2, rt_s=lambda t: t.y
    )
    table = pd.concat([target.assign(display=1, presentation=1, y=0.0), target], ignore_index=True)
    whole = estimate_effect(target, **A).difference
    with pytest.raises(ArgumentError, match=r"where: \{display: 2\}.*display: 1 to 2"):
        estimate_effect(table, **A)
    with pytest.raises(ArgumentError, match="several times"):
        effect_rows(table, Effect(**A))
    for typed, expected in (("2", whole), ("1 to 2", whole / 2)):
        found = estimate_effect(table, **A, where={"display": typed})
        assert found.difference == pytest.approx(expected)
    assert estimate_effect(table, **A | {"measure": "rt_s"}).difference == pytest.approx(whole)
