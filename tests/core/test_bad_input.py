"""Slips and hostile files get one message, and never a wrong number."""

import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from PIL import Image

from gazelab import files
from gazelab.errors import GazelabError, MissingExtraError
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.images import has_shape, image_shape, read_rgb
from gazelab.store import locks
from gazelab.study import Study, status
from tests.studies import add_session, make_study


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "étude 1")


def change(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


@pytest.mark.parametrize("width_px", [99, 900_000])
@pytest.mark.parametrize("command", ["check", "analyze"])
def test_a_scene_must_have_the_size_of_its_images(study, gazelab, command, width_px):
    change(study.stimuli_folder / "scenes.yaml", "width_px: 160", f"width_px: {width_px}")
    output = gazelab(command, study.folder, fails=True).output
    assert f"has 160x120 pixels, but stimuli/scenes.yaml gives scene s01 {width_px}x120" in output


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_the_size_of_a_turned_image_is_its_upright_one(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 30)).save(path := tmp_path / f"turned{suffix}", exif=exif)
    assert read_rgb(path).shape[:2] == (40, 30)
    assert has_shape(path, (40, 30))
    assert not has_shape(path, (30, 40))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("width_mm: 528", "width_mm: 5280", "1920x1080 pixels and 5280x297 mm are not the same"),
        ("height_px: 1080", "height_px: 108", "not the same shape"),
        ("distance_mm: 700", "distance_mm: 1e300", "at most 50000 millimetres"),
        ("format: 2", "format: " + "9" * 5000, "Upgrade gazelab"),
        ("format: 2", "".join(f"k{n}: 1\n" for n in range(5000)), "There are more."),
    ],
    ids=["millimetres", "pixels", "distance", "format", "many"],
)
def test_a_slip_in_the_protocol_gets_a_short_message(study, gazelab, old, new, message):
    change(study.protocol_file, old, new)
    output = gazelab("status", study.folder, fails=True).output
    assert message in output
    assert len(output.splitlines()) <= 51


@pytest.mark.parametrize("read", [read_rgb, image_shape])
@pytest.mark.parametrize(
    ("mode", "kind", "message"),
    [("F", "TIFF", "32-bit"), ("I", "TIFF", "32-bit"), ("L", "EPS", "cannot identify")],
)
def test_images_that_cannot_be_shown_truly_are_refused(tmp_path, read, mode, kind, message):
    Image.new(mode, (8, 8)).save(path := tmp_path / "a.png", kind)
    with pytest.raises(GazelabError, match=message):
        read(path)


def test_an_edit_keeps_the_lines_of_a_file_saved_on_windows(study):
    edited = []
    for line_end in (b"\n", b"\r\n"):
        path = study.folder / "copy.yaml"
        path.write_bytes(study.protocol_file.read_text("utf-8").encode().replace(b"\n", line_end))
        with editing(path) as document:
            document["title"] = "New"
        edited.append(path.read_bytes())
    assert edited[0] == edited[1]


def test_a_write_outlasts_a_program_that_holds_the_file_for_a_moment(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError(), PermissionError()]

    def held(draft, target):
        if refusals:
            raise refusals.pop()
        replace(draft, target)

    monkeypatch.setattr(Path, "replace", held)
    files.write_whole(tmp_path / "a", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_a_read_only_study_is_named(study, gazelab, monkeypatch):
    monkeypatch.setattr(locks.FileLock, "acquire", Mock(side_effect=PermissionError))
    output = gazelab("stimuli", "refresh", study.folder, fails=True).output
    assert f"{study.folder} is read-only" in output


def test_status_shows_a_session_that_was_copied_without_its_gaze(study, gazelab):
    folder = add_session(study, "P01", "A", lambda cell: [(80, 60, 0.3)], sampled=True)
    gazelab("status", study.folder)
    (folder / "gaze.tsv").unlink()
    assert "gaze.tsv is missing" in gazelab("status", study.folder, fails=True).output


def test_running_out_of_memory_is_no_traceback(study, gazelab, monkeypatch):
    monkeypatch.setattr(status, "study_status", Mock(side_effect=MemoryError))
    assert "out of memory" in gazelab("status", study.folder, fails=True).output


@pytest.mark.parametrize(("minor", "remedy"), [(12, 'pip install ".[lab]"'), (13, "Python 3.10")])
def test_the_lab_extra_is_offered_only_where_it_installs_something(monkeypatch, minor, remedy):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, minor))
        message = str(MissingExtraError("A window", "lab"))
    assert remedy in message
    assert ("pip install" in message) == (minor < 13)


@pytest.mark.parametrize(
    "entry",
    [
        "areas: {car 1: {tags: vehicles, rectangle: {BOX, lable: car}}}",
        "areas: {sign: {rectangle: {BOX, lable: car}}}",
    ],
    ids=["vehicle", "area"],
)
def test_a_misspelt_key_of_a_box_gets_a_suggestion(study, gazelab, entry):
    entry = entry.replace("BOX", "left_px: 1, top_px: 1, width_px: 9, height_px: 9")
    scene = f"{{source: a, width_px: 20, height_px: 20, images: {{}}, {entry}}}"
    change(study.stimuli_folder / "scenes.yaml", "scenes:\n", f"scenes:\n  new: {scene}\n")
    output = gazelab("status", study.folder, fails=True).output
    assert "line 3, scenes.new." in output
    assert "lable: unknown key. Did you mean label?" in output


def test_a_protocol_that_is_typed_with_tabs_can_be_edited(study, gazelab):
    change(study.protocol_file, "title: Attention", "title:\t'👁 A\tB'\t#")
    change(study.protocol_file, "width_mm: 528  ", "width_mm:\t528\t")
    gazelab("stimuli", "fill", study.folder, "s01", "s02", "s03", "s04")
    protocol = Study.open(study.folder).protocol
    assert protocol.subsets["R2"].scenes == ("s02",)
    assert protocol.title == "👁 A\tB"
    assert "# the picture, without the bezel" in study.protocol_file.read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("serial: ", "serial: 2020-13-45"),
        ("title: ", "title: !!set "),
        ("format: 2", "---\n---\nformat: 2"),
    ],
)
def test_a_protocol_that_cannot_be_edited_says_so_and_stays(study, gazelab, old, new):
    change(study.protocol_file, old, new)
    before = study.protocol_file.read_bytes()
    result = gazelab("stimuli", "fill", study.folder, "s01", "s02", "s03", "s04", fails=True)
    assert "cannot be edited" in result.output
    assert study.protocol_file.read_bytes() == before


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("gaze.tsv", "\n1\t1010000", "\n0.5\t1010000", "a row's run is 0.5"),
        ("gaze.tsv", "\n1\t1010000", "\n1\t", "a row's system_time_us is nan"),
        ("fixations.tsv", "x_px", "x", "has lost its tab-separated header"),
        ("events.jsonl", '"time_us": 2000000', '"time_us": "soon"', "line 1 is damaged"),
        ("session.json", '"height_mm": 297.0', '"height_mm": 0', "screen.height_mm"),
    ],
)
def test_damage_in_a_session_is_named(study, gazelab, file, old, new, message):
    sampled = file == "gaze.tsv"
    folder = add_session(study, "P01", "A", lambda cell: [(80, 60, 0.3)], sampled=sampled)
    change(folder / file, old, new)
    output = gazelab("analyze", study.folder, "--quick", fails=True).output
    assert file in output
    assert message in output


def test_a_byte_that_is_not_text_is_refused_in_an_option(study, gazelab):
    add_session(study, "P01", "A", lambda cell: [(80, 60, 0.3)])
    words = "participant", "exclude", study.folder, "P01", "--reason", "caf\udce9"
    assert r"'caf\udce9' is not UTF-8 text" in gazelab(*words, fails=True).output
