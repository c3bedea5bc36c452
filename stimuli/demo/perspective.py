"""Flat polygons in space, painted in perspective, the later over the earlier.

Lengths are metres: x to the right, y up from the ground and z ahead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazelab.geometry import Floats
from gazelab.stimuli.images import Pixels

Paint = tuple[float, ...]
Span = tuple[float, float]
_TURN = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
_SUBPIXEL_BITS = 4
_SWAY_RAD_S = 1.4


@dataclass(frozen=True)
class Face:
    """A surface to paint on, which shows from one side only."""

    corners: Floats
    """Where (u, v) is (0, 0), (1, 0), (1, 1) and (0, 1): anticlockwise from the side that shows."""
    light: float = 1.0


GROUND = Face(np.array([[0.0, 0, 0], [1, 0, 0], [1, 0, 1], [0, 0, 1]]))
"""On it, u is x and v is z."""


def upright(x: float, z: float, *, y: float = 0, unit: float = 1) -> Face:
    """A face towards the camera, with u and v in steps of `unit` metres from a point."""
    return Face(np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]) * unit + np.array([x, y, z]))


@dataclass
class Thing:
    """Polygons that move together."""

    distance_m: float
    velocity_m_s: tuple[float, float, float] = (0, 0, 0)
    polygons: list[Floats] = field(default_factory=list)
    colours: list[Paint] = field(default_factory=list)

    def polygon(self, face: Face, uv: ArrayLike, colour: Paint) -> None:
        """Paint a shape whose points run anticlockwise."""
        points = np.asarray(uv, np.float64)
        a, b, c, d = face.corners
        u, v = points[:, :1], points[:, 1:]
        self.polygons.append(a + u * (b - a) + v * (d - a + u * (a - b + c - d)))
        self.colours.append(shade(colour, face.light))

    def panel(self, face: Face, us: Span, vs: Span, colour: Paint) -> None:
        (left, right), (low, high) = sorted(us), sorted(vs)
        self.polygon(face, [(left, low), (right, low), (right, high), (left, high)], colour)

    def disc(self, face: Face, centre: Span, radii: Span, colour: Paint) -> None:
        self.polygon(face, _CIRCLE * radii + centre, colour)

    def block(
        self, xs: Span, ys: Span, zs: Span, colour: Paint, taper: Paint = (0, 0, 0)
    ) -> list[Face]:
        """Paint a box, and give its near, far, left and right faces.

        `taper` draws the top in from the sides, from the near end and from the far end.
        """
        (left, right), (low, high), (near, far), (side, back, ahead) = sorted(xs), ys, zs, taper
        base = [(left, low, near), (right, low, near), (right, low, far), (left, low, far)]
        left, right, near, far = left + side, right - side, near + back, far - ahead
        top = [(left, high, near), (right, high, near), (right, high, far), (left, high, far)]
        walls = [
            Face(np.array([base[i], base[j], top[j], top[i]]), light)
            for i, j, light in ((0, 1, 0.92), (2, 3, 0.92), (3, 0, 0.72), (1, 2, 0.8))
        ]
        for face in (*walls, Face(np.array(top), 1.12)):
            self.polygons.append(face.corners)
            self.colours.append(shade(colour, face.light))
        return walls

    @property
    def extent_m(self) -> Floats:
        """The least x, y and z in one row, and the greatest in another."""
        points = np.concatenate(self.polygons)
        return np.array([points.min(axis=0), points.max(axis=0)])

    def placed(self, x: float, z: float, heading_deg: float, speed_m_s: float) -> "Thing":
        """A thing that was built around the origin, turned to the right and set moving."""
        sin, cos = np.sin(np.radians(heading_deg)), np.cos(np.radians(heading_deg))
        turn = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
        polygons = [points @ turn + np.array([x, 0, z]) for points in self.polygons]
        return Thing(z, (speed_m_s * sin, 0, speed_m_s * cos), polygons, self.colours)


def shade(colour: Paint, light: float) -> Paint:
    return colour[0] * light, colour[1] * light, colour[2] * light


@dataclass(frozen=True)
class Camera:
    """A camera on a car, at z = 0 at time 0."""

    x_m: float
    height_m: float
    focal_px: float
    vanishing_px: Span
    speed_m_s: float
    sway_px_s: Span
    bend_per_m: float
    """The world is built along a straight road and bent sideways by this times z squared."""

    def steered(self, time_s: float) -> "Camera":
        """Where it is at a moment if it keeps to its lane around the bend.

        It sways in an ellipse and so never rests, or a car that keeps its distance ahead would
        give no events.
        """
        z, turn = self.speed_m_s * time_s, _SWAY_RAD_S * time_s
        sway_px = np.multiply(self.sway_px_s, (np.sin(turn), np.cos(turn))) / _SWAY_RAD_S
        x_px, y_px = self.vanishing_px + sway_px - (2 * self.bend_per_m * z * self.focal_px, 0)
        x_m = self.x_m + self.bend_per_m * z**2
        return replace(self, x_m=x_m, vanishing_px=(x_px, y_px), sway_px_s=(0, 0))

    def project(self, points: Floats, time_s: float = 0) -> Floats:
        x, y, z = points.T
        across = np.column_stack([x + self.bend_per_m * z**2 - self.x_m, self.height_m - y])
        depth = np.maximum(z - self.speed_m_s * time_s, 0.5)[:, None]
        centre = np.add(self.vanishing_px, np.multiply(self.sway_px_s, time_s))
        return np.asarray(across * self.focal_px / depth + centre)

    def bounds_px(self, thing: Thing) -> Floats:
        """Left, top, right and bottom."""
        points = self.project(np.concatenate(thing.polygons))
        return np.concatenate([points.min(axis=0), points.max(axis=0)])


class Mesh:
    """The polygons of several things in flat arrays, with their colours in the light of the day."""

    def __init__(self, things: Sequence[Thing], tint: Paint, haze: Paint) -> None:
        sizes = np.array([len(points) for thing in things for points in thing.polygons])
        self.ends = np.cumsum(sizes)
        self.starts = self.ends - sizes
        self.owners = np.repeat(np.arange(len(things)), [len(t.colours) for t in things])
        """For each polygon, the number of its thing."""
        self._points = np.concatenate([points for thing in things for points in thing.polygons])
        velocities_m_s = np.array([thing.velocity_m_s for thing in things], np.float64)
        self._velocities_m_s = velocities_m_s[np.repeat(self.owners, sizes)]
        self._following = np.arange(1, len(self._points) + 1)
        self._following[self.ends - 1] = self.starts

        distances_m = np.array([thing.distance_m for thing in things])[self.owners]
        hazy = (0.7 * distances_m / (distances_m + 220))[:, None]
        lit = np.minimum(np.array([c for thing in things for c in thing.colours]) * tint, 255)
        self._colours = np.column_stack([lit * (1 - hazy) + hazy * haze, self.owners]).tolist()

    def project(self, camera: Camera, time_s: float) -> Floats:
        return camera.project(self._points + self._velocities_m_s * time_s, time_s)

    def areas(self, points_px: Floats) -> Floats:
        """Each polygon's, in square pixels. It is negative for one that faces away."""
        x, y = points_px.T
        next_x, next_y = x.take(self._following), y.take(self._following)
        return np.asarray(np.add.reduceat(x * next_y - next_x * y, self.starts) / -2)

    def fill(
        self, canvas: Pixels, points_px: Floats, polygons: NDArray[np.intp], *, smooth: bool
    ) -> None:
        """Paint these polygons, in this order. A fourth channel gets the number of their thing."""
        edge = cv2.LINE_AA if smooth else cv2.LINE_8
        fixed = np.round(points_px * 2**_SUBPIXEL_BITS).astype(np.int32)
        spans = (each.tolist() for each in (polygons, self.starts[polygons], self.ends[polygons]))
        for i, start, end in zip(*spans, strict=True):
            cv2.fillPoly(canvas, [fixed[start:end]], self._colours[i], edge, _SUBPIXEL_BITS)


def paint(
    canvas: Pixels,
    things: Sequence[Thing],
    camera: Camera,
    time_s: float,
    *,
    tint: Paint,
    haze: Paint,
) -> None:
    """Paint things in their order as they are at a moment, fading into haze with distance."""
    mesh = Mesh(things, tint, haze)
    points_px = mesh.project(camera, time_s)
    mesh.fill(canvas, points_px, np.flatnonzero(mesh.areas(points_px) > 0), smooth=True)
