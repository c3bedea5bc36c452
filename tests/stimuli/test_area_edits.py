"""What an edit of single areas leaves in the list of scenes: comments, order and provenance."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazelab.stimuli.areas import Area
from gazelab.stimuli.scenes import read_scenes, update_scenes
from gazelab.study import Study
from gazelab.study.area_edits import AreaEdit, edit_areas, proposed_areas
from tests.studies import make_study

LISTED = """\
format: 2
scenes:
  a:
    source: a.png
    width_px: 100
    height_px: 100
    images: {}
    areas:  # on the key
      # above the door
      door: {rectangle: {left_px: 1, top_px: 1, width_px: 9, height_px: 9}}  # beside the door
      # above the van
      van:  # beside the van
        # within the van
        ellipse:
          left_px: 20  # measured twice
          top_px: 1
          width_px: 9
          height_px: 9
        tags: [vehicles]
      7: {polygon_px: [[1, 1], [9, 1], [5, 9]]}

  # above the next scene
  b: {source: b.png, width_px: 100, height_px: 100, images: {}}
"""
TRIANGLE = Area(polygon_px=[(10, 10), (60, 10), (30, 50)])


@settings(max_examples=80)
@given(
    st.lists(st.sampled_from(["keep", "rename", "reshape", "remove"]), min_size=3, max_size=3),
    st.booleans(),
)
def test_no_edit_loses_a_comment(tmp_path_factory, fates, adding):
    path = tmp_path_factory.mktemp("listed") / "scenes.yaml"
    path.write_text(LISTED)
    scenes, areas = read_scenes(path.parent), {}
    for (name, area), fate in zip(scenes["a"].areas.items(), fates, strict=True):
        if fate != "remove":
            areas[name + " new" * (fate == "rename")] = TRIANGLE if fate == "reshape" else area
    areas |= {"added": TRIANGLE} if adding else {}
    update_scenes(path.parent, {**scenes, "a": scenes["a"].revised(areas=areas)})
    assert list(read_scenes(path.parent)["a"].areas.items()) == list(areas.items())
    assert re.findall("#.*", path.read_text()) == re.findall("#.*", LISTED)
    if fates[0] == "rename":
        assert re.search("door new: .*# beside the door", path.read_text())


@pytest.mark.parametrize("indent", ["  ", "    "])
def test_the_scenes_that_do_not_change_stay_as_they_were_typed(tmp_path, indent):
    typed = "{source:   é.png,   width_px: 9, height_px: 9, images: {}}  # R&D 😀\n\n# more\n"
    path = tmp_path / "scenes.yaml"
    entries = "".join(f"{indent}{name}: {typed}" for name in ("a", "010", "c", "d", "e"))
    path.write_text(f"format: 2\nscenes:\n{entries}", encoding="utf-8")
    scenes = dict(read_scenes(tmp_path))
    scenes["c"] = scenes["c"].revised(areas={"sign": TRIANGLE})
    update_scenes(tmp_path, scenes)
    assert read_scenes(tmp_path) == scenes
    text = path.read_text(encoding="utf-8")
    assert f"scenes:\n  a: {typed}  010: {typed}  c:" in text
    assert f"\n  d: {typed}  e:" in text
    assert text.count("# R&D") == text.count("# more") == 5


@pytest.mark.parametrize("owner", ["s01", None])
def test_a_proposed_outline_is_on_record_until_it_is_gone(tmp_path, owner):
    folder = make_study(tmp_path / "study").folder
    listed = folder / "stimuli/scenes.yaml"
    listed.write_text("# Ours\n" + listed.read_text())

    def proposed(*edits):
        edit_areas(folder, [AreaEdit(owner, *edit) for edit in edits])
        return proposed_areas(Study.open(folder).scenes["s01"])

    tagged = TRIANGLE.revised(tags=("signs",))
    assert proposed(("sign", None, TRIANGLE, "a/model")) == {"sign": "a/model"}
    assert proposed(("sign", TRIANGLE, tagged)) == {"sign": "a/model"}
    assert proposed(("sign", tagged, None), ("stop", None, tagged, "a/model")) == {
        "stop": "a/model"
    }
    assert proposed(("stop", tagged, tagged.scaled(0.5, 0.5))) == {}
    assert "proposed" not in listed.read_text()
