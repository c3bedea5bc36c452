"""The vehicles of a street in motion. None collides, and each is in plain view for a while."""

from collections.abc import Sequence
from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np

from gazelab.geometry import Floats, Mask
from gazelab.stimuli.demo.perspective import Camera, Thing
from gazelab.stimuli.demo.roads import LANE_M, Road
from gazelab.stimuli.demo.vehicles import MODELS, PAINTS

PLAIN_S = 1.25
"""For at least so long each vehicle is whole in the picture, large enough, and behind no other."""
_NARROWEST, _WIDEST = 0.04, 0.4
"""As shares of the picture's width."""
_ROUTES = "across", "oncoming", "ahead", "overtaking", "oncoming", "across", "ahead"
_CORNERS = np.array(list(product((0, 1), repeat=3)))
_GAP_M = np.array([0.3, 0, 1])
_STEP_S = 0.125


class Vehicle(NamedTuple):
    label: str
    thing: Thing


class _Course(NamedTuple):
    """A vehicle at each step of time."""

    extents_m: Floats
    edges_px: Floats
    showing: Mask
    """Whether it would be in plain view on an empty road."""


def moving_traffic(
    rng: Random, road: Road, camera: Camera, count: int, duration_s: float, shape: tuple[int, int]
) -> list[Vehicle]:
    """So many vehicles, each in a colour of its own, so that their count is beyond dispute."""
    times_s = np.arange(0, duration_s + _STEP_S, _STEP_S)
    cameras = [camera.steered(time_s) for time_s in times_s]
    own_car = Thing(0, polygons=[np.array([[-0.9, 0, -3], [0.9, 1.5, 3]])])
    own_m = _extents_m(own_car.placed(camera.x_m, 0, 0, camera.speed_m_s), times_s)
    vehicles, courses = list[Vehicle](), list[_Course]()
    for route, paint in zip(_ROUTES, rng.sample(PAINTS, count), strict=False):
        label, build = rng.choice(MODELS if len(vehicles) < 2 else MODELS[:7])
        model = build(paint)
        hull = Thing(0, polygons=[model.extent_m])
        for _ in range(40):
            pose = _pose(rng, route, road, camera, duration_s)
            extents_m = _extents_m(hull.placed(*pose), times_s)
            if any(
                _collide(extents_m, other) for other in (own_m, *(c.extents_m for c in courses))
            ):
                continue
            course = _course(extents_m, road, cameras, times_s, shape)
            if _all_plain([*courses, course]):
                vehicles.append(Vehicle(label, model.placed(*pose)))
                courses.append(course)
                break
        else:
            return moving_traffic(rng, road, camera, count, duration_s, shape)
    return vehicles


def _pose(
    rng: Random, route: str, road: Road, camera: Camera, duration_s: float
) -> tuple[float, float, float, float]:
    """x, z, heading and speed at the start. Traffic keeps to the right."""
    x = (rng.randrange(road.lanes // 2) + 0.5) * LANE_M + rng.uniform(-0.2, 0.2)
    if route == "across" and road.crossing_m:
        (offset_m, way), speed_m_s = rng.choice([(2, 1), (6, -1)]), rng.uniform(4.5, 7)
        midway_s = rng.uniform(0.3, 0.8) * duration_s
        return -way * speed_m_s * midway_s, road.crossing_m + offset_m, 90 * way, speed_m_s
    if route == "overtaking" and road.lanes > 2:
        return x, rng.uniform(-4, 2), 0, camera.speed_m_s + rng.uniform(3.5, 5)
    if route == "ahead":
        return x, rng.uniform(10, 30), 0, camera.speed_m_s + rng.uniform(-3, 2)
    return -x, rng.uniform(16, 45), 180, rng.uniform(4, 8)


def _extents_m(thing: Thing, times_s: Floats) -> Floats:
    return np.asarray(thing.extent_m + times_s[:, None, None] * thing.velocity_m_s)


def _collide(a: Floats, b: Floats) -> bool:
    return bool(((a[:, 0] < b[:, 1] + _GAP_M) & (b[:, 0] < a[:, 1] + _GAP_M)).all(axis=1).any())


def _course(
    extents_m: Floats, road: Road, cameras: list[Camera], times_s: Floats, shape: tuple[int, int]
) -> _Course:
    moments = zip(cameras, extents_m[:, _CORNERS, range(3)], times_s, strict=True)
    corners_px = np.array([camera.project(corners, time_s) for camera, corners, time_s in moments])
    least, most = corners_px.min(axis=1), corners_px.max(axis=1)
    width = (most - least)[:, 0] / shape[1]
    showing = (least > 0).all(1) & (most < shape[::-1]).all(1) & (width > _NARROWEST)
    # Farther out in a side street, it may be behind houses or trees.
    showing &= (width < _WIDEST) & (np.abs(extents_m[..., 0].mean(axis=1)) < road.edge_m + 1)
    return _Course(extents_m, np.hstack([least, most]), showing)


def _all_plain(courses: Sequence[_Course]) -> bool:
    extents_m, edges_px, showing = (np.array(each) for each in zip(*courses, strict=True))
    least, most, near_m = edges_px[..., :2], edges_px[..., 2:], extents_m[..., 0, 2]
    shared_px = np.maximum(np.minimum(most, most[:, None]) - np.maximum(least, least[:, None]), 0)
    covered_px = (shared_px.prod(axis=-1) * (near_m < near_m[:, None])).sum(axis=1)
    plain = showing & (covered_px < 0.1 * (most - least).prod(axis=-1))
    return bool((plain.sum(axis=1) * _STEP_S >= PLAIN_S).all())
