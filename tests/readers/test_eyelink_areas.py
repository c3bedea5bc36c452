"""EyeLink's interest areas, as areas of the scenes."""

import pytest

from gazelab.analysis import import_recordings
from gazelab.errors import GazelabError
from gazelab.geometry import Rect
from gazelab.protocols.yaml.edit import editing
from gazelab.study import Study
from tests.readers.eyelink_files import SIZE, asc, said, trial
from tests.readers.recordings import pictures

HALVED = "!V IMGLOAD TOP_LEFT a.png 100 200 400 300"
FACE = "RECTANGLE 1 150 250 250 300 face"


def showing(start_ms, *areas, image=HALVED, **options):
    return trial(start_ms, [(300, image), *((302, f"!V IAREA {a}") for a in areas)], **options)


def imported(folder, *trials, name="p1.asc", **options):
    images = pictures(folder / "images", "a.png", "b.png", size=(800, 600))
    path = asc(folder, *trials, name=name)
    notes = import_recordings(folder / "study", path, images=images, **SIZE, **options).notes
    scenes = Study.open(folder / "study").scenes
    return {name: dict(scene.areas) for name, scene in scenes.items()}, " ".join(notes)


def numbers(areas):
    return {name: [(p.kind, *p.numbers) for p in area.parts] for name, area in areas.items()}


@pytest.mark.parametrize("in_file", [False, True])
def test_each_shape_arrives_in_the_pixels_of_its_image(tmp_path, in_file):
    lines = [FACE, "ELLIPSE 2 300 400 200 300", "FREEHAND 3 100,200 200, 200 100,300 red sign"]
    (tmp_path / "1.ias").write_text("# areas\r\n" + "".join(f"-3\t{each}\r\n" for each in lines))
    areas, notes = imported(tmp_path, showing(5000, *(["FILE 1.ias"] if in_file else lines)))
    assert numbers(areas["a"]) == {
        "face": [("rectangle", 100, 100, 200, 100)],
        "area 2": [("ellipse", 200, 200, 200, 200)],
        "red sign": [("polygon_px", 0, 0, 200, 0, 0, 200)],
    }
    assert "now areas of their scenes: face, area 2, red sign." in notes


@pytest.mark.parametrize(
    ("screen", "corner", "face"),
    [
        ("1920 0 3839 1079", "2020 200", "2070 250 2170 300"),
        ("-960 540 960 -540", "-860 340", "-810 290 -710 240"),
    ],
)
def test_images_and_areas_follow_the_screens_own_axes(tmp_path, screen, corner, face):
    image = f"!V IMGLOAD TOP_LEFT a.png {corner} 400 300"
    axes = said(200, f"DISPLAY_COORDS {screen}", "GAZE_COORDS 0 0 1919 1079")
    areas, _ = imported(tmp_path, axes, showing(5000, f"RECTANGLE 1 {face} face", image=image))
    assert numbers(areas["a"]) == {"face": [("rectangle", 100, 100, 200, 100)]}
    (session,) = Study.open(tmp_path / "study").sessions()
    assert session.trials[0].presentations[0].stimulus.rect == Rect(100, 200, 400, 300)


def test_an_area_moves_with_its_image_and_has_one_spelling(tmp_path):
    moved = "!V IMGLOAD TOP_LEFT a.png 1100 200 400 300"
    areas, _ = imported(
        tmp_path,
        showing(5000, FACE),
        showing(9000, "RECTANGLE 1 1151 250 1250 300 face", image=moved),
        showing(13000, FACE.replace("face", "Face"), image=HALVED.replace("a.png", "b.png")),
    )
    assert list(areas["a"]) == list(areas["b"]) == ["face"]


@pytest.mark.parametrize(
    ("first", "second", "why"),
    [
        (["RECTANGLE 2 300 300 350 350 x"], ["RECTANGLE 2 400 300 450 350 x"], "they differ"),
        (["RECTANGLE 2 300 300 350 350 x"], [], "they differ"),
        (["RECTANGLE 2 900 300 950 350 x"], [], "they lie on no image"),
        (["-10 -90 RECTANGLE 2 300 300 350 350 x"], [], "they move"),
        (["RECTANGLE 2 300 300 350 350 x", "RECTANGLE 2 310 300 360 350 x"], [], "they move"),
    ],
)
def test_what_one_scene_cannot_have_none_has(tmp_path, first, second, why):
    other = HALVED.replace("a.png", "b.png")
    areas, notes = imported(
        tmp_path,
        showing(5000, FACE, *first),
        showing(9000, FACE, *second),
        showing(13000, FACE, "RECTANGLE 2 300 300 350 350 x", image=other),
    )
    assert list(areas["a"]) == list(areas["b"]) == ["face"]
    assert f"left out, because {why}" in notes


@pytest.mark.parametrize(("at_ms", "scene"), [(102, "b"), (602, "a"), (1990, "a")])
def test_an_area_belongs_to_the_display_that_it_came_with_or_the_longest(tmp_path, at_ms, scene):
    loads = [(100, HALVED.replace("a.png", "b.png")), (600, HALVED)]
    areas, _ = imported(tmp_path, trial(5000, [*loads, (at_ms, f"!V IAREA {FACE}")]))
    assert [name for name in areas if areas[name]] == [scene]


def test_the_image_may_be_named_by_a_variable(tmp_path):
    logged = trial(5000, after=["!V TRIAL_VAR picture a.png", f"!V IAREA {FACE}"])
    areas, _ = imported(tmp_path, logged, image="{picture}", placement="100,200,800,600")
    assert numbers(areas["a"]) == {"face": [("rectangle", 50, 50, 100, 50)]}


def test_a_later_import_must_agree(tmp_path):
    before, _ = imported(tmp_path, showing(5000, FACE))
    assert imported(tmp_path, showing(9000, FACE, seed=1), name="p2.asc")[0] == before
    with pytest.raises(GazelabError, match="face of a lies elsewhere"):
        imported(tmp_path, showing(13000, FACE.replace("150", "200"), seed=2), name="p3.asc")
    assert not (tmp_path / "study" / "sessions" / "p3").exists()


@pytest.mark.parametrize(
    "later",
    [
        [f"-10 -90 {FACE}"],
        [FACE, FACE.replace("150", "200")],
        ["RECTANGLE 1 900 300 950 350 face"],
    ],
)
def test_a_later_import_is_refused_if_an_area_moves_or_has_left_its_image(tmp_path, later):
    imported(tmp_path, showing(5000, FACE))
    with pytest.raises(GazelabError, match="face of a lies elsewhere"):
        imported(tmp_path, showing(9000, *later, seed=1), name="p2.asc")


def test_areas_that_were_missing_at_first_come_when_every_viewer_is_imported_again(tmp_path):
    assert "--replace" in imported(tmp_path, showing(5000, "FILE 1.ias"))[1]
    (tmp_path / "1.ias").write_text(FACE)
    areas, _ = imported(tmp_path, showing(5000, "FILE 1.ias"), replace=True)
    assert numbers(areas["a"]) == {"face": [("rectangle", 100, 100, 200, 100)]}


@pytest.mark.parametrize("replace", [False, True])
def test_an_area_that_earlier_viewers_lacked_is_left_out_with_a_note(tmp_path, replace):
    imported(tmp_path, showing(5000))
    other = showing(13000, FACE, image=HALVED.replace("a.png", "b.png"), seed=2)
    later = showing(9000, FACE, seed=1), other
    areas, notes = imported(tmp_path, *later, name="p2.asc", replace=replace)
    assert areas == {"a": {}, "b": {}}
    assert "has recordings of their images without them" in notes


def test_no_area_keeps_the_study_from_opening(tmp_path):
    imported(tmp_path, showing(5000, FACE))
    own = {"polygon_px": [[0, 0], [9, 0], [0, 9]]}
    with editing(tmp_path / "study" / "stimuli" / "scenes.yaml") as listed:
        listed["shared"] = {"width_px": 100, "height_px": 100, "areas": {"Logo": own}}
    odd = [FACE.replace("face", name) for name in ("FACE", "logo", "(Elsewhere)")]
    odd.append("FREEHAND 2 120,220 150,250 180,280 line")
    later = showing(9000, *odd, image=HALVED.replace("a.png", "b.png"), seed=1)
    areas, notes = imported(tmp_path, later, name="p2.asc")
    assert list(areas["a"]) == list(areas["b"]) == ["face"]
    assert "for something else: logo, (Elsewhere), line." in notes


def test_what_is_not_read_or_not_counted_is_named(tmp_path):
    odd = "FILE gone.ias", "RECTANGLE 1 2 3", "RECTANGLE 2 50 250 250 300 wide"
    _, notes = imported(tmp_path, showing(5000, *odd))
    assert "not found, such as 'gone.ias'" in notes
    assert "could not be read, such as 'RECTANGLE 1 2 3'" in notes
    assert "count only the looks on it: wide." in notes


def test_a_folder_of_results_is_answered_with_the_pattern_for_its_files(tmp_path):
    (folder := tmp_path / "results" / "p1").mkdir(parents=True)
    asc(folder, trial(5000))
    with pytest.raises(GazelabError, match=r"as in results.\*.\*\.asc"):
        import_recordings(tmp_path / "study", folder.parent)
