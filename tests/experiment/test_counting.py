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


def counting(folder, **task):
    return short_study(folder, edit=lambda protocol: protocol["tasks"]["counting"].update(task))


def test_a_tag_to_count_needs_a_count_to_be_asked_for(tmp_path):
    with pytest.raises(GazelabError, match=r"this task asks for no count\. Add 'response: count'"):
        counting(tmp_path, response="none")


def test_check_notes_a_mistyped_tag_and_does_not_fail(tmp_path, gazelab):
    output = gazelab("check", counting(tmp_path, counts="vehicels").folder, "--files-only").output
    assert "note Counts No vehicels are marked" in " ".join(output.split())
    assert "Did you mean vehicles?" in output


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
    study = counting(tmp_path, counts="birds", duration_s=4)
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
