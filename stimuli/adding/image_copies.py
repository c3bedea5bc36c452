"""Bringing image files into a `stimuli/` folder, without ever writing over a file."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from gazelab.errors import GazelabError, listing
from gazelab.files import check_id, fold, inside, sha256, to_id
from gazelab.stimuli.adding.new_clips import clip_entry
from gazelab.stimuli.images import check_new_image, image_shape
from gazelab.stimuli.scenes import Clip, Scene, SceneImage
from gazelab.stimuli.video.checks import check_new_clip, is_video


class Copier:
    """Copies files into a `draft`, under names that are free in the `folder` that they are for."""

    def __init__(self, folder: Path, draft: Path) -> None:
        self.folder, self.draft = folder, draft
        self._taken = {fold(path.name): path for path in folder.glob("*")}

    def __call__(self, source: Path, stem: str, *, move: bool = False) -> str:
        """The name of the copy. A file of that name and content that is there already serves."""
        name, number = f"{stem}{source.suffix.lower()}", 1
        while there := self._taken.get(fold(name)):
            if there.is_file() and sha256(there) == sha256(source):
                return there.name
            number += 1
            name = f"{stem}_{number}{source.suffix.lower()}"
        self._taken[fold(name)] = target = self.draft / name
        if move:
            shutil.move(source, target)
        else:
            shutil.copyfile(source, target)
        return name

    def path(self, name: str) -> Path:
        """Where a file of the folder's lies for now."""
        return self._taken.get(fold(name)) or inside(self.folder, name)


def check_new_id(name: str, scenes: Mapping[str, Scene]) -> None:
    """Raise unless `name` is one of the scenes or can stand beside them."""
    check_id(name, "scene")
    if name not in scenes and (twins := [s for s in scenes if fold(s) == fold(name)]):
        raise GazelabError(
            f"The scenes {listing(twins)} and {name} differ only in letter case. Rename one."
        )


def file_stem(scene: str, modality: str) -> str:
    return f"{scene}_{to_id(modality)}"


def with_image(scene: Scene | None, name: str, modality: str, path: Path, copy: Copier) -> Scene:
    """The scene, or a new one, with a copy of one more image or clip."""
    digest = sha256(path)
    if scene and (old := scene.images.get(modality)):
        if old.sha256 != digest:
            raise GazelabError(
                f"Scene {name} has another {modality} image than {path} already. Give the new "
                "image another name."
            )
        there = copy.path(old.file)
        if there.is_file() and sha256(there) == digest:
            return scene
    shape, clip = examined(path)
    height, width = shape
    scene = scene or Scene(source=path.name, width_px=width, height_px=height, images={})
    check_shape(path, shape, name, scene)
    image = SceneImage(file=copy(path, file_stem(name, modality)), sha256=digest, clip=clip)
    if lost := scene.images.get(modality):
        image = lost.revised(file=image.file)
    return scene.revised(images={**scene.images, modality: image})


def examined(path: Path) -> tuple[tuple[int, int], Clip | None]:
    """The shape of an image or a video that is fit to be added, and the length of a video."""
    if is_video(path):
        return (timing := check_new_clip(path)).shape, clip_entry(timing)
    check_new_image(path)
    return image_shape(path), None


def check_shape(path: Path, shape: tuple[int, int], name: str, scene: Scene) -> None:
    """Raise unless an image is in the pixel frame of a scene."""
    if shape != scene.shape:
        raise GazelabError(
            f"{path} has {shape[1]}x{shape[0]} pixels, but scene {name} has {scene.width_px}x"
            f"{scene.height_px}. A scene's images must show one view at one size: align them, or "
            "make them separate scenes."
        )
