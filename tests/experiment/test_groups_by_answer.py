"""Groups that follow an answer, which is given only after consent."""

import contextlib

import pytest

from gazelab.errors import GazelabError
from gazelab.experiment.lab import Lab, run
from gazelab.experiment.simulate import simulate
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.session.info import write_info
from gazelab.study.status import study_status
from tests.experiment.rigs import Operator, Watched, few_points, short_study
from tests.studies import seen_by


@pytest.fixture
def study(tmp_path):
    def by_answer(protocol):
        few_points(protocol)
        protocol["questions"] = {"licence": {"text": "Licence", "kind": "yes-no"}}
        for name, answer in zip("ABCD", ("yes", "yes", "no", "no"), strict=True):
            tasks = {"free_viewing": protocol["groups"][name]["free_viewing"]}
            protocol["groups"][name] = {"tasks": tasks, "answers": {"licence": answer}}
        for section in ("comparisons", "contrasts", "effects"):
            del protocol[section]

    return short_study(tmp_path, duration_s=0.1, scenes=1, edit=by_answer)


def sit(study, participant, ask=None, answers=(), **options):
    display = Watched()

    class Desk(Lab):
        def connect(self, protocol, study, seed):
            return SimulatedTracker(protocol, study, seed, display.now_us)

    lab = Desk("simulated", False, lambda *_: contextlib.nullcontext(display), Operator())
    options = {"group": None, "resume": False, "despite_changes": False} | options
    run(
        study,
        participant,
        lab,
        answers=dict(answers),
        ask=ask,
        announce=id,
        made_room=bool,
        **options,
    )
    return next(each for each in study.sessions() if each.info.participant == participant)


def test_the_answer_decides_the_group_and_its_images(study):
    for number, (answer, group) in enumerate([("no", "C"), ("no", "D"), ("yes", "A"), ("no", "C")]):
        session = sit(study, f"p{number}", lambda _, optional, given=answer: given * (not optional))
        assert (session.info.group, session.info.status) == (group, "complete")
        images = {seen[:2] for seen in seen_by(study.protocol, group)}
        assert {*session.images_shown} == images
        assert session.info.stimulus_hashes.keys() == {scene for scene, _ in images}
    status = study_status(study)
    assert not status.problems + status.notes
    write_info(session.folder, session.info.revised(answers={"licence": "yes"}))
    assert "The answers of p3 do not fit" in study_status(study).notes[0]


def test_a_session_cut_short_at_the_question_gets_its_group_when_resumed(study):
    def leave(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sit(study, "p1", leave)
    assert sit(study, "p1", answers={"licence": "no"}, resume=True).info.group == "C"


def test_a_chosen_group_holds_only_where_the_answer_allows(study):
    assert sit(study, "p1", lambda *_: "no", group="D").info.group == "D"
    assert sit(study, "p2", lambda *_: "no", group="A").info.group == "C"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, "--answer licence="),
        ({"answers": {"licence": ""}}, "cannot be left out"),
        ({"answers": {"licence": "no"}, "group": "A"}, "Leave out --group"),
    ],
)
def test_nobody_begins_without_a_fitting_group(study, options, said):
    with pytest.raises(GazelabError, match=said):
        sit(study, "p1", **options)
    assert not study.sessions()


def test_simulated_participants_join_by_their_answers(study):
    simulate(study, 4)
    joined = sorted((each.info.group, each.info.answers["licence"]) for each in study.sessions())
    assert joined == [("A", "yes"), ("B", "yes"), ("C", "no"), ("D", "no")]


def test_a_study_without_tasks_is_neither_run_nor_simulated(study):
    bare = type(study)(study.folder, study.protocol.revised(tasks={}), study.scenes)
    for command in (lambda: sit(bare, "p1"), lambda: simulate(bare, 1)):
        with pytest.raises(GazelabError, match="has no tasks"):
            command()
