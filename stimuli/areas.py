"""The geometry of areas of interest, the same for the analysis, the sheets and the report.

Outlines lie on the pixels' edges, from the image's top-left corner, as in `scenes.yaml`. Gaze
positions count from the first pixel's centre.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError, ProblemsError
from gazelab.files import fold, inside
from gazelab.geometry import Floats
from gazelab.stimuli.scenes import SCENES_FILE, Area, Box, Scene

ALL_VEHICLES = "all vehicles"
ELSEWHERE = "(elsewhere)"
Ring = Sequence[Sequence[float]]
Distance = Callable[[Floats, Floats], Floats]
_LIST = f"stimuli/{SCENES_FILE}"
_MID_GREY = 128


@dataclass(frozen=True)
class Region:
    """An area of interest, ready to be measured and drawn."""

    name: str
    kind: Literal["vehicle", "vehicles", "drawn"]
    """`vehicles` is all of them together, which has no outline of its own."""
    distance: Distance
    """From positions on the image to the area, in the scene's pixels: 0 inside it."""
    rings: Sequence[Ring] = ()
    """Its outlines. What lies within an odd number of them is inside."""


def scene_regions(
    folder: Path, name: str, scene: Scene, vehicles: Sequence[Box] | None
) -> list[Region]:
    """These vehicles and the scene's own areas. Raises if one of them could never be looked at."""
    regions, problems = usable_regions(folder, name, scene, vehicles)
    if problems:
        raise ProblemsError(problems)
    return regions


def usable_regions(
    folder: Path, name: str, scene: Scene, vehicles: Sequence[Box] | None
) -> tuple[list[Region], list[str]]:
    """The regions that can be measured, and what is wrong with each of the others."""
    regions, problems = [], []
    for number, box in enumerate(vehicles or (), 1):
        try:
            regions.append(Region(f"{box.label} {number}", "vehicle", *_box(box, scene)))
        except GazelabError as error:
            problems.append(f"{_LIST}, vehicle {number} of {name}: {error}")
    if vehicles:
        regions.append(Region(ALL_VEHICLES, "vehicles", partial(_to_boxes, vehicles)))
    taken = {_plain(each) for each in (ELSEWHERE, *(region.name for region in regions))}
    for key, area in scene.areas.items():
        try:
            if _plain(key) in taken:
                raise GazelabError(
                    "the results use this name for vehicles, or for gaze in no area. Rename it."
                )
            regions.append(Region(key, "drawn", *_drawn(folder, area, scene)))
        except GazelabError as error:
            problems.append(f"{_LIST}, {name}.areas.{key}: {error}")
    return regions, problems


def area_problems(folder: Path, scenes: Mapping[str, Scene], *, vehicles: bool = True) -> list[str]:
    """Every mistake in the areas of a `stimuli/` folder, and in its vehicles if they are areas."""
    problems = list(respelled_areas(scenes))
    for name, scene in scenes.items():
        problems += usable_regions(folder, name, scene, scene.vehicles if vehicles else None)[1]
    return problems


def respelled_areas(scenes: Mapping[str, Scene]) -> Iterator[str]:
    """A message for each name that would split one area's results between two spellings."""
    first: dict[str, tuple[str, str]] = {}
    for name, scene in scenes.items():
        for key in scene.areas:
            where, spelling = first.setdefault(_plain(key), (name, key))
            if spelling != key:
                yield (
                    f"{_LIST}, {name}.areas.{key}: {key!r} differs from {spelling!r} in scene "
                    f"{where} only in letter case or spacing. Give one area one spelling, and "
                    "two areas two names."
                )


def _plain(name: str) -> str:
    return " ".join(fold(name).split())


def _drawn(folder: Path, area: Area, scene: Scene) -> tuple[Distance, list[Ring]]:
    if area.mask is not None:
        return _mask(inside(folder, area.mask), scene)
    distance, rings = (
        _box(area.rectangle, scene) if area.rectangle else _polygon(area.polygon_px or (), scene)
    )
    if np.max(rings) <= 1:
        raise GazelabError(
            "it lies within the image's first pixel. Give pixels, not shares of the image."
        )
    return distance, rings


def _near(ring: Ring) -> Ring:
    """Farther out, the 32-bit numbers of OpenCV no longer tell pixels apart."""
    if (far_px := np.abs(ring).max()) > 1e6:
        raise GazelabError(f"it has a corner {far_px:g} pixels away. Correct that number.")
    return ring


def _box(box: Box, scene: Scene) -> tuple[Distance, list[Ring]]:
    left, top = box.left_px, box.top_px
    right, bottom = left + box.width_px, top + box.height_px
    ring = _near([(left, top), (right, top), (right, bottom), (left, bottom)])
    if right <= 0 or bottom <= 0 or left >= scene.width_px or top >= scene.height_px:
        raise _uncovered(ring, scene)
    return partial(_to_boxes, [box]), [ring]


def _to_boxes(boxes: Sequence[Box], x: Floats, y: Floats) -> Floats:
    sizes = np.array([(box.width_px, box.height_px) for box in boxes])[:, :, None]
    centres = np.array([(box.left_px, box.top_px) for box in boxes])[:, :, None] + sizes / 2 - 0.5
    beyond = np.maximum(np.abs(np.array([x, y]) - centres) - sizes / 2, 0)
    return np.asarray(np.hypot(beyond[:, 0], beyond[:, 1]).min(0))


def _polygon(ring: Ring, scene: Scene) -> tuple[Distance, list[Ring]]:
    if not _covers_any(_near(ring), scene):
        raise _uncovered(ring, scene)

    def distance(x: Floats, y: Floats) -> Floats:
        import cv2  # Slow to import, and opening a study seldom needs it.

        outline, points = np.array(ring, np.float32), zip(x + 0.5, y + 0.5, strict=True)
        return np.array([max(-cv2.pointPolygonTest(outline, at, True), 0) for at in points])

    return distance, [ring]


def _covers_any(ring: Ring, scene: Scene) -> bool:
    """Whether a polygon has any width on the image, at some level between its corners."""
    x, y = np.transpose(ring)
    next_x, next_y = np.roll(x, -1), np.roll(y, -1)
    levels = np.unique(np.r_[y, np.linspace(0, scene.height_px, 1001)].clip(0, scene.height_px))
    for level in (levels[1:] + levels[:-1]) / 2:
        cut = (y < level) != (next_y < level)
        crossings = x[cut] + (level - y[cut]) / (next_y - y)[cut] * (next_x - x)[cut]
        if (np.diff(np.sort(crossings).clip(0, scene.width_px))[::2] > 1e-6).any():
            return True
    return False


def _uncovered(ring: Ring, scene: Scene) -> GazelabError:
    (left, top), (right, bottom) = np.min(ring, 0), np.max(ring, 0)
    return GazelabError(
        f"it spans x {left:g} to {right:g} and y {top:g} to {bottom:g}, and encloses no part of "
        f"the {scene.width_px}x{scene.height_px} image. Give its outline in the image's own "
        "pixels, from the top-left corner."
    )


def _mask(path: Path, scene: Scene) -> tuple[Distance, list[Ring]]:
    import cv2

    painted = _painted(path)
    if painted.shape != scene.shape:
        raise GazelabError(
            f"{path} is {painted.shape[1]}x{painted.shape[0]} pixels, but the scene is "
            f"{scene.width_px}x{scene.height_px}. Draw the mask at the scene's size."
        )
    if not painted.any():
        raise GazelabError(f"{path} has no white pixel. Paint the area white, on black.")

    @cache
    def field() -> NDArray[Any]:
        return cv2.distanceTransform((~painted).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)

    def distance(x: Floats, y: Floats) -> Floats:
        rows = np.minimum((y + 0.5).astype(np.intp), scene.height_px - 1)
        columns = np.minimum((x + 0.5).astype(np.intp), scene.width_px - 1)
        return np.asarray(field()[rows, columns])

    found, _ = cv2.findContours(painted.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = sorted(found, key=cv2.contourArea, reverse=True)  # The name is written at the first.
    return distance, [(ring[:, 0] + 0.5).tolist() for ring in rings]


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
