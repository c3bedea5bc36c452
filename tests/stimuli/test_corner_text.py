"""Polygons of many corners in the list of scenes, as texts."""

import numpy as np
import pytest

from gazelab.errors import GazelabError
from gazelab.protocols.yaml.document import MAX_VALUES, Document
from gazelab.stimuli.areas import NONE_SHARED, Area
from gazelab.stimuli.areas.shapes import AreaShape
from gazelab.stimuli.scenes import Scene, read_scenes, write_scenes
from gazelab.stimuli.upgrade import UPGRADES
from gazelab.study.track_text import update_with_tracks

EMPTY = Scene(source="a.mp4", width_px=800, height_px=600, images={})


def corners(seed, count=40):
    rng = np.random.default_rng(seed)
    return (
        rng.uniform(-50, 700, (count, 2)).round(1) * rng.choice([1, 10, 1e-7], (count, 1))
    ).tolist()


def areas(seed):
    keyframes = [{"time_s": n, "polygon_px": corners(seed + n)} for n in range(3)]
    return {
        "one": Area(polygon_px=corners(seed), tags=["things"]),
        "two": Area.of([AreaShape(polygon_px=corners(seed + n)) for n in range(2)]),
        "moving": Area(keyframes=keyframes),
    }


@pytest.mark.parametrize("comment", ["", "# Ours\n"])
def test_every_corner_comes_back_exactly(tmp_path, comment):
    write_scenes(tmp_path, {"a": EMPTY, "b": EMPTY.revised(areas=areas(0))})
    path = tmp_path / "scenes.yaml"
    path.write_text(comment + path.read_text())
    assert read_scenes(tmp_path)["b"].areas == areas(0)
    wanted = {name: EMPTY.revised(areas=areas(seed)) for seed, name in enumerate("abc", 5)}
    update_with_tracks(tmp_path, wanted, NONE_SHARED)
    assert all(scene.areas == wanted[name].areas for name, scene in read_scenes(tmp_path).items())
    for scene in Document(path, upgrades=UPGRADES).data["scenes"].values():
        assert isinstance(scene["areas"]["one"]["polygon_px"], str)


def test_the_outlines_of_a_whole_data_set_fit(tmp_path):
    area = Area(polygon_px=np.random.default_rng(0).integers(600, size=(1000, 2)).tolist())
    names = [f"s{n}" for n in range(MAX_VALUES // 2900)]
    write_scenes(tmp_path, dict.fromkeys(names, EMPTY.revised(areas={"thing": area})))
    assert read_scenes(tmp_path)[names[-1]].areas["thing"] == area


@pytest.mark.parametrize(
    ("typed", "message"),
    [("1 2 3 4 5 6", "'1' is no corner"), ("1,2 3,x 5,6", "found 'x'"), ("1,2 3,4", "at least 3")],
)
def test_a_mistyped_text_is_named(tmp_path, typed, message):
    write_scenes(tmp_path, {"a": EMPTY})
    with (tmp_path / "scenes.yaml").open("a") as file:
        file.write(f"    areas:\n      sign:\n        polygon_px: {typed}\n")
    with pytest.raises(GazelabError, match=f"polygon_px.*{message}"):
        read_scenes(tmp_path)
