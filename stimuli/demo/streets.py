"""Street scenes, laid out from a seed: towns, suburbs and country roads in three kinds of light."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from gazelab.geometry import Floats, Mask
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.demo import scenery
from gazelab.stimuli.demo.perspective import GROUND, Camera, Paint, Thing, paint, shade
from gazelab.stimuli.demo.vehicles import MODELS, PAINTS
from gazelab.stimuli.images import Pixels

SHAPE = HEIGHT, WIDTH = 1080, 1440
LANE_M = 3.4
# Each run of five scenes, which is a subset of the paper's design, has twenty vehicles.
VEHICLE_COUNTS = (3, 5, 2, 6, 4, 7, 1, 4, 3, 5, 2, 6, 4, 5, 3, 4, 7, 2, 6, 1)
SETTINGS = ("town", "suburb", "town", "country", "suburb")


@dataclass(frozen=True)
class _Weather:
    zenith: Paint
    haze: Paint
    cloud: Paint
    tint: Paint
    lamps_on: bool = False


_SUN = _Weather((70, 130, 214), (200, 220, 238), (300, 300, 300), (1.03, 1.01, 0.97))
_OVERCAST = _Weather((156, 166, 180), (216, 220, 224), (215, 218, 226), (0.9, 0.92, 0.95))
_DUSK = _Weather((62, 76, 132), (238, 178, 136), (300, 230, 240), (0.8, 0.7, 0.68), lamps_on=True)
_WEATHERS = (_SUN, _SUN, _OVERCAST, _SUN, _DUSK, _SUN, _OVERCAST)


@dataclass(frozen=True)
class _Road:
    setting: str
    lanes: int
    crossing_m: float | None
    """Where a side street, eight metres wide, begins."""

    @property
    def edge_m(self) -> float:
        return self.lanes * LANE_M / 2

    def is_clear(self, near_m: float, far_m: float) -> bool:
        return self.crossing_m is None or not near_m - 10 < self.crossing_m < far_m + 2


def street(
    number: int, earlier_s: float, paints: Sequence[Paint] = PAINTS
) -> tuple[Pixels, Pixels, tuple[Box, ...]]:
    """A street a moment ago and now, and its vehicles now, of which none hides another."""
    rng = Random(number)
    weather = _WEATHERS[(number - 1) % len(_WEATHERS)]
    road, camera, traffic = _lay_out(rng, number, paints)
    vehicles = [vehicle for _, vehicle in traffic]
    taken = [camera.bounds_px(vehicle) for vehicle in vehicles]
    beside = [t for t in _roadside(rng, road, weather) if not _hides(t, camera, vehicles, taken)]
    behind = list(_buildings(rng, road, weather))
    things = [scenery.sky(rng, weather.cloud), _ground(rng, road), *map(_shadow, vehicles)]
    # In a town nothing stands behind the houses, whose long fronts have no one distance.
    for layer in (
        (behind, beside + vehicles) if road.setting == "town" else (behind + beside + vehicles,)
    ):
        things += sorted(layer, key=lambda thing: -thing.distance_m)

    rows = np.clip(np.arange(HEIGHT) / camera.vanishing_px[1], 0, 1)[:, None, None] ** 1.5
    column = (rows * weather.haze + (1 - rows) * weather.zenith).astype(np.uint8)
    earlier, now = (np.asarray(cv2.repeat(column, 1, WIDTH), np.uint8) for _ in range(2))
    for canvas, time_s in ((earlier, -earlier_s), (now, 0)):
        paint(canvas, things, camera, time_s, tint=weather.tint, haze=weather.haze)
    boxes = (_box(label, bounds) for (label, _), bounds in zip(traffic, taken, strict=True))
    return earlier, now, tuple(sorted(boxes, key=lambda box: box.left_px))


def vehicle_silhouettes(number: int) -> Iterator[Mask]:
    """For each vehicle of a street, the pixels that it covers at least half of."""
    _, camera, traffic = _lay_out(Random(number), number, PAINTS)
    for _, vehicle in traffic:
        canvas, white = np.zeros((*SHAPE, 3), np.uint8), (255, 255, 255)
        plain = replace(vehicle, colours=[white] * len(vehicle.colours))
        paint(canvas, [plain], camera, 0, tint=(1, 1, 1), haze=white)
        yield canvas[..., 0] > 127


def _lay_out(
    rng: Random, number: int, paints: Sequence[Paint]
) -> tuple[_Road, Camera, list[tuple[str, Thing]]]:
    count = VEHICLE_COUNTS[(number - 1) % len(VEHICLE_COUNTS)]
    setting = SETTINGS[(number - 1) % len(SETTINGS)]
    crossing_m = rng.uniform(20, 28) if count > 4 or rng.random() < 0.2 else None
    road = _Road(setting, 4 if count > 2 else 2, crossing_m)
    camera = Camera(
        x_m=rng.uniform(0, 2),
        height_m=rng.uniform(1.9, 2.6),
        focal_px=1150,
        vanishing_px=(rng.uniform(520, 920), rng.uniform(470, 590)),
        speed_m_s=rng.uniform(2.5, 4),
        sway_px_s=(rng.choice([-1, 1]) * rng.uniform(40, 70), rng.uniform(25, 45)),
        bend_per_m=rng.uniform(-1, 1) * (0.0003 if setting == "town" else 0.0008),
    )
    return road, camera, _traffic(rng, road, camera, count, paints)


def _box(label: str, bounds_px: Floats) -> Box:
    left, top, right, bottom = (round(edge + 0.5) for edge in bounds_px)
    return Box(left_px=left, top_px=top, width_px=right - left, height_px=bottom - top, label=label)


def _traffic(
    rng: Random, road: _Road, camera: Camera, count: int, paints: Sequence[Paint]
) -> list[tuple[str, Thing]]:
    """Vehicles that are whole in the picture and apart, so that their count is beyond dispute."""
    traffic: list[tuple[str, Thing]] = []
    taken: list[Floats] = []
    for paint_colour in rng.sample(paints, count):
        label, build = rng.choice(MODELS if len(traffic) < 2 else MODELS[:7])
        model = build(paint_colour)
        hull = Thing(0, polygons=[np.concatenate(model.polygons)])
        for attempt in range(300):
            pose = _pose(rng, road, farthest_m=10 + 5 * len(traffic) + attempt / 8)
            left, top, right, bottom = bounds = camera.bounds_px(hull.placed(*pose))
            whole = left > 15 and right < WIDTH - 15 and top > 15 and bottom < HEIGHT - 15
            if whole and right - left < 480 and not any(_overlap(bounds, b) for b in taken):
                traffic.append((label, model.placed(*pose)))
                taken.append(bounds)
                break
    return traffic if len(traffic) == count else _traffic(rng, road, camera, count, paints)


def _pose(rng: Random, road: _Road, farthest_m: float) -> tuple[float, float, float, float]:
    """x, z, heading and speed in a lane. Traffic keeps to the right."""
    if road.crossing_m and road.crossing_m < farthest_m + 8 and rng.random() < 0.3:
        reach_m = road.edge_m + (1 if road.setting == "town" else 4)
        offset_m, heading_deg = rng.choice([(2, 90), (6, -90)])
        return rng.uniform(-reach_m, reach_m), road.crossing_m + offset_m, heading_deg, 4
    x = (rng.randrange(road.lanes) + 0.5) * LANE_M - road.edge_m + rng.uniform(-0.3, 0.3)
    z = rng.uniform(8, farthest_m + 6)
    return (x, z, 0, rng.uniform(0, 1)) if x > 0 else (x, z, 180, rng.uniform(1, 3))


def _overlap(a: Floats, b: Floats) -> bool:
    return bool((a[:2] < b[2:] + 4).all() and (b[:2] < a[2:] + 4).all())


def _hides(thing: Thing, camera: Camera, vehicles: list[Thing], taken: list[Floats]) -> bool:
    bounds = camera.bounds_px(thing)
    return any(
        thing.distance_m < vehicle.distance_m and _overlap(bounds, box)
        for vehicle, box in zip(vehicles, taken, strict=True)
    )


def _shadow(vehicle: Thing) -> Thing:
    xz = np.concatenate(vehicle.polygons)[:, ::2]
    (left, near), (right, far) = xz.min(axis=0), xz.max(axis=0)
    shadow = Thing(vehicle.distance_m, vehicle.velocity_m_s)
    shadow.panel(GROUND, (left, right), (near + 0.1, far), (68, 68, 74))
    return shadow


def _ground(rng: Random, road: _Road) -> Thing:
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


def _buildings(rng: Random, road: _Road, weather: _Weather) -> Iterator[Thing]:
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


def _roadside(rng: Random, road: _Road, weather: _Weather) -> Iterator[Thing]:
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
