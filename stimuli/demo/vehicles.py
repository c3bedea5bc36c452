"""The cars, vans, trucks and buses of the built-in scenes, each built facing along z."""

from collections.abc import Callable

from gazelab.stimuli.demo.perspective import Face, Paint, Span, Thing, shade

GLASS, TYRE, TRIM = (44, 60, 76), (22, 22, 24), (48, 48, 52)
PAINTS = (
    (186, 34, 38), (232, 232, 234), (38, 74, 150), (168, 174, 180), (52, 56, 62), (226, 182, 48),
    (46, 108, 82), (120, 152, 186), (206, 108, 40), (214, 208, 190), (104, 34, 52),
)  # fmt: skip


def car(paint: Paint) -> Thing:
    thing = _chassis(paint, half_width=0.9, length=4.3, waist=0.92, wheel=0.33)
    _glaze(thing, thing.block((-0.85, 0.85), (0.92, 1.44), (-1.7, 1), paint, (0.17, 0.55, 0.7)), 2)
    _mirrors(thing, 0.88, 0.98, 0.75, paint)
    return thing


def van(paint: Paint) -> Thing:
    thing = _chassis(paint, half_width=0.96, length=4.8, waist=1.15, wheel=0.37)
    _glaze(thing, thing.block((-0.92, 0.92), (1.15, 1.9), (-2.3, 1.5), paint, (0.12, 0.2, 0.7)), 3)
    _mirrors(thing, 0.94, 1.2, 1.2, paint)
    return thing


def bus(paint: Paint) -> Thing:
    thing = _chassis(paint, half_width=1.25, length=10, waist=1.45, wheel=0.5)
    walls = thing.block((-1.22, 1.22), (1.45, 2.7), (-4.95, 4.95), paint, (0.03, 0.03, 0.1))
    _glaze(thing, walls, 7)
    for end in thing.block((-1.19, 1.19), (2.7, 3.1), (-4.9, 4.85), (232, 232, 226))[:2]:
        thing.panel(end, (0.2, 0.8), (0.15, 0.8), TYRE)
        for left, right in ((0.24, 0.32), (0.38, 0.76)):
            thing.panel(end, (left, right), (0.35, 0.6), (255, 180, 40))
    return thing


def truck(paint: Paint) -> Thing:
    thing = _chassis(shade(paint, 0.9), half_width=1.2, length=7, waist=1.2, wheel=0.5)

    def cab() -> list[Face]:
        walls = thing.block((-1.15, 1.15), (1.2, 2.55), (1.8, 3.45), paint, (0.06, 0, 0.25))
        for wall in walls[1:]:
            thing.panel(wall, (0.1, 0.9), (0.3, 0.88), GLASS)
        return walls

    walls = cab()
    back, _, *sides = thing.block((-1.22, 1.22), (1.2, 3.3), (-3.5, 1.7), (228, 226, 218))
    for side in sides:
        thing.panel(side, (0.08, 0.92), (0.3, 0.55), paint)
    for u in (0.04, 0.25, 0.49, 0.73, 0.94):
        thing.panel(back, (u, u + 0.02), (0.03, 0.97), (140, 140, 140))
    # Seen from ahead, the cab is in front of the load. This face shows from there only.
    thing.panel(walls[1], (0, 1), (0, 1), paint)
    thing.panel(walls[1], (0.08, 0.92), (0.3, 0.88), GLASS)
    return thing


MODELS: tuple[tuple[str, Callable[[Paint], Thing]], ...] = (
    *[("car", car)] * 5,
    *[("car", van)] * 2,
    ("truck", truck),
    ("bus", bus),
)


def _chassis(
    paint: Paint, *, half_width: float, length: float, waist: float, wheel: float
) -> Thing:
    """Wheels and the body up to the windows."""
    thing, axles = Thing(0), (-0.31 * length, 0.31 * length)
    for z in axles:
        for side in (-half_width, half_width):
            thing.block((side * 0.68, side * 0.96), (0, wheel), (z - 0.12, z + 0.12), TYRE)
    xs, zs, sill = (-half_width, half_width), (-length / 2, length / 2), 0.95 * wheel
    back, front, *sides = thing.block(xs, (sill, waist), zs, paint, (0.04, 0.08, 0.1))
    for end, lamp in ((back, (236, 30, 26)), (front, (255, 252, 224))):
        thing.panel(end, (0, 1), (0, 0.2), TRIM)
        thing.panel(end, (0, 1), (0.2, 0.4), shade(paint, 0.8))
        if end is front:
            thing.panel(end, (0.29, 0.71), (0.5, 0.8), TYRE)
        thing.panel(end, (0.37, 0.63), (0.24, 0.42), (244, 244, 236))
        thing.panel(end, (0.41, 0.59), (0.31, 0.35), TRIM)
        for us in ((0.03, 0.24), (0.97, 0.76)):
            thing.panel(end, us, (0.56, 0.87), TRIM)
            thing.panel(end, (us[0], us[1] * 0.98 + 0.01), (0.6, 0.84), lamp)
    height = waist - sill
    for side_face in sides:
        for u in (0.36, 0.62):
            thing.panel(side_face, (u, u + 0.005), (0.05, 1), shade(paint, 0.6))
        for z in axles:
            hub: Span = (0.5 + z / length, (wheel - sill) / height)
            for radius, colour in ((wheel, TYRE), (0.58 * wheel, (200, 202, 206)), (0.07, TRIM)):
                thing.disc(side_face, hub, (radius / length, radius / height), colour)
    return thing


def _glaze(thing: Thing, walls: list[Face], side_windows: int) -> None:
    for end in walls[:2]:
        thing.panel(end, (0.07, 0.93), (0.12, 0.88), GLASS)
        glint = [(0.2, 0.12), (0.36, 0.12), (0.52, 0.88), (0.36, 0.88)]
        thing.polygon(end, glint, shade(GLASS, 1.45))
    for side in walls[2:]:
        for n in range(side_windows):
            us = (n + 0.08) / side_windows, (n + 0.92) / side_windows
            thing.panel(side, us, (0.1, 0.86), GLASS)


def _mirrors(thing: Thing, half_width: float, y: float, z: float, paint: Paint) -> None:
    for x in (-half_width, half_width):
        thing.block((x, x * 1.16), (y, y + 0.11), (z, z + 0.06), shade(paint, 0.7))
