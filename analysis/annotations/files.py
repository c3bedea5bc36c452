"""Which format a file has, and which of a study's scenes its images are."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gazelab.analysis.annotations import coco, labelme, table
from gazelab.analysis.annotations.annotation import AnnotatedImage
from gazelab.analysis.importing.matching.image_names import ImageCatalogue, path_parts
from gazelab.errors import GazelabError

MAX_JSON_BYTES = 200_000_000
_FORMATS = labelme, coco


def matched_images(
    path: Path, catalogue: ImageCatalogue
) -> Iterator[tuple[str | None, AnnotatedImage]]:
    """Each image of a file or of a folder's JSON files, with its scene if the study has it."""
    seen: dict[str, str] = {}
    for image in _read_folder(path) if path.is_dir() else _read_file(path):
        scene = catalogue.scene_named(image.name)
        if scene and len(parts := path_parts(image.name)) > 1:
            if path_parts(other := seen.setdefault(scene, image.name)) != parts:
                raise GazelabError(
                    f"{path}: both {other} and {image.name} would be scene {scene}. Keep only the "
                    "annotations of the image that the study shows."
                )
        yield scene, image


def _read_folder(folder: Path) -> list[AnnotatedImage]:
    files = (p for p in sorted(folder.rglob("*")) if p.suffix.lower() == ".json")
    loaded = ((path, _json(path)) for path in files if not path.name.startswith("."))
    images = [
        image
        for path, data in loaded
        for each in _FORMATS
        if each.recognises(data)
        for image in each.read(path, data)
    ]
    if not images:
        raise GazelabError(f"{folder} holds no JSON file of LabelMe or COCO. Name another folder.")
    return images


def _read_file(path: Path) -> list[AnnotatedImage]:
    with path.open("rb") as file:
        if path.suffix.lower() != ".json" and not file.read(99).lstrip().startswith(b"{"):
            return list(table.read(path))
    data = _json(path)
    if (found := next((each for each in _FORMATS if each.recognises(data)), None)) is None:
        raise GazelabError(
            f"{path} has neither LabelMe's `shapes` nor COCO's `images` and `annotations`. Export "
            "it in one of these formats."
        )
    return list(found.read(path, data))


def _json(path: Path) -> Any:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise GazelabError(
            f"{path} is larger than the limit of {MAX_JSON_BYTES:,} bytes. Export only the study's "
            "images."
        )
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise GazelabError(f"{path} is not JSON in UTF-8 ({error}). Export it again.") from error
