"""No value of an option gives a traceback or a wrong number, and none goes unused in silence."""

import pytest

from gazelab.study import Study
from tests.readers.recordings import OPTIONS, pictures, pro_lab, samples, saved

NUMBERS = "nan", "inf", "-inf", "0", "-650", "1e308", "9" * 400, "", " ", "65 cm", "1e-9"
SIZES = *NUMBERS, "0x0", "1920x0", "1920x", "x1080", "-1920x-1080", "nanxnan", f"{'9' * 400}x1080"
READING = {
    "--screen-px": (*SIZES, "1080x1920", "1920.5x1080", "528x29.7", "192000x108000"),
    "--screen-mm": (*SIZES, "297x528", "52.8x29.7", "528000x297000"),
    "--distance-mm": (*NUMBERS, "65", "0.65"),
    "--time-unit": ("", "s", "ns", "minutes"),
    "--coordinates": ("", "deg"),
    "--column": ("", "=", "=x_px", "x=", "x=nothing", "nothing=x_px", "x=y_px", "time=x_px"),
}
NAMES = "", " ", "a\nb", "n" * 300
IMPORTING = {
    "--placement": (
        *("", "left", "1,2,3", "0,0,0,0", "0,0,-800,600", "nan,0,800,600", "0,0,inf,600"),
        *("0,0,1e300,1e300", "0,0,1,1", "0.1,0.1,0.8,0.8", "5000,0,800,600", "0,0,800,600,"),
    ),
    "--participant": NAMES,
    "--task": NAMES,
    "--group": (*NAMES, "=", "P1=", "=A", "P9=A"),
    "--image": (*NAMES, "none.png"),
    "--media": ("", "=", "a.png=", "a.png=:event", "=a", f"a.png=a:{'m' * 300}"),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    rows = samples().assign(image="a.png", participant="P1")
    return saved(folder / "gaze.csv", rows), "--images", pictures(folder / "images", "a.png")


@pytest.mark.parametrize("option", [*READING, *IMPORTING])
def test_an_impossible_value_is_refused(gazelab, files, tmp_path, option):
    for value in (READING | IMPORTING)[option]:
        commands = [("import", tmp_path / "study", *files)]
        commands += [("fixations", files[0])] * (option in READING)
        for command in commands:
            assert "Error: " in gazelab(*command, *OPTIONS, f"{option}={value}", fails=True).stderr
            assert not list(tmp_path.glob("study/sessions/*"))


def test_swapped_millimetres_are_named(gazelab, files):
    result = gazelab("fixations", files[0], *OPTIONS, "--screen-mm", "297x528", fails=True)
    assert "1920x1080 pixels and 297x528 mm are not the same shape" in result.stderr


def test_options_that_contradict_each_other_are_refused(gazelab, files, tmp_path):
    for options in (("--group", "P1=A", "--group", "P1=B"), ("--image", "a", "--trials", files[0])):
        result = gazelab("import", tmp_path / "study", *files, *OPTIONS, *options, fails=True)
        assert any(words in result.stderr for words in ("Give one.", "Leave one out."))


def test_an_option_that_is_not_used_is_named(gazelab, files, tmp_path):
    export = saved(tmp_path / "export.csv", pro_lab(["a.png"]))
    options = *OPTIONS, "--placement", "fill", "--media", "b.png=a"
    notes = gazelab("import", tmp_path / "study", export, *files[1:], *options).stderr
    assert "--placement is not used" in notes
    assert "--media is not used for b.png" in notes
    [session] = Study.open(tmp_path / "study").sessions()
    notes = gazelab("fixations", session.folder, "--distance-mm", 400, "--time-unit", "s").stderr
    assert "--distance-mm 400 is not used" in notes
    assert "--time-unit is not used" in notes


def test_the_advised_analysis_is_of_the_gaze_just_imported(gazelab, files, tmp_path):
    made = saved(tmp_path / "M1.csv", samples().assign(image="a.png", source="mouse"))
    result = gazelab("import", tmp_path / "study", made, *files[1:], *OPTIONS)
    assert result.stdout.endswith(" --gaze mouse\n")


def test_an_export_needs_a_folder_of_its_own(gazelab, files, tmp_path):
    gazelab("import", study := tmp_path / "study", *files, *OPTIONS)
    for folder in (
        files[0],
        files[0] / "bids",
        study,
        tmp_path / ("n" * 300),
        study / "sessions" / "x",
    ):
        assert "Error: " in gazelab("export", study, "--bids", folder, fails=True).stderr
    assert (
        "no mouse session"
        in gazelab("export", study, "--bids", tmp_path / "x", "--gaze", "mouse", fails=True).stderr
    )
    assert [path.name for path in tmp_path.iterdir()] == ["study"]
