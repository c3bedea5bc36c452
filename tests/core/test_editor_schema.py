"""A study keeps a current copy of the editors' schema, and loses nothing of the user's to it."""

import json
import re
from importlib.resources import files

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from gazelab.files import write_whole
from gazelab.store.change import changing
from gazelab.study.editor_schema import SCHEMA_FILE, SCHEMA_LINE, renew_schema
from tests.readers.recordings import pictures, pro_lab, saved
from tests.studies import make_study

SUPPLIED = files("gazelab.protocols").joinpath("protocol.schema.json").read_bytes()


def assert_an_editor_accepts(study):
    text = (study / "protocol.yaml").read_text(encoding="utf-8")
    [named] = re.findall(r"^# yaml-language-server: \$schema=(\S+)$", text, re.MULTILINE)
    Draft7Validator(json.loads((study / named).read_bytes())).validate(YAML(typ="safe").load(text))


@pytest.fixture
def older(tmp_path):
    """A study whose schema an earlier version wrote."""
    protocol = make_study(tmp_path, "free-viewing").protocol_file
    write_whole(protocol, f"{SCHEMA_LINE}\n{protocol.read_text(encoding='utf-8')}")
    with changing(tmp_path) as change:
        draft = change.draft(folder := (tmp_path / SCHEMA_FILE).parent)
        (draft / SCHEMA_FILE.name).write_text("{}")
        change.publish(draft, folder)
    return tmp_path


def test_init_gives_one(gazelab, tmp_path, monkeypatch):
    def plain_scenes(folder, progress):
        for path in make_study(tmp_path / "plain").stimuli_folder.iterdir():
            path.rename(folder / path.name)

    monkeypatch.setattr("gazelab.new_study.write_demo_scenes", plain_scenes)
    gazelab("init", tmp_path / "study", "--template", "search")
    assert_an_editor_accepts(tmp_path / "study")


def test_an_import_gives_one(gazelab, tmp_path):
    pictures(tmp_path / "photos", "a.png", size=(320, 240))
    saved(export := tmp_path / "export.tsv", pro_lab(["a.png"]), sep="\t")
    screen = "--screen-mm", "528x297", "--distance-mm", 650
    gazelab("import", tmp_path / "study", export, "--images", tmp_path / "photos", *screen)
    assert_an_editor_accepts(tmp_path / "study")


@pytest.mark.parametrize("command", [("check", "--tracker", "simulated"), ("analyze",)])
def test_it_is_renewed_even_if_the_protocol_has_a_mistake(command, older, gazelab):
    with (older / "protocol.yaml").open("a", encoding="utf-8") as file:
        file.write("titel: Mine\n")
    before = (older / "protocol.yaml").read_bytes()
    assert "unknown key" in gazelab(*command, older, fails=True).output
    assert (older / SCHEMA_FILE).read_bytes() == SUPPLIED
    assert (older / "protocol.yaml").read_bytes() == before
    assert not list(older.rglob("*yours*"))


def test_a_copy_that_the_user_changed_is_kept(older):
    (older / SCHEMA_FILE).write_text('{"title": "mine"}')
    [note] = renew_schema(older)
    [kept] = older.rglob("*yours*")
    assert kept.name in note
    assert kept.read_text() == '{"title": "mine"}'
    assert (older / SCHEMA_FILE).read_bytes() == SUPPLIED
    assert renew_schema(older) == []


def test_a_study_gets_one_only_once_its_protocol_names_it(tmp_path):
    protocol = make_study(tmp_path).protocol_file
    before = set(tmp_path.iterdir())
    renew_schema(tmp_path)
    assert set(tmp_path.iterdir()) == before
    protocol.write_bytes(SCHEMA_LINE.encode() + b"\r\n" + protocol.read_bytes())
    renew_schema(tmp_path)
    assert_an_editor_accepts(tmp_path)


def test_a_file_in_the_place_of_its_folder_stays_and_stops_no_command(tmp_path, gazelab):
    protocol = make_study(tmp_path).protocol_file
    write_whole(protocol, f"{SCHEMA_LINE}\n{protocol.read_text(encoding='utf-8')}")
    (mine := (tmp_path / SCHEMA_FILE).parent).write_text("mine")
    gazelab("check", tmp_path, "--tracker", "simulated")
    assert mine.read_text() == "mine"
    with changing(tmp_path):  # Nothing is left half done.
        pass


def test_a_study_that_is_in_use_waits_for_the_next_command(older):
    with changing(older):
        assert renew_schema(older) == []
    assert (older / SCHEMA_FILE).read_text() == "{}"
