"""Bad days, on the virtual display."""

from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.errors import GazelabError
from gazelab.experiment.recorder import UnsavedError, cut_torn_line
from gazelab.experiment.session.sitting import save_late
from gazelab.experiment.session.sitting_plan import plan_resume
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.experiment.trackers.feed import Feed
from gazelab.protocols.schedule import scheduled_trials
from gazelab.protocols.yaml.edit import editing
from gazelab.session.columns import read_columns
from gazelab.session.folder import Session
from gazelab.session.gaze import read_gaze
from gazelab.session.quality import trial_gaze
from gazelab.study import Study
from tests.experiment.rigs import Disk, Operator, Watched, as_planned, events, short_study, sit


def interrupted(session):
    return [trial.number for trial in session.trials if trial.interrupted]


def assert_whole(session):
    planned = scheduled_trials(session.protocol, session.info.group, session.info.seed)
    assert [as_planned(t) for t in session.trials] == [(t.task, t.images) for t in planned]
    assert len(events(session, "onset")) == len(planned)
    assert session.info.status == "complete"


def test_an_escape_by_mistake_spoils_nothing(study):
    session = sit(study, Operator(stop=["n"]), Watched({(2, 5): ["escape"]}))
    assert_whole(session)
    assert (interrupted(session), session.trials[1].presentations[0].frames) == ([], 30)


@pytest.mark.parametrize(
    ("keys", "cut"), [(["escape"], []), (["escape", "y"], [2]), (["escape", "escape"], [2])]
)
def test_a_confirmed_escape_keeps_all_and_resumes_in_the_same_order(study, keys, cut):
    stopped = sit(study, display=Watched({(2, 5): keys}))
    assert (stopped.info.status, len(stopped.trials)) == ("stopped", 2)
    before = {name: (stopped.folder / name).read_bytes() for name in ("gaze.tsv", "events.jsonl")}
    operator = Operator()
    session = sit(study, operator, resume=True, participant="P1")
    assert_whole(session)
    assert operator.prompts[:3] == ["position", "review", "instructions"]
    assert interrupted(session) == cut
    assert [trial.run for trial in session.trials] == [1] * 2 + [2] * 6
    assert all((session.folder / name).read_bytes().startswith(old) for name, old in before.items())


@pytest.mark.parametrize(
    ("error", "cause"), [(KeyboardInterrupt, "interrupt"), (MemoryError, "error: MemoryError")]
)
def test_ctrl_c_or_an_exception_keeps_the_gaze_up_to_that_moment(study, error, cause):
    def fail():
        raise error

    with pytest.raises(error):
        sit(study, display=Watched({(3, 21): fail}))
    (session,) = study.sessions()
    assert (session.info.status, session.events[-1]["cause"]) == ("stopped", cause)
    assigned = trial_gaze(session, read_gaze(session.folder, session.info.screen))
    assert [len(each.gaze.time_s) for each in assigned] == [30, 30, 20]
    assert interrupted(sit(study, resume=True)) == [3]


@pytest.mark.parametrize("moment", ["reading the keys", "measuring the drift"])
def test_ctrl_c_just_after_an_images_first_flip_leaves_it_seen(tmp_path, monkeypatch, moment):
    def fail(*_):
        raise KeyboardInterrupt

    study, display = short_study(tmp_path, cross_s=0.6), Watched()
    with monkeypatch.context() as patch:
        where = (display, "inputs") if moment == "reading the keys" else (Feed, "between")
        display.during[3, 1] = lambda: patch.setattr(*where, fail)
        with pytest.raises(KeyboardInterrupt):
            sit(study, display=display)
    session = sit(study, resume=True)
    assert_whole(session)
    assert interrupted(session) == [3]
    assert session.trials[2].presentations[0].offset_us - session.trials[
        2
    ].onset_us == pytest.approx(16667, abs=1)


def test_a_virus_scanner_that_holds_new_files_for_a_moment_costs_no_session(study, monkeypatch):
    def held_at_first(move):
        refuses = cycle([True, False])

        def moved(path, target):
            if next(refuses):
                raise PermissionError(13, "Access is denied")
            return move(path, target)

        return moved

    for name in ("rename", "replace"):
        monkeypatch.setattr(Path, name, held_at_first(getattr(Path, name)))
    assert_whole(sit(study))


def zero_out(path, start, end):
    content = path.read_bytes()
    path.write_bytes(content[:start] + bytes(end - start) + content[end:])


def test_a_power_cut_that_left_zeros_before_the_last_lines_resumes(study):
    folder = sit(study, display=Watched({(3, 5): ["escape", "y"]})).folder
    gaze, log = folder / "gaze.tsv", folder / "events.jsonl"
    before = read_columns(gaze)["system_time_us"]
    lost = gaze.read_bytes()[-3000:-2000].count(b"\n") + 1
    zero_out(gaze, gaze.stat().st_size - 3000, gaze.stat().st_size - 2000)
    onset = log.read_bytes().rindex(b'"onset"')
    zero_out(log, onset, onset + 20)
    with pytest.raises(GazelabError, match="damaged"):  # This sitting closed its files.
        _ = Session.open(folder).events
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:-1]))

    after = read_columns(gaze)["system_time_us"]
    assert (len(before) - len(after), set(after) <= set(before)) == (lost, True)
    assert len(Session.open(folder).trials) == 2
    assert_whole(sit(study, resume=True))


def test_each_sittings_eye_positions_are_in_its_own_trackers_frame(study):
    sit(study, display=Watched({(2, 5): ["escape"]}))
    display = Watched()
    tracker = SimulatedTracker(study.protocol, study, 1, display.now_us)
    area = tracker.device.display_area
    moved = area.model_copy(update={name: (x, y, 100) for name, (x, y, _) in area})
    tracker.device = tracker.device.model_copy(update={"display_area": moved})
    session = sit(study, display=display, tracker=tracker, resume=True)
    runs = read_gaze(session.folder, session.info.screen, area)
    distances_mm = [np.nanmean(gaze.origins_mm["left"][:, 2]) for gaze in runs.values()]
    assert distances_mm == pytest.approx([700, 600], abs=5)


@pytest.mark.parametrize("counted", [0, 3])
def test_a_count_that_was_not_typed_is_asked_for_on_resuming(study, counted):
    stopped = sit(study, Operator(count=["3 enter"] * counted + ["escape"]))
    assert stopped.info.status == "stopped"
    session = sit(study, Operator(count=["8 enter"]), resume=True)
    assert session.trials[4 + counted].answer("count") == 8
    assert_whole(session)


def test_torn_lines_are_cut_off_and_kept_in_an_event(study):
    folder = sit(study, display=Watched({(2, 5): ["escape"]})).folder
    torn = {"gaze.tsv": "1\t123\t45\0\0\0", "events.jsonl": '{"run": 1, "time_us": 9, "ev'}
    for name, text in torn.items():
        with (folder / name).open("a") as file:
            file.write(text)
    session = sit(study, resume=True)
    assert_whole(session)
    assert {event["file"]: event["text"] for event in events(session, "torn_line")} == torn
    assert set(read_columns(folder / "gaze.tsv")["run"]) == {1, 2}


@given(st.lists(st.binary().map(lambda line: line.replace(b"\n", b"")), min_size=1))
def test_cutting_a_torn_line_keeps_every_whole_one(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "torn"
    path.write_bytes(b"\n".join(lines))
    assert cut_torn_line(path) == lines[-1].decode(errors="replace")
    assert path.read_bytes() == b"".join(line + b"\n" for line in lines[:-1])


def test_a_session_resumes_under_its_own_protocol(study):
    sit(study, display=Watched({(2, 5): ["escape"]}))
    with editing(study.protocol_file) as protocol:
        protocol["tasks"]["counting"]["duration_s"] = 2
    assert {
        trial.presentations[0].frames for trial in sit(Study.open(study.folder), resume=True).trials
    } == {30}


def test_what_cannot_be_resumed_says_why(study):
    sit(study, participant="whole")
    stopped = sit(study, display=Watched({(2, 5): ["escape"]}))
    scene = stopped.images_shown[0].scene
    scenes = {name: each for name, each in study.scenes.items() if name != scene}
    for opened, participant, source, words in [
        (study, "nobody", "simulated", "no session of nobody"),
        (study, "whole", "simulated", "is complete"),
        (study, "p1", "human", "--tracker simulated"),
        (Study(study.folder, study.protocol, scenes), "p1", "simulated", f"changed.*{scene}"),
    ]:
        with pytest.raises(GazelabError, match=words):
            plan_resume(opened, participant, source)


class Muted(SimulatedTracker):
    """While it is muted, its samples are lost on their way to the feed."""

    muted = False

    def start(self, feed):
        self.muted = False
        return super().start(SimpleNamespace(add=lambda block: self.muted or feed.add(block)))

    def mute(self, muted=True):
        self.muted = muted


def test_a_silent_tracker_pauses_the_session_until_it_is_calibrated_again(tmp_path):
    study, display, operator = short_study(tmp_path, 3), Watched(), Operator(tracker=["space"])
    tracker = Muted(study.protocol, study, 1, display.now_us)
    display.during[2, 10] = tracker.mute
    session = sit(study, operator, display, tracker)
    assert_whole(session)
    assert interrupted(session) == [2]
    assert session.trials[1].presentations[0].frames < 10 + 62
    assert operator.prompts[4:8] == ["tracker", "position", "review", "instructions"]


def test_a_computer_that_stalls_is_not_taken_for_a_silent_tracker(tmp_path):
    def stall():
        tracker.mute()
        display.refreshes += 120

    study, display = short_study(tmp_path, 3), Watched()
    tracker = Muted(study.protocol, study, 1, display.now_us)
    display.during = {(2, 10): stall, (2, 12): lambda: tracker.mute(False)}
    session = sit(study, Operator(tracker=["space"]), display, tracker)
    assert (interrupted(session), events(session, "paused")) == ([], [])


def test_a_full_disk_pauses_the_session_and_loses_nothing_once_there_is_room(study, monkeypatch):
    disk = Disk(monkeypatch)
    operator = Operator(disk=["space", lambda: disk.set_room(None)])
    session = sit(study, operator, disk.fills())
    assert_whole(session)
    assert (operator.prompts.count("disk"), interrupted(session)) == (2, [])
    time_us = read_columns(session.folder / "gaze.tsv")["system_time_us"]
    assert time_us[1:] - time_us[:-1] == pytest.approx(1e6 / 60, abs=1)


def test_stopping_at_a_full_disk_says_so_and_resumes_later(study, monkeypatch):
    disk = Disk(monkeypatch)
    with pytest.raises(GazelabError, match=r"No space left.*--resume"):
        sit(study, display=disk.fills())
    disk.set_room(None)
    assert_whole(sit(study, resume=True))


def test_what_a_full_disk_refused_is_written_once_the_windows_have_closed(study, monkeypatch):
    disk, rooms = Disk(monkeypatch), [30, None]
    with pytest.raises(UnsavedError) as raised:
        sit(study, display=disk.fills())
    plan = plan_resume(study, "p1", "simulated")
    session = Session.open(save_late(plan, raised.value, lambda: disk.set_room(rooms.pop(0))))
    assert (session.info.status, rooms) == ("stopped", [])
    time_us = read_columns(session.folder / "gaze.tsv")["system_time_us"]
    assert np.diff(time_us) == pytest.approx(1e6 / 60, abs=1)
    assert time_us[-1] == pytest.approx(session.events[-1]["time_us"], abs=1e6 / 60)
