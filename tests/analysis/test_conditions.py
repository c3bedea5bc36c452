"""Sides of a comparison that select by a group or by an answer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.analysis import analyze, heatmap
from gazelab.analysis.statistics.permutation_test import Permutations
from gazelab.errors import GazelabError
from gazelab.protocols.load import load_protocol
from gazelab.protocols.schema.conditions import Condition
from gazelab.protocols.templates import template_text
from gazelab.protocols.yaml.edit import editing
from gazelab.study import Study
from tests.studies import add_session, make_study

pytestmark = pytest.mark.usefixtures("no_report")
SCENES = ["s01", "s02", "s03"]
EXPERTS = {"task": "free_viewing", "answer_Expert": "yes"}
NOVICES = {"task": "free_viewing", "answer_Expert": "no"}
PEOPLE = {  # Each one's group and answer.
    "p0": ("A", "yes"),
    "p1": ("A", "no"),
    "p2": ("B", "yes"),
    "p3": ("B", "no"),
    "p4": ("B", "no"),
    "p5": ("A", None),
    "p6": ("C", "yes"),
}


def design(**comparisons):
    """Groups A and B look at the scenes, and group C searches them."""

    def edit(protocol):
        protocol["questions"] = {
            "Expert": {"text": "Are you an expert?", "kind": "yes-no"},
            "age": {"text": "Age", "kind": "number"},
        }
        protocol["tasks"]["search"] = {"duration_s": 5}
        protocol["subsets"]["pictures"]["scenes"] = SCENES
        tasks = {"A": "free_viewing", "B": "free_viewing", "C": "search"}
        protocol["groups"] = {group: {task: ["pictures"]} for group, task in tasks.items()}
        protocol["comparisons"] = {
            name: {"a": dict(a), "b": dict(b)} for name, (a, b) in comparisons.items()
        }

    return edit


def record(study, people):
    """Experts look left, and the others right. A participant's gaze depends on their id alone."""
    for name, (group, expert) in people.items():
        rng, x_px = np.random.default_rng(int(name[1:])), 40 if expert == "yes" else 110

        def looks(_, rng=rng, x_px=x_px):
            return np.column_stack([rng.normal((x_px, 60), 10, (8, 2)), rng.uniform(0.1, 0.5, 8)])

        answers = {"Expert": expert} if expert else {}
        add_session(study, name, group, looks, answers=answers)
    return study


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    edit = design(
        expertise=(EXPERTS, NOVICES),
        groups=({"group": "A"}, {"group": "B"}),
        centre=({"model": "centre_bias"}, EXPERTS),
    )
    folder = tmp_path_factory.mktemp("conditions")
    return analyze(record(make_study(folder, "free-viewing", edit=edit), PEOPLE))


@pytest.mark.parametrize(
    ("side", "people"),
    [
        (EXPERTS, ["p0", "p2"]),
        (NOVICES, ["p1", "p3", "p4"]),
        ({"group": "A"}, ["p0", "p1", "p5"]),
        ({"task": "free_viewing"}, ["p0", "p1", "p2", "p3", "p4", "p5"]),
    ],
)
def test_a_map_holds_the_gaze_of_those_whom_its_condition_selects(results, side, people):
    rows = results.fixations.query("used and scene == 's02' and participant in @people")
    weights = rows["duration_s"] / rows.groupby("participant")["duration_s"].transform("sum")
    sigma_px = results.trials["x_px_per_deg"][0]
    whole = heatmap(rows.x_px, rows.y_px, shape=(120, 160), sigma_px=sigma_px, weights=weights)
    assert results.map("s02", "rgb", **side) == pytest.approx(whole / whole.max(), abs=1e-3)


def test_each_map_has_its_own_label_and_file(results):
    maps = results.maps.query("scene == 's01'").dropna(subset="condition")
    assert {row.file: (row.condition, row.viewers) for row in maps.itertuples()} == {
        "s01+rgb+free_viewing": ("free_viewing", 6),
        "s01+rgb+search": ("search", 1),
        "s01+rgb+group=A": ("group = A", 3),
        "s01+rgb+group=B": ("group = B", 3),
        "s01+rgb+free_viewing+answer_Expert=yes": ("free_viewing, answer_Expert = yes", 2),
        "s01+rgb+free_viewing+answer_Expert=no": ("free_viewing, answer_Expert = no", 3),
    }
    largest = results.convergence.groupby("condition")["viewers"].max()
    assert (largest["free_viewing"], largest["group = A"]) == (3, 1)


def test_experts_against_novices_score_as_if_each_had_a_task_of_their_own(results, tmp_path):
    looking, searching = {"task": "free_viewing"}, {"task": "search"}
    edit = design(expertise=(looking, searching), centre=({"model": "centre_bias"}, looking))
    people = {f"p{n}": ("A", "yes") for n in (0, 2)} | {f"p{n}": ("C", "no") for n in (1, 3, 4)}
    expected = analyze(record(make_study(tmp_path, "free-viewing", edit=edit), people)).statistics
    found = results.statistics.query("comparison != 'groups'").reset_index(drop=True)
    columns = ["comparison", "metric", "value", "chance", "ceiling_viewers"]
    pd.testing.assert_frame_equal(found[columns], expected[columns])


def test_two_groups_are_tested_as_if_each_had_a_task_of_its_own(results, tmp_path):
    edit = design(groups=({"task": "free_viewing"}, {"task": "search"}))
    people = {name: (group.replace("B", "C"), said) for name, (group, said) in PEOPLE.items()}
    del people["p6"]
    expected = analyze(record(make_study(tmp_path, "free-viewing", edit=edit), people)).statistics
    found = results.statistics.query("comparison == 'groups'").reset_index(drop=True)
    columns = ["metric", "value", "chance", "ceiling", "p_value"]
    pd.testing.assert_frame_equal(found[columns], expected[columns])


def test_a_group_that_only_loses_more_trials_does_not_look_elsewhere(tmp_path):
    def edit(protocol):
        design(groups=({"group": "A"}, {"group": "B"}))(protocol)
        protocol["analysis"]["sigma_deg"] = 0.4

    study = make_study(tmp_path, "free-viewing", edit=edit)
    for n in range(8):
        # Each has a place of their own beside the shared one, so only the sides' sizes matter.
        looks = [(80, 60, 0.5), (20 + 40 * (n % 4), 20 + 80 * (n // 4), 0.5)]
        lost = np.full((1, 3), (np.nan, np.nan, 1))
        kept = SCENES[n : n + 1] if n < 3 else SCENES

        def seen(cell, looks=looks, lost=lost, kept=kept):
            return looks if cell.scene in kept else lost

        add_session(study, f"p{n}", "AB"[n // 4], seen)
    row = analyze(study).statistics.query("maps == 'continuous' and metric == 'cc'").iloc[0]
    assert row["value"] == pytest.approx((1.5 * 1.25) ** -0.5, abs=0.04)  # Two against four.
    assert row["ceiling"] == pytest.approx(row["value"], abs=0.003)


def test_the_real_experts_are_one_of_the_ways_to_deal_those_who_answered(results):
    row = results.statistics.set_index(["comparison", "maps", "metric"])["p_value"].sort_index()
    ways = 2 * 3  # One of group A's two, and one of group B's three.
    assert row["expertise", "continuous", "cc"] == pytest.approx(1 / ways, abs=0.04)


@given(st.lists(st.tuples(st.booleans(), st.sampled_from("ABC")), min_size=1), st.integers(0, 99))
def test_dealing_keeps_the_number_of_experts_in_each_group(people, seed):
    table = pd.DataFrame(people, [f"p{n}" for n in range(len(people))], ["expert", "group"])
    dealt = Permutations(table.index, 30, seed).relabelled(dict(table.expert), dict(table.group))
    for _, own in table.groupby("group"):
        assert (sum(dealt[name] for name in own.index) == own["expert"].sum()).all()


def test_an_answer_that_nobody_gave_has_a_reason_and_no_number(tmp_path):
    study = make_study(tmp_path, "free-viewing", edit=design(expertise=(EXPERTS, NOVICES)))
    summary = analyze(record(study, {"p0": ("A", None)})).summary
    assert summary["cc"].isna().all()
    assert set(summary["note"]) == {"no viewer in free_viewing, answer_Expert = yes"}


def test_recorded_trials_that_mix_tasks_are_refused_whatever_the_design_says(tmp_path):
    study = make_study(tmp_path, "free-viewing", edit=design(row=({"group": "A"}, {"group": "B"})))
    record(study, {"p0": ("A", None)})
    with editing(study.protocol_file) as protocol:
        protocol["groups"]["A"] = {"search": ["pictures"]}
        protocol["analysis"]["pool_unlike_sessions"] = True
    with pytest.raises(GazelabError, match="group = A saw scene s01 in several tasks"):
        analyze(record(Study.open(tmp_path), {"p1": ("A", None)}))


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ({"grup": "A"}, {"group": "B"}, "row.a: grup is not among .* Did you mean group"),
        ({"group": "A"}, {"modle": "centre_bias"}, "row.b: .* Did you mean model"),
        ({"group": "a"}, {"group": "B"}, "a is not among the values of group. Did you mean A"),
        ({"group": "A", "Expert": "yes"}, NOVICES, "Did you mean answer_Expert"),
        ({"group": "A", "answer_Expert": "true"}, NOVICES, "Use one of: yes, no"),
        ({"group": "A", "answer_age": "24"}, NOVICES, "a question of kind choice or yes-no"),
        ({"group": None, "task": "search"}, NOVICES, "row.a.group: this setting is empty"),
        ({"group": ["A", "B"]}, NOVICES, "row.a.group: found a list"),
        ({"group": "A"}, {"task": "free_viewing"}, "one trial could belong to both sides"),
        ({"group": "A"}, EXPERTS, "one trial could belong to both sides"),
        ({"answer_Expert": "yes"}, NOVICES, r"several tasks here \(free_viewing, search\)"),
        (
            {"group": "A", "task": "search"},
            NOVICES,
            "no group sees rgb images in search, group = A",
        ),
        ({"group": "A", "scene": "s01"}, {"group": "A", "scene": "s02"}, "no scene is seen on"),
        ({"model": "centre_bias", "group": "A"}, NOVICES, "row.a.group: unknown key"),
        ({"model": "centre_bias", "task": "search"}, NOVICES, "either a task or a model"),
        ({"Group": "A", "modality": "rgb"}, {"group": "A", "model": None}, "sides are the same"),
    ],
)
def test_sides_that_cannot_be_compared_are_refused(tmp_path, a, b, message):
    path = tmp_path / "protocol.yaml"
    path.write_text(template_text("free-viewing"), encoding="utf-8")
    with editing(path) as protocol:
        design(row=(a, b))(protocol)
    with pytest.raises(GazelabError, match=message):
        load_protocol(path)


def test_a_condition_selects_no_row_that_lacks_its_variable():
    table = pd.DataFrame({"task": ["x", "x", "y"], "cue": pd.array(["left", None, "left"])})
    assert Condition(task="x", cue="left").selects(table).tolist() == [True, False, False]
    assert Condition(side="left").selects(table).tolist() == [False] * 3
    assert Condition().selects(table).tolist() == [True] * 3
