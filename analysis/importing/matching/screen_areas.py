"""The areas that recordings outline on the screen, as areas of the scenes that they lay on."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gazelab.analysis.readers.recording import Media, Recording, ScreenArea, span_us
from gazelab.errors import GazelabError, listing
from gazelab.geometry import Floats
from gazelab.session.folder import Session
from gazelab.session.trials import Presentation
from gazelab.stimuli.areas import Area, SharedAreas, plain_name
from gazelab.stimuli.areas.regions import usable_regions
from gazelab.stimuli.areas.shapes import AreaShape, Box
from gazelab.stimuli.scenes import SCENES_FILE, Scene

_SAME_PX = 2
"""Places on the screen are logged as whole pixels."""
_MOVING = "they move, or come and go"
_ON_NO_IMAGE = "they lie on no image"
_UNSTEADY = "they differ between trials that show the same image"
_UNUSABLE = "they enclose nothing, or the study uses their name for something else"
_SEEN_WITHOUT = (
    "the study has recordings of their images without them (to have them read, import all the "
    "files together with --replace)"
)
_Parts = list[AreaShape]


def with_screen_areas(
    scenes: Mapping[str, Scene],
    shared: SharedAreas,
    others: Iterable[Session],
    runs: Sequence[Recording],
    notes: list[str],
) -> dict[str, Scene]:
    """Scenes get the areas that they lack, unless `others` saw them, and must agree with the rest.

    A name that cannot be taken in one scene is taken in none, since a measure of it would then
    be of some trials only.
    """
    found, result = _Found(scenes), dict(scenes)
    for run in runs:
        found.add(run)
    if not found.labels:
        return result
    seen = {image.scene for session in others for image in session.images_shown}
    names = (name for each in scenes.values() for name in each.areas)
    spellings = found.labels | {plain_name(name): name for name in names}
    left_out = found.left_out | dict.fromkeys(found.unsteady(), _UNSTEADY)
    lacking: dict[str, dict[str, Area]] = {}
    for name, viewings in found.viewings.items():
        _check_agreement(name, scenes[name], viewings, found.labels)
        has = set(map(plain_name, scenes[name].areas))
        new = {key: parts for key, parts in viewings[0].items() if parts and key not in has}
        lacking[name] = {key: Area.of(parts) for key, parts in new.items()}
        refused = dict.fromkeys(new if name in seen else (), _SEEN_WITHOUT)
        refused |= dict.fromkeys(_unusable(scenes[name], shared, lacking[name]), _UNUSABLE)
        left_out |= {key: why for key, why in refused.items() if key not in left_out}
    taken: list[str] = []
    for name, areas in lacking.items():
        if own := {spellings[key]: areas[key] for key in areas if key not in left_out}:
            result[name] = scenes[name].revised(areas={**own, **scenes[name].areas})
            taken += map(plain_name, own)
    if taken:
        listed = listing((spellings[key] for key in dict.fromkeys(taken)), 8)
        notes.append(f"The files' interest areas are now areas of their scenes: {listed}.")
    if beyond := [spellings[key] for key in dict.fromkeys(taken) if key in found.beyond]:
        notes.append(
            f"These reach beyond their image, and count only the looks on it: {listing(beyond, 8)}."
        )
    for why in dict.fromkeys(left_out.values()):
        listed = listing((spellings[key] for key in left_out if left_out[key] == why), 8)
        notes.append(f"These interest areas are left out, because {why}: {listed}.")
    return result


@dataclass
class _Found:
    """Areas are known by their plain names."""

    scenes: Mapping[str, Scene]
    viewings: dict[str, list[dict[str, _Parts]]] = field(default_factory=lambda: defaultdict(list))
    """By scene, its areas in each display that has any."""
    labels: dict[str, str] = field(default_factory=dict)
    """As the files first spell them."""
    left_out: dict[str, str] = field(default_factory=dict)
    beyond: set[str] = field(default_factory=set)

    def add(self, run: Recording) -> None:
        displays: dict[tuple[int, int], list[ScreenArea]] = defaultdict(list)
        for area in dict.fromkeys(run.areas):
            displays[area.onset_us, area.offset_us].append(area)
        images = [each for each in run.showings if not each.stimulus.is_screen]
        onsets_us, offsets_us = np.reshape([span_us(each) for each in images], (-1, 2)).T
        for (onset_us, offset_us), areas in displays.items():
            shared_us = np.minimum(offsets_us, offset_us) - np.maximum(onsets_us, onset_us)
            shorter_us = np.minimum(offsets_us - onsets_us, offset_us - onset_us)
            self._add_display(
                [images[n] for n in np.flatnonzero(2 * shared_us > shorter_us)], areas
            )

    def _add_display(
        self, shown: Sequence[Presentation[Media]], areas: Sequence[ScreenArea]
    ) -> None:
        viewings: list[dict[str, _Parts]] = [{} for _ in shown]
        numbers, moving = set(), set()
        for area in areas:
            self.labels.setdefault(key := plain_name(area.name), area.name)
            if area.moves or (key, area.number) in numbers:
                self.left_out[key] = _MOVING
                moving.add(key)
                continue
            numbers.add((key, area.number))
            shapes = [self._on_image(key, area, each.stimulus) for each in shown]
            if not any(shapes):
                self.left_out.setdefault(key, _ON_NO_IMAGE)
            for viewing, shape in zip(viewings, shapes, strict=True):
                if shape:
                    viewing.setdefault(key, []).append(shape)
        for each, viewing in zip(shown, viewings, strict=True):
            self.viewings[each.stimulus.image.scene].append(viewing | {k: [] for k in moving})

    def _on_image(self, key: str, area: ScreenArea, media: Media) -> AreaShape | None:
        """In the scene's pixels, if its middle lies on the image."""
        shape = self.scenes[media.image.scene].shape
        x_px, y_px = np.transpose(area.corners_px)
        # That counts from the middle of the first pixel, and an area from its corner.
        corners = (np.transpose(media.placed.rect.to_image_px(x_px, y_px, shape)) + 0.5).round(2)
        least, most, size = corners.min(0), corners.max(0), np.array(shape[::-1])
        if not np.all((least + most > 0) & (least + most < 2 * size) & (most - least >= 1)):
            return None
        if np.any((least < -_SAME_PX) | (most > size + _SAME_PX)):
            self.beyond.add(key)
        return _shape(area.kind, corners)

    def unsteady(self) -> list[str]:
        return [
            key
            for first, *others in self.viewings.values()
            for other in others
            for key in first | other
            if key not in self.left_out and not _alike(first.get(key, ()), other.get(key, ()))
        ]


def _shape(kind: str, corners: Floats) -> AreaShape:
    if kind == "polygon_px":
        return AreaShape(polygon_px=corners.tolist())
    (left, top), (width, height) = corners.min(0), np.ptp(corners, axis=0).round(2)
    box = Box(left_px=left, top_px=top, width_px=width, height_px=height)
    return AreaShape.model_validate({kind: box})


def _alike(these: Sequence[AreaShape], those: Sequence[AreaShape]) -> bool:
    return len(these) == len(those) and all(
        (one.kind, len(one.numbers)) == (other.kind, len(other.numbers))
        and all(abs(a - b) <= _SAME_PX for a, b in zip(one.numbers, other.numbers, strict=True))
        for one, other in zip(these, those, strict=True)
    )


def _unusable(scene: Scene, shared: SharedAreas, areas: Mapping[str, Area]) -> list[str]:
    """Those with which the study could not be opened."""
    plain = scene.without_masks()
    regions, _ = usable_regions(Path(), "", plain.revised(areas={**plain.areas, **areas}))
    usable = {each.name for each in regions if not each.combined}
    usable -= set(map(plain_name, shared.areas))
    return [key for key in areas if key not in usable]


def _check_agreement(
    name: str, scene: Scene, viewings: Sequence[Mapping[str, _Parts]], labels: Container[str]
) -> None:
    for own, area in scene.areas.items():
        if (key := plain_name(own)) not in labels or area.is_moving:
            continue
        if not all(_alike(area.parts, each.get(key, ())) for each in viewings):
            raise GazelabError(
                f"In these files the interest area {own} of {name} lies elsewhere than in the "
                "study, and a scene has one place for each area. Rename the study's area in "
                f"stimuli/{SCENES_FILE}, or delete it there, and import again."
            )
