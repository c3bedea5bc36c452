"""A scene's areas as the analysis, the contact sheets and the report all measure and draw them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from gazelab.errors import GazelabError, ProblemsError, listing
from gazelab.geometry import Floats
from gazelab.stimuli.areas import Area, is_numbered, plain_name
from gazelab.stimuli.areas.shapes import Box, Distance, Ring
from gazelab.stimuli.scenes import SCENES_FILE, Scene

ELSEWHERE = "(elsewhere)"


@dataclass(frozen=True)
class Region:
    """An area of interest, or all those of one tag, ready to be measured and drawn."""

    name: str
    tags: tuple[str, ...]
    distance: Distance
    rings: Sequence[Ring] = ()
    combined: bool = False
    """Whether it stands for all the areas of its tag, and so has no outline of its own."""


def scene_regions(folder: Path, name: str, scene: Scene) -> list[Region]:
    """The tagged areas, each tag as a whole, and the rest. Raises if one can never be looked at."""
    regions, problems = usable_regions(folder, name, scene)
    if problems:
        raise ProblemsError(problems)
    return regions


def usable_regions(folder: Path, name: str, scene: Scene) -> tuple[list[Region], list[str]]:
    """The regions that can be measured, and what is wrong with each of the others."""
    single, problems = [], []
    wholes = {tag: f"all {tag}" for area in scene.areas.values() for tag in area.tags}
    taken = {plain_name(each) for each in (ELSEWHERE, *wholes.values())}
    for key, area in scene.areas.items():
        try:
            if plain_name(key) in taken:
                raise GazelabError(
                    "the results use this name for a tag's areas together, or for gaze in no "
                    "area. Rename it."
                )
            single.append(Region(key, area.tags, *area.outline(folder, scene.shape)))
        except GazelabError as error:
            problems.append(f"{_place(name, key, area)}: {error}")
    combined = [
        Region(whole, (tag,), partial(_to_nearest, parts), combined=True)
        for tag, whole in wholes.items()
        if (parts := [region for region in single if tag in region.tags])
    ]
    return sorted([*single, *combined], key=lambda region: not region.tags), problems


def bounds(folder: Path, scene: Scene, area: Area) -> Box:
    """The smallest box around an area of any shape."""
    if area.rectangle:
        return area.rectangle
    corners = np.concatenate(area.outline(folder, scene.shape).rings)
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
    return problems


def respelled_areas(scenes: Mapping[str, Scene]) -> Iterator[str]:
    """A message for each name that would split one area's results between two spellings."""
    first: dict[str, tuple[str, str]] = {}
    for name, scene in scenes.items():
        for key, area in scene.areas.items():
            if is_numbered(key, area):
                continue
            where, spelling = first.setdefault(plain_name(key), (name, key))
            if spelling != key:
                yield (
                    f"{_place(name, key, area)}: {key!r} differs from {spelling!r} in scene "
                    f"{where} only in letter case or spacing. Give one area one spelling, and "
                    "two areas two names."
                )


def _place(scene: str, key: str, area: Area) -> str:
    # An older list has no such key for a numbered area, only its place among its like.
    if is_numbered(key, area):
        return f"stimuli/{SCENES_FILE}, {key} of the {listing(area.tags)} in {scene}"
    return f"stimuli/{SCENES_FILE}, {scene}.areas.{key}"


def _to_nearest(regions: Sequence[Region], x: Floats, y: Floats) -> Floats:
    return np.asarray(np.min([region.distance(x, y) for region in regions], axis=0))
