"""Street scenes, laid out from a seed: towns, suburbs and country roads in three kinds of light."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from gazelab.geometry import Floats, Mask
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.demo import scenery
from gazelab.stimuli.demo.perspective import Camera, Paint, Thing, paint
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
from gazelab.stimuli.demo.vehicles import MODELS, PAINTS
from gazelab.stimuli.images import Pixels

SHAPE = HEIGHT, WIDTH = 1080, 1440
# Each run of five scenes, which is a subset of the paper's design, has twenty vehicles.
VEHICLE_COUNTS = (3, 5, 2, 6, 4, 7, 1, 4, 3, 5, 2, 6, 4, 5, 3, 4, 7, 2, 6, 1)


def street(
    number: int, earlier_s: float, paints: Sequence[Paint] = PAINTS
) -> tuple[Pixels, Pixels, tuple[Box, ...]]:
    """A street a moment ago and now, and its vehicles now, of which none hides another."""
    rng = Random(number)
    weather = WEATHERS[(number - 1) % len(WEATHERS)]
    road, camera, traffic = _lay_out(rng, number, paints)
    vehicles = [vehicle for _, vehicle in traffic]
    taken = [camera.bounds_px(vehicle) for vehicle in vehicles]
    beside = [t for t in roadside(rng, road, weather) if not _hides(t, camera, vehicles, taken)]
    behind = list(buildings(rng, road, weather))
    things = [scenery.sky(rng, weather.cloud), ground(rng, road), *map(shadow, vehicles)]
    # In a town nothing stands behind the houses, whose long fronts have no one distance.
    for layer in (
        (behind, beside + vehicles) if road.setting == "town" else (behind + beside + vehicles,)
    ):
        things += sorted(layer, key=lambda thing: -thing.distance_m)

    earlier, now = (weather.backdrop(SHAPE, camera.vanishing_px[1]) for _ in range(2))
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
) -> tuple[Road, Camera, list[tuple[str, Thing]]]:
    count = VEHICLE_COUNTS[(number - 1) % len(VEHICLE_COUNTS)]
    setting = SETTINGS[(number - 1) % len(SETTINGS)]
    crossing_m = rng.uniform(20, 28) if count > 4 or rng.random() < 0.2 else None
    road = Road(setting, 4 if count > 2 else 2, crossing_m)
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
    rng: Random, road: Road, camera: Camera, count: int, paints: Sequence[Paint]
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


def _pose(rng: Random, road: Road, farthest_m: float) -> tuple[float, float, float, float]:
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
