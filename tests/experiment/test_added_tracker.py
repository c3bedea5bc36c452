"""A tracker takes one new file and one line of the registry."""

import subprocess
import sys

import numpy as np

from gazelab.experiment import trackers
from gazelab.experiment.check import check_tracker
from gazelab.experiment.trackers.registry import TRACKERS, TrackerEntry
from gazelab.session.gaze import read_gaze
from tests.experiment.desk import NO_QUESTIONS, ROOT
from tests.experiment.rigs import events, few_points, short_study

ADDED = ROOT / "tests" / "experiment" / "added"
WITH_STEADY = """
import sys
from contextlib import nullcontext

from gazelab.experiment import trackers
from gazelab.experiment.trackers.registry import TRACKERS, TrackerEntry

trackers.__path__.append("tests/experiment/added")  # The file,
TRACKERS["steady"] = TrackerEntry("human", "trackers.steady:SteadyTracker")  # and the line.

from gazelab.cli import main
from gazelab.experiment.lab import Lab
from tests.experiment.rigs import HURRIED, Operator, RealTime

sys.modules.update(psychopy=None, tobii_research=None)
no_window = lambda protocol, now_us: nullcontext(RealTime(now_us))
main(obj=Lab(open_display=no_window, operator=Operator(), waits=HURRIED))
"""


def python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    return ended.stdout + ended.stderr


def test_an_added_tracker_records_a_session(tmp_path):
    study = short_study(tmp_path, duration_s=0.3, scenes=1, edit=few_points)
    arguments = "run", study.folder, "--participant", "p1", "--tracker", "steady", *NO_QUESTIONS
    assert "4 of 4" in python(WITH_STEADY, *arguments)
    (session,) = study.sessions()
    info = session.info
    assert (info.status, info.source, info.device.model) == ("complete", "human", "Steady 1")
    assert info.versions["steady_sdk"] == "1.2"
    assert {dot["purpose"] for dot in events(session, "dot")} == {"validation"}
    gaze_px = read_gaze(session.folder, info.screen)[1].eyes_px["left"]
    np.testing.assert_array_equal(np.unique(gaze_px, axis=0), [(960, 540)])


def test_an_added_tracker_is_offered():
    assert "[tobii|gazepoint|simulated|mouse|steady]" in python(WITH_STEADY, "check", "--help")


def test_an_added_tracker_is_checked(study, monkeypatch):
    monkeypatch.setattr(trackers, "__path__", [*trackers.__path__, str(ADDED)])
    monkeypatch.setitem(TRACKERS, "steady", TrackerEntry("human", "trackers.steady:SteadyTracker"))
    findings = {each.subject: each for each in check_tracker(study, "steady", listen_s=0.5)}
    assert findings["Tracker"].detail == "Steady 1, SDK 1.2"
    assert "Hz measured, 60 Hz expected" in findings["Samples"].detail


def test_offering_the_trackers_imports_none_of_them():
    code = "import sys, gazelab.cli; print(*(m for m in sys.modules if '.trackers.' in m))"
    assert python(code).split() == ["gazelab.experiment.trackers.registry"]
