"""Which of a study's images a script is showing. They are known by their content."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from gazelab.errors import GazelabError
from gazelab.files import sha256
from gazelab.protocols.steps import ImageId
from gazelab.restock import restock
from gazelab.stimuli.adding.source_files import find_files
from gazelab.stimuli.images import SUFFIXES
from gazelab.stimuli.pictures import image_scenes
from gazelab.stimuli.video import container
from gazelab.stimuli.video.clip_scenes import clip_scenes
from gazelab.study import Study

_FOLDERS = {"images": "pictures", "clips": "films"}


class StudyImages:
    """The study with these images and clips in it. Those that it lacks are added."""

    def __init__(self, study: Study, images: Sequence[Path], clips: Sequence[Path] = ()) -> None:
        hashes: dict[Path, str] = {}
        for sources, suffixes, scenes_of in (
            (images, SUFFIXES, image_scenes),
            (clips, container.SUFFIXES, clip_scenes),
        ):
            files = find_files(sources, suffixes) if sources else []
            hashes |= (own := {path.resolve(): sha256(path) for path in files})
            known = set(_hashes(study).values())
            if new := [path for path, digest in own.items() if digest not in known]:
                study = restock(study.folder, partial(scenes_of, sources=new), fill=False).study
        self.study, listed = study, _hashes(study)
        self.ids = tuple(listed)
        self._by_hash = {digest: image for image, digest in reversed(listed.items())}
        # Hashing takes longer than a frame, so every file that may be shown is hashed now.
        self._by_path = {path: self._by_hash[digest] for path, digest in hashes.items()}
        for image, digest in listed.items():
            if (path := study.image_path(*image)).is_file() and sha256(path) == digest:
                self._by_path[path.resolve()] = image
        self._found: dict[str, ImageId] = {}

    def find(self, file: str, kind: str = "images") -> ImageId:
        if file not in self._found:
            path = Path(file).resolve()
            if not (image := self._by_path.get(path)) and path.is_file():
                image = self._by_hash.get(sha256(path))
            if not image:
                raise GazelabError(
                    f"{file} is not among the {kind} of {self.study.folder}, or has been edited. "
                    f"Give its folder to record, as in {kind}='{_FOLDERS[kind]}'."
                )
            self._found[file] = image
        return self._found[file]


def _hashes(study: Study) -> dict[ImageId, str]:
    return {
        ImageId(name, modality): image.sha256
        for name, scene in study.scenes.items()
        for modality, image in scene.images.items()
    }
