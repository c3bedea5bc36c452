import json
import shutil

import numpy as np
import pytest

from gazelab.errors import GazelabError
from gazelab.session.events import event_line
from gazelab.store.locks import locked
from gazelab.study.groups import group_sizes, next_group
from tests.studies import add_session, make_study


@pytest.fixture
def study(tmp_path):
    study = make_study(tmp_path)
    add_session(study, "P01", "A", lambda _: [(30, 20, 0.8)], sampled=True)
    add_session(study, "Zoë", "B", lambda _: [(30, 20, 0.4), (np.nan, 0, 0.4)], sampled=True)
    return study


def joins(study, source):
    infos = (session.info for session in study.sessions())
    return next_group(study.protocol, group_sizes(study.protocol, infos, source))


def row(output, start):
    return next(line for line in output.splitlines() if line.startswith(start))


def test_status_shows_quality_groups_and_coverage(study, gazelab):
    output = gazelab("status", study.folder).stdout
    assert row(output, "Zoë").split()[:8] == [
        "Zoë",
        "B",
        "human",
        "complete",
        "20/20",
        "-",
        "-",
        "40.0",
    ]
    assert "loss 40.0% is past 20%" in row(output, "Zoë")
    assert row(output, "C ").split() == ["C", "0", "next"]
    assert "0 to 1" in row(output, "counting")


def test_a_few_lost_trials_a_poor_closing_validation_and_late_frames_are_not_good(study, gazelab):
    def looks(cell):
        return [(np.nan if cell.scene == "s01" else 30, 20, 0.8)]

    with (add_session(study, "P03", "C", looks, sampled=True) / "events.jsonl").open("a") as events:
        events.write(event_line(1, 41_000_000, "offset", trial=20, frames=50, late_frames=5))
        events.write(event_line(1, 42_000_000, "closing_validation", accuracy_deg=2.5))
    verdict = row(gazelab("status", study.folder).stdout, "P03")
    assert "1 with most of the gaze lost; closing accuracy 2.5° is past 1.5°" in verdict
    assert "late frames 10.0% is past 5%" in verdict


def test_status_names_clashes_damage_and_changes_and_still_lists_the_rest(study, gazelab):
    shutil.copytree(study.sessions_folder / "P01", study.sessions_folder / "P01 - Copy")
    (study.sessions_folder / "half copied").mkdir()
    study.protocol_file.write_text(
        study.protocol_file.read_text().replace("duration_s: 7 ", "duration_s: 5 ")
    )
    output = gazelab("status", study.folder, fails=True).output
    assert "20/20" in row(output, "Zoë")
    assert "the folders P01, P01 - Copy hold the same participant" in output
    assert "half copied" in output
    assert "duration_s was 7.0 and is 5.0" in output

    (study.sessions_folder / "half copied").rmdir()
    gazelab("participant", "rename", study.folder, "P01 - Copy", "P02")
    assert [session.info.participant for session in study.sessions()] == ["P01", "P02", "Zoë"]


@pytest.mark.parametrize(
    "name", ["p01", "ZOË", "Zoe\u0308", "../x", "", "nul", "a.", ".a", "a/b", "x" * 65]
)
def test_a_taken_or_unsafe_id_is_refused(study, gazelab, name):
    with pytest.raises(GazelabError):
        study.check_new_id(name)
    other = "Zoë" if name == "p01" else "P01"
    gazelab("participant", "rename", study.folder, other, name, fails=True)
    assert [folder.name for folder in study.session_folders()] == ["P01", "Zoë"]


def test_excluding_reopens_the_slot_and_can_be_undone(study, gazelab):
    assert (joins(study, "human"), joins(study, "simulated")) == ("C", "A")
    gazelab("participant", "exclude", study.folder, "p01", "--reason", " ", fails=True)
    gazelab("participant", "exclude", study.folder, "p01", "--reason", "[red]fell asleep")
    assert joins(study, "human") == "A"
    assert "excluded: [red]fell asleep" in gazelab("status", study.folder).stdout
    gazelab("participant", "include", study.folder, "P01")
    assert joins(study, "human") == "C"


@pytest.mark.parametrize("command", [("withdraw", "Zoë", "--yes"), ("rename", "Zoë", "P02")])
def test_no_trace_of_a_withdrawn_or_replaced_id_is_left(study, gazelab, command):
    gazelab("analyze", study.folder, "--quick")
    shutil.copytree(study.results_folder, study.folder / ".results-new")
    gazelab("participant", command[0], study.folder, *command[1:])
    for path in study.folder.rglob("*"):
        assert "Zoë" not in path.name
        assert path.is_dir() or "Zoë".encode() not in path.read_bytes()
    assert not list(study.folder.rglob(".locks/*"))
    assert study.sessions()[0].info.participant == "P01"


def test_withdrawing_needs_a_yes_and_a_session_at_rest(study, gazelab):
    gazelab("participant", "withdraw", study.folder, "P01", input="n\n", fails=True)
    for name in ("..", "", "P0"):
        gazelab("participant", "withdraw", study.folder, name, "--yes", fails=True)
    with locked(study.sessions_folder / "P01"):
        failure = gazelab("participant", "withdraw", study.folder, "P01", "--yes", fails=True)
    assert "in use" in failure.output
    assert len(study.sessions()) == 2


def test_a_newer_session_format_is_refused_by_name(study):
    path = study.sessions_folder / "P01" / "session.json"
    path.write_text(json.dumps({"format": 7}))
    with pytest.raises(GazelabError, match="has format 7"):
        study.sessions()


@pytest.mark.parametrize("content", [None, b"run;system_time_us\n1;2\n"])
def test_no_command_passes_over_a_missing_or_garbled_gaze_file(study, gazelab, content):
    path = study.sessions_folder / "P01" / "gaze.tsv"
    path.unlink()
    if content:
        path.write_bytes(content)
    for command in (["status"], ["analyze"], ["export", "--bids", study.folder / "dataset"]):
        assert str(path) in gazelab(*command, study.folder, fails=True).output
