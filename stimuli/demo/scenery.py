"""What stands along the roads of the built-in scenes and competes with the vehicles for gaze."""

from random import Random

import numpy as np

from gazelab.stimuli.demo.perspective import GROUND, Face, Paint, Thing, shade, upright

WHITE, BLACK, STEEL = (244, 244, 240), (28, 28, 30), (92, 96, 102)
RED, BLUE, YELLOW, GREEN = (214, 30, 34), (22, 84, 186), (250, 200, 24), (24, 150, 84)
BRIGHT = (RED, BLUE, YELLOW, GREEN, (240, 120, 24), (176, 52, 150))
WALLS = (
    (214, 198, 168), (176, 104, 82), (226, 220, 208), (164, 170, 178), (208, 170, 120),
    (150, 120, 104), (186, 198, 184), (222, 190, 172),
)  # fmt: skip


def building(rng: Random, x: float, z: float, length: float, *, lamps_on: bool) -> Thing:
    """A town house with shops, whose front is at `x`."""
    thing, floors, wall = Thing(z), rng.randint(3, 6), rng.choice(WALLS)
    walls = thing.block((x, x + np.sign(x) * 14), (0, 3.1 * floors), (z, z + length), wall)
    front, shop = walls[2 if x > 0 else 3], rng.choice(BRIGHT)
    for face, columns in ((walls[0], 4), (front, round(length / 3))):
        thing.panel(face, (0, 1), (0.975, 1), shade(wall, 0.7))
        for floor in range(floors):
            _windows(thing, rng, face, columns if z < 75 else 2, floor, floors, lamps_on)
    thing.panel(front, (0, 1), (0, 0.12 / floors), shade(wall, 0.65))
    thing.panel(front, (0.08, 0.92), (0.86 / floors, 1.08 / floors), shade(shop, 0.9))
    return thing


def house(rng: Random, x: float, z: float, *, lamps_on: bool) -> Thing:
    """A detached house with a pitched roof, whose front is at `x`."""
    thing, floors, wall = Thing(z), rng.randint(1, 2), rng.choice(WALLS)
    back, eaves = x + np.sign(x) * 8, 3.0 * floors
    for face in thing.block((x, back), (0, eaves), (z, z + 10), wall):
        for floor in range(floors):
            _windows(thing, rng, face, 3, floor, floors, lamps_on)
    tiles = rng.choice([(156, 70, 50), (84, 80, 84), (120, 72, 56)])
    xs = x - np.sign(x) * 0.5, back + np.sign(x) * 0.5
    thing.block(xs, (eaves, eaves + 2.8), (z - 0.5, z + 10.5), tiles, (4.3, 2, 2))
    return thing


def _windows(
    thing: Thing, rng: Random, face: Face, columns: int, floor: int, floors: int, lamps_on: bool
) -> None:
    for column in range(columns):
        lit = lamps_on and rng.random() < 0.3
        glass = (400, 350, 190) if lit else shade((70, 92, 114), rng.uniform(0.7, 1.3))
        us = (column + 0.25) / columns, (column + 0.75) / columns
        thing.panel(face, us, ((floor + 0.28) / floors, (floor + 0.78) / floors), glass)
        if thing.distance_m < 35:
            thing.panel(face, us, ((floor + 0.24) / floors, (floor + 0.28) / floors), WHITE)


def tree(rng: Random, x: float, z: float, leaves: Paint) -> Thing:
    thing, face = Thing(z), upright(x, z, unit=rng.uniform(0.8, 1.2))
    leaves = shade(leaves, rng.uniform(0.85, 1.15))
    thing.polygon(face, [(-0.2, 0), (0.2, 0), (0.1, 4), (-0.1, 4)], (82, 62, 46))
    thing.disc(face, (0, 4.9), (1.7, 1.8), shade(leaves, 0.6))
    tufts = round(np.clip(800 / z, 5, 45))
    for n in range(tufts):
        angle, reach = rng.uniform(0, 2 * np.pi), 1.7 * rng.random() ** 0.5
        u, v = reach * np.cos(angle), reach * np.sin(angle)
        radius = rng.uniform(1.6, 3) / tufts**0.5
        light = 0.7 + 0.3 * n / tufts + 0.1 * (v + u / 2) + rng.uniform(-0.06, 0.06)
        thing.disc(face, (u, 5 + v), (radius, radius * 0.85), shade(leaves, light))
    return thing


def fir(rng: Random, x: float, z: float) -> Thing:
    thing, face = Thing(z), upright(x, z, unit=rng.uniform(0.9, 1.6))
    thing.panel(face, (-0.15, 0.15), (0, 1.5), (70, 52, 40))
    for tier in range(5):
        half, low = 1.8 - 0.3 * tier, 1 + tier
        needles = shade((40, 84, 54), 0.8 + 0.07 * tier)
        thing.polygon(face, [(-half, low), (half, low), (0, low + 2)], needles)
        thing.polygon(face, [(half / 4, low), (half, low), (0, low + 2)], shade(needles, 1.2))
    return thing


def street_lamp(x: float, z: float, *, lamps_on: bool) -> Thing:
    thing, face, reach = Thing(z), upright(x, z), -1.7 * np.sign(x)
    thing.panel(face, (-0.06, 0.06), (0, 7), STEEL)
    thing.panel(face, (0, reach), (6.92, 7), STEEL)
    thing.disc(face, (reach, 6.9), (0.38, 0.11), (400, 400, 300) if lamps_on else (200, 200, 196))
    return thing


def road_sign(rng: Random, x: float, z: float) -> Thing:
    thing, face = Thing(z), upright(x, z, y=2.6, unit=0.52)
    thing.panel(face, (-0.08, 0.08), (-5, 0), STEEL)
    kind = rng.choice(["no entry", "warning", "ahead", "priority", "lights"])
    if kind == "no entry":
        thing.disc(face, (0, 0), (1, 1), WHITE)
        thing.disc(face, (0, 0), (0.92, 0.92), RED)
        thing.panel(face, (-0.65, 0.65), (-0.17, 0.17), WHITE)
    elif kind == "warning":
        for size, colour in ((1.25, RED), (0.85, WHITE)):
            thing.polygon(face, np.array([(-0.95, -0.55), (0.95, -0.55), (0, 1.1)]) * size, colour)
        for vs in ((-0.35, -0.2), (-0.08, 0.5)):
            thing.panel(face, (-0.07, 0.07), vs, BLACK)
    elif kind == "ahead":
        thing.disc(face, (0, 0), (1, 1), WHITE)
        thing.disc(face, (0, 0), (0.92, 0.92), BLUE)
        thing.panel(face, (-0.13, 0.13), (-0.65, 0.2), WHITE)
        thing.polygon(face, [(-0.42, 0.15), (0.42, 0.15), (0, 0.72)], WHITE)
    elif kind == "priority":
        for size, colour in ((1.15, BLACK), (1.1, WHITE), (0.7, YELLOW)):
            thing.polygon(face, np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]) * size, colour)
    else:
        thing.panel(face, (-0.5, 0.5), (-0.7, 2), WHITE)
        thing.panel(face, (-0.42, 0.42), (-0.62, 1.92), BLACK)
        on = rng.randrange(3)
        for n, colour in enumerate(((40, 330, 150), (340, 260, 30), (340, 40, 40))):
            lamp = colour if n == on else shade(colour, 0.17)
            thing.disc(face, (0, 0.8 * n - 0.15), (0.3, 0.3), lamp)
    return thing


def billboard(rng: Random, x: float, z: float) -> Thing:
    thing, face = Thing(z), upright(x, z, y=2.2)
    paper, ink = rng.sample(BRIGHT, 2)
    for u in (-1.2, 1.2):
        thing.panel(face, (u - 0.07, u + 0.07), (-2.2, 0), STEEL)
    thing.panel(face, (-1.9, 1.9), (0, 2.2), WHITE)
    thing.panel(face, (-1.8, 1.8), (0.1, 2.1), paper)
    thing.disc(face, (-0.95, 1.1), (0.62, 0.62), WHITE)
    thing.disc(face, (-0.95, 1.1), (0.42, 0.42), ink)
    for v in (0.5, 1, 1.5):
        thing.panel(face, (0, rng.uniform(0.8, 1.6)), (v, v + 0.2), WHITE)
    return thing


def pedestrian(rng: Random, x: float, z: float) -> Thing:
    thing = Thing(z, (rng.uniform(-1.4, 1.4), 0, 0))
    face, stride = upright(x, z, unit=rng.uniform(0.92, 1.06)), rng.uniform(0.08, 0.26)
    coat, trousers = rng.choice(BRIGHT), rng.choice([(40, 52, 88), BLACK, (96, 84, 70)])
    skin = rng.choice([(236, 196, 164), (196, 146, 108), (120, 80, 56)])
    for side in (-1, 1):
        foot, hip, hand, arm = side * stride, side * 0.08, side * (0.22 + stride / 3), side * 0.2
        leg = [(foot - 0.05, 0.05), (foot + 0.05, 0.05), (hip + 0.09, 0.9), (hip - 0.09, 0.9)]
        thing.polygon(face, leg, trousers)
        thing.disc(face, (foot, 0.04), (0.09, 0.045), BLACK)
        thing.disc(face, (hand, 0.84), (0.04, 0.06), skin)
        sleeve = [(hand - 0.04, 0.88), (hand + 0.04, 0.88), (arm + 0.05, 1.42), (arm - 0.05, 1.42)]
        thing.polygon(face, sleeve, shade(coat, 0.8))
    torso = [(-0.18, 0.85), (0.18, 0.85), (0.21, 1.42), (0.06, 1.5), (-0.06, 1.5), (-0.21, 1.42)]
    thing.polygon(face, torso, coat)
    thing.disc(face, (0, 1.66), (0.11, 0.115), rng.choice([BLACK, (110, 70, 36), (200, 170, 100)]))
    thing.disc(face, (0, 1.6), (0.088, 0.11), skin)
    return thing


def sky(rng: Random, cloud: Paint) -> Thing:
    """Clouds, and the hills in front of them."""
    thing, face = Thing(260), upright(0, 400, unit=10)
    for _ in range(rng.randint(3, 8)):
        u, v, size = rng.uniform(-26, 26), rng.uniform(6, 18), rng.uniform(0.7, 1.6)
        puffs = [(u + size * rng.uniform(-2.2, 2.2), v + size * rng.random() / 2) for _ in range(7)]
        for drop, light in ((0.15, 0.9), (0, 1)):
            for puff_u, puff_v in puffs:
                thing.disc(face, (puff_u, puff_v - drop), (size, size * 0.4), shade(cloud, light))
    us = np.linspace(60, -60, 150)
    for height, colour in ((rng.uniform(2, 6), (110, 128, 156)), (1.5, (52, 92, 66))):
        waves = [np.sin(us * 0.11 * k + rng.uniform(0, 7)) / k for k in (1, 2.3, 5.1, 11.7)]
        ridge = np.column_stack([us, height * (1 + 0.4 * np.sum(waves, axis=0))])
        thing.polygon(face, [(-60, -1), (60, -1), *ridge], colour)
    return thing


def strip(thing: Thing, left: float, right: float, colour: Paint) -> None:
    """Paint the ground along the whole road, in enough steps to follow a bend."""
    zs = np.geomspace(1.5, 400, 30)
    thing.polygon(GROUND, [*((right, z) for z in zs), *((left, z) for z in zs[::-1])], colour)
