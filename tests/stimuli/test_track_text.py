"""What saving areas with keyframes leaves in the list of scenes."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazelab.stimuli.areas import Area
from gazelab.stimuli.scenes import read_scene_list
from gazelab.study.track_text import update_with_tracks

VAN = """
          Keyframes:   # of the van, é😀
            - {time_s: 0,   polygon_px: [[1, 1], [9, 1], [5, 9]]}
            - {time_s: .50, polygon_px: [[2, 1], [9, 1], [5, 9]]}"""
LISTED = f"""\
format: 2
scenes:
  a:
    source: a.png
    width_px: 100
    height_px: 100
    images: {{}}
    areas:
      # above the car
      car:  # beside the car
        keyframes:
        # it enters
        - time_s: 0  # checked twice
          rectangle: {{left_px: 1, top_px: 1, width_px: 9, height_px: 9, label: "no #comment"}}
        - time_s: 1
          rectangle: {{left_px: 2, top_px: 1, width_px: 9, height_px: 9}}  # it brakes
        # it leaves
        - time_s: 2
          rectangle: {{left_px: 3, top_px: 1, width_px: 9, height_px: 9}}
        visible_s: [[0, 2]]  # then behind the bus
        tags: [vehicles]  # the last line
      # above the van
      010:{VAN}
      sign: {{polygon_px: [[1, 1], [9, 1], [5, 9]]}}  # beside the sign

  # above the next scene
  b: {{source: b.png, width_px: 100, height_px: 100, images: {{}}, areas: {{bus: {{keyframes: [
      {{time_s: 0, polygon_px: [[1, 1], [9, 1], [5, 9]]}}]}}}}}}
"""
TRIANGLE = [(10, 10), (60, 10), (30, 50)]
TRACK = Area(keyframes=[{"time_s": time_s, "polygon_px": TRIANGLE} for time_s in (0.5, 1)])
BOX = {"left_px": 1, "top_px": 2, "width_px": 3, "height_px": 4}
ROWS = Area(keyframes=[{"time_s": time_s, "rectangle": BOX} for time_s in range(11)])
FATES = {"edit": TRACK, "rows": ROWS, "hold": Area(polygon_px=TRIANGLE)}


def comments(text):
    return sorted(re.findall("# .*", text))


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(["keep", "rename", "remove", *FATES]), min_size=4, max_size=4),
    st.booleans(),
    st.sampled_from(["\n", "\r\n"]),
)
def test_no_edit_loses_a_keyframe_or_a_comment(tmp_path_factory, fates, adding, newline):
    path = tmp_path_factory.mktemp("listed") / "scenes.yaml"
    path.write_text(LISTED, encoding="utf-8", newline=newline)
    (scenes, shared), fate_of, wanted = read_scene_list(path.parent), iter(fates), {}
    for key, scene in scenes.items():
        areas = {
            name + " new" * (fate == "rename"): FATES.get(fate, area)
            for (name, area), fate in zip(scene.areas.items(), fate_of, strict=False)
            if fate != "remove"
        }
        wanted[key] = scene.revised(areas=areas | ({"added": TRACK} if adding else {}))
    shared = shared.revised(areas={"banner": TRACK} if adding else {})
    update_with_tracks(path.parent, wanted, shared)
    found, found_shared = read_scene_list(path.parent)
    assert [each.areas for each in found.values()] == [each.areas for each in wanted.values()]
    assert found_shared.areas == shared.areas
    text = path.read_text(encoding="utf-8")
    assert comments(text) == comments(LISTED)
    assert VAN in text or fates[1] not in ("keep", "rename")


@pytest.mark.parametrize("indent", [1, 2])
def test_comments_stay_on_their_keyframes(tmp_path, indent):
    path = tmp_path / "scenes.yaml"
    path.write_text(
        re.sub("(?m)^ +", lambda found: found[0] * indent, LISTED).replace(
            "- time_s", "-" + " " * (2 * indent - 1) + "time_s"
        ),
        encoding="utf-8",
    )
    scenes, shared = read_scene_list(tmp_path)
    car = scenes["a"].areas["car"]
    first, second, _ = car.keyframes
    keyframes = first, second.revised(time_s=0.5), second.scaled(2, 2), second.revised(time_s=3.0)
    areas = {**scenes["a"].areas, "car": car.revised(keyframes=keyframes)}
    update_with_tracks(tmp_path, {**scenes, "a": scenes["a"].revised(areas=areas)}, shared)
    lines = [line.strip() for line in path.read_text(encoding="utf-8").splitlines()]
    assert [line for line in lines if "rectangle" not in line][8:20] == [
        "# above the car",
        "car:  # beside the car",
        "keyframes:",
        "# it enters",
        "- time_s: 0.0  # checked twice",
        "- time_s: 0.5",
        "- time_s: 1.0  # it brakes",
        "# it leaves",
        "- time_s: 3.0",
        "visible_s:  # then behind the bus",
        "- [0.0, 2.0]",
        next(line for line in lines if re.fullmatch(r"tags: \[vehicles] +# the last line", line)),
    ]
