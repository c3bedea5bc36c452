"""Which of a study's images a stimulus is, going by its name and its file."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from gazelab.analysis.readers.recording import MEDIA_SUFFIXES, Media
from gazelab.errors import GazelabError, listing, suggest
from gazelab.files import fold, sha256, to_id
from gazelab.protocols.scene_ids import ambiguity
from gazelab.protocols.schema.values import DEFAULT_MODALITY
from gazelab.stimuli.images import SUFFIXES as IMAGE_SUFFIXES
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.scene_names import SceneNames, file_stem
from gazelab.stimuli.video.checks import is_video
from gazelab.stimuli.video.container import SUFFIXES as VIDEO_SUFFIXES
from gazelab.stimuli.video.same_frames import have_same_frames
from gazelab.stimuli.video.timing import Timing, read_timing
from gazelab.study import Study


def path_parts(name: str) -> tuple[str, ...]:
    return tuple(fold(part) for part in name.replace("\\", "/").split("/"))


def _may_be(name: str, file: str) -> bool:
    """A video's name never means a picture of that name, such as its thumbnail, nor the reverse."""
    names = name.lower(), file.lower()
    return not names[0].endswith(MEDIA_SUFFIXES) or any(
        all(each.endswith(suffixes) for each in names)
        for suffixes in (IMAGE_SUFFIXES, VIDEO_SUFFIXES)
    )


def _key(name: str) -> str:
    return fold(name).replace("-", "_").replace(" ", "_")


def _as_number(stem: str) -> str:
    """Excel saves the stimulus 007 as 7, and pandas as 7.0."""
    whole = re.fullmatch(r"0*(\d+?)([.,]0+)?", stem)
    return whole[1] if whole else stem


class ImageCatalogue:
    """The images that a stimulus's name may stand for: the study's own, and a folder's."""

    def __init__(self, study: Study | None, folder: Path | None, media: Mapping[str, str]) -> None:
        self.study, self.folder = study, folder
        self.scenes = scenes = study.scenes if study else {}
        self._names = SceneNames(scenes)
        self._modalities = [name for scene in scenes.values() for name in scene.images]
        self._modalities.append(DEFAULT_MODALITY)
        self.assigned = {fold(name): target for name, target in media.items()}
        self.files: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(folder.rglob("*")) if folder else ():
            if path.suffix.lower() in MEDIA_SUFFIXES and not path.name.startswith("."):
                self.files[_as_number(fold(path.stem))].append(path)
        self.unused_media = {fold(name): name for name in media}
        self._sha256 = cache(sha256)
        self._same_pixels = cache(self._has_pixels)
        self._known: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for name, scene in scenes.items():
            for modality, image in scene.images.items():
                forms = name, f"{name}_{modality}", f"{modality}_{name}", file_stem(image.file)
                for key in (*map(_key, forms), image.sha256):
                    self._known[key].add((name, modality))

    def scene_named(self, name: str) -> str | None:
        """The study's scene that an id, or the path of one of its images, stands for."""
        stem, folder = file_stem(name), "".join(path_parts(name)[-2:-1])
        for spelling in map(to_id, (name, f"{folder}_{stem}", stem)):
            found = {scene for scene, _ in self._known.get(_key(spelling), ())}
            if found := {scene for scene in found if fold(scene) == fold(spelling)} or found:
                break
        else:
            found = {*self._names.meant(name)} or self._numbered.get(_as_number(stem), set())
        if problem := ambiguity(name, sorted(found)):
            raise GazelabError(problem)
        return next(iter(found), None)

    @cached_property
    def _numbered(self) -> dict[str, set[str]]:
        scenes: dict[str, set[str]] = defaultdict(set)
        for name in self.scenes:
            scenes[_as_number(name)].add(name)
        return scenes

    def _namesakes(self, name: str) -> list[Path]:
        stem = file_stem(name)
        found = [p for p in self.files.get(_as_number(fold(stem)), []) if _may_be(name, p.name)]
        return [path for path in found if fold(path.stem) == fold(stem)] or found

    def file_of(self, media: Media) -> Path | None:
        """The image file of that name. Of several, the one whose path agrees the furthest."""
        if media.file:
            return media.file
        wanted = path_parts(media.name)[::-1]
        found = self._namesakes(media.name)
        if len(found) > 1 and media.modality:
            found = [p for p in found if fold(p.parent.name) == fold(media.modality)] or found
        for depth, part in enumerate(wanted):
            found = [p for p in found if path_parts(str(p))[::-1][depth:][:1] == (part,)] or found
        if len({self._sha256(path) for path in found[: 0 if len(found) == 1 else None]}) > 1:
            raise GazelabError(
                f"The stimulus {media.name} could be any of {listing(map(str, found))}. Keep "
                "only one of them under --images."
            )
        return found[0] if found else None

    def _named(self, media: Media) -> Media:
        """With the scene and modality that --media gives it."""
        names = (fold(media.name), path_parts(media.name)[-1], fold(file_stem(media.name)))
        if (name := next((name for name in names if name in self.assigned), None)) is None:
            return media
        self.unused_media.pop(name, None)
        scene, _, modality = map(str.strip, self.assigned[name].partition(":"))
        if not scene:
            raise GazelabError(
                f"--media {media.name}={self.assigned[name]} names no scene. Add one."
            )
        return replace(media, scene=scene, modality=modality or media.modality)

    def has_file(self, name: str) -> bool:
        """Whether the folder has an image of this name. A number is too often something else."""
        return not name.isdigit() and bool(self.files.get(fold(name)))

    def is_assigned(self, media: Media) -> bool:
        """Whether the file or --media says which picture this is, so that its name need not."""
        return bool(media.file) or self._named(media) is not media

    def _has_pixels(self, file: Path, scene: str, modality: str) -> bool:
        """An export's images have the study's pixels, though not its bytes."""
        assert self.study
        own = self.study.image_path(scene, modality)
        moves = bool(self.scenes[scene].images[modality].clip)
        if not own.is_file() or moves != is_video(file):
            return False
        if moves:
            return have_same_frames(file, own)
        return np.array_equal(read_rgb(file), read_rgb(own))

    def timing(self, media: Media) -> Timing | None:
        """That of a matched stimulus, if it is a clip."""
        if media.file:
            return read_timing(media.file) if is_video(media.file) else None
        return self.study.timing(*media.image) if self.study else None

    def in_study(self, media: Media) -> Media | None:
        """The stimulus with its scene and modality, if the study has that image."""
        named, file = self._named(media), self.file_of(media)
        by_name = self._known.get(_key(named.scene or to_id(file_stem(media.name))), set())
        if named is not media:
            found = {pair for pair in by_name if named.modality in (None, pair[1])}
            if not found:
                images = (f"{s}:{m}" for s, scene in self.scenes.items() for m in scene.images)
                target = f"{named.scene}:{named.modality or DEFAULT_MODALITY}"
                raise GazelabError(f"--media: the study has no {target}. {suggest(target, images)}")
        else:
            by_name = {
                p for p in by_name if _may_be(media.name, self.scenes[p[0]].images[p[1]].file)
            }
            same = self._known.get(self._sha256(file), set()) if file else set()
            if media.file and not same & by_name:
                rivals = (pair for pair in by_name if media.modality in (None, pair[1]))
                same = {pair for pair in rivals if self._same_pixels(media.file, *pair)} or same
            found = (same & by_name) or same or by_name
            if media.file and found and not same:
                raise GazelabError(
                    f"{media.file} is not the study's image of that name. Import into a new "
                    f"study, or insist with --media {media.name}=SCENE:MODALITY"
                )
        if len(found) > 1 or (found and named.modality):
            stated = (
                fold(named.modality) if named.modality else "".join(path_parts(media.name)[-2:-1])
            )
            found = {pair for pair in found if fold(pair[1]) == stated} or found
        if len(found) > 1:
            options = sorted(f"{scene}:{modality}" for scene, modality in found)
            raise GazelabError(
                f"The stimulus {media.name} could be {' or '.join(options)}. Say which with "
                f"--media {media.name}={options[0]}, or give the files shown with --images."
            )
        return next((replace(media, scene=s, modality=m, file=None) for s, m in found), None)

    def as_new(self, media: Media) -> Media | None:
        """The stimulus with its scene, modality and image file, if there is such a file."""
        if (file := self.file_of(media)) is None:
            return self.in_study(media)
        named = self._named(media)
        scene, modality = named.scene, named.modality
        if not (scene or modality or media.file):
            # A scene's name depends on which folders lay under --images when it was made.
            stem = to_id(file.stem)
            alike = sorted(self._known.get(self._sha256(file), ()))
            kept = (pair for pair in alike if pair[0] == stem or pair[0].endswith(f"_{stem}"))
            scene, modality = self._told_apart(file)
            if (to_id(scene), modality or DEFAULT_MODALITY) not in alike:
                scene, modality = next(kept, (scene, modality))
        scene = to_id(scene or file.stem)
        modality = first_spelling(modality or DEFAULT_MODALITY, self._modalities)
        listed = self.scenes[scene].images.get(modality) if scene in self.scenes else None
        resaved = (
            listed
            and listed.sha256 != self._sha256(file)
            and self._same_pixels(file, scene, modality)
        )
        return replace(media, scene=scene, modality=modality, file=None if resaved else file)

    def _told_apart(self, file: Path) -> tuple[str, str | None]:
        """A scene and a modality for a file whose name other images may have too."""
        rivals = self._namesakes(file.name)
        if len(rivals) == 1 or len(set(map(self._sha256, rivals))) == 1:
            return file.stem, None
        if any(fold(path.parent.name) == DEFAULT_MODALITY for path in rivals):
            return file.stem, file.parent.name
        return "_".join(file.with_suffix("").relative_to(self.folder or "").parts), None


def name_among(name: str | None, names: Sequence[str]) -> str | None:
    """The protocol's spelling of a name."""
    alike = (each for each in names if name and _key(each) == _key(name))
    return name if name in names else next(alike, None)


def first_spelling(name: str, names: list[str]) -> str:
    """The name as `names` has it. A new one is added, so that Search and search are one task."""
    if (known := name_among(name, names)) is None:
        names.append(name)
    return known or name
