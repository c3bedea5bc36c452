"""Responses outlive a kill. Set GAZELAB_KILLS=100 for the full count."""

import multiprocessing
import os
import signal

import pytest

from gazelab.protocols.schedule import scheduled_trials
from tests.experiment.killed import sit_until_killed
from tests.experiment.rigs import as_planned, sit, template_study

TRIALS = 8
FEEDBACK = {True: "Correct", False: "Wrong"}


@pytest.mark.parametrize("seed", range(int(os.environ.get("GAZELAB_KILLS", 4))))
def test_a_killed_search_loses_no_confirmed_response_and_resumes(tmp_path, seed):
    study, witness = template_study(tmp_path / "study", "search", TRIALS), tmp_path / "seen.txt"
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([sit_until_killed.__module__])
    sitting = context.Process(target=sit_until_killed, args=(study.folder, seed, TRIALS, witness))
    sitting.start()
    sitting.join()
    assert -sitting.exitcode in (signal.SIGKILL, signal.SIGALRM)

    (killed,) = study.sessions()
    assert killed.info.status == "recording"
    for trial, feedback in enumerate(witness.read_text().splitlines()):
        if feedback != "Too slow":
            (response,) = killed.trials[trial].responses
            assert FEEDBACK[response.correct] == feedback

    session = sit(study, resume=True)
    planned = scheduled_trials(study.protocol, "A", session.info.seed)
    assert [as_planned(t) for t in session.trials] == [(t.task, t.images) for t in planned]
    assert (session.info.status, session.trials[: len(killed.trials)]) == (
        "complete",
        killed.trials,
    )
    assert all(len(trial.responses) == 1 for trial in session.trials[len(killed.trials) :])
