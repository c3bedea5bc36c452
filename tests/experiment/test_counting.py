"""What a task counts, and what the simulated observer makes of it."""

from dataclasses import replace

import pytest

from gazelab.errors import GazelabError
from gazelab.experiment.simulate import simulate
from tests.experiment.rigs import short_study

PAPER = "In each picture, count the four-wheeled\nvehicles aloud: cars, trucks and buses."


def study_with(folder, **task):
    def edit(protocol):
        protocol["format"] = 1
        protocol["tasks"]["counting"] = {"duration_s": 2, "cross_s": 0.1, **task}

    return short_study(folder, edit=edit)


@pytest.mark.parametrize(
    ("task", "counts"),
    [
        ({"response": "count", "instructions": PAPER}, "vehicles"),
        ({"Response": "Count", "Counts": "Vehicles"}, "vehicles"),
        ({"response": "count", "instructions": PAPER, "counts": None}, None),
        ({"response": "count", "instructions": "Count the people, not the vehicles."}, None),
        ({"instructions": PAPER}, None),
    ],
)
def test_vehicles_are_counted_only_where_the_protocol_says_so(tmp_path, task, counts):
    assert study_with(tmp_path, **task).protocol.tasks["counting"].counts == counts


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ({"counts": "vehicles"}, "counts: this task asks for no count. Add 'response: count'"),
    ],
)
def test_a_count_that_cannot_be_scored_is_refused(tmp_path, task, words):
    with pytest.raises(GazelabError, match=words):
        study_with(tmp_path, **task)


def test_an_observer_who_counts_something_else_takes_no_notice_of_vehicles(tmp_path):
    def session(vehicles):
        def edit(protocol):
            task = {"duration_s": 2, "response": "count", "instructions": "Count the people."}
            protocol["tasks"]["counting"] = task

        study = short_study(tmp_path / str(vehicles), edit=edit)
        if not vehicles:
            bare = {
                n: s.model_copy(update={"areas": {}, "marked": ()}) for n, s in study.scenes.items()
            }
            study = replace(study, scenes=bare)
        simulate(study, 1)
        return study.sessions()[0]

    marked, unmarked = session(True), session(False)
    assert len({(each.folder / "gaze.tsv").read_bytes() for each in (marked, unmarked)}) == 1
    assert all(trial.answer("count") for trial in unmarked.trials if trial.task == "counting")
