"""Bringing the areas of some files into a study."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gazelab.analysis.annotations.annotation import AnnotatedImage, Annotation, Frames
from gazelab.analysis.annotations.files import matched_images
from gazelab.analysis.annotations.fitting import Fitter
from gazelab.analysis.annotations.naming import Found, named_areas, rivals, tags_from
from gazelab.analysis.annotations.tracks import first_frame_of
from gazelab.analysis.importing.matching.image_names import ImageCatalogue
from gazelab.errors import GazelabError, listing, suggest
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.tracks import TOLERANCE_PX
from gazelab.stimuli.video.timing import Timing
from gazelab.study import Study
from gazelab.study.area_edits import AreaEdit, edit_areas

MAX_KEYFRAMES = 35_000
"""Of boxes, in a whole study. More would not fit in its list of scenes."""
_UNLABELLED = "area"
_HIDDEN_IN_GAPS = "With tracks, which are visible only in the frames that they have a row for"
_FIRST_TO_LAST = "With keyframes and no visible_s, so visible from an area's first row to its last"


@dataclass(frozen=True)
class ImportedAreas:
    study: Study
    """As it is now."""
    edits: tuple[AreaEdit, ...]
    """What was added, replaced or removed."""
    unchanged: int
    """How many of the files' areas the study had already."""
    notes: tuple[str, ...]


def import_areas(
    study: str | os.PathLike[str],
    files: Iterable[str | os.PathLike[str]],
    *,
    labels: Sequence[str] = (),
    tags: Sequence[str] = (),
    min_confidence: float | None = None,
    shared: bool = False,
    stretch: bool = False,
    replace: bool = False,
    first_frame: int | None = None,
    tolerance_px: float = TOLERANCE_PX,
) -> ImportedAreas:
    """Add the areas in tables, LabelMe files or folders, and COCO files: all of them, or none.

    `labels` are those to take, by default all. Every area gets the `tags`. With `shared`, the files
    describe one image, whose areas every scene is to have. `stretch` accepts images that were
    annotated in other proportions. `replace` gives up old areas of the same name or kind.
    `first_frame` is what a table calls a clip's first frame, 0 or 1, where it does not show that.
    A track keeps the keyframes that it needs to stay within `tolerance_px` of its rows.
    """
    if first_frame not in (None, 0, 1):
        raise GazelabError(f"first_frame is {first_frame!r}. Give 0 or 1.")
    if not 0 <= tolerance_px < np.inf:
        raise GazelabError(f"tolerance_px is {tolerance_px!r}. Give a number of pixels.")
    opened = Study.open(study, check_images=False)
    catalogue, paths = ImageCatalogue(opened, None, {}), list(map(Path, files))
    images = [each for path in paths for each in matched_images(path, catalogue)]
    harvest = _Harvest(opened, tags_from(labels), tags_from(tags), min_confidence, tolerance_px)
    harvest.first_frames = _first_frames(opened, images, first_frame)
    frame_px = None
    if shared:
        frame_px = harvest.take_shared(images)
    else:
        harvest.take_matched(images, stretch)
    harvest.check(listing(map(str, paths), 3))

    edits, unchanged, clashes = [], 0, []
    for scene, found in harvest.found.items():
        has = opened.scenes[scene].areas if scene else opened.shared_areas.areas
        old = rivals(has, new := named_areas(found), harvest.kinds)
        unchanged += sum(old.get(name) == area for name, area in new.items())
        edits += (own := list(_edits(scene, old, new)))
        clashes += [f"{edit.name} in {scene or 'all scenes'}" for edit in own if edit.old]
    if clashes and not replace:
        raise GazelabError(
            f"The study has other areas of the same name or kind already: {listing(clashes, 5)}. "
            "To give them up for those in the files, add --replace."
        )
    had = (a for each in opened.scenes.values() for a in each.areas.values())
    changed = (_size(edit.new) - _size(edit.old) for edit in edits)
    _check_size(sum(map(_size, had)) + sum(changed))
    complete = tags_from(tag for own in (*harvest.kinds.values(), harvest.tags) for tag in own)
    marked = {scene: complete for scene in harvest.found if scene}
    now = edit_areas(study, edits, marked=marked, masks=harvest.masks, frame_px=frame_px)
    return ImportedAreas(now, tuple(edits), unchanged, tuple(harvest.notes()))


def _size(area: Area | None) -> float:
    """Its keyframes, in which two corners of a polygon count as a box does."""
    keyframes = (area and area.keyframes) or ()
    return (
        sum(len(part.numbers) for each in keyframes[:1] for part in each.parts) * len(keyframes) / 4
    )


def _check_size(keyframes: float) -> None:
    if keyframes > MAX_KEYFRAMES:
        raise GazelabError(
            f"The study would have more than the limit of {MAX_KEYFRAMES:,} keyframes. A tracking "
            "tool's jitter makes most of them, so follow its tracks less closely, as with "
            "--tolerance-px 5, or take fewer with --label."
        )


def _timings(study: Study, scene: str | None) -> list[Timing]:
    modalities = study.scenes[scene].images if scene else ()
    return [timing for each in modalities if scene and (timing := study.timing(scene, each))]


def _first_frames(
    study: Study, images: Sequence[tuple[str | None, AnnotatedImage]], stated: int | None
) -> dict[str, int]:
    """For each table that gives frames of clips, what it calls the first."""
    tables: dict[str, list[tuple[Frames, int]]] = defaultdict(list)
    for scene, image in images:
        if image.frames and not np.isnan(image.frames.last):
            tables[image.frames.where] += [(image.frames, t.frames) for t in _timings(study, scene)]
    found = {}
    for where, own in ((where, own) for where, own in tables.items() if own):
        _, lowest, _, by_format = own[0][0]
        ends_clip = any(frames.last == count for frames, count in own)
        try:
            found[where] = first_frame_of(
                lowest, ends_clip, by_format if stated is None else stated
            )
        except GazelabError as error:
            raise GazelabError(f"{where}: {error}") from error
    return found


def _edits(scene: str | None, old: Mapping[str, Area], new: Mapping[str, Area]) -> list[AreaEdit]:
    edits = (AreaEdit(scene, name, old.get(name), new.get(name)) for name in {**old, **new})
    return [edit for edit in edits if edit.old != edit.new]


@dataclass
class _Harvest:
    """What the files hold for each scene, and what was passed over."""

    study: Study
    labels: tuple[str, ...]
    tags: tuple[str, ...]
    min_confidence: float | None
    tolerance_px: float
    found: dict[str | None, list[Found]] = field(default_factory=dict)
    kinds: dict[str, tuple[str, ...]] = field(default_factory=dict)
    masks: dict[str, bytes] = field(default_factory=dict)
    first_frames: Mapping[str, int] = field(default_factory=dict)
    _keyframes: float = 0
    _labels_seen: set[str] = field(default_factory=set)
    _noted: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def take_matched(
        self, images: Sequence[tuple[str | None, AnnotatedImage]], stretch: bool
    ) -> None:
        scenes = self.study.scenes
        if any(not image.name for _, image in images):
            raise GazelabError(
                "A row names no scene. Name it or, if all scenes have it, add --shared."
            )
        if unnamed := [image.name for scene, image in images if image.named_by_file and not scene]:
            raise GazelabError(
                f"The rows name no scene, and the study has none called {listing(unnamed, 5)}. "
                "Add a column scene, or name each file after its scene, such as "
                f"{next(iter(scenes), 's01')}.txt."
            )
        if images and not any(scene for scene, _ in images):
            names = listing((image.name for _, image in images), 5)
            advice = "Add the images first, with gazelab stimuli."
            if {each.source for each in scenes.values()} & {image.name for _, image in images}:
                advice = (
                    "Name the scene that was cut from that file, and count times from its start."
                )
            raise GazelabError(
                f"The study has none of the annotated images: {names}. "
                f"Its scenes are {listing(scenes, 5)}. {advice}"
            )
        for scene, image in images:
            if scene is None:
                self._noted["Left out, because the study has no such image"].append(image.name)
                continue
            fitter = Fitter(image, scenes[scene].shape, stretch=stretch)
            if fitter.factors != (1, 1):
                self._noted["Scaled to the size of the study's image"].append(scene)
            self._take(scene, image, fitter, _timings(self.study, scene))
        if missing := [name for name in scenes if name not in self.found]:
            self._noted["Not in the files, and left as they were"] = missing

    def take_shared(self, images: Sequence[tuple[str | None, AnnotatedImage]]) -> tuple[int, int]:
        """Returns the width and height of the frame that they now lie on."""
        if len(images) != 1:
            raise GazelabError(f"--shared takes the areas of one image, but found {len(images)}.")
        ((scene, image),), frame = images, self.study.shared_areas
        size_px = image.size_px or (self.study.scenes[scene].shape[::-1] if scene else None)
        if size_px is None:
            raise GazelabError(
                "--shared needs the size of the image that the areas were drawn on. Name one of "
                "the study's scenes, or add the columns image_width_px and image_height_px."
            )
        width, height = (frame.width_px, frame.height_px) if frame.areas else size_px
        shape = max(1, round(height)), max(1, round(width))
        sized = AnnotatedImage(image.name, size_px, image.annotations)
        self._take(None, image, Fitter(sized, shape, stretch=True), _timings(self.study, scene))
        return shape[::-1]

    def _take(
        self, scene: str | None, image: AnnotatedImage, fitter: Fitter, timings: Sequence[Timing]
    ) -> None:
        found = self.found.setdefault(scene, [])
        scenes = [self.study.scenes[scene]] if scene else self.study.scenes.values()
        read = any(each.is_moving for each in scenes) and image.in_clip
        first_frame = self.first_frames.get(image.frames.where, 0) if image.frames else 0
        for each in filter(self._is_wanted, (read or image.annotations)()):
            shapes, visible_s, keyframes = fitter.shapes(each), each.visible_s, None
            if each.track:
                area, by_tool = fitter.moving(
                    each.where, each.track, timings, first_frame, self.tolerance_px
                )
                visible_s, keyframes = area.visible_s, area.keyframes
                self._keyframes += _size(area)
                _check_size(self._keyframes)
                if visible_s and each.track.visible_s is None:
                    self._noted[_HIDDEN_IN_GAPS if by_tool else _FIRST_TO_LAST].append(
                        scene or "all"
                    )
            elif not shapes:
                why = "Left out, as lines, points or shapes that cover none of their image"
                self._noted[why].append(f"{each.label:.60} ({each.where})")
                continue
            if each.crowd:
                why = "Crowds, of which each is one area and counts as one"
                self._noted[why].append(f"{each.label:.60} in {scene or image.name}")
            label, groups = tags_from([each.label]), self.study.protocol.box_labels.items()
            wider = [tag for tag, members in groups if {*label} & {*tags_from(members)}]
            tags = tags_from([*label, *wider, *each.tags, *self.tags])
            if not each.name:
                tags = tags or (_UNLABELLED,)
                self.kinds[tags[0]] = tags
            name = each.name or (each.number and f"{tags[0]} {each.number:.90}")
            found.append(Found(name, tags, tuple(shapes), visible_s, keyframes))
        self.masks |= fitter.masks

    def _is_wanted(self, annotation: Annotation) -> bool:
        self._labels_seen.update(label := tags_from([annotation.label]))
        if self.labels and not {*label} & {*self.labels}:
            return False
        if self.min_confidence is None:
            return True
        if annotation.confidence is None or not 0 <= annotation.confidence <= 1:
            raise GazelabError(
                f"{annotation.where} has no confidence from 0 to 1. Leave out --min-confidence."
            )
        return annotation.confidence >= self.min_confidence

    def check(self, files: str) -> None:
        for label in self.labels:
            if label not in self._labels_seen:
                raise GazelabError(
                    f"Nothing in the study's images is labelled {label}. "
                    f"{suggest(label, sorted(self._labels_seen))}"
                )
        if not any(self.found.values()) and not (self.found and self.tags):
            raise GazelabError(" ".join([f"{files}: there is no area to take.", *self.notes()]))

    def notes(self) -> Iterator[str]:
        for what, names in self._noted.items():
            yield f"{what}: {listing(dict.fromkeys(names), 8)}."
