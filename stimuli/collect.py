"""Bringing image files into a `stimuli/` folder, without ever writing over a file."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from frozendict import frozendict

from gazelab.errors import GazelabError, listing
from gazelab.files import ID_RULE, draft_folder, fold, inside, is_id, sha256, to_id
from gazelab.stimuli.clips import Shape
from gazelab.stimuli.images import image_shape
from gazelab.stimuli.scenes import Scene, SceneImage, read_scenes, update_scenes


def add_images(folder: Path, images: Mapping[str, Mapping[str, Path]]) -> Mapping[str, Scene]:
    """Copy images, given by scene id and then modality, into `folder`. Returns all its scenes.

    The same image again changes nothing, and another image in its place is an error. After an
    error the folder is as it was.
    """
    before = read_scenes(folder)
    scenes = dict(before)
    with copying(folder) as copy:
        for name, paths in images.items():
            check_new_id(name, scenes)
            for modality, path in paths.items():
                scenes[name] = with_image(scenes.get(name), name, modality, path, copy)
        if scenes != before:
            update_scenes(folder, scenes)
    return frozendict(scenes)


class Copier:
    """Copies files into a folder under names that are free, and remembers which it made."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.made: list[Path] = []
        self._taken = {fold(path.name): path for path in folder.glob("*")}

    def __call__(self, source: Path, stem: str, *, move: bool = False) -> str:
        """The name of the copy. A file of that name and content that is there already serves."""
        name, number = f"{stem}{source.suffix.lower()}", 1
        while there := self._taken.get(fold(name)):
            if there.is_file() and sha256(there) == sha256(source):
                return there.name
            number += 1
            name = f"{stem}_{number}{source.suffix.lower()}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.made.append(target := self.folder / name)
        self._taken[fold(name)] = target
        if move:
            shutil.move(source, target)
        else:
            shutil.copyfile(source, target)
        return name


@contextmanager
def copying(folder: Path) -> Iterator[Copier]:
    """A copier whose copies are taken back if the block fails."""
    copy = Copier(folder)
    try:
        yield copy
    except BaseException:
        for path in copy.made:
            path.unlink(missing_ok=True)
        raise


@contextmanager
def restoring(*paths: Path) -> Iterator[None]:
    """Put files back if the block fails. That takes only a rename, so a full disk allows it."""
    with draft_folder(paths[-1].parent) as saved:
        copies = {p: shutil.copy(p, saved) if p.exists() else None for p in paths}
        try:
            yield
        except BaseException:
            for path, copy in copies.items():
                if copy is None:
                    path.unlink(missing_ok=True)
                elif Path(copy).read_bytes() != path.read_bytes():
                    Path(copy).replace(path)
            raise


def check_new_id(name: str, scenes: Mapping[str, Scene]) -> None:
    """Raise unless `name` is one of the scenes or can stand beside them."""
    if not is_id(name):
        raise GazelabError(f"{name!r} cannot be a scene's id. {ID_RULE}")
    if name not in scenes and (twins := [s for s in scenes if fold(s) == fold(name)]):
        raise GazelabError(
            f"The scenes {listing(twins)} and {name} differ only in letter case. Rename one."
        )


def file_stem(scene: str, modality: str) -> str:
    return f"{scene}_{to_id(modality)}"


def with_image(scene: Scene | None, name: str, modality: str, path: Path, copy: Copier) -> Scene:
    """The scene, or a new one, with a copy of one more image."""
    digest = sha256(path)
    if scene and (old := scene.images.get(modality)):
        if old.sha256 != digest:
            raise GazelabError(
                f"Scene {name} has another {modality} image than {path} already. Give the new "
                "image another name."
            )
        there = inside(copy.folder, old.file)
        if there.is_file() and sha256(there) == digest:
            return scene
    height, width = shape = image_shape(path)
    scene = scene or Scene(source=path.name, width_px=width, height_px=height, images={})
    check_shape(path, shape, name, scene)
    image = SceneImage(file=copy(path, file_stem(name, modality)), sha256=digest)
    if lost := scene.images.get(modality):
        image = lost.model_copy(update={"file": image.file})
    return scene.model_copy(update={"images": frozendict({**scene.images, modality: image})})


def check_shape(path: Path, shape: Shape, name: str, scene: Scene) -> None:
    """Raise unless an image is in the pixel frame of a scene."""
    if shape != scene.shape:
        raise GazelabError(
            f"{path} has {shape[1]}x{shape[0]} pixels, but scene {name} has {scene.width_px}x"
            f"{scene.height_px}. A scene's images must show one view at one size: align them, or "
            "make them separate scenes."
        )
