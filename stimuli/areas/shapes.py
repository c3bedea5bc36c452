"""The shapes that an area can have. A new one is a field of `AreaShape` and a line in `_OUTLINES`.

Outlines lie on the pixels' edges, from the image's top-left corner, as in `scenes.yaml`. Gaze
positions count from the first pixel's centre.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from gazelab.errors import GazelabError
from gazelab.files import inside
from gazelab.geometry import Floats
from gazelab.protocols.schema.values import Name, Positive, Value

Ring = Sequence[Sequence[float]]
Distance = Callable[[Floats, Floats], Floats]
_MID_GREY = 128


class Outline(NamedTuple):
    distance: Distance
    """From positions on the image to the shape, in the scene's pixels: 0 inside it."""
    rings: Sequence[Ring]
    """What lies within an odd number of them is inside."""


class Box(Value):
    """A rectangle in a scene, by its outer edges from the image's top-left corner."""

    left_px: float
    top_px: float
    width_px: Positive
    height_px: Positive
    label: Name = ""
    """What a detector or a table calls the thing in it."""

    def labelled(self, label: str) -> "Box":
        return self.revised(label=label)


class AreaShape(Value):
    """One shape, in the coordinates of `Box`. A mask is an image, white inside."""

    rectangle: Box | None = None
    polygon_px: Annotated[tuple[tuple[float, float], ...], Field(min_length=3)] | None = None
    mask: str | None = None

    @model_validator(mode="after")
    def _one_shape(self) -> "AreaShape":
        if sum(getattr(self, kind) is not None for kind in _OUTLINES) != 1:
            raise ValueError(f"give exactly one of these: {', '.join(_OUTLINES)}.")
        return self

    def outline(self, folder: Path, shape: tuple[int, int]) -> Outline:
        """On an image of this height and width. Raises if nobody could look at it there."""
        kind = next(kind for kind in _OUTLINES if getattr(self, kind) is not None)
        typed = getattr(self, kind)
        outline = _OUTLINES[kind](inside(folder, typed) if self.mask is not None else typed, shape)
        if self.mask is None and max(chain(*outline.rings[0])) <= 1:
            raise GazelabError(
                "it lies within the image's first pixel. Give pixels, not shares of the image."
            )
        return outline


def _near(ring: Ring) -> Ring:
    """Farther out, the 32-bit numbers of OpenCV no longer tell pixels apart."""
    if (far_px := max(map(abs, chain(*ring)))) > 1e6:
        raise GazelabError(f"it has a corner {far_px:g} pixels away. Correct that number.")
    return ring


def _rectangle(box: Box, shape: tuple[int, int]) -> Outline:
    left, top = box.left_px, box.top_px
    right, bottom = left + box.width_px, top + box.height_px
    ring = _near([(left, top), (right, top), (right, bottom), (left, bottom)])
    if right <= 0 or bottom <= 0 or left >= shape[1] or top >= shape[0]:
        raise _uncovered(ring, shape)

    def distance(x: Floats, y: Floats) -> Floats:
        across = np.abs(x - (left + box.width_px / 2 - 0.5)) - box.width_px / 2
        down = np.abs(y - (top + box.height_px / 2 - 0.5)) - box.height_px / 2
        return np.asarray(np.hypot(np.maximum(across, 0), np.maximum(down, 0)))

    return Outline(distance, [ring])


def _polygon(ring: Ring, shape: tuple[int, int]) -> Outline:
    if not _covers_any(_near(ring), shape):
        raise _uncovered(ring, shape)

    def distance(x: Floats, y: Floats) -> Floats:
        import cv2  # Slow to import, and opening a study seldom needs it.

        outline, points = np.array(ring, np.float32), zip(x + 0.5, y + 0.5, strict=True)
        return np.array([max(-cv2.pointPolygonTest(outline, at, True), 0) for at in points])

    return Outline(distance, [ring])


def _covers_any(ring: Ring, shape: tuple[int, int]) -> bool:
    """Whether a polygon has any width on the image, at some level between its corners."""
    x, y = np.transpose(ring)
    next_x, next_y = np.roll(x, -1), np.roll(y, -1)
    levels = np.unique(np.r_[y, np.linspace(0, shape[0], 1001)].clip(0, shape[0]))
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


def _mask(path: Path, shape: tuple[int, int]) -> Outline:
    import cv2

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
        rows = np.minimum((y + 0.5).astype(np.intp), shape[0] - 1)
        columns = np.minimum((x + 0.5).astype(np.intp), shape[1] - 1)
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


_OUTLINES: dict[str, Callable[[Any, tuple[int, int]], Outline]] = {
    "rectangle": _rectangle,
    "polygon_px": _polygon,
    "mask": _mask,
}
