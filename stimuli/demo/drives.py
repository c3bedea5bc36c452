"""Drives along the built-in streets, frame by frame, with the box of each vehicle in view."""

from dataclasses import replace
from graphlib import TopologicalSorter
from random import Random

import cv2
import numpy as np

from gazelab.geometry import Floats
from gazelab.stimuli.demo import scenery
from gazelab.stimuli.demo.perspective import Camera, Mesh, Thing
from gazelab.stimuli.demo.roads import (
    LANE_M,
    SETTINGS,
    WEATHERS,
    Road,
    buildings,
    ground,
    roadside,
    shadow,
)
from gazelab.stimuli.demo.traffic import moving_traffic
from gazelab.stimuli.images import Pixels

SHAPE = HEIGHT, WIDTH = 480, 640
RATE_HZ = 20
"""With `SHAPE`, that of DSEC's event frames. It divides a screen's 60 Hz."""
DURATION_S = 4.0
# Each pair of scenes, which is a subset of the design, has eight vehicles.
VEHICLE_COUNTS = (3, 5, 4, 4, 6, 2, 5, 3)
IN_VIEW = 0.25
"""A vehicle is hidden while less of its box than this shows it."""
_SMALLEST_PX = 6
_SPECK_PX2 = 0.5
_FINER = 2
"""Frames are painted so many times as large and then shrunk, which smooths their edges."""


class Drive:
    """A street through which the camera drives for `DURATION_S`, laid out from its number."""

    def __init__(self, number: int) -> None:
        rng, weather = Random(f"drive {number}"), WEATHERS[(number - 1) % len(WEATHERS)]
        count = VEHICLE_COUNTS[(number - 1) % len(VEHICLE_COUNTS)]
        setting = SETTINGS[(number - 1) % len(SETTINGS)]
        road = Road(setting, 4 if count > 3 else 2, rng.uniform(24, 28))
        self._camera = camera = Camera(
            x_m=LANE_M / 2 + rng.uniform(-0.3, 0.3),
            height_m=rng.uniform(2.2, 2.6),
            focal_px=0.85 * WIDTH,
            vanishing_px=(rng.uniform(0.45, 0.6) * WIDTH, rng.uniform(0.44, 0.52) * HEIGHT),
            speed_m_s=rng.uniform(2.5, 3.5),
            sway_px_s=(rng.choice([-1, 1]) * rng.uniform(12, 16), rng.uniform(8, 10)),
            bend_per_m=rng.uniform(-1, 1) * (0.0003 if setting == "town" else 0.0008),
        )
        traffic = moving_traffic(rng, road, camera, count, DURATION_S, SHAPE)
        self.labels = [vehicle.label for vehicle in traffic]
        vehicles = [vehicle.thing for vehicle in traffic]
        flat = [scenery.sky(rng, weather.cloud), ground(rng, road), *map(shadow, vehicles)]
        beside = map(_along_the_road, roadside(rng, road, weather))
        standing = [*vehicles, *beside, *buildings(rng, road, weather)]
        self._flat, self._mesh = len(flat), Mesh(flat + standing, weather.tint, weather.haze)
        self._extents_m = np.array([_footprint_m(thing) for thing in standing])
        self._velocities_m_s = np.array([thing.velocity_m_s for thing in standing])[:, None]
        sky = weather.backdrop((_FINER * HEIGHT, _FINER * WIDTH), _FINER * camera.vanishing_px[1])
        self._backdrop = np.dstack([sky, np.zeros(sky.shape[:2], np.uint8)])

    def frame(self, time_s: float) -> tuple[Pixels, Floats]:
        """The picture, and each vehicle's left, top, right and bottom, or NaN if it is not seen."""
        mesh, canvas = self._mesh, self._backdrop.copy()
        points_px = mesh.project(self._camera.steered(time_s), time_s)
        least = np.clip(np.minimum.reduceat(points_px, mesh.starts), 0, (WIDTH, HEIGHT))
        most = np.clip(np.maximum.reduceat(points_px, mesh.starts), 0, (WIDTH, HEIGHT))
        firsts = np.flatnonzero(np.diff(mesh.owners, prepend=-1))[self._flat :]
        edges_px = np.hstack(
            [np.minimum.reduceat(least, firsts), np.maximum.reduceat(most, firsts)]
        )

        shown = np.flatnonzero((mesh.areas(points_px) > _SPECK_PX2) & (least < most).all(axis=1))
        turns = np.argsort([*range(self._flat), *self._flat + self._order(edges_px, time_s)])
        shown = shown[np.argsort(turns[mesh.owners[shown]], kind="stable")]
        mesh.fill(canvas, _FINER * points_px - 0.5, shown, smooth=False)

        boxes_px = edges_px[: len(self.labels)]
        for number, box in enumerate(boxes_px, self._flat):
            left, top, right, bottom = np.round(_FINER * box).astype(int)
            own = canvas[top:bottom, left:right, 3] == number
            if (box[0] == 0 or box[2] == WIDTH) and own.any():  # Its taller end may be outside.
                first, last = np.flatnonzero(own.any(axis=1))[[0, -1]]
                box[1::2], own = (top + np.array([first, last + 1])) / _FINER, own[first : last + 1]
            if min(own.shape) < _FINER * _SMALLEST_PX or own.mean() < IN_VIEW:
                box[:] = np.nan
        small = cv2.resize(canvas, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.cvtColor(small, cv2.COLOR_RGBA2RGB), np.uint8), boxes_px

    def _order(self, edges_px: Floats, time_s: float) -> Floats:
        """The standing things, each after all that it hides.

        Distance alone will not do, since a bus or a house is both nearer and farther than a car
        beside it. Of two things, that on the camera's side of a plane between them is in front.
        """
        camera = self._camera.x_m, 0, self._camera.speed_m_s * time_s
        low, high = np.moveaxis(self._extents_m + self._velocities_m_s * time_s - camera, 1, 0)
        nearer = high[:, None, 2] <= low[:, 2]
        left_of = high[:, None, 0] <= low[:, 0]
        inner = (left_of & (low[:, 0] > 0)) | (left_of.T & (high[:, 0] < 0))
        apart = nearer | inner
        reaches = (edges_px[:, None, :2] < edges_px[:, 2:]).all(axis=-1)
        hides = apart & ~apart.T & reaches & reaches.T
        graph = {thing: np.flatnonzero(hidden).tolist() for thing, hidden in enumerate(hides)}
        return np.array(list(TopologicalSorter(graph).static_order()))


def _along_the_road(thing: Thing) -> Thing:
    """People keep to the pavement."""
    return replace(thing, velocity_m_s=(0, 0, thing.velocity_m_s[0]))


def _footprint_m(thing: Thing) -> Floats:
    """Its extent near the ground, without the crown or the lamp that others pass under."""
    points = np.concatenate(thing.polygons)
    return Thing(0, polygons=[points[points[:, 1] < 1]]).extent_m
