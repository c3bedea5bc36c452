"""The roads of the built-in scenes: their weather, their ground, and where the scenery stands."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from gazelab.stimuli.demo import scenery
from gazelab.stimuli.demo.perspective import GROUND, Paint, Thing, shade
from gazelab.stimuli.images import Pixels

LANE_M = 3.4
SETTINGS = ("town", "suburb", "town", "country", "suburb")


@dataclass(frozen=True)
class Weather:
    zenith: Paint
    haze: Paint
    cloud: Paint
    tint: Paint
    lamps_on: bool = False

    def backdrop(self, shape: tuple[int, int], horizon_px: float) -> Pixels:
        """The empty sky, to paint on."""
        rows = np.clip(np.arange(shape[0]) / horizon_px, 0, 1)[:, None, None] ** 1.5
        column = (rows * self.haze + (1 - rows) * self.zenith).astype(np.uint8)
        return np.asarray(cv2.repeat(column, 1, shape[1]), np.uint8)


_SUN = Weather((70, 130, 214), (200, 220, 238), (300, 300, 300), (1.03, 1.01, 0.97))
_OVERCAST = Weather((156, 166, 180), (216, 220, 224), (215, 218, 226), (0.9, 0.92, 0.95))
_DUSK = Weather((62, 76, 132), (238, 178, 136), (300, 230, 240), (0.8, 0.7, 0.68), lamps_on=True)
WEATHERS = (_SUN, _SUN, _OVERCAST, _SUN, _DUSK, _SUN, _OVERCAST)


@dataclass(frozen=True)
class Road:
    setting: str
    lanes: int
    crossing_m: float | None
    """Where a side street, eight metres wide, begins."""

    @property
    def edge_m(self) -> float:
        return self.lanes * LANE_M / 2

    def is_clear(self, near_m: float, far_m: float) -> bool:
        return self.crossing_m is None or not near_m - 10 < self.crossing_m < far_m + 2


def shadow(vehicle: Thing) -> Thing:
    (left, _, near), (right, _, far) = vehicle.extent_m
    patch = Thing(vehicle.distance_m, vehicle.velocity_m_s)
    patch.panel(GROUND, (left, right), (near + 0.1, far), (68, 68, 74))
    return patch


def ground(rng: Random, road: Road) -> Thing:
    thing, edge = Thing(8), road.edge_m
    tarmac, line = shade((104, 105, 110), rng.uniform(0.88, 1.12)), (232, 232, 224)
    paving = (172, 168, 160)
    land = paving if road.setting == "town" else rng.choice([(104, 142, 70), (132, 150, 76)])
    thing.panel(GROUND, (-20, 20), (1.5, 20), land)
    thing.polygon(GROUND, [(-20, 19), (20, 19), (600, 400), (-600, 400)], land)
    if road.setting == "country":
        scenery.strip(thing, -edge - 0.9, edge + 0.9, (156, 146, 122))
    else:
        scenery.strip(thing, -edge - 3, edge + 3, paving)
        for z in np.arange(3, 40, 1.5):
            thing.panel(GROUND, (-edge - 3, edge + 3), (z, z + 0.04), shade(paving, 0.85))
        scenery.strip(thing, -edge - 0.25, edge + 0.25, shade(paving, 1.15))
        scenery.strip(thing, -edge - 0.06, edge + 0.06, shade(paving, 0.45))
    scenery.strip(thing, -edge, edge, tarmac)
    for lane in range(road.lanes):
        for track in (0.26, 0.74):
            x = (lane + track) * LANE_M - edge
            scenery.strip(thing, x - 0.3, x + 0.3, shade(tarmac, 0.96))
    for _ in range(120):
        spot = rng.uniform(-edge + 0.3, edge - 0.3), 3.5 * 7 ** rng.random()
        radii = rng.uniform(0.01, 0.05), rng.uniform(0.02, 0.1)
        thing.disc(GROUND, spot, radii, shade(tarmac, rng.uniform(0.8, 1.15)))
    for x in (-edge + 0.25, edge - 0.25, *((-0.12, 0.12) if road.lanes > 2 else ())):
        scenery.strip(thing, x - 0.05, x + 0.05, line)
    for x in (-LANE_M, LANE_M) if road.lanes > 2 else (0,):
        for z in np.arange(rng.uniform(2, 6), 120, 7):
            thing.panel(GROUND, (x - 0.06, x + 0.06), (z, z + 3), line)
    if (near := road.crossing_m) is not None:
        thing.panel(GROUND, (-60, 60), (near, near + 8), tarmac)
        if road.setting != "country":
            thing.panel(GROUND, (-edge, edge), (near - 5, near), tarmac)
            for x in np.arange(-edge + 0.4, edge - 0.5, 1):
                thing.panel(GROUND, (x, x + 0.5), (near - 4.3, near - 1), line)
    return thing


def buildings(rng: Random, road: Road, weather: Weather) -> Iterator[Thing]:
    for side in (-1, 1):
        z = rng.uniform(3, 6) if road.setting == "town" else rng.uniform(14, 24)
        while z < 190:
            length = rng.uniform(10, 16) * (1 + z / 100)
            if road.setting == "town":
                if road.crossing_m and z < road.crossing_m < z + length + 6:
                    length = road.crossing_m - 2 - z
                x = side * (road.edge_m + rng.uniform(4, 5))
                yield scenery.building(rng, x, z, length, lamps_on=weather.lamps_on)
                z += 0 if road.is_clear(z + length, z + length + 1) else 12
            elif road.is_clear(z, z + 10) and (road.setting == "suburb" or rng.random() < 0.12):
                x = side * (road.edge_m + rng.uniform(7, 9))
                yield scenery.house(rng, x, z, lamps_on=weather.lamps_on)
            z += length if road.setting == "town" else length + 3


def roadside(rng: Random, road: Road, weather: Weather) -> Iterator[Thing]:
    leaves = rng.choice([(78, 134, 56), (96, 142, 52), (66, 120, 62), (206, 132, 44)])
    rural = road.setting == "country"

    def spots(
        count: int, out_m: tuple[float, float], far_m: float
    ) -> Iterator[tuple[float, float]]:
        """Places beside the road, half of them in its nearest stretch."""
        for _ in range(count):
            z = 10 * (far_m / 10) ** rng.random()
            if road.is_clear(z, z):
                yield rng.choice([-1, 1]) * (road.edge_m + rng.uniform(*out_m)), z

    if rural:
        for x, z in spots(45, (3, 30), 200):
            yield scenery.fir(rng, x, z) if rng.random() < 0.6 else scenery.tree(rng, x, z, leaves)
    else:
        for x, z in spots(7, (1.2, 1.6), 90) if road.setting == "town" else spots(18, (3, 5), 150):
            yield scenery.tree(rng, x, z, leaves)
        for n, z in enumerate(range(rng.randint(12, 20), 130, 14)):
            if road.is_clear(z, z):
                yield scenery.street_lamp(
                    (-1) ** n * (road.edge_m + 0.6), z, lamps_on=weather.lamps_on
                )
    for side in (-1, 1):
        if road.is_clear(z := rng.uniform(1.5, 3) * road.edge_m + 4, z):
            yield scenery.road_sign(rng, side * (road.edge_m + 0.7), z)
    for x, z in spots(rng.randint(1, 2) if rural else rng.randint(4, 7), (0.8, 2.6), 32):
        yield scenery.pedestrian(rng, x, z)
    if road.setting != "town":
        for x, z in spots(1, (6, 8), 40):
            yield scenery.billboard(rng, x, z + 12)
