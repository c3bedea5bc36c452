import re
import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gazelab import restock
from gazelab.errors import GazelabError
from gazelab.new_study import create_study
from gazelab.protocols.load import load_protocol
from gazelab.protocols.templates import template_text
from gazelab.session.folder import new_session
from gazelab.session.info import Device, SessionInfo
from gazelab.stimuli.adding.image_copies import Copier, check_new_id, with_image
from gazelab.stimuli.adding.subsets import refilled, write_subsets
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.scenes import read_scenes
from gazelab.store.locks import locked
from gazelab.study import Study
from gazelab.study.tags import unmarked_notes
from tests.stimuli.snapshots import snapshot
from tests.studies import make_study, seen_by, vehicles


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return create_study(tmp_path_factory.mktemp("fresh")).folder


@pytest.fixture
def study(fresh, tmp_path):
    return shutil.copytree(fresh, tmp_path / "my stüdy")


def pictures(folder, names, size=(64, 48), seed=0):
    folder.mkdir(exist_ok=True)
    rng = np.random.default_rng(seed)
    for name in names:
        Image.fromarray(rng.integers(256, size=(*size[::-1], 3), dtype=np.uint8)).save(
            folder / name
        )
    return folder


@pytest.fixture
def photos(tmp_path):
    return pictures(tmp_path / "photos", [f"p{n}.png" for n in range(1, 13)])


def record(folder, source, excluded=None):
    study = Study.open(folder)
    info = SessionInfo(
        participant="p01",
        group="A",
        source=source,
        status="stopped",
        screen=study.protocol.screen.geometry,
        device=Device(model="none"),
        stimulus_hashes=study.stimulus_hashes(seen[:2] for seen in seen_by(study.protocol, "A")),
        excluded=excluded,
    )
    with new_session(study.sessions_folder, info, study.protocol_file):
        pass


def comments(path):
    return [line.partition("#")[2] for line in path.read_text("utf-8").splitlines() if "#" in line]


def refused(gazelab, study, command, *arguments):
    before = snapshot(study)
    output = gazelab("stimuli", command, study, *arguments, fails=True).output
    assert snapshot(study) == before
    return output


def test_one_command_goes_from_the_demo_to_real_photographs(gazelab, study, data):
    before = comments(study / "protocol.yaml")
    output = gazelab("stimuli", "photos", study, data / "street_photos").output
    opened = Study.open(study)
    assert list(opened.scenes) == sorted(p.stem for p in (data / "street_photos").iterdir())
    assert len(list(study.glob("stimuli/[!.]*"))) == 3 * 20 + 1
    assert comments(study / "protocol.yaml") == before
    assert "simulated" in output
    assert [image.simulated for image in opened.scenes["lund_17"].images.values()] == [False, True]
    original = (data / "street_photos" / "lund_17.jpg").read_bytes()
    assert opened.image_path("lund_17", "rgb").read_bytes() == original
    assert read_rgb(study / "results" / "contact_sheet_1.jpg").std() > 30
    assert "event (simulated)" in gazelab("stimuli", "list", study).output


def test_the_same_command_again_changes_nothing(gazelab, study, photos):
    assert "12 scenes, not 20" in gazelab("stimuli", "photos", study, photos).output
    assert Study.open(study).protocol.subsets["R2"].scenes == ("p2", "p6", "p10")
    before = snapshot(study)
    gazelab("stimuli", "photos", study, photos)
    assert snapshot(study) == before


@given(st.integers(4, 60))
def test_any_number_of_scenes_keeps_the_paper_s_design(fresh, count):
    protocol, names = load_protocol(fresh / "protocol.yaml"), [f"{n:03}" for n in range(count)]
    subsets = refilled(protocol, names)
    filled = {n: s.model_copy(update={"scenes": subsets[n]}) for n, s in protocol.subsets.items()}
    protocol = protocol.model_copy(update={"subsets": filled})
    for group in "ABCD":
        assert sorted(cell.scene for cell in seen_by(protocol, group)) == names
    cells = Counter(cell for group in "ABCD" for cell in seen_by(protocol, group))
    assert (len(cells), max(cells.values())) == (4 * count, 1)
    assert np.ptp([len(scenes) for scenes in subsets.values()]) <= 1


@pytest.mark.parametrize("count", [2, 5, 10])
def test_a_protocol_as_people_type_it_keeps_its_comments(tmp_path, count):
    text = template_text("free-viewing")
    typed = """Subsets:
  1: {modality: rgb, Scenes: 010}  # practice
  pictures:
    modality: rgb
    scenes: &all
      - a  # first
      - b
      - c
      - d

  # the same again
  again: {modality: event, scenes: *all}
"""
    path = tmp_path / "protocol.yaml"
    path.write_text(
        text[: text.index("subsets:")] + typed + text[text.index("\n# A group") :], "utf-8"
    )
    before, names = comments(path), ["007", "no", "1.50", "a b", "1e3", *"vwxyz"][:count]
    write_subsets(path, refilled(load_protocol(path), names))
    subsets = load_protocol(path).subsets
    assert subsets["1"].scenes == {2: ("007",), 5: ("007",), 10: ("007", "v")}[count]
    assert subsets["pictures"].scenes == subsets["again"].scenes
    assert sorted(subsets["1"].scenes + subsets["again"].scenes) == sorted(names)
    assert comments(path) == [c for c in before if count > 2 or c != " first"]  # Its line is gone.


def test_recorded_people_keep_their_study(gazelab, study, photos):
    record(study, "human")
    assert "p01 saw the scenes used so far" in refused(gazelab, study, "photos", photos)
    gazelab("stimuli", "photos", study, photos, "--no-fill")
    assert len(Study.open(study).scenes) == 32


@pytest.mark.parametrize(("source", "excluded"), [("simulated", None), ("human", "pilot")])
def test_an_image_that_any_session_showed_stays(gazelab, study, photos, tmp_path, source, excluded):
    record(study, source, excluded)
    before = {k: v for k, v in snapshot(study).items() if not k.endswith(".yaml")}
    gazelab("stimuli", "photos", study, photos)
    assert before.items() <= snapshot(study).items()
    assert len(Study.open(study).scenes) == 32
    twin = pictures(tmp_path / "twin", ["s01.png"])
    assert "which p01 saw" in refused(gazelab, study, "photos", twin, "--replace", "--no-fill")


def test_the_user_s_own_files_areas_and_comments_stay(gazelab, study, photos):
    listed = study / "stimuli" / "scenes.yaml"
    area = "    Areas:\n      sky: {polygon_px: [[0, 0], [99, 0], [0, 99]]}\n"
    first, rest = listed.read_text("utf-8").split("  s02:\n")
    rest = rest.replace("    areas:\n", area, 1)
    listed.write_text(f"{first}  s02:  # my favourite\n{rest}", "utf-8")
    own = {name: study / "stimuli" / name for name in ("P1_rgb.png", "notes.txt", "s03_rgb.jpg")}
    for name, path in own.items():
        pictures(path.parent, ["x.png"], seed=len(name))
        path.with_name("x.png").replace(path)
    before = {name: path.read_bytes() for name, path in own.items()}
    gazelab("stimuli", "photos", study, photos)
    scenes = Study.open(study).scenes
    assert [name for name in scenes if name[0] == "s"] == ["s02", "s03"]
    assert scenes["s02"].areas["sky"].polygon_px[1] == (99, 0)
    assert scenes["p1"].images["rgb"].file == "p1_rgb_2.png"
    assert {name: path.read_bytes() for name, path in own.items()} == before
    assert comments(listed) == [" my favourite"]


def test_own_scenes_may_be_named_like_the_demo_s(gazelab, study, tmp_path):
    own = pictures(tmp_path / "own", [f"s{n:02}.jpg" for n in range(1, 21)])
    protocol = (study / "protocol.yaml").read_bytes()
    gazelab("stimuli", "photos", study, own)
    assert {scene.shape for scene in Study.open(study).scenes.values()} == {(48, 64)}
    assert (study / "protocol.yaml").read_bytes() == protocol
    assert len(list(study.glob("stimuli/[!.]*"))) == 3 * 20 + 1


def test_another_palette_needs_replace_and_loses_no_file(gazelab, study, photos):
    gazelab("stimuli", "photos", study, photos)
    assert "add --replace" in refused(gazelab, study, "photos", photos, "--palette", "grey")
    before = {k: v for k, v in snapshot(study).items() if not k.endswith("scenes.yaml")}
    gazelab("stimuli", "photos", study, photos, "--palette", "GREY", "--replace")
    opened = Study.open(study)
    assert opened.scenes["p1"].provenance["palette"] == "grey"
    assert np.unique(read_rgb(opened.image_path("p1", "event"))).tolist() == [0, 128, 255]
    assert before.items() <= snapshot(study).items()


@pytest.mark.parametrize("step", ["write_subsets", "update_scenes", "read_scenes"])
def test_a_failure_at_any_step_leaves_the_study_as_it_was(
    gazelab, study, photos, monkeypatch, step
):
    real = getattr(restock, step)

    def failing(*arguments):
        real(*arguments)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(restock, step, failing)
    assert "No space left" in refused(gazelab, study, "photos", photos)
    assert not list(study.glob(".draft*"))


def test_bad_sources_are_refused(gazelab, study, photos, tmp_path):
    assert "would have only rgb" in refused(gazelab, study, "images", photos)
    assert "at least 4 scenes" in refused(gazelab, study, "photos", photos / "p1.png")
    assert "holds no file" in refused(gazelab, study, "photos", tmp_path)
    with locked(study, whole=True):
        assert "in use" in refused(gazelab, study, "photos", photos)
    (photos / "p9.png").write_bytes((photos / "p9.png").read_bytes()[:500])
    assert "p9.png cannot be read" in refused(gazelab, study, "photos", photos)
    pictures(photos, ["P1.JPG"])
    assert "would both be scene" in refused(gazelab, study, "photos", photos)


def test_modalities_can_come_one_folder_at_a_time(gazelab, study, photos, tmp_path):
    gazelab("stimuli", "images", study, photos, "--no-fill")
    others = pictures(tmp_path / "others", [path.name for path in photos.iterdir()], seed=1)
    gazelab("stimuli", "images", study, others, "--modality", "Event")
    assert (
        Study.open(study).image_path("p3", "event").read_bytes() == (others / "p3.png").read_bytes()
    )
    assert "now differ" in gazelab("stimuli", "fill", study, "--without", "P3").output
    assert len(list(seen_by(Study.open(study).protocol, "A"))) == 11
    assert "Did you mean p12?" in refused(gazelab, study, "fill", "p122")


def test_pairs_are_matched_by_name_and_never_stretched_unasked(gazelab, study, tmp_path):
    folder = pictures(tmp_path / "pairs", [f"{n}-RGB.jpg" for n in "abcd"] + ["A_evt.png"])
    (folder / "._a-RGB.jpg").write_bytes(b"macOS")
    assert "no partner" in refused(gazelab, study, "pairs", folder)
    pictures(folder, [f"{n}_events.png" for n in "bcd"], size=(32, 24))
    assert "add --stretch" in refused(gazelab, study, "pairs", folder)
    gazelab("stimuli", "pairs", study, folder, "--stretch")
    opened = Study.open(study)
    assert list(opened.scenes) == list("abcd")
    assert opened.image_path("a", "event").read_bytes() == (folder / "A_evt.png").read_bytes()
    assert np.array_equal(
        read_rgb(opened.image_path("b", "event"))[::2, ::2], read_rgb(folder / "b_events.png")
    )


def test_refresh_accepts_an_edit_but_not_one_that_misplaces_boxes(gazelab, study):
    assert "No image has changed" in gazelab("stimuli", "refresh", study).output
    pictures(study / "stimuli", ["s01_rgb.jpg"])
    assert "marked on 1440x1080" in refused(gazelab, study, "refresh")
    pictures(study / "stimuli", ["s01_rgb.jpg"], size=(1440, 1080))
    with pytest.raises(GazelabError, match="has changed"):
        Study.open(study)
    gazelab("stimuli", "refresh", study)
    scene = Study.open(study).scenes["s01"]
    assert (scene.provenance["edited"], len(vehicles(scene))) == ("rgb", 3)


def test_refresh_does_not_cover_up_what_a_person_saw(gazelab, study):
    record(study, "human")
    pictures(study / "stimuli", ["s01_rgb.jpg"], size=(1440, 1080))
    assert "Put the original back" in refused(gazelab, study, "refresh", "s01")


def test_a_scene_takes_images_of_its_upright_size_alone(tmp_path, photos):
    exif = Image.Exif()
    exif[0x0112] = 6  # Turned by a quarter.
    Image.new("RGB", (48, 64)).save(turned := tmp_path / "turned.jpg", exif=exif)
    (draft := tmp_path / "draft").mkdir()
    copy = Copier(tmp_path / "stimuli", draft)
    scene = with_image(None, "a", "rgb", photos / "p1.png", copy)
    scene = with_image(scene, "a", "x/y", turned, copy)
    assert scene.shape == (48, 64)
    assert with_image(scene, "a", "x/y", turned, copy) == scene
    assert len(list(draft.iterdir())) == 2
    small = pictures(tmp_path / "small", ["s.png"], size=(8, 8)) / "s.png"
    for modality, path, message in (("rgb", turned, "another rgb"), ("event", small, "one size")):
        with pytest.raises(GazelabError, match=message):
            with_image(scene, "a", modality, path, copy)
    for name, message in (("A", "letter case"), ("../a", "cannot be a scene's id")):
        with pytest.raises(GazelabError, match=message):
            check_new_id(name, {"a": scene})


def test_boxes_from_a_file_become_vehicles_but_people_do_not(gazelab, study, photos, tmp_path):
    assert "No vehicles are marked" in gazelab("stimuli", "photos", study, photos).output
    table = tmp_path / "found.csv"
    rows = "image;x;y;w;h;class\nP1.png;50;5,5;30;10;Car\np1;1;2;3;9;person\np2;1;2;3;9;person\n"
    table.write_text(rows)
    assert "labelled car, person" in refused(gazelab, study, "boxes", table)
    assert "Did you mean car?" in refused(gazelab, study, "boxes", table, "--label", "cars")
    gazelab("stimuli", "boxes", study, table, "--label", "car")
    gazelab("stimuli", "photos", study, photos, "--palette", "dark", "--replace")
    scenes = Study.open(study).scenes
    car = Box(left_px=50, top_px=5.5, width_px=14, height_px=10)
    assert [vehicles(scenes[name]) for name in ("p1", "p2", "p3")] == [(car,), (), None]
    assert list(scenes["p1"].areas) == ["Car 1"]
    assert scenes["p1"].provenance["vehicles_from"] == "found.csv"
    assert "add --replace" in refused(gazelab, study, "boxes", table, "--label", "person")


def test_built_in_scenes_go_when_the_protocol_named_the_new_ones_first(gazelab, study, tmp_path):
    names = [f"own{n:02}" for n in range(1, 21)]
    path = study / "protocol.yaml"
    path.write_text(re.sub(r"\bs(\d\d)\b", r"own\1", path.read_text("utf-8")), "utf-8")
    before = path.read_bytes()
    gazelab("stimuli", "photos", study, pictures(tmp_path / "own", [f"{n}.png" for n in names]))
    assert list(read_scenes(study / "stimuli")) == names
    assert not list(study.glob("stimuli/s01*"))
    assert path.read_bytes() == before


def test_boxes_get_any_tag_but_two_kinds_do_not_pass_for_one(gazelab, tmp_path):
    study = make_study(tmp_path / "study", "free-viewing").folder
    (table := tmp_path / "b.csv").write_text(
        "scene,x,y,w,h,label\ns01,1,1,5,5,face\ns01,9,9,5,5,cat\n"
    )
    assert "--label" in refused(gazelab, study, "boxes", table)
    assert "labelled cat, face" in refused(gazelab, study, "boxes", table, "--tag", "faces")
    assert "one tag" in refused(gazelab, study, "boxes", table, "--tag", "a,b", "--label", "face")
    gazelab("stimuli", "boxes", study, table, "--tag", "Faces", "--label", "face")
    scenes = Study.open(study).scenes
    assert list(scenes["s01"].areas) == ["vehicle 1", "face 1"]
    assert (list(scenes["s01"].tagged("faces")), scenes["s02"].tagged("faces")) == (
        ["face 1"],
        None,
    )
    assert "Faces" in gazelab("stimuli", "list", study).output


def test_a_mistyped_tag_to_count_gets_a_suggestion(tmp_path):
    study = make_study(tmp_path, edit=lambda p: p["tasks"]["counting"].update(counts="vehicels"))
    (note,) = unmarked_notes(study)
    assert "Did you mean vehicles?" in note
