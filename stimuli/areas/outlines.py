"""The geometry of each shape: how far a position lies from it, and how it is drawn.

Outlines lie on the pixels' edges, from the image's top-left corner, as in `scenes.yaml`. Gaze
positions count from the first pixel's centre. A shape that nobody could look at is refused.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Indices, Mask

Ring = Sequence[Sequence[float]]
Px: TypeAlias = "float | Floats"
"""One number for all positions, or one for each."""
_MID_GREY = 128
_SHORTEST_SIDE_PX = 1e-12
_ELLIPSE_CORNERS = 72
_NEWTON_STEPS = 30
_PAIRS_AT_ONCE = 50_000
_SLACK_PX = 2  # A mask is measured by whole pixels.


@dataclass(frozen=True)
class Outline:
    exact: Callable[[Floats, Floats], Floats]
    """From positions on the image to the shape, in the scene's pixels: 0 inside it."""
    rings: Sequence[Ring]
    """What lies within an odd number of them is inside."""

    @cached_property
    def edges_px(self) -> Floats:
        """Left, top, right and bottom."""
        corners = np.concatenate(self.rings)
        return np.concatenate([corners.min(0), corners.max(0)])

    def distance(self, x: Floats, y: Floats, reach_px: float = np.inf) -> Floats:
        """As `exact`, but infinite for a lost position and for those plainly out of reach."""
        found, near = np.full(len(x), np.inf), within_reach(x, y, self.edges_px, reach_px)
        if near.any():
            found[near] = self.exact(x[near], y[near])
        return found


def within_reach(x: Floats, y: Floats, edges_px: Floats, reach_px: float) -> Mask:
    """Which positions may be so near to a shape with these edges, or each to its own row."""
    left, top, right, bottom = (edges_px + np.array([-1, -1, 1, 1]) * (reach_px + _SLACK_PX)).T
    return np.asarray((x > left) & (x < right) & (y > top) & (y < bottom))


def check_near(ring: Ring) -> Ring:
    """Farther out, the 32-bit numbers of OpenCV no longer tell pixels apart."""
    if (far_px := max(map(abs, chain(*ring)))) > 1e6:
        raise GazelabError(f"it has a corner {far_px:g} pixels away. Correct that number.")
    return ring


def check_on_image(outline: Outline, shape: tuple[int, int], *, is_box: bool) -> None:
    ring, (left, top, right, bottom) = outline.rings[0], outline.edges_px
    beside = right <= 0 or bottom <= 0 or left >= shape[1] or top >= shape[0]
    if beside or not (is_box or _covers_any(ring, shape)):
        raise _uncovered(ring, shape)


def rectangle(left: float, top: float, wide: float, high: float) -> Outline:
    right, bottom = left + wide, top + high
    ring = check_near([(left, top), (right, top), (right, bottom), (left, bottom)])
    return Outline(lambda x, y: to_rectangle(x, y, left, top, wide, high), [ring])


def ellipse(left: float, top: float, wide: float, high: float) -> Outline:
    """The one that fills this rectangle."""
    check_near([(left, top), (left + wide, top + high)])
    a, b = wide / 2, high / 2
    turn = np.linspace(-np.pi / 2, 1.5 * np.pi, _ELLIPSE_CORNERS, endpoint=False)
    ring = np.c_[left + a + a * np.cos(turn), top + b + b * np.sin(turn)].round(3).tolist()
    return Outline(lambda x, y: to_ellipse(x, y, left, top, wide, high), [ring])


def polygon(ring: Ring) -> Outline:
    corners = (np.array(check_near(ring)) @ (1, 1j))[:, None]
    return Outline(lambda x, y: to_polygon(x, y, corners, np.zeros(len(x), np.intp)), [ring])


def to_rectangle(x: Floats, y: Floats, left: Px, top: Px, wide: Px, high: Px) -> Floats:
    across = np.abs(x - (left + wide / 2 - 0.5)) - wide / 2
    down = np.abs(y - (top + high / 2 - 0.5)) - high / 2
    return np.asarray(np.hypot(np.maximum(across, 0), np.maximum(down, 0)))


def to_ellipse(x: Floats, y: Floats, left: Px, top: Px, wide: Px, high: Px) -> Floats:
    a, b = np.broadcast_to(wide / 2, len(x)), np.broadcast_to(high / 2, len(x))
    x, y = np.abs(x + 0.5 - left - a), np.abs(y + 0.5 - top - b)
    found, outside = np.zeros(len(x)), np.hypot(x / a, y / b) > 1
    x, y, a, b = x[outside], y[outside], a[outside], b[outside]
    # The nearest point is (a²x / (t + a²), b²y / (t + b²)), for the t that puts it on the
    # ellipse. From this side, Newton's method never overshoots.
    t = np.maximum(np.maximum(a * (x - a), b * (y - b)), 0)
    for _ in range(_NEWTON_STEPS):
        u, v = (a * x / (t + a * a)) ** 2, (b * y / (t + b * b)) ** 2
        t += (u + v - 1) / (2 * u / (t + a * a) + 2 * v / (t + b * b))
    found[outside] = t * np.hypot(x / (t + a * a), y / (t + b * b))
    return found


def to_polygon(x: Floats, y: Floats, polygons: NDArray[Any], which: Indices) -> Floats:
    """`polygons` has a column of corners for each, as x + iy. `which` picks each position's."""

    def some(at: Indices) -> Floats:
        points = x[at] + 0.5 + 1j * (y[at] + 0.5)
        corners = polygons[:, which[at]] if polygons.shape[1] > 1 else polygons
        ends = np.roll(corners, -1, 0)
        sides = np.where(ends == corners, _SHORTEST_SIDE_PX, ends - corners)
        along = (points - corners) / sides  # Each side runs from 0 to 1.
        apart = np.abs(along - along.real.clip(0, 1)) * np.abs(sides)
        level = (corners.imag > points.imag) != (ends.imag > points.imag)
        inside = (level & ((along.imag > 0) == (sides.imag > 0))).sum(0) % 2
        return np.where(inside, 0, apart.min(0).round(9))

    batches = np.array_split(np.arange(len(x)), 1 + len(x) * len(polygons) // _PAIRS_AT_ONCE)
    return np.concatenate([some(batch) for batch in batches])


def _covers_any(ring: Ring, shape: tuple[int, int]) -> bool:
    """Whether a polygon has any width on the image, at some level between its corners."""
    x, y = np.transpose(ring)
    next_x, next_y = np.roll(x, -1), np.roll(y, -1)
    levels = np.unique(np.r_[y, np.linspace(0, shape[0], 1001)].clip(0, shape[0]))
    levels = levels[(levels >= y.min()) & (levels <= y.max())]
    for level in (levels[1:] + levels[:-1]) / 2:
        cut = (y < level) != (next_y < level)
        crossings = x[cut] + (level - y[cut]) / (next_y - y)[cut] * (next_x - x)[cut]
        if (np.diff(np.sort(crossings).clip(0, shape[1]))[::2] > 1e-6).any():
            return True
    return False


def _uncovered(ring: Ring, shape: tuple[int, int]) -> GazelabError:
    (left, top), (right, bottom) = np.min(ring, 0), np.max(ring, 0)
    return GazelabError(
        f"it spans x {left:g} to {right:g} and y {top:g} to {bottom:g}, and encloses no part of "
        f"the {shape[1]}x{shape[0]} image. Give its outline in the image's own "
        "pixels, from the top-left corner."
    )


def mask(path: Path, shape: tuple[int, int]) -> Outline:
    import cv2  # Slow to import, and opening a study seldom needs it.

    painted = _painted(path)
    if painted.shape != shape:
        raise GazelabError(
            f"{path} is {painted.shape[1]}x{painted.shape[0]} pixels, but the scene is "
            f"{shape[1]}x{shape[0]}. Draw the mask at the scene's size."
        )
    if not painted.any():
        raise GazelabError(f"{path} has no white pixel. Paint the area white, on black.")

    @cache
    def field() -> NDArray[Any]:
        return cv2.distanceTransform((~painted).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)

    def distance(x: Floats, y: Floats) -> Floats:
        rows = (y + 0.5).astype(np.intp).clip(0, shape[0] - 1)
        columns = (x + 0.5).astype(np.intp).clip(0, shape[1] - 1)
        return np.asarray(field()[rows, columns])

    found, _ = cv2.findContours(painted.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = sorted(found, key=cv2.contourArea, reverse=True)  # The name is written at the first.
    return Outline(distance, [(ring[:, 0] + 0.5).tolist() for ring in rings])


def _painted(path: Path) -> NDArray[np.bool_]:
    """Where a mask is bright in any colour or, if it is nowhere, has its one dark colour.

    Its values are labels rather than light, so no colour profile applies to them.
    """
    from PIL import ImageOps

    from gazelab.stimuli.images import open_image

    with open_image(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip at 255.
            level = np.asarray(image)
            bright = level >= (_MID_GREY + 1) * 256
        else:
            red, green, blue, alpha = map(np.asarray, image.convert("RGBA").split())
            level = np.maximum(np.maximum(red, green), blue) * (alpha > 0)
            bright = level > _MID_GREY
    if bright.any():
        return bright
    if ((level != 0) & (level != level.max())).any():
        raise GazelabError(
            f"{path} has several dark values and no white. Paint the area white, on black."
        )
    return np.asarray(level > 0)
