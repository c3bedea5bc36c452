from itertools import combinations

import numpy as np
import pytest

from gazelab.errors import GazelabError
from gazelab.stimuli.demo import streets, write_demo_scenes
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.scenes import read_scenes
from tests.stimuli.snapshots import snapshot
from tests.studies import vehicles


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo")
    assert write_demo_scenes(path) == read_scenes(path)
    return path


def pixels_of(box):
    left, top = int(box.left_px), int(box.top_px)
    return slice(top, top + int(box.height_px)), slice(left, left + int(box.width_px))


def test_the_scenes_are_the_same_every_time(folder, tmp_path):
    write_demo_scenes(tmp_path)
    assert snapshot(tmp_path) == snapshot(folder)
    with pytest.raises(GazelabError, match="exists already"):
        write_demo_scenes(tmp_path)


def test_vehicles_vary_and_can_be_counted_in_both_modalities(folder):
    scenes = read_scenes(folder)
    assert list(scenes) == [f"s{n:02}" for n in range(1, 21)]
    counts = np.array([len(vehicles(scene)) for scene in scenes.values()])
    assert set(counts) == set(range(1, 8))
    assert counts.reshape(4, 5).sum(axis=1).tolist() == [20] * 4
    boxes = [box for scene in scenes.values() for box in vehicles(scene)]
    assert {name.split()[0] for scene in scenes.values() for name in scene.areas} == {
        "car",
        "bus",
        "truck",
    }
    assert 25 < min(box.width_px for box in boxes) < max(box.width_px for box in boxes) / 5
    for scene in scenes.values():
        assert scene.images["event"].simulated
        fired = read_rgb(folder / scene.images["event"].file)[..., 1] == 0
        assert fired.shape == scene.shape == (1080, 1440)
        assert all(fired[pixels_of(box)].mean() > 0.08 for box in vehicles(scene))
        for pair in combinations(map(pixels_of, vehicles(scene)), 2):
            assert any(a.stop <= b.start or b.stop <= a.start for a, b in zip(*pair, strict=True))


@pytest.mark.parametrize("number", [2, 4, 6, 17])
def test_boxes_are_where_the_vehicles_are_painted(number):
    _, usual, boxes = streets.street(number, 0)
    repainted = (streets.street(number, 0, [(255, 0, 255)] * len(streets.PAINTS))[1] != usual).any(
        axis=2
    )
    for box in boxes:
        assert repainted[pixels_of(box)].mean() > 0.3
    for rows, columns in map(pixels_of, boxes):
        repainted[rows.start - 3 : rows.stop + 3, columns.start - 3 : columns.stop + 3] = False
    assert not repainted.any()
