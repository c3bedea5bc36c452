"""Scene lists of format 1 are read, and edited, as format 2."""

import copy
import re
import shutil
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gazelab.errors import GazelabError
from gazelab.stimuli.areas.regions import area_problems
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.scenes import read_scenes, update_scenes
from gazelab.stimuli.upgrade import vehicles_as_areas
from gazelab.study import Study
from tests.studies import vehicles

SCENE = {"source": "a", "width_px": 200, "height_px": 200, "images": {}}
BOX = "left_px: 1, top_px: 2, width_px: 30, height_px: 40"
HEAD = (
    "format: 1\nscenes:\n  s1:\n    source: a\n    width_px: 99\n    height_px: 99\n"
    "    images: {}\n"
)
COMMENTED = f"""# 1 the list
Format: 1  # 2
scenes:
  010:  # 3
    source: a
    width_px: 99
    height_px: 99
    images: {{}}
    # 4 before the key
    Vehicles:  # 5
    # 6 the red one
    - {{{BOX}, label: car}}  # 7
    # 8 the far one
    - left_px: 5  # 9
      top_px: 6
      # 10
      width_px: 7
      height_px: 8  # 11

    # 12 drawn by me
    areas:
      7: {{rectangle: {{{BOX}}}}}  # 13
  # 14 the next scene
  empty:
    source: a
    width_px: 99
    height_px: 99
    images: {{}}
    vehicles: []  # 15
  # 16
  unmarked:
    source: a
    width_px: 99
    height_px: 99
    vehicles:  # 17 to do
    images: {{}}
  inline: {{source: a, width_px: 99, height_px: 99, images: {{}}, vehicles: [{{{BOX}}}]}}  # 18
  last:
    source: a
    width_px: 99
    height_px: 99
    images: {{}}
    vehicles:
      - {{{BOX}}}
      # 19
      - {{{BOX}}}
# 20 the end
"""
edges = st.floats(2, 99)
labels = st.sampled_from(["car", "Car", "bus", "all", "é 1", "x" * 200])
boxes = st.fixed_dictionaries(
    dict.fromkeys(("left_px", "top_px", "width_px", "height_px"), edges), optional={"label": labels}
)
drawn = st.lists(st.sampled_from(["sign", "car 1", "VEHICLE  2"]), unique=True)
junk = st.recursive(
    st.none() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["label", "Label", "left_px"]), inner)
    ),
    max_leaves=4,
)


def read(folder, text):
    (folder / "scenes.yaml").write_text(text, "utf-8")
    return read_scenes(folder)


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.tuples(st.none() | st.lists(boxes, max_size=4), drawn), max_size=3), st.data())
def test_upgrading_keeps_every_box_and_every_area(tmp_path_factory, marks, data):
    key = data.draw(st.sampled_from(["vehicles", "Vehicles", "VEHICLES"]))
    triangle = {"polygon_px": [[0, 0], [9, 0], [0, 9]]}
    typed = {
        f"s{n}": SCENE | {key: own, "Areas": dict.fromkeys(names, triangle)}
        for n, (own, names) in enumerate(marks)
    }
    document = {"format": 1, "scenes": typed}
    untouched = copy.deepcopy(document)
    vehicles_as_areas(document)
    assert document == untouched

    folder, text = tmp_path_factory.mktemp("list"), yaml.safe_dump(document)
    scenes = read(folder, text)
    assert (folder / "scenes.yaml").read_text("utf-8") == text
    assert area_problems(folder, scenes) == []
    for scene, (own, names) in zip(scenes.values(), marks, strict=True):
        assert {name for name, area in scene.areas.items() if not area.tags} == set(names)
        assert vehicles(scene) == (
            None if own is None else tuple(Box(**b).labelled("") for b in own)
        )
        for number, (name, box) in enumerate(
            zip(scene.tagged("vehicles") or (), own or (), strict=True), 1
        ):
            usual = f"{box.get('label', 'vehicle')[:180]} {number}"
            assert name == usual or (names and name == f"{usual}.1")


@settings(derandomize=True, max_examples=100)
@given(st.dictionaries(st.sampled_from(["vehicles", "Vehicles", "areas", "marked"]), junk))
def test_a_damaged_list_is_refused_or_loses_no_box(tmp_path_factory, marks):
    text = yaml.safe_dump({"format": 1, "scenes": {"s": SCENE | marks}})
    try:
        read(tmp_path_factory.mktemp("list"), text)
    except GazelabError as error:
        assert "scenes.yaml, line " in str(error)  # noqa: PT017
    else:
        assert not marks.get("vehicles")
        assert not marks.get("Vehicles")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (
            f"Vehicles:\n    - {{{BOX}}}\n    - {{{BOX}, lable: car}}",
            "line 10, scenes.s1.vehicles.2.lable: unknown key. Did you mean label?",
        ),
        (
            "vehicles:\n    - top_px: 1\n      width_px: 1\n      height_px: 1\n      left_px: 3,5",
            "line 12, scenes.s1.vehicles.1.left_px: found '3,5'",
        ),
        (f"vehicles: [{{{BOX}, label: [a]}}]", "line 8, scenes.s1.vehicles.1.label: found a list"),
        ("vehicles: [car]", "line 8, scenes.s1.vehicles.1: found 'car'"),
        ("vehicles: 3", "line 8, scenes.s1.vehicles: found '3', but expected a list"),
        ("vehicle: []", "line 8, scenes.s1.vehicle: unknown key"),
        (
            f"vehicles: [{{{BOX}}}]\n    areas: {{a: {{}}}}",
            "line 9, scenes.s1.areas.a: give exactly",
        ),
    ],
)
def test_a_mistake_is_named_where_it_was_typed(tmp_path, lines, message):
    with pytest.raises(GazelabError, match=re.escape(message)):
        read(tmp_path, f"{HEAD}    {lines}\n")


def test_in_format_2_the_old_key_gets_the_new_form(tmp_path):
    head = HEAD.replace("format: 1", "format: 2")
    with pytest.raises(GazelabError, match=r"line 8, scenes\.s1\.vehicles: ") as caught:
        read(tmp_path, f"{head}    vehicles: []\n")
    some, none = re.findall("'(.*?)'", str(caught.value))
    assert list(read(tmp_path, f"{head}    areas:\n      {some}")["s1"].tagged("vehicles")) == [
        "car 1"
    ]
    assert read(tmp_path, f"{head}    {none}")["s1"].tagged("vehicles") == {}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_keeps_every_comment_in_order_and_every_box(tmp_path, line_end):
    before = read(tmp_path, COMMENTED.replace("\n", line_end))
    face = Box(left_px=1, top_px=1, width_px=5, height_px=5)
    after = {name: scene.with_boxes("faces", [face]) for name, scene in before.items()}
    update_scenes(tmp_path, after)
    text = (tmp_path / "scenes.yaml").read_text("utf-8")
    assert read_scenes(tmp_path) == after
    assert "Format: 2" in text
    assert re.findall("#.*", text) == re.findall("#.*", COMMENTED)
    assert re.search(r"# 6 the red one\n +car 1: [^#]*\} +# 7", text)


@pytest.mark.parametrize("typed", ["1.0", '"1"', '"1.0"'])
def test_a_list_that_can_be_read_can_be_edited_however_its_format_is_typed(tmp_path, typed):
    text = HEAD.replace("format: 1", f"format: {typed}  # mine") + f"    vehicles: [{{{BOX}}}]\n"
    update_scenes(tmp_path, after := {"s1": read(tmp_path, text)["s1"].revised(source="b")})
    assert read_scenes(tmp_path) == after


def test_boxes_that_scenes_share_through_an_anchor_survive_an_edit(tmp_path):
    text = HEAD.replace("s1:", "s1: &first  # shared") + f"    vehicles: &cars [{{{BOX}}}]\n"
    text += "  s2: {<<: *first, source: b}\n  s3: *first\n"
    text += "  s4: {source: a, width_px: 99, height_px: 99, images: {}, vehicles: *cars}\n"
    before = read(tmp_path, text)
    update_scenes(tmp_path, after := {**before, "new": before["s1"].without_tags(["vehicles"])})
    assert read_scenes(tmp_path) == after


def test_a_command_marks_boxes_in_a_study_of_the_first_release(gazelab, tmp_path):
    study = shutil.copytree(Path(__file__).parents[1] / "stored" / "format-1", tmp_path / "study")
    with (listed := study / "stimuli" / "scenes.yaml").open("a") as file:
        file.write("# mine\n")
    before, protocol = Study.open(study).scenes, (study / "protocol.yaml").read_bytes()
    (table := tmp_path / "b.csv").write_text("scene,x,y,w,h,label\ns01,1,1,5,5,Bus\ns01,9,9,5,5,\n")
    assert "Marked 2 vehicles" in gazelab("stimuli", "boxes", study, table, "--replace").output
    after = Study.open(study).scenes
    assert list(after["s01"].tagged("vehicles")) == ["Bus 1", "vehicle 2"]
    assert after["s04"] == before["s04"]
    assert "# mine" in listed.read_text("utf-8")
    assert (study / "protocol.yaml").read_bytes() == protocol
