import hashlib
from collections import Counter
from itertools import groupby, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.protocols.orders import least_limit, limited_order
from gazelab.protocols.schedule import scheduled_trials
from gazelab.protocols.session_length import longest_session
from gazelab.study.groups import group_for
from tests.protocols.designs import load, mistakes, task

WORD = "text: {text: {word}, duration_s: 1}"


def longest_run(values):
    return max(len(list(same)) for _, same in groupby(values))


@given(st.text("abc", min_size=1, max_size=6), st.integers(1, 3), st.integers(0, 99))
def test_an_order_is_found_exactly_when_there_is_one(values, limit, seed):
    best = min(map(longest_run, {*permutations(values)}))
    order = limited_order([(value,) for value in values], [limit], seed)
    assert least_limit(values) == best
    assert (order is not None) == (best <= limit)
    if order:
        assert sorted(order) == list(range(len(values)))
        assert longest_run(values[at] for at in order) <= limit


def test_limits_on_two_variables_hold_and_favour_no_place(tmp_path):
    table = "word,side\n" + "".join(f"{word},{side}\n" for word in "abc" for side in "lr")
    settings = "trials: t.csv, repeats: 4, max_in_a_row: {Side: 3, word: 1}"
    protocol = load(tmp_path, task(WORD, settings=settings), t=table)
    lefts = Counter()
    for seed in range(200):
        rows = [trial.variables for trial in scheduled_trials(protocol, "all", seed)]
        assert set(Counter(rows).values()) == {4}
        assert longest_run(row["side"] for row in rows) <= 3
        assert longest_run(row["word"] for row in rows) == 1
        lefts.update(at for at, row in enumerate(rows) if row["side"] == "l")
    assert all(72 < lefts[at] < 128 for at in range(24))  # Four standard deviations.


@pytest.mark.parametrize(
    ("limits", "said"),
    [("{word: 1}", "at least 2 must come in a row"), ("{wort: 1}", "Did you mean word?")],
)
def test_impossible_limits_are_refused(tmp_path, limits, said):
    text = task(WORD, settings=f"trials: t.csv, max_in_a_row: {limits}")
    assert said in mistakes(tmp_path, text, t="word\na\na\na\nb")[0]


def test_limits_that_only_clash_together_are_refused(tmp_path):
    text = task(WORD, settings="trials: t.csv, max_in_a_row: {word: 1, side: 1}")
    assert "no order was found" in mistakes(tmp_path, text, t="word,side\na,l\na,r\nb,l\nb,r")[0]


def test_the_plain_shuffle_is_the_order_of_the_seeds_hashes(tmp_path):
    text = """
tasks: {a: {duration_s: 1}, b: {duration_s: 1}}
subsets: {x: {scenes: [0, 1, 2, 3]}, y: {scenes: [4, 5, 6, 7]}}
groups: {A: {b: [x], a: [y]}}
"""
    shown = [int(t.images[0].scene) for t in scheduled_trials(load(tmp_path, text), "A", 12)]
    assert shown == sorted(range(8), key=lambda n: (n > 3, hashlib.sha256(b"12:%d" % n).digest()))


def test_tasks_recur_with_practice_once_and_with_breaks(tmp_path):
    settings = "trials: t.csv, repeats: 2, break_every: 2, instructions: 'Part {round}: {cue}'"
    text = task(WORD, settings=settings) + "groups: {A: [{t: {cue: x}}, {t: {cue: y}}]}"
    protocol = load(tmp_path, text, t="word,practice\na,\n{cue},\np,yes")
    trials = scheduled_trials(protocol, "A", 3)
    assert [t.practice for t in trials] == [True] + [False] * 8
    assert [at for at, t in enumerate(trials) if t.break_before] == [3, 7]
    assert [t.instructions for t in trials] == ["Part 1: x"] * 5 + ["Part 2: y"] * 4
    assert sorted(t.variables["word"] for t in trials[5:]) == ["a", "a", "y", "y"]
    assert {(t.block, t.variables["round"]) for t in trials} == {(0, "1"), (1, "2")}
    assert longest_session(protocol) == (300 + 30 * (3 + 2) + 9, 9)


def test_too_many_trials_are_refused(tmp_path):
    text = task(WORD, settings="trials: t.csv, repeats: 20000")
    assert "over 20,000 trials" in mistakes(tmp_path, text, t="word\na\nb")[0]


SKILL = (
    task("cross: {keys: f}") + "questions: {skill: {text: a, kind: choice, choices: [hi, lo]}}\n"
)


@given(answers=st.lists(st.sampled_from(["hi", "lo"]), max_size=12))
@pytest.mark.parametrize(
    "groups", [{"A": "hi", "B": "hi", "C": "lo", "D": "LO"}, {"A": "hi, lo", "B": "hi, lo"}]
)
def test_groups_stay_balanced_within_an_answer(tmp_path_factory, groups, answers):
    lines = (f"  {g}: {{tasks: [t], answers: {{skill: [{a}]}}}}\n" for g, a in groups.items())
    protocol = load(tmp_path_factory.getbasetemp(), SKILL + "groups:\n" + "".join(lines))
    earlier = []
    for answer in answers:
        earlier.append((group_for(protocol, earlier, {"skill": answer}), {"skill": answer}))
        sizes = [
            earlier.count((g, {"skill": answer})) for g in groups if answer in groups[g].lower()
        ]
        assert max(sizes) - min(sizes) <= 1
        assert answer in groups[earlier[-1][0]].lower()


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ("{skill: hi}", "no group takes those who answer skill: lo"),
        ("{skil: hi}", "Did you mean skill?"),
        ("{skill: high}", "high is no answer"),
    ],
)
def test_everyone_must_have_a_group(tmp_path, answers, said):
    assert said in mistakes(tmp_path, SKILL + f"groups: {{A: {{tasks: t, answers: {answers}}}}}")[0]
