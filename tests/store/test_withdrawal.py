"""A withdrawn or replaced id leaves no trace in what gazelab wrote, and costs no other data."""

import json
import shutil

import pandas as pd
import pytest

from tests.store.studies import importing, intact, plant, state, traces
from tests.studies import add_session, make_study


def withdraw(gazelab, study, name="Jane Doe"):
    return gazelab("participant", "withdraw", study, name, "--yes").stdout


def test_every_copy_is_listed_and_then_goes(study, gazelab):
    gazelab("analyze", study, "--quick")
    session = study / "sessions" / "Jane Doe"
    shutil.copy(session / "fixations.tsv", session / "fixations - Copy.tsv")
    copies = [
        shutil.copytree(session, study / "sessions" / "Jane Doe - Copy"),
        shutil.copytree(session, study / "backup" / "monday" / "first"),
        shutil.copytree(study / "results", study / "results - Copy"),
    ]
    before = state(study)
    asked = gazelab("participant", "withdraw", study, "Jane Doe", input="n\n", fails=True).stdout
    assert all(str(copy) in asked for copy in copies)
    assert state(study) == before

    assert "NOT deleted" not in withdraw(gazelab, study)
    assert traces(study, "Jane") == []
    assert not any(copy.exists() for copy in copies)
    gazelab("analyze", study, "--quick")
    assert set(pd.read_csv(study / "results" / "trials.csv")["participant"]) == {"S02", "S03"}


@pytest.mark.parametrize("command", [("withdraw", "--yes"), ("rename", "S01")])
def test_drafts_and_exports_in_the_study_keep_no_name_and_no_gaze(study, gazelab, command):
    gazelab("export", study, "--bids", study / "dataset", "--identifying")
    shutil.copytree(study / "dataset", study / ".draft-0123456789ab")
    shutil.copytree(
        study / "sessions" / "Jane Doe", study / "sessions/.draft-ba9876543210/Jane Doe"
    )
    planted = plant(study, "dataset/CHANGES")
    gazelab("participant", command[0], study, "Jane Doe", command[1])
    assert traces(study, "Jane") == traces(study, "sub-") == traces(study, ".draft") == []
    assert intact(planted)


def test_any_command_clears_leftovers(study, gazelab):
    before = state(study)
    shutil.copytree(study / "sessions" / "S02", study / "sessions/.draft-ba9876543210/S09")
    gazelab("stimuli", "list", study)
    assert state(study) == before


def test_the_users_own_files_stay_and_are_named(study, gazelab):
    plant(study, "sessions/Jane Doe/consent.pdf")
    (study / "visits.txt").write_text("Monday: Jane Doe, S02")
    (study / "others.txt").write_text("Jane Doerr")
    output = withdraw(gazelab, study).partition("NOT deleted")[2]
    (kept,) = study.rglob("consent.pdf")
    assert "Jane" not in str(kept)
    assert (str(kept.parent) in output, "visits.txt" in output) == (True, True)
    assert "others.txt" not in output
    assert "S03" in gazelab("status", study).stdout


def test_another_person_under_the_same_id_is_not_deleted(tmp_path, gazelab):
    study = make_study(tmp_path)
    for name, seed in (("P01", 1), ("laptop", 2)):
        folder = add_session(
            study, name, "A", lambda _: [(9, 9, 1)], seed=seed, started="2026-05-04"
        )
    info = json.loads((folder / "session.json").read_text())
    (folder / "session.json").write_text(json.dumps(info | {"participant": "P01"}))
    assert str(folder) in withdraw(gazelab, tmp_path, "P01").partition("NOT deleted")[2]
    assert [session.info.seed for session in study.sessions()] == [2]


def test_a_copy_from_before_a_rename_goes_too(study, gazelab):
    backup = shutil.copytree(study / "sessions" / "Jane Doe", study / "backup" / "Jane Doe")
    assert str(backup) in gazelab("participant", "rename", study, "Jane Doe", "S01").stdout
    withdraw(gazelab, study, "S01")
    assert traces(study, "Jane") == []


def test_a_damaged_session_can_be_withdrawn(study, gazelab):
    (study / "sessions" / "Jane Doe" / "session.json").write_text("{")
    withdraw(gazelab, study)
    assert traces(study, "Jane") == []
    gazelab(*importing(study, ["S04"], ["a"]))


def test_a_copy_among_the_sessions_goes_after_a_rename_too(study, gazelab):
    copy = shutil.copytree(study / "sessions" / "S02", study / "sessions" / "S02 - Copy")
    assert str(copy) in gazelab("participant", "rename", study, "S02", "P02").stdout
    withdraw(gazelab, study, "P02")
    assert traces(study, "S02") == []


def test_another_study_within_this_one_keeps_its_own_person_of_that_id(study, gazelab):
    gazelab(*importing(pilot := study / "pilot", ["S02"], ["c"]))
    gazelab("export", pilot, "--bids", pilot / "dataset")
    gazelab("analyze", pilot, "--quick")
    before = state(pilot)
    assert "pilot" in withdraw(gazelab, study, "S02").partition("NOT deleted")[2]
    assert state(pilot) == before


def test_what_was_dropped_into_the_folder_by_mistake_is_kept(study, gazelab):
    session = study / "sessions" / "S02"
    shutil.move(study / "sessions" / "S03", session)
    plant(session, "session notes.json", "gaze-all-participants.tsv", "fixations.tsv.xlsx")
    mine = {name: digest for name, digest in state(session).items() if "S03" in name or " " in name}
    withdraw(gazelab, study, "S02")
    (kept,) = study.glob("sessions/(*")
    assert mine.items() < state(kept).items()
    assert len(list(kept.iterdir())) == 4
