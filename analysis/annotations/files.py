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
    typed = _is_table(path)
    for image in (
        table.read(path) if typed else _read_folder(path) if path.is_dir() else _read(path)
    ):
        scene = catalogue.scene_named(image.name)
        # A typed table may spell one scene in several ways, but not with several folders.
        if scene and (not typed or len(path_parts(image.name)) > 1):
            if scene in seen:
                raise GazelabError(
                    f"{path} has two sets of annotations for scene {scene}: of {seen[scene]} and "
                    f"of {image.name}. Keep one or, to take both, give them as two files."
                )
            seen[scene] = image.name
        yield scene, image


def _is_table(path: Path) -> bool:
    if path.is_dir() or path.suffix.lower() == ".json":
        return False
    with path.open("rb") as file:
        return not file.read(99).lstrip().startswith(b"{")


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


def _read(path: Path) -> list[AnnotatedImage]:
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
