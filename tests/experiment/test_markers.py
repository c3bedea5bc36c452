import sys
import threading

import pytest

from gazelab.errors import GazelabError
from gazelab.experiment.check import check_markers
from gazelab.experiment.markers.codes import STEP_CODES
from gazelab.experiment.markers.outlet import MarkerError
from gazelab.experiment.markers.sender import Markers, open_markers
from gazelab.protocols.schema.markers import MarkerSettings
from gazelab.protocols.schema.steps import KINDS
from gazelab.protocols.steps import BlankStep, CrossStep
from gazelab.session.trials import Response
from tests.experiment.marker_devices import FakeLsl, ScriptedOutlet, TriggerBox, until
from tests.experiment.rigs import short_study

LSL = MarkerSettings(lsl={"name": "eeg"}, responses=True)


class Clock:
    """It stands still unless a test moves it, so that no marker is late by chance."""

    time_us = 7_000_000

    def __call__(self):
        return self.time_us

    def add(self, us):
        self.time_us += us


@pytest.fixture
def box():
    box = TriggerBox()
    yield box
    box.unplug()


def serial(box, **more):
    return MarkerSettings(serial={"port": box.port, **more})


def logged(markers):
    events = []
    markers.log = lambda event, **fields: events.append({"event": event, **fields})
    return events


def faults(events):
    return [(e["code"], e["outcome"]) for e in events if e["event"] == "marker_fault"]


def test_every_byte_reaches_the_box_and_the_lines_are_reset_after_each(box):
    codes = [1, 10, 10, 13, 17, 19, 255]  # Among them the bytes that a terminal would change.
    with open_markers(serial(box), Clock(), simulated=False) as markers:
        events = logged(markers)
        for code in codes:
            markers.send(code, 100 * code)
    assert box.read(15) == [0, *(byte for code in codes for byte in (code, 0))]
    assert [(e["event"], e["code"], e["time_us"]) for e in events] == [
        ("marker", code, 100 * code) for code in codes
    ]


def test_a_box_that_resets_itself_gets_no_zeros(box):
    with open_markers(serial(box, pulse_s=0), Clock(), simulated=False) as markers:
        markers.send(3, 0)
        markers.send(4, 0)
    assert box.read(2) == [3, 4]


def test_a_port_that_is_absent_or_in_use_is_refused_with_the_remedy(box, tmp_path):
    absent = MarkerSettings(serial={"port": str(tmp_path / "box")})
    with open_markers(serial(box), Clock(), simulated=False):
        for settings in (absent, serial(box)):
            with (
                pytest.raises(MarkerError, match=r"cannot be opened.*Plug the trigger box in"),
                open_markers(settings, Clock(), simulated=False),
            ):
                pass


def test_an_unplugged_box_loses_markers_and_is_found_again(box, tmp_path):
    (port := tmp_path / "box").symlink_to(box.port)
    settings = MarkerSettings(serial={"port": str(port), "pulse_s": 0})
    again = TriggerBox()
    with open_markers(settings, Clock(), simulated=False) as markers:
        events = logged(markers)
        box.unplug()
        markers.send(1, 0)
        assert "Check its cable" in until(markers.poll)
        port.unlink()
        port.symlink_to(again.port)
        markers.send(2, 0)
    assert (again.read(1), faults(events)) == ([2], [(1, "lost")])
    again.unplug()


def test_a_device_that_hangs_holds_nobody_up_and_gets_no_stale_marker_afterwards():
    clock, entered, free = Clock(), threading.Event(), threading.Event()
    outlet = ScriptedOutlet({1: lambda: (entered.set(), free.wait(20))})
    markers = Markers(LSL, clock, [outlet])
    events = logged(markers)
    markers.send(1, 0)
    assert entered.wait(20)
    markers.send(2, 0)
    assert markers.poll() is None
    clock.add(600_000)
    assert markers.poll() == "The test box does not answer."
    free.set()
    markers.send(3, 0)
    markers.close()
    assert (outlet.codes, faults(events)) == ([1, 3], [(1, "lost"), (2, "lost")])


def test_a_device_that_hangs_as_it_opens_is_refused():
    free = threading.Event()
    markers = Markers(LSL, Clock(), [ScriptedOutlet({"open": lambda: free.wait(20)})])
    with pytest.raises(MarkerError, match="does not answer"):
        markers.ready(0.01)
    free.set()
    markers.close()


def test_one_slow_or_broken_device_is_reported_and_does_not_touch_the_other():
    clock = Clock()
    broken = ScriptedOutlet({1: lambda: 1 / 0, 2: lambda: clock.add(12_000)})
    markers = Markers(LSL, clock, [broken, sound := ScriptedOutlet()])
    events = logged(markers)
    markers.send(1, 0)
    assert "failed (division by zero)" in until(markers.poll)
    until(lambda: sound.codes)
    sound.carries_time = True
    markers.send(2, 0)
    assert markers.close() == "The test box got a marker 12 ms late."
    assert (sound.codes, faults(events)) == ([1, 2], [(1, "lost"), (2, "late")])


def test_lsl_gets_the_time_of_the_flip_on_its_own_clock(monkeypatch):
    lsl = FakeLsl(monkeypatch, clock := Clock())
    with open_markers(LSL, clock, simulated=False) as markers:
        markers.send(4, 6_980_000)
    assert lsl.streams == [("eeg", "Markers", 1, 0.0, "int32", "gazelab-eeg")]
    assert lsl.samples == [([4], pytest.approx(6.98 + lsl.AHEAD_S, abs=1e-7))]


def test_a_stream_that_nobody_records_is_reported(monkeypatch):
    FakeLsl(monkeypatch, clock := Clock()).recorded = False
    with open_markers(LSL, clock, simulated=False) as markers:
        markers.send(4, 0)
        assert "Start the recorder" in until(markers.poll)


def test_without_pylsl_the_way_to_install_it_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "pylsl", None)
    with (
        pytest.raises(MarkerError, match="--extras lab,lsl"),
        open_markers(LSL, Clock(), simulated=False),
    ):
        pass


def test_codes_of_steps_and_responses():
    markers = Markers(LSL, Clock())
    events = logged(markers)
    for step in (CrossStep(), BlankStep(marker=77), BlankStep(marker=0)):
        markers.step(step, 0, trial=1)
    for value, correct in (("f", None), ("f", True), ("j", False), (None, False)):
        markers.response(Response("key", value, 0, "participant", correct=correct), trial=1)
    markers.response(Response("count", 3, 0), trial=1)
    assert [event["code"] for event in events] == [1, 77, 250, 251, 252]
    assert STEP_CODES.keys() == KINDS.keys()


@pytest.mark.parametrize("code", [256, -1, 1.5, "1", None])
def test_a_code_that_is_no_byte_is_refused(code):
    with pytest.raises(GazelabError, match="from 1 to 255"):
        Markers(LSL).send(code, 0)


@pytest.mark.parametrize("section", [{"photodiode": None}, {"responses": True}])
def test_a_section_that_would_mark_nothing_is_refused(tmp_path, section):
    with pytest.raises(GazelabError, match=r"markers: .*(is empty|Add one)"):
        short_study(tmp_path, edit=lambda p: p.update(markers=section))


def test_check_sends_a_test_code_but_not_for_simulated_gaze(box, tmp_path, monkeypatch):
    lsl = FakeLsl(monkeypatch, Clock())
    section = {"serial": {"port": box.port}, "lsl": {"name": "eeg"}}
    protocol = short_study(tmp_path, edit=lambda p: p.update(markers=section)).protocol
    assert [each.outcome for each in check_markers(protocol, "simulated")] == ["note", "note"]
    assert (box.read(1, timeout_s=0), lsl.streams) == ([], [])
    lsl.recorded = False
    _, stream = check_markers(protocol, "mouse")
    assert (box.read(3), stream.outcome) == ([0, 255, 0], "note")
    box.unplug()
    lsl.recorded = True
    gone = protocol.revised(
        markers=MarkerSettings(**section | {"serial": {"port": f"{tmp_path}/x"}})
    )
    assert [each.outcome for each in check_markers(gone, "mouse")] == ["failed", "ok"]
