"""What a task counts, and what the simulated observer makes of it."""

from dataclasses import replace
from statistics import mode

import numpy as np
import pytest

from gazelab.errors import GazelabError
from gazelab.experiment.simulate import simulate
from gazelab.session.gaze import read_gaze
from gazelab.session.quality import trial_gaze
from gazelab.stimuli.areas import Area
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


def test_the_observer_seeks_and_counts_the_areas_of_any_tag_and_shape(tmp_path):
    def edit(protocol):
        protocol["tasks"]["counting"].update(counts="birds", duration_s=4)

    study = short_study(tmp_path, edit=edit)
    corners = (130, 95), (158, 95), (158, 118), (130, 118)  # Far from the centre and the vehicle.
    birds = {"areas": {"gull": Area(polygon_px=corners, tags=("birds",))}, "marked": ("birds",)}
    study = replace(study, scenes={n: s.model_copy(update=birds) for n, s in study.scenes.items()})
    simulate(study, 1)
    (session,) = study.sessions()
    shares = {"counting": [], "free_viewing": []}
    for each in trial_gaze(session, read_gaze(session.folder, session.info.screen)):
        x, y = each.presentation.stimulus.rect.to_image_px(*each.gaze.eyes_px["left"].T, (120, 160))
        shares[each.trial.task].append(np.mean((x > 130) & (y > 95)))
    assert (
        np.mean(shares["free_viewing"]) < 0.1 < 0.5 < np.median(shares["counting"])
    )  # Some are missed.
    assert mode(trial.answer("count") for trial in session.trials[4:]) == 1
