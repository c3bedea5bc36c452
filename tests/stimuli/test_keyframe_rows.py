"""Long tracks in the list of scenes, as rows of numbers."""

import numpy as np
import pytest

from gazelab.errors import GazelabError
from gazelab.protocols.yaml.document import MAX_BYTES
from gazelab.stimuli.areas import NONE_SHARED, Area
from gazelab.stimuli.areas.tracks import tracked_area
from gazelab.stimuli.scenes import Scene, read_scene_list, read_scenes, update_scenes, write_scenes
from gazelab.study.track_text import update_with_tracks

EMPTY = Scene(source="a.mp4", width_px=1440, height_px=1080, images={})
HEADER = "time_s left_px top_px width_px height_px"


def track(seed, count=200):
    """Like DSEC's, whose boxes jitter so that nearly every frame needs a keyframe."""
    boxes = np.random.default_rng(seed).integers(100, 999, (count, 4)).astype(float)
    return tracked_area(np.arange(count) * 0.049989, boxes, tags=["vehicles"])


def listed(folder, keyframes):
    lines = "".join(f"\n          {line}" for line in keyframes.splitlines())
    (folder / "scenes.yaml").write_text(
        "format: 2\nscenes:\n  a:\n    source: a\n    width_px: 99\n    height_px: 99\n"
        f"    images: {{}}\n    areas:\n      car:\n        keyframes: |{lines}\n"
        "      sign: {polygon_px: [[1, 1], [9, 1], [5, 9]]}\n"
    )
    return read_scenes(folder)


@pytest.mark.parametrize("comment", ["", "# Ours\n"])
@pytest.mark.parametrize("update", [update_scenes, update_with_tracks])
def test_however_tracks_are_saved_a_quarter_of_an_hour_of_dsec_fits(tmp_path, comment, update):
    write_scenes(tmp_path, {"a": EMPTY, "b": EMPTY.revised(areas={"car": track(0)})})
    path = tmp_path / "scenes.yaml"
    path.write_text(comment + path.read_text())
    wanted = {
        "a": EMPTY.revised(areas={"car": track(1)}),
        "b": EMPTY.revised(areas={"car": track(0), "bus": track(2)}),
        "c": EMPTY.revised(areas={"car": track(3)}),
    }
    update(tmp_path, wanted, NONE_SHARED)
    assert {n: s.areas for n, s in read_scenes(tmp_path).items()} == {
        n: s.areas for n, s in wanted.items()
    }
    assert path.read_text().startswith(comment + "format")
    assert path.read_text().count(HEADER + "\n") == 4
    assert path.stat().st_size / (4 * 200) * (117 * 15 * 60) < MAX_BYTES


def test_rows_are_read_as_people_paste_them(tmp_path):
    rows = "Left_px\ttop_px\twidth_px\theight_px\tTime_s\n\n1\t2\t3\t4\t0  # first\n5 6 7 8 1.5"
    car = listed(tmp_path, rows)["a"].areas["car"]
    found = [(each.time_s, *each.rectangle.numbers) for each in car.keyframes]
    assert found == [(0, 1, 2, 3, 4), (1.5, 5, 6, 7, 8)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0 1 2 3 4", "found '0 1 2 3 4'. Give a list"),
        (f"{HEADER}\n0 1 2 3", "the row '0 1 2 3' does not have 5 numbers"),
        (f"{HEADER}\n0,5 1 2 3 4", "keyframes.1.time_s: found '0,5'"),
        (f"{HEADER}\n1 1 2 3 4\n0 1 2 3 4", "the keyframe at 0 s follows one at 1 s"),
        (HEADER, "at least 1"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, rows, message):
    with pytest.raises(GazelabError, match=f"line 10, .*{message}"):
        listed(tmp_path, rows)


@pytest.mark.parametrize("count", [2, 20])
def test_an_edit_keeps_the_comments_among_the_rows(tmp_path, count):
    scene = listed(tmp_path, f"{HEADER}\n# it enters\n0 1 2 3 4\n1 2 2 3 4  # it brakes\n")["a"]
    areas = {**scene.areas, "car": Area(keyframes=track(0, count).keyframes)}
    update_with_tracks(tmp_path, {"a": scene.revised(areas=areas)}, NONE_SHARED)
    assert read_scene_list(tmp_path)[0]["a"].areas == areas
    text = (tmp_path / "scenes.yaml").read_text()
    assert (text.count("# it enters"), text.count("# it brakes")) == (1, 1)
