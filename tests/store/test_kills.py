"""A killed command leaves a study as before or as after. GAZELAB_KILLS=100 gives the full count."""

import os
import random
import shutil
import signal

import pytest

from tests.store.killing import killer
from tests.store.studies import importing, intact, photographs, plant, state

KILLS = int(os.environ.get("GAZELAB_KILLS", 4))
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the commands are forked")


@pytest.fixture(scope="module")
def run():
    with killer() as run:
        yield run


def first_import(study, gazelab):
    shutil.rmtree(study)
    return importing(study, ["S01", "S02"], ["a", "b"])


def further_import(study, gazelab):
    return importing(study, ["Jane Doe", "S02", "S03", "S04"], ["c", "d"])


def stimuli(study, gazelab):
    for name in ("Jane Doe", "S02", "S03"):
        gazelab("participant", "exclude", study, name, "--reason", "pilot")
    return "stimuli", "images", study, photographs(study.parent / "new", "e", "f", "g")


def analyze(study, gazelab):
    gazelab("analyze", study)
    gazelab("participant", "exclude", study, "S03", "--reason", "asleep")
    return "analyze", study


def export(study, gazelab):
    return "export", study, "--bids", study / "shared" / "dataset"


def export_elsewhere(study, gazelab):
    return "export", study, "--bids", study.parent / "dataset"


def rename(study, gazelab):
    gazelab("analyze", study, "--quick")
    gazelab(*export(study, gazelab))
    return "participant", "rename", study, "Jane Doe", "S01"


def withdraw(study, gazelab):
    rename(study, gazelab)
    shutil.copytree(study / "sessions" / "S03", study / "sessions" / "S03 - Copy")
    return "participant", "withdraw", study, "S03", "--yes"


@pytest.mark.parametrize(
    "prepare",
    [first_import, further_import, stimuli, analyze, export, export_elsewhere, rename, withdraw],
)
def test_a_killed_command_is_all_or_nothing(study, gazelab, run, prepare, tmp_path_factory):
    command, everything = prepare(study, gazelab), study.parent
    mine = "notes.txt", "results/raw.csv", "stimuli/credits.txt", "sessions/S02/consent.pdf"
    planted = plant(study, *mine[: 1 if prepare is first_import else None])
    saved = shutil.copytree(everything, tmp_path_factory.mktemp("saved") / "all")
    before, changes, after = state(everything), run(command), state(everything)
    assert before != after
    allowed = [before, after]

    rng, outcomes = random.Random(prepare.__name__), []
    moments = rng.sample(list(range(changes)) * (1 + KILLS // changes), KILLS)
    for at in moments:
        shutil.rmtree(everything)
        shutil.copytree(saved, everything)
        run(command, at, rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGHUP]))
        assert intact(planted), at
        if rng.random() < 0.5:  # The next command can be killed as well.
            run(["status", study], rng.randrange(20), signal.SIGKILL)
        run(["status", study])
        found = state(everything)
        assert found in allowed, (at, set(found.items()) ^ set(before.items()))
        outcomes.append(allowed.index(found))
    print(f"{prepare.__name__}: {changes} moments, {outcomes.count(0)} of {KILLS} left as before")
    if outcomes[-1] == 0:
        run(command)
        assert state(everything) == after


def half_made(study, command, run):
    """Kill a command among its renames, and give the state that it would have ended in."""
    saved = shutil.copytree(study.parent, study.parent.with_suffix(".saved"), symlinks=True)
    changes, after = run(command), state(study)
    for at in range(changes - 1, 0, -3):
        shutil.rmtree(study.parent)
        shutil.copytree(saved, study.parent, symlinks=True)
        run(command, at, signal.SIGKILL)
        if (study / ".change-due.json").exists() and not after.items() <= state(study).items():
            return after
    raise AssertionError("no kill came among the renames")


def test_a_change_waits_for_a_disk_and_is_not_spoilt_by_a_copy(study, gazelab, run):
    disk = study.parent / "disk"
    (study / "sessions").symlink_to(shutil.move(study / "sessions", disk))
    after = half_made(study, importing(study, ["S02"], ["c"]), run)
    copy = shutil.copytree(study, study.parent / "copy", symlinks=True)
    assert "copy it again" in gazelab("status", copy, fails=True).output
    disk.rename(away := disk.with_name("away"))
    assert "Connect its disk" in gazelab("status", study, fails=True).output
    away.rename(disk)
    gazelab("status", study)
    assert state(study) == after


def test_a_plain_copy_of_a_half_changed_study_is_finished_too(study, gazelab, run):
    after = half_made(study, importing(study, ["S02"], ["c"]), run)
    copy = shutil.copytree(study, study.parent / "copy", copy_function=shutil.copy)
    gazelab("status", copy)
    assert state(copy) == after
