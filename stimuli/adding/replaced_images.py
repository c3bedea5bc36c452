"""What a scene keeps when its images change."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gazelab.errors import GazelabError, listing
from gazelab.files import inside
from gazelab.stimuli.adding.image_copies import check_shape, examined
from gazelab.stimuli.areas import numbered_name, plain_name
from gazelab.stimuli.images import image_shape
from gazelab.stimuli.scenes import SCENES_FILE, Scene
from gazelab.stimuli.video.timing import read_timing

_SAME_S = 0.01


def clash(old: Scene, new: Scene) -> str | None:
    """What would be lost if the new images joined the old scene."""
    if old.shape != new.shape:
        return "images of another size"
    differ = [
        m for m, image in old.images.items() if new.images.get(m, image).sha256 != image.sha256
    ]
    return f"another {listing(differ)} image" if differ else None


def merged(name: str, old: Scene, new: Scene) -> Scene:
    """The new images, with the old scene's areas and its other images."""
    if old.shape != new.shape:
        _check_unmarked(name, old, new)
        return new
    _check_untimed(name, old, old.revised(images={**old.images, **new.images}))
    fresh = new.without_tags(old.tags)
    taken = set(map(plain_name, old.areas))
    added = {
        numbered_name(key, 1, taken) if plain_name(key) in taken else key: area
        for key, area in fresh.areas.items()
        if area.tags
    }
    return old.revised(
        source=new.source if clash(old, new) else old.source,
        images={**old.images, **new.images},
        marked=(*old.marked, *fresh.marked),
        areas={**old.areas, **added},
        provenance={**new.provenance, **_but(old, new.provenance)},
    )


def _but(old: Scene, new: Mapping[str, Any]) -> dict[str, Any]:
    """The facts that still hold: where the old areas came from, and what the new ones leave out."""
    kept = [f"{tag}_from" for tag in old.tags]
    return {key: fact for key, fact in old.provenance.items() if key not in new or key in kept}


def with_edits(folder: Path, name: str, old: Scene, hashes: Mapping[str, str]) -> Scene:
    """A scene whose files were edited where they lie. `hashes` are those of the edited ones."""
    paths = {modality: inside(folder, image.file) for modality, image in old.images.items()}
    edits = {modality: examined(paths[modality]) for modality in hashes}
    (height, width), _ = next(iter(edits.values()))
    new = old.revised(width_px=width, height_px=height)
    if resized := new.shape != old.shape:
        _check_unmarked(name, old, new)
    images = {}
    for modality, image in old.images.items():
        path = paths[modality]
        shape, clip = edits.get(modality) or (
            read_timing(path).shape if image.clip else image_shape(path),
            image.clip,
        )
        check_shape(path, shape, name, new)
        events = None if resized else image.events  # Their pixels no longer match the scene's.
        digest = hashes.get(modality, image.sha256)
        images[modality] = image.revised(sha256=digest, events=events, clip=clip)
    _check_untimed(name, old, new.revised(images=images))
    edited = {*str(old.provenance.get("edited", "")).split(", "), *hashes} - {""}
    provenance = {**old.provenance, "edited": listing(sorted(edited))}
    return new.revised(images=images, provenance=provenance)


def _check_unmarked(name: str, old: Scene, new: Scene) -> None:
    if old.areas:
        raise GazelabError(
            f"Scene {name} would have {new.width_px}x{new.height_px} pixels, but its areas "
            f"are marked on {old.width_px}x{old.height_px}. Keep that size, add the image "
            f"under another name, or delete them in stimuli/{SCENES_FILE}."
        )


def _check_untimed(name: str, old: Scene, new: Scene) -> None:
    """Keyframes would be out of step with a clip that was trimmed or given another rate."""
    if not (old.duration_s and any(area.is_moving for area in old.areas.values())):
        return
    for modality, image in old.images.items():
        clip = new.images[modality].clip
        if image.clip and abs(image.clip.duration_s - (clip.duration_s if clip else 0)) > _SAME_S:
            now = f"last {clip.duration_s:g} s" if clip else "be a still image"
            raise GazelabError(
                f"Scene {name} would {now} in {modality}, but its moving areas are timed for "
                f"{image.clip.duration_s:g} s. Keep that length, add the file under another name, "
                f"or delete them in stimuli/{SCENES_FILE}."
            )


def files_of(scenes: Iterable[Scene]) -> set[str]:
    """Every file that the scenes name."""
    files: set[str | None] = set()
    for scene in scenes:
        files.update(file for image in scene.images.values() for file in (image.file, image.events))
        files.update(mask for area in scene.all_areas.values() for mask in area.masks)
    return {file for file in files if file}
