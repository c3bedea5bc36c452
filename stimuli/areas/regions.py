"""A scene's areas as the analysis, the contact sheets and the report all measure and draw them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gazelab.errors import GazelabError, ProblemsError, listing
from gazelab.files import inside
from gazelab.geometry import Floats, Mask, on_image
from gazelab.stimuli.areas import Area, is_numbered, plain_name
from gazelab.stimuli.areas.keyframes import check_within_clip
from gazelab.stimuli.areas.moving_outlines import (
    MovingOutline,
    Resting,
    in_their_time,
    keyframed_outlines,
)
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
    moving: Sequence[MovingOutline] = ()
    """The shapes that depend on the time in a clip. `outlines` are the others."""

    @property
    def is_moving(self) -> bool:
        return bool(self.moving)

    @property
    def pieces(self) -> list[Sequence[Ring]]:
        """The rings of each of its shapes. Shapes may overlap, so each is filled on its own."""
        return [] if self.combined else [outline.rings for outline in self._still()]

    @property
    def rings(self) -> list[Ring]:
        return [ring for piece in self.pieces for ring in piece]

    def at(self, clip_s: float) -> "Region | None":
        """The still region that it is in the frame that begins then, if it is visible."""
        now = [*self.outlines, *filter(None, (each.at(clip_s) for each in self.moving))]
        return replace(self, outlines=now, moving=()) if now else None

    def edges_px(self, clip_s: ArrayLike) -> Floats:
        """A row of left, top, right and bottom for each time. NaN if it is not visible."""
        times_s = np.asarray(clip_s, float)
        outward, found = np.array([-1, -1, 1, 1]), np.full((len(times_s), 4), np.nan)
        for still in self.outlines:
            found[:] = np.fmax(found, outward * still.edges_px)
        for each, at in in_their_time(self.moving, times_s):
            found[at] = np.fmax(found[at], outward * each.edges_px(times_s[at]))
        return np.asarray(outward * found)

    def visible(self, clip_s: ArrayLike) -> Mask:
        """In which of the frames that begin at these times some of it is on the image."""
        return np.asarray(~np.isnan(self.edges_px(clip_s)[:, 0]))

    def distance(
        self, x: Floats, y: Floats, reach_px: float = np.inf, clip_s: "ArrayLike | None" = None
    ) -> Floats:
        """To its nearest shape, as `Outline.distance` gives it.

        Gaze off the image is infinitely far from all but the whole image, and so is any gaze from
        what is not visible. `clip_s` is the start of the frame on show, for each position or all.
        """
        if not self.whole_image:
            x = np.where(on_image(x, y, self.shape), x, np.nan)
        found = np.full(len(x), np.inf)
        for still in self._still() if clip_s is None else self.outlines:
            np.minimum(found, still.distance(x, y, reach_px), out=found)
        if self.moving:
            times_s = np.broadcast_to(np.asarray(clip_s, float), len(x))
            for each, at in in_their_time(self.moving, times_s):
                own = each.distance(x[at], y[at], reach_px, times_s[at])
                np.minimum(found[at], own, out=found[at])
        return found

    def _still(self) -> Sequence[Outline]:
        if self.moving:
            raise GazelabError(
                f"The area {self.name} moves, so it has a place only at a time in its clip."
            )
        return self.outlines


def image_region(name: str, shape: tuple[int, int]) -> Region:
    """All of an image of this height and width, as one of several on the screen."""
    return Region(name, (), [rectangle(0, 0, shape[1], shape[0])], shape, whole_image=True)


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
            if own and area.is_moving:
                _check_times(area, [scene])
            single.append(_region(folder, scene, key, area, draft))
        except GazelabError as error:
            problems.append(f"{_place(name, key, area, own)}: {error}")
    combined = [
        Region(
            whole,
            (tag,),
            [part for each in same for part in each.outlines],
            scene.shape,
            combined=True,
            moving=[part for each in same for part in each.moving],
        )
        for tag, whole in wholes.items()
        if (same := [each for each in single if tag in each.tags])
    ]
    return sorted([*single, *combined], key=lambda region: not region.tags), problems


def _region(folder: Path, scene: Scene, name: str, area: Area, draft: Path | None = None) -> Region:
    def home(mask: str | None) -> Path:
        return draft if draft and mask and inside(draft, mask).exists() else folder

    if area.keyframes:
        moving = keyframed_outlines(area.keyframes, area.visible_s, scene.shape)
        return Region(name, area.tags, (), scene.shape, moving=moving)
    outlines = [part.outline(home(part.mask), scene.shape) for part in area.parts]
    if area.visible_s:
        moving = [Resting(each, area.visible_s) for each in outlines]
        return Region(name, area.tags, (), scene.shape, moving=moving)
    return Region(name, area.tags, outlines, scene.shape)


def _check_times(area: Area, scenes: Iterable[Scene]) -> None:
    clips = [image.clip for scene in scenes for image in scene.images.values() if image.clip]
    if not clips:
        raise GazelabError(
            f"it has {'keyframes' if area.keyframes else 'visible_s'}, but there is no clip, only "
            "still images. Give it one shape and no times."
        )
    longest = max(clips, key=lambda clip: clip.duration_s)
    spans_s = area.visible_s or ((0, 0),)
    last_s = max(area.keyframes[-1].time_s if area.keyframes else 0, spans_s[-1][1])
    check_within_clip(spans_s[0][0], last_s, longest.duration_s, longest.frames)


def bounds(folder: Path, scene: Scene, area: Area) -> Box:
    """The smallest box around a still area of any shape. See `Region.edges_px` for any other."""
    if area.is_moving:
        raise GazelabError("This area moves, so it has a box only at a time in its clip.")
    if area.rectangle:
        return area.rectangle
    corners = _region(folder, scene, "", area).edges_px([0]).reshape(2, 2)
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
    # A shared area's times need only fit the longest clip.
    for key, area in {k: a for scene in scenes.values() for k, a in scene.shared.items()}.items():
        try:
            if area.is_moving:
                _check_times(area, scenes.values())
        except GazelabError as error:
            problems.append(f"{_place('', key, area, own=False)}: {error}")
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
