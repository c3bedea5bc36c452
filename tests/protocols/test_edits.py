"""Tables in a study that has sessions, or gets other scenes."""

import shutil
from functools import partial

import pytest
from PIL import Image

from gazelab.errors import GazelabError
from gazelab.new_study import create_study
from gazelab.protocols.schedule import scheduled_trials
from gazelab.restock import fill_subsets, restock
from gazelab.stimuli.pictures import image_scenes
from gazelab.study import Study
from gazelab.study.edits import changed_procedure
from gazelab.study.status import study_status
from tests.studies import add_session, make_study

TABLE = "trials/search.csv"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    study = make_study(tmp_path_factory.mktemp("search"), "search")
    add_session(study, "P1", "A", lambda cell: [(5, 5, 1)])
    return study.folder


def edited(recorded, folder, file, old, new):
    shutil.copytree(recorded, folder, dirs_exist_ok=True)
    text = (folder / file).read_text(encoding="utf-8")
    assert old in text
    (folder / file).write_text(text.replace(old, new), encoding="utf-8")
    return Study.open(folder, check_images=False)


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        (
            TABLE,
            "s03,bus",
            "s03,car",
            "trials/search.csv had other trials (changed or gone: row 5)",
        ),
        (TABLE, "s03,bus,present,\n", "s03,bus,present,\n" * 2, "(20, not 21)"),
        ("protocol.yaml", "duration_s: 10", "duration_s: 9", "steps.3.show.duration_s was '10'"),
        ("protocol.yaml", "      - feedback: {duration_s: 0.5}\n", "", "are text, cross, show"),
        ("protocol.yaml", "present_key: F", "present_key: D", "A.variables.present_key was 'F'"),
        ("protocol.yaml", "presence: 3", "presence: 4", "max_in_a_row.presence was 3 and is 4"),
        ("protocol.yaml", "language: en", "language: de", "language was 'en' and is 'de'"),
        ("protocol.yaml", "language: en", "words: {wrong: Oops}", "words.wrong was"),
    ],
)
def test_an_edit_is_named_and_leaves_the_session_as_run(recorded, tmp_path, file, old, new, said):
    study = edited(recorded, tmp_path, file, old, new)
    [session] = study.sessions()
    [change] = changed_procedure(study, session)
    assert said in change
    as_run = Study.open(recorded, check_images=False).protocol
    assert scheduled_trials(session.protocol, "A", 1) == scheduled_trials(as_run, "A", 1)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (TABLE, ",", ";"),
        (TABLE, "practice\n", "practice,note\n"),
        (TABLE, "s02,bus,present,\ns03,bus,present,\n", "s03,bus,present,\ns02,bus,present,\n"),
        ("protocol.yaml", "duration_s: 10", "Duration_S: 10.0"),
        ("protocol.yaml", "duration_s: 0.5}", "duration_s: 0.5, marker: 9}"),
        ("protocol.yaml", "distance_mm: 700", "distance_mm: 600"),
        ("protocol.yaml", "present_key: J", "present_key: K"),
    ],
)
def test_what_the_participant_could_not_tell_is_no_edit(recorded, tmp_path, file, old, new):
    study = edited(recorded, tmp_path, file, old, new)
    assert not study_status(study).problems


def test_a_session_that_lost_its_tables_says_so(recorded, tmp_path):
    shutil.copytree(recorded, tmp_path, dirs_exist_ok=True)
    (tmp_path / "sessions/P1/trial_tables.json").unlink()
    with pytest.raises(GazelabError, match="Restore the session"):
        _ = Study.open(tmp_path).sessions()[0].protocol


def test_new_scenes_leave_a_table_and_its_scenes_until_it_is_rewritten(tmp_path):
    folder = create_study(tmp_path / "study", "search").folder
    (own := tmp_path / "own").mkdir()
    for name, colour in (("park", "green"), ("sea", "blue")):
        Image.new("RGB", (64, 48), colour).save(own / f"{name}.png")
    table = (folder / TABLE).read_bytes()
    outcome = restock(folder, partial(image_scenes, sources=[own]))
    assert any(f"still named in {TABLE}, and no trial shows your park" in n for n in outcome.notes)
    assert (folder / TABLE).read_bytes() == table
    assert len(Study.open(folder).scenes) == 22
    (folder / TABLE).write_text("scene,target,presence\npark,tree,present\nsea,tree,absent\n")
    assert not fill_subsets(folder).notes
    assert list(Study.open(folder).scenes) == ["park", "sea"]
