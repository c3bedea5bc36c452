import contextlib
import threading

import pytest

from gazelab.analysis.pipeline import analyze
from gazelab.analysis.report.cautions import mishaps
from gazelab.experiment.lab import Lab, run
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.markers.outlet import MarkerError
from gazelab.experiment.markers.sender import Markers
from gazelab.experiment.session.sitting import record
from gazelab.experiment.session.sitting_plan import plan_new
from gazelab.experiment.simulate import simulate
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.session.folder import Session
from gazelab.session.quality import session_quality
from tests.experiment.marker_devices import FakeLsl, ScriptedOutlet, TriggerBox
from tests.experiment.rigs import Operator, Watched, events, short_study, sit
from tests.studies import make_study

PATCH = {"photodiode": {"corner": "top-left"}}


@pytest.fixture
def box():
    box = TriggerBox()
    yield box
    box.unplug()


def test_a_simulation_logs_each_step_and_response_and_opens_no_device(tmp_path, box, monkeypatch):
    lsl = FakeLsl(monkeypatch, int)
    section = {"serial": {"port": box.port}, "lsl": {"name": "eeg"}, "responses": True}
    study = make_study(tmp_path, "memory", edit=lambda p: p.update(markers=section))
    simulate(study, 1)
    (session,) = study.sessions()
    expected = []
    for trial in session.trials:
        expected += [(step.onset_us, {"cross": 1, "show": 4}[step.kind]) for step in trial.steps]
        expected += [(r.time_us, 251 if r.correct else 252) for r in trial.responses if r.value]
    assert [(e["time_us"], e["code"]) for e in events(session, "marker")] == expected
    assert len(expected) > 75
    assert (box.read(1, timeout_s=0), lsl.streams) == ([], [])


def run_with_mouse(study):
    """The session counts as the mouse's, and so opens its devices, but takes virtual time."""
    display = Watched()

    class VirtualLab(Lab):
        def connect(self, protocol, study, seed):
            return SimulatedTracker(protocol, study, seed, display.now_us)

    lab = VirtualLab("mouse", False, lambda *_: contextlib.nullcontext(display), Operator())
    options = {"group": None, "resume": False, "despite_changes": False, "answers": {}, "ask": None}
    return run(study, "p1", lab, announce=id, made_room=bool, **options)


def test_run_refuses_an_absent_device_before_consent(tmp_path):
    section = {"serial": {"port": str(tmp_path / "box")}}
    study = short_study(tmp_path, scenes=1, edit=lambda p: p.update(markers=section))
    with pytest.raises(MarkerError, match="Plug the trigger box in"):
        run_with_mouse(study)
    assert study.sessions() == []


def test_run_sends_each_marker_that_it_logs(tmp_path, monkeypatch):
    lsl = FakeLsl(monkeypatch, int)
    study = short_study(tmp_path, scenes=1, edit=lambda p: p.update(markers={"lsl": {"name": "x"}}))
    session = Session.open(run_with_mouse(study))
    assert [code for (code,), _ in lsl.samples] == [e["code"] for e in events(session, "marker")]
    assert (len(lsl.streams), len(lsl.samples)) == (1, 10)


def test_the_patch_flashes_at_the_flips_that_are_marked(tmp_path):
    study = short_study(tmp_path, scenes=1, edit=lambda p: p.update(markers=PATCH))
    session = sit(study, display=(display := Watched()))
    flashes_us = [round(n * 1e6 / 60) for n, page in enumerate(display.pages, 1) if page.flash]
    assert flashes_us == [
        event["time_us"] for event in events(session, "marker") if event["code"] != 8
    ]
    assert len(flashes_us) >= 8


def test_a_device_that_hangs_is_reported_everywhere_and_costs_no_gaze(tmp_path, gazelab):
    study = short_study(tmp_path, scenes=1, edit=lambda p: p.update(markers=PATCH))
    sound = sit(study, participant="sound")
    display, free = Watched(has_operator=True), threading.Event()
    # It hangs from the start, since the simulated clock can outrun the courier's thread.
    outlet = ScriptedOutlet({"open": lambda: free.wait(60)})
    tracker = SimulatedTracker(study.protocol, study, 1, display.now_us)
    markers = Markers(study.protocol.markers, display.now_us, [outlet])
    loop = FrameLoop(study.protocol, display, tracker, tracker.autopilot, markers=markers)
    folder = record(plan_new(study, "hung", "simulated", "A", seed=1), loop)
    free.set()
    markers.close()
    assert (folder / "gaze.tsv").read_bytes() == (sound.folder / "gaze.tsv").read_bytes()
    assert "The test box does not answer." in {panel.status.notice for panel in display.panels}
    sent = len(events(session := Session.open(folder), "marker"))
    assert (
        session_quality(session, study.protocol).verdict == f"{sent} of {sent} serial markers lost"
    )
    assert "markers lost" in " ".join(gazelab("status", study.folder).output.split())
    found = mishaps(analyze(study, quick=True))
    assert found == {"Markers for another recording were lost or late": ["hung"]}
