"""gazelab deletes or overwrites only what it wrote and nobody has changed."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from gazelab.errors import GazelabError
from gazelab.store.change import changing, recover
from gazelab.store.locks import locked
from tests.store.studies import importing, intact, photographs, plant, state, traces

RELEASED = Path(__file__).parents[1] / "stored" / "format-1-imported-fixations"


@pytest.mark.parametrize(
    "command", [("analyze", "--quick"), ("participant rename", "S02", "S09"), ("stimuli sheet",)]
)
def test_the_users_files_in_results_stay(study, gazelab, command):
    (study / "results").mkdir()
    gazelab(*importing(study, ["S04"], ["a"], raw := study / "results" / "fix.csv"))
    planted = plant(study, "results/maps/mine.npz", "results/contact_sheet_old.jpg")
    planted[raw] = raw.read_bytes()
    for _ in range(2):
        gazelab("analyze", study, "--quick")
    gazelab(*command[0].split(), study, *command[1:])
    assert intact(planted)


def test_an_edit_and_the_sheets_outlast_analyses_and_a_stale_report_does_not(study, gazelab):
    results = study / "results"
    gazelab("stimuli", "sheet", study)
    gazelab("analyze", study, "--maps")
    planted = plant(study, "results/manuscript/methods.txt")
    planted[results / "contact_sheet_1.jpg"] = (results / "contact_sheet_1.jpg").read_bytes()

    assert "report.html" in gazelab("analyze", study, "--quick").stdout  # It still holds.
    assert intact(planted)

    gazelab("participant", "exclude", study, "S03", "--reason", "asleep")
    output = gazelab("analyze", study, "--quick").stdout
    assert "methods.txt is out of date" in output
    assert "report.html" not in output
    assert intact(planted)
    assert not {"report.html", "maps", "predictions.csv"} & state(results).keys()
    assert [*state(results / "manuscript")] == ["methods.txt"]

    assert "is now methods-yours.txt" in gazelab("analyze", study).stdout
    assert (results / "manuscript" / "methods-yours.txt").read_text().startswith("mine")
    assert "fixation" in (results / "manuscript" / "methods.txt").read_text("utf-8")


@pytest.mark.parametrize(("options", "trials"), [((), 3), (("--replace",), 1)])
def test_an_import_keeps_the_users_files_in_a_session(study, gazelab, options, trials):
    planted = plant(study, "sessions/S02/consent.pdf", "sessions/S02/photos/seat.jpg")
    gazelab(*importing(study, ["S02"], ["c"]), *options)
    assert intact(planted)
    assert (study / "sessions/S02/events.jsonl").read_text().count('"onset"') == trials


def test_replacing_a_session_keeps_a_file_that_was_corrected_by_hand(study, gazelab):
    path = study / "sessions" / "S02" / "fixations.tsv"
    path.write_bytes(corrected := path.read_bytes().replace(b"270000", b"250000"))
    gazelab(*importing(study, ["S02"], ["c"]), "--replace")
    assert path.with_name("fixations-yours.tsv").read_bytes() == corrected


def test_an_import_keeps_the_comments_in_the_scene_list(study, gazelab, tmp_path):
    gazelab(*importing(other := tmp_path / "other", ["P1"], ["c"]))
    listed = study / "stimuli" / "scenes.yaml"
    listed.write_text(listed.read_text().replace("  a:", "  # The harbour.\n  a:"))
    arguments = importing(study, ["S02"], ["c_rgb"])
    gazelab(*arguments[:4], other / "stimuli", *arguments[5:])
    assert "# The harbour." in listed.read_text()
    assert "c_rgb" in listed.read_text()


def test_a_built_in_scene_with_the_users_own_events_keeps_them(gazelab, tmp_path):
    gazelab("init", study := tmp_path / "study", "--template", "free-viewing")
    planted = plant(study, "stimuli/s01_event.npz")
    gazelab("stimuli", "images", study, photographs(tmp_path / "photos", "a"))
    assert intact(planted)
    assert not list(study.glob("stimuli/s02*"))


@pytest.fixture(params=["same disk", "another disk"])
def elsewhere(request, tmp_path):
    """A folder to link to. Shared memory stands in for another disk, where there is any."""
    other = request.param == "another disk" and os.access("/dev/shm", os.W_OK)
    folder = Path(tempfile.mkdtemp(dir="/dev/shm" if other else tmp_path))
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("name", ["results", "sessions", "stimuli", "sessions/Jane Doe"])
def test_every_command_works_through_a_link(study, gazelab, elsewhere, name):
    gazelab("analyze", study, "--quick")
    (study / name).symlink_to(shutil.move(study / name, elsewhere / "there"))
    gazelab(*importing(study, ["Jane Doe"], ["c"]))
    for _ in range(2):
        gazelab("analyze", study, "--quick")
    assert len(pd.read_csv(study / "results" / "trials.csv")) == 7
    gazelab("participant", "rename", study, "Jane Doe", "Ann Roe")
    gazelab("analyze", study, "--quick")
    assert (study / name.replace("Jane Doe", "Ann Roe")).is_symlink()
    gazelab("participant", "withdraw", study, "Ann Roe", "--yes")
    assert traces(study, "Ann Roe") + traces(elsewhere, "Ann Roe") == []
    assert "2 of 2 participants" in gazelab("analyze", study, "--quick").stdout


def test_a_disk_that_is_not_plugged_in_is_named(study, gazelab, tmp_path):
    (study / "results").symlink_to(tmp_path / "unplugged")
    output = gazelab("participant", "withdraw", study, "S02", "--yes", fails=True).output
    assert "which is not there" in output
    assert (study / "sessions" / "S02").exists()


@pytest.fixture
def released(tmp_path):
    """With the results and the export that version 0.1.0 wrote."""
    return shutil.copytree(RELEASED, tmp_path / "released", copy_function=shutil.copy)


def test_the_first_releases_results_are_replaced_but_not_edits_to_them(released, gazelab):
    results = released / "results"
    planted = plant(released, "results/fix.csv", "results/manuscript/methods.txt")
    pd.read_csv(results / "summary.csv").to_csv(results / "summary.csv", index=False)
    saved_again = (results / "summary.csv").read_bytes()
    gazelab("participant", "exclude", released, "V103", "--reason", "asleep")
    gazelab("analyze", released, "--quick")
    assert intact(planted)
    assert [path.name for path in results.rglob("*-yours*")] == ["summary-yours.csv"]
    assert (results / "summary-yours.csv").read_bytes() == saved_again
    assert not {"report.html", "maps", "predictions.csv"} & state(results).keys()
    assert set(pd.read_csv(results / "trials.csv")["participant"]) == {"V101", "V102"}


def test_withdrawal_clears_what_the_first_release_wrote(released, gazelab):
    gazelab("participant", "withdraw", released, "V102", "--yes")
    assert traces(released, "V102") == []
    assert not list(released.glob("results/maps/*"))


def test_a_session_that_a_killed_import_of_the_first_release_had_moved_comes_back(
    released, gazelab
):
    before, sessions = state(released), released / "sessions"
    new = shutil.copytree(sessions / "V101", sessions / ".draft-0123456789ab" / "V101")
    (new / "session.json").write_text("{}")
    os.utime(sessions / "V101" / "session.json", (0, 0))
    shutil.move(sessions / "V101", sessions / ".draft-ba9876543210" / "V101")
    (released / "results").rename(released / ".results-old")
    gazelab("status", released)
    assert state(released) == before


_FILES = st.dictionaries(
    st.sampled_from(["a", "b.txt", "in/a", "in/deep/c"]), st.binary(max_size=1)
)


@given(st.lists(st.tuples(st.booleans(), _FILES), max_size=6))
def test_no_history_of_writes_loses_the_users_last_version(tmp_path_factory, history):
    root = tmp_path_factory.mktemp("history")
    theirs, kept = {}, set()
    for step, (by_user, files) in enumerate(history):
        with changing(root) as change:
            folder = root / "out" if by_user else change.draft(root / "out")
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(b"user %d" % step if by_user else content)
                if by_user:
                    theirs[name] = b"user %d" % step
                elif name in theirs:
                    kept.add((name, theirs.pop(name)))
            if not by_user:
                change.publish(folder, root / "out")
        if not by_user:
            assert all((root / "out" / name).read_bytes() == text for name, text in files.items())
            found = [p.read_bytes() for p in root.glob("out/**/[!.]*") if p.is_file()]
            expected = [*files.values(), *theirs.values(), *(text for _, text in kept)]
            assert sorted(found) == sorted(expected)


def test_a_file_that_is_saved_during_a_command_is_not_overwritten(tmp_path):
    (path := tmp_path / "protocol.yaml").write_text("old")

    def change_both():
        with changing(tmp_path) as change:
            change.rewrite(path).write_text("gazelab's")
            path.write_text("the user's")

    with pytest.raises(GazelabError, match="was saved while this command ran"):
        change_both()
    assert path.read_text() == "the user's"


def test_the_note_of_a_change_in_another_study_touches_nothing_outside(tmp_path):
    planted = plant(tmp_path, "file", ".draft-of-change-1/file")
    (study := tmp_path / "received").mkdir()
    note = {"study": "elsewhere", "inode": -1, "drafts": ["../.draft-of-change-1"], "emptied": []}
    (study / ".change.json").write_text(json.dumps(note | {"renames": []}))
    recover(study)
    assert state(study) == {}
    (study / ".change-due.json").write_text(
        json.dumps(note | {"renames": [["../file", "a", None]]})
    )
    with pytest.raises(GazelabError, match="was copied from elsewhere"):
        recover(study)
    assert intact(planted)


@pytest.mark.parametrize("name", ["sessions", "sessions/S02"])
def test_sessions_on_a_disk_that_is_not_plugged_in_are_not_passed_over(study, gazelab, name):
    shutil.rmtree(study / name)
    (study / name).symlink_to(study.parent / "unplugged")
    for command in ("status", "analyze"):
        assert "which is not there" in gazelab(command, study, fails=True).output


@pytest.mark.parametrize("drafts", ['["sessions"]', '".draft-0123456789ab"'])
def test_a_damaged_note_deletes_nothing(study, gazelab, drafts):
    text = f'{{"study": "", "inode": 1, "drafts": {drafts}, "emptied": [], "renames": []}}'
    (study / ".change.json").write_text(text)
    before = state(study)
    assert "is damaged" in gazelab("status", study, fails=True).output
    assert state(study) == before


_CONTENDER = """
import sys, time
from pathlib import Path
from gazelab.errors import GazelabError
from gazelab.store.locks import locked
folder, held = Path(sys.argv[1]), 0
while held < 100:
    try:
        with locked(folder):
            folder.mkdir()  # This fails if another holder is inside.
            time.sleep(0.0002)
            folder.rmdir()
            held += 1
    except GazelabError:
        pass
"""


def test_a_lock_has_one_holder_among_processes_that_fight_for_it(tmp_path):
    command = [sys.executable, "-c", _CONTENDER, tmp_path / "folder"]
    contenders = [subprocess.Popen(command) for _ in range(3)]
    assert [each.wait() for each in contenders] == [0] * 3


def test_a_lock_that_is_taken_as_its_holder_lets_go_has_one_holder(tmp_path, monkeypatch):
    release, successor = FileLock.release, locked(tmp_path / "folder")

    def hand_over(lock, **options):
        release(lock, **options)
        monkeypatch.undo()
        successor.__enter__()

    with locked(tmp_path / "folder"):
        monkeypatch.setattr(FileLock, "release", hand_over)
    with pytest.raises(GazelabError, match="in use"), locked(tmp_path / "folder"):
        pass
    successor.__exit__(None, None, None)
