"""The simulated participant's hands and answers, without a session around them."""

from collections import Counter

import numpy as np
import pytest
from frozendict import frozendict
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gazelab.experiment.screens.views import Blank
from gazelab.experiment.session.questions import read_answer
from gazelab.experiment.simulation.answers import simulated_answers
from gazelab.experiment.simulation.planted import Planted
from gazelab.experiment.simulation.responder import Responder
from gazelab.experiment.simulation.traits import Traits
from gazelab.geometry import Screen
from gazelab.protocols.schema.procedure import Question
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import (
    Ending,
    ImageId,
    PlannedImage,
    PlannedTrial,
    RatingStep,
    ShowStep,
)

SCREEN = Screen(1920, 1080, 528, 297, 650)
KEYS = Ending(keys=("f", "j"), correct=("f",))
NOTHING = Planted()


def responses(ending=KEYS, planted=NOTHING, then=None, people=60, scenes=60, study_seed=0):
    """Values and reaction times, by participant and scene. A miss is None and NaN."""
    values, rts_s = np.full((people, scenes), None), np.full((people, scenes), np.nan)
    for person in range(people):
        responder = Responder(SCREEN, person, Traits(person, study_seed))
        for scene in range(scenes):
            show = ShowStep((PlannedImage(ImageId(f"s{scene}", "rgb")),), ending=ending)
            trial = PlannedTrial({"task": "t"}, (show,))
            for given_ in responder.inputs(trial, then or show, Blank(), 0, planted):
                values[person, scene], rts_s[person, scene] = given_.value, given_.time_us / 1e6
    return values, rts_s


def test_times_are_skewed_and_vary_by_participant_and_scene_as_the_manual_says():
    values, rts_s = responses()
    assert stats.skew(rts_s, axis=None) > 0.7
    assert np.median(rts_s) == pytest.approx(1.3, abs=0.1)
    logs = np.log(rts_s - 0.15)
    rest = logs - logs.mean(0) - logs.mean(1, keepdims=True)
    assert rest.std() == pytest.approx(0.3, abs=0.02)
    assert logs.mean(1).std() == pytest.approx(0.15, abs=0.04)
    assert logs.mean(0).std() == pytest.approx(0.1, abs=0.03)
    assert (values == "f").mean() == pytest.approx(0.8, abs=0.03)


def test_another_study_seed_has_other_scenes_that_are_quick():
    one, other = (np.log(responses(study_seed=n, people=30)[1]) for n in (0, 1))
    assert abs(np.corrcoef(one[:15].mean(0), other[15:].mean(0))[0, 1]) < 0.3
    assert np.corrcoef(one[:15].mean(0), one[15:].mean(0))[0, 1] > 0.4


def test_planted_sizes_are_those_that_come_out():
    (usual, usual_s), (values, rts_s) = responses(), responses(planted=Planted(0, 0.2, -0.25))
    assert (rts_s - usual_s).mean() == pytest.approx(0.2, abs=0.02)
    assert (values == "f").mean() - (usual == "f").mean() == pytest.approx(-0.25, abs=0.025)
    rating = RatingStep("How much?", 1, 7)
    low, high = (responses(then=rating, planted=Planted(rating=n))[0].astype(int) for n in (0, 1))
    assert (high - low).mean() == pytest.approx(0.99, abs=0.02)
    assert set(low.flat) == set(range(1, 8))


def test_a_time_limit_brings_a_few_misses_and_no_go_trials_are_mostly_withheld():
    _, rts_s = responses(Ending(2, keys=("f", "j"), correct=("f",)), people=30)
    assert 0.02 < 1 - (rts_s < 2).mean() < 0.07
    pressed = [
        np.isfinite(responses(Ending(5, keys=("space",), correct=(right,)), people=30)[1]).mean()
        for right in ("space", "none")
    ]
    assert pressed == pytest.approx([0.8, 0.2], abs=0.05)


def asking(**questions):
    return Protocol.model_construct(questions=frozendict(questions))


bound = st.none() | st.integers(-(10**6), 10**6) | st.floats(-1e9, 1e9)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(bound, bound, st.integers(0, 2**32))
def test_a_number_is_one_that_a_person_could_have_given(least, most, seed):
    if None not in (least, most):
        least, most = sorted((least, most))
    question = Question(text="?", kind="number", min=least, max=most)
    answer = simulated_answers(asking(n=question), seed)["n"]
    assert read_answer(question, answer) == answer


def test_choices_even_out_without_following_one_another():
    protocol = asking(
        skill=Question(text="?", kind="choice", choices=("expert", "novice")),
        glasses=Question(text="?", kind="yes-no"),
    )
    earlier = []
    for seed in range(40):
        earlier.append(simulated_answers(protocol, seed, earlier))
    assert Counter(each["skill"] for each in earlier) == {"expert": 20, "novice": 20}
    assert len({tuple(each.values()) for each in earlier}) == 4
