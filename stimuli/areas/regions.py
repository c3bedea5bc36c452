"""A scene's areas as the analysis, the contact sheets and the report all measure and draw them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from gazelab.errors import GazelabError, ProblemsError, listing
from gazelab.files import inside
from gazelab.geometry import Floats, on_image
from gazelab.stimuli.areas import Area, is_numbered, plain_name
from gazelab.stimuli.areas.outlines import Outline, Ring, rectangle
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.scenes import SCENES_FILE, Scene

ELSEWHERE = "(elsewhere)"


@dataclass(frozen=True)
class Region:
    """An area of interest, or all those of one tag, ready to be measured and drawn."""

    name: str
    tags: tuple[str, ...]
    outlines: Sequence[Outline]
    shape: tuple[int, int]
    """The height and width of its scene."""
    whole_image: bool = False
    combined: bool = False
    """Whether it stands for all the areas of its tag, and so is not drawn."""

    @property
    def pieces(self) -> list[Sequence[Ring]]:
        """The rings of each of its shapes. Shapes may overlap, so each is filled on its own."""
        return [] if self.combined else [outline.rings for outline in self.outlines]

    @property
    def rings(self) -> list[Ring]:
        return [ring for piece in self.pieces for ring in piece]

    def distance(self, x: Floats, y: Floats, reach_px: float = np.inf) -> Floats:
        """To its nearest shape, as `Outline.distance` gives it.

        Gaze off the image is infinitely far from all but the whole image.
        """
        if not self.whole_image:
            x = np.where(on_image(x, y, self.shape), x, np.nan)
        return reduce(np.minimum, (outline.distance(x, y, reach_px) for outline in self.outlines))


def image_region(name: str, shape: tuple[int, int]) -> Region:
    """All of an image of this height and width, as one of several on the screen."""
    return Region(name, (), [rectangle(0, 0, shape[1], shape[0], shape)], shape, whole_image=True)


def find_area(typed: str, names: Iterable[str]) -> str | None:
    """Which of the regions' names is meant by a tag, or else by the name of an area.

    >>> [find_area(typed, ["sign", "all cars"]) for typed in ("Sign", "cars", "trees")]
    ['sign', 'all cars', None]
    """
    known = {plain_name(name): name for name in names}
    return known.get(plain_name(_whole(typed))) or known.get(plain_name(typed))


def _whole(tag: str) -> str:
    return f"all {tag}"


def scene_regions(folder: Path, name: str, scene: Scene) -> list[Region]:
    """The tagged areas, each tag as a whole, and the rest. Raises if one can never be looked at."""
    regions, problems = usable_regions(folder, name, scene)
    if problems:
        raise ProblemsError(problems)
    return regions


def usable_regions(
    folder: Path, name: str, scene: Scene, draft: Path | None = None
) -> tuple[list[Region], list[str]]:
    """The regions that can be measured, and what is wrong with each of the others.

    `draft` holds the masks that are not in the folder yet.
    """
    single, problems = [], []
    wholes = {tag: _whole(tag) for area in scene.all_areas.values() for tag in area.tags}
    taken = {plain_name(each) for each in (ELSEWHERE, *wholes.values())}
    shared = set(map(plain_name, scene.shared))
    for key, area in (*scene.areas.items(), *scene.shared.items()):
        own = scene.areas.get(key) is area
        try:
            if own and plain_name(key) in shared:
                raise GazelabError("a shared area has this name too. Rename one of them.")
            if plain_name(key) in taken:
                raise GazelabError(
                    "the results use this name for a tag's areas together, or for gaze in no "
                    "area. Rename it."
                )
            single.append(
                Region(key, area.tags, _outlines(folder, scene, area, draft), scene.shape)
            )
        except GazelabError as error:
            problems.append(f"{_place(name, key, area, own)}: {error}")
    combined = [
        Region(whole, (tag,), parts, scene.shape, combined=True)
        for tag, whole in wholes.items()
        if (parts := [part for each in single if tag in each.tags for part in each.outlines])
    ]
    return sorted([*single, *combined], key=lambda region: not region.tags), problems


def _outlines(folder: Path, scene: Scene, area: Area, draft: Path | None = None) -> list[Outline]:
    def home(mask: str | None) -> Path:
        return draft if draft and mask and inside(draft, mask).exists() else folder

    return [part.outline(home(part.mask), scene.shape) for part in area.parts]


def bounds(folder: Path, scene: Scene, area: Area) -> Box:
    """The smallest box around an area of any shape."""
    if area.rectangle:
        return area.rectangle
    corners = np.reshape([each.edges_px for each in _outlines(folder, scene, area)], (-1, 2))
    (left, top), (width, height) = corners.min(0), np.maximum(np.ptp(corners, axis=0), 1)
    return Box(left_px=left, top_px=top, width_px=width, height_px=height)


def area_problems(
    folder: Path, scenes: Mapping[str, Scene], leave_out: Collection[str] = ()
) -> list[str]:
    """Every mistake in the areas of a `stimuli/` folder, but for the tags to leave out."""
    scenes = {name: scene.without_tags(leave_out) for name, scene in scenes.items()}
    problems = list(respelled_areas(scenes))
    for name, scene in scenes.items():
        problems += usable_regions(folder, name, scene)[1]
    return list(dict.fromkeys(problems))


def respelled_areas(scenes: Mapping[str, Scene]) -> Iterator[str]:
    """A message for each name that would split one area's results between two spellings."""
    first: dict[str, tuple[str, str]] = {}
    for name, scene in scenes.items():
        for key, area in scene.all_areas.items():
            if is_numbered(key, area):
                continue
            where, spelling = first.setdefault(plain_name(key), (name, key))
            if spelling != key:
                yield (
                    f"{_place(name, key, area, key in scene.areas)}: {key!r} differs from "
                    f"{spelling!r} in scene {where} only in letter case or spacing. Give one area "
                    "one spelling, and two areas two names."
                )


def _place(scene: str, key: str, area: Area, own: bool) -> str:
    if not own:
        return f"stimuli/{SCENES_FILE}, shared.areas.{key}"
    # An older list has no such key for a numbered area, only its place among its like.
    if is_numbered(key, area):
        return f"stimuli/{SCENES_FILE}, {key} of the {listing(area.tags)} in {scene}"
    return f"stimuli/{SCENES_FILE}, {scene}.areas.{key}"
