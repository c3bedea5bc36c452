"""Bringing the areas of some files into a study."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gazelab.analysis.annotations.annotation import AnnotatedImage, Annotation
from gazelab.analysis.annotations.files import matched_images
from gazelab.analysis.annotations.fitting import Fitter
from gazelab.analysis.annotations.naming import Found, named_areas, rivals, tags_from
from gazelab.analysis.importing.matching.image_names import ImageCatalogue
from gazelab.errors import GazelabError, listing, suggest
from gazelab.stimuli.areas import Area
from gazelab.study import Study
from gazelab.study.area_edits import AreaEdit, edit_areas

_UNLABELLED = "area"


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
) -> ImportedAreas:
    """Add the areas in tables, LabelMe files or folders, and COCO files: all of them, or none.

    `labels` are those to take, by default all. Every area gets the `tags`. With `shared`, the files
    describe one image, whose areas every scene is to have. `stretch` accepts images that were
    annotated in other proportions. `replace` gives up old areas of the same name or kind.
    """
    opened = Study.open(study, check_images=False)
    catalogue, paths = ImageCatalogue(opened, None, {}), list(map(Path, files))
    images = [each for path in paths for each in matched_images(path, catalogue)]
    harvest = _Harvest(opened, tags_from(labels), tags_from(tags), min_confidence)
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
    complete = tags_from(tag for own in (*harvest.kinds.values(), harvest.tags) for tag in own)
    marked = {scene: complete for scene in harvest.found if scene}
    now = edit_areas(study, edits, marked=marked, masks=harvest.masks, frame_px=frame_px)
    return ImportedAreas(now, tuple(edits), unchanged, tuple(harvest.notes()))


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
    found: dict[str | None, list[Found]] = field(default_factory=dict)
    kinds: dict[str, tuple[str, ...]] = field(default_factory=dict)
    masks: dict[str, bytes] = field(default_factory=dict)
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
        if images and not any(scene for scene, _ in images):
            names = listing((image.name for _, image in images), 5)
            raise GazelabError(
                f"The study has none of the annotated images: {names}. "
                f"Its scenes are {listing(scenes, 5)}. Add the images first, with gazelab stimuli."
            )
        for scene, image in images:
            if scene is None:
                self._noted["Left out, because the study has no such image"].append(image.name)
                continue
            fitter = Fitter(image, scenes[scene].shape, stretch=stretch)
            if fitter.factors != (1, 1):
                self._noted["Scaled to the size of the study's image"].append(scene)
            self._take(scene, image, fitter)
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
        self._take(None, image, Fitter(sized, shape, stretch=True))
        return shape[::-1]

    def _take(self, scene: str | None, image: AnnotatedImage, fitter: Fitter) -> None:
        found = self.found.setdefault(scene, [])
        for each in filter(self._is_wanted, image.annotations()):
            if not (shapes := fitter.shapes(each)):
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
            found.append(Found(each.name, tags, tuple(shapes)))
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
