"""A dataset's `stimuli/`: the pixels that were shown, and nothing else of the files."""

import io
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from gazelab.analysis.bids.bare_clips import write_bare_clip
from gazelab.analysis.threads import in_threads
from gazelab.files import fold, sha256
from gazelab.progress import Progress
from gazelab.protocols.steps import ImageId
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.scenes import Scene, SceneImage, write_scenes
from gazelab.study import Study

_PNG = b"\x89PNG\r\n\x1a\n"
_EIGHT_BIT_GREY_OR_RGB = b"\x08\x00", b"\x08\x02"


def label(name: str) -> str:
    """What BIDS allows of a name."""
    return re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", name))


def write_stimuli(
    study: Study, shown: Iterable[ImageId], folder: Path, progress: Progress
) -> dict[ImageId, str]:
    """Write each scene and modality's image, and a list of the scenes. Returns the files' names."""
    folder.mkdir()
    stems: dict[ImageId, str] = {}
    taken = set()
    for name, modality in sorted(set(shown)):
        stem = f"{label(name) or 'scene'}_{label(modality)}"
        while fold(stem) in taken:
            stem = f"{len(stems)}_{stem}"
        taken.add(fold(stem))
        stems[ImageId(name, modality)] = stem

    def write(image: ImageId) -> str:
        source = study.image_path(*image)
        if study.scenes[image.scene].images[image.modality].clip:
            return write_bare_clip(source, folder / stems[image]).name
        (target := folder / f"{stems[image]}.png").write_bytes(_bare_png(source))
        return target.name

    files = dict(
        zip(stems, in_threads(write, list(stems), "Writing images", progress), strict=True)
    )
    scenes: dict[str, Scene] = {}
    for (name, modality), file in files.items():
        scene, digest = study.scenes[name].without_masks(), sha256(folder / file)
        own = scene.images[modality]
        image = SceneImage(file=file, sha256=digest, simulated=own.simulated, clip=own.clip)
        # Field by field, so that nothing else about where a scene came from can slip in.
        scenes[name] = Scene(
            source=name,
            width_px=scene.width_px,
            height_px=scene.height_px,
            images={**(scenes[name].images if name in scenes else {}), modality: image},
            marked=scene.marked,
            areas=scene.areas,
        )
    write_scenes(folder, scenes, study.shared_areas.without_masks())
    return files


def _bare_png(path: Path) -> bytes:
    """Metadata hides in too many places to be cut out, so the pixels are saved anew."""
    if _is_bare(content := path.read_bytes()):
        return content
    Image.fromarray(read_rgb(path)).save(saved := io.BytesIO(), "PNG", compress_level=3)
    return saved.getvalue()


def _is_bare(content: bytes) -> bool:
    """Whether this is an opaque PNG of pixels alone, as gazelab's own frames are."""
    if not content.startswith(_PNG) or content[24:26] not in _EIGHT_BIT_GREY_OR_RGB:
        return False
    at = len(_PNG)
    while content[at + 4 : at + 8] in (b"IHDR", b"IDAT"):
        at += 12 + int.from_bytes(content[at : at + 4], "big")
    return content[at:] == b"\0\0\0\0IEND\xaeB`\x82"
