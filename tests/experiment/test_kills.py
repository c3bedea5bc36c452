"""A real process, ended from outside. Set GAZELAB_KILLS=100 for the full count."""

import os
import random
import signal
import threading

import pandas as pd
import pytest

from gazelab.protocols.schedule import scheduled_trials
from gazelab.session.columns import read_columns
from tests.experiment.desk import NO_QUESTIONS, Desk
from tests.experiment.fake_tobii import now_us
from tests.experiment.rigs import as_planned, few_points, short_study

pytestmark = [pytest.mark.lab, pytest.mark.usefixtures("sdk")]
SESSION_S = 5.5


@pytest.fixture
def study(tmp_path):
    return short_study(tmp_path / "étude 1", duration_s=0.4, edit=few_points)


def start(study, *arguments, **options):
    return Desk("run", study.folder, "--participant", "p1", *NO_QUESTIONS, *arguments, **options)


@pytest.mark.parametrize("seed", range(int(os.environ.get("GAZELAB_KILLS", 3))))
def test_a_killed_session_loses_little_resumes_and_analyses(study, gazelab, seed, record_property):
    killed_us, ended_us, showing = [], [], False

    def kill():
        killed_us.append(now_us())
        desk.process.kill()

    timer = threading.Timer(random.Random(seed).uniform(0, SESSION_S), kill)
    with start(study, blinks=False) as desk:  # A skipped sample would count as lost to the kill.
        for kind, name in desk:
            if name == "position":
                timer.start()
            if name == "closing":
                timer.join()  # On a quick run, wait here for the kill.
            if kind == "view":
                ended_us += [now_us()] * showing
                showing = name == "Stimulus"
    (killed,) = study.sessions()
    time_us = read_columns(killed.folder / "gaze.tsv")["system_time_us"]
    lost_s = float(killed_us[0] - time_us[-1]) / 1e6
    assert lost_s <= 0.25
    finished = [trial for trial in killed.trials if not trial.interrupted]
    # An image that ended within a few frames of the kill may be flagged as interrupted.
    assert len(finished) >= sum(end_us < killed_us[0] - 100_000 for end_us in ended_us)
    record_property("lost_s", lost_s)
    record_property("ended_but_flagged", len(ended_us) - len(finished))

    with start(study, "--resume") as desk:
        assert desk.finish() == 0, desk.output
    (session,) = study.sessions()
    planned = scheduled_trials(study.protocol, "A", session.info.seed)
    assert [as_planned(t) for t in session.trials] == [(t.task, t.images) for t in planned]
    assert sum(trial.interrupted for trial in session.trials) <= 1
    assert all(t.answer("count") == 3 for t in session.trials[4:] if not t.interrupted)
    gazelab("analyze", study.folder, "--quick")
    assert len(pd.read_csv(study.results_folder / "trials.csv")) == 8


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_session_cleanly(study, number):
    with start(study) as desk:
        for _, name in desk:
            if name == "Cross":
                desk.process.send_signal(number)
    assert (desk.process.returncode, "Traceback" in desk.output) == (1, False)
    assert "--resume" in desk.output
    assert study.sessions()[0].events[-1]["cause"] == "interrupt"


def test_the_program_can_be_left_when_the_sdk_hangs_for_good(tmp_path):
    study = short_study(tmp_path, duration_s=5, edit=few_points)
    with start(study, hang_at_image=True, limit_s=60) as desk:
        assert desk.finish() == 1
    assert "--resume" in desk.output
    (session,) = study.sessions()
    assert (session.info.status, session.trials[0].interrupted) == ("stopped", True)
