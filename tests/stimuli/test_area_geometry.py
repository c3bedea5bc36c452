"""Distances to shapes, against brute force and against OpenCV."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from gazelab.stimuli.areas import Area, outlines
from gazelab.stimuli.areas.regions import area_problems, bounds, scene_regions
from gazelab.stimuli.scenes import Scene

SHAPE = 200, 200


@pytest.mark.parametrize("seed", range(10))
def test_the_distance_to_an_ellipse_is_that_to_its_nearest_point(seed):
    random = np.random.default_rng(seed)
    (a, b), (x, y) = np.exp(random.uniform(0, 6, 2)), random.uniform(-100, 300, (2, 40))
    turn = np.linspace(0, 2 * np.pi, 40_000)[:, None]
    apart = np.hypot(100 + a * np.cos(turn) - x, 90 + b * np.sin(turn) - y).min(0)
    expected = apart * (np.hypot((x - 100) / a, (y - 90) / b) > 1)
    found = outlines.ellipse(100 - a, 90 - b, 2 * a, 2 * b).distance(x - 0.5, y - 0.5)
    assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_the_distance_to_any_polygon_is_opencvs(seed):
    random = np.random.default_rng(seed)
    # Whole numbers put many points on the sides and level with the corners.
    ring, points = random.integers(0, 20, (3 + seed, 2)), random.integers(0, 20, (300, 2))
    contour = ring.astype(np.float32)
    expected = [max(-cv2.pointPolygonTest(contour, at, True), 0) for at in points.tolist()]
    found = outlines.polygon([*ring.tolist(), ring[0].tolist()]).distance(*(points.T - 0.5))
    assert found == pytest.approx(expected, abs=1e-5)
    assert np.array_equal(found == 0, np.equal(expected, 0))


def scene_with(**areas):
    return Scene(source="a", width_px=200, height_px=200, images={}, areas=areas)


def box(left):
    return {"rectangle": {"left_px": left, "top_px": 10, "width_px": 20, "height_px": 20}}


def test_shapes_of_one_area_add_up_even_where_they_overlap():
    scene = scene_with(a={"shapes": [box(0), box(10), box(100)]})
    (region,) = scene_regions(Path(), "s", scene)
    assert region.distance(np.array([15, 59.5, 110]), np.full(3, 20.0)).tolist() == [0, 30, 0]
    assert bounds(Path(), scene, scene.areas["a"]).numbers == (0, 10, 120, 20)


def test_a_shared_area_cannot_have_the_name_of_a_scenes_own():
    scene = scene_with(A=box(0)).sharing({"A": Area.model_validate(box(50))})
    (problem,) = area_problems(Path(), {"s": scene})
    assert "s.areas.A: a shared area has this name too" in problem


def test_a_study_without_images_lists_only_its_shared_areas(tmp_path):
    from gazelab.stimuli.scenes import read_scene_list, update_scenes

    half = "{rectangle: {left_px: 0, top_px: 0, width_px: 50, height_px: 100}}"
    shared = f"{{width_px: 100, height_px: 100, areas: {{left: {half}}}}}"
    (tmp_path / "scenes.yaml").write_text(f"format: 2  # mine\nshared: {shared}\n")
    update_scenes(tmp_path, {})
    scenes, found = read_scene_list(tmp_path)
    assert (scenes, list(found.areas)) == ({}, ["left"])
