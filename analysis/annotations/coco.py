"""COCO's format for objects. Its coordinates count from the image's corner, as gazelab's do."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gazelab.analysis.annotations.annotation import (
    AnnotatedImage,
    Annotation,
    Record,
    Side,
    boxed,
    parsed,
    polygon,
)
from gazelab.errors import GazelabError
from gazelab.geometry import Mask
from gazelab.stimuli.areas.shapes import AreaShape
from gazelab.stimuli.images import MAX_PIXELS


class _Image(Record):
    id: str
    file_name: str
    width: Side | None = None
    height: Side | None = None


class _Category(Record):
    id: str
    name: str


class _Owner(Record):
    image_id: str


class _File(Record):
    images: list[_Image]
    categories: tuple[_Category, ...] = ()
    annotations: list[_Owner]


class _Runs(Record):
    size: tuple[Side, Side]
    counts: list[int] | str


class _Object(Record):
    category_id: str
    bbox: tuple[float, float, float, float] | tuple[()] | None = None
    segmentation: list[list[float]] | list[float] | _Runs | None = None
    iscrowd: bool | None = None
    score: float | None = None


def recognises(data: Any) -> bool:
    return isinstance(data, dict) and {"images", "annotations"} <= data.keys()


def read(path: Path, data: Any) -> Iterator[AnnotatedImage]:
    file = parsed(_File, data, str(path))
    labels = {category.id: category.name for category in file.categories}
    objects: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for number, (owner, raw) in enumerate(zip(file.annotations, data["annotations"], strict=True)):
        objects[owner.image_id].append((f"{path}, annotation {raw.get('id', number + 1)}", raw))
    ids = {image.id for image in file.images}
    if len(ids) < len(file.images) or len(labels) < len(file.categories):
        raise GazelabError(f"{path} gives two images or categories one id. Export it again.")
    if unlisted := sorted(objects.keys() - ids):
        raise GazelabError(
            f"{objects[unlisted[0]][0][0]} belongs to the image {unlisted[0]:.60}, which the file "
            "does not list. Export it again."
        )
    for image in file.images:
        size_px = (image.width, image.height) if image.width and image.height else None
        own = partial(_annotations, objects[image.id], labels)
        yield AnnotatedImage(image.file_name, size_px, own)


def _annotations(
    objects: Sequence[tuple[str, Any]], labels: Mapping[str, str]
) -> Iterator[Annotation]:
    for where, raw in objects:
        thing = parsed(_Object, raw, where)
        if (label := labels.get(thing.category_id)) is None:
            raise GazelabError(
                f"{where} has the category {thing.category_id:.60}, which the file does not list. "
                "Export it again."
            )
        shapes = _shapes(thing, where)
        yield Annotation(where, shapes, label, confidence=thing.score, crowd=bool(thing.iscrowd))


def _shapes(thing: _Object, where: str) -> "Sequence[AreaShape | Mask]":
    """Its outline or, if it has none, its box."""
    if isinstance(thing.segmentation, _Runs):
        return [_decoded(thing.segmentation, where)]
    parts: list[Any] = thing.segmentation or []
    if parts and not isinstance(parts[0], list):  # Some tools leave out the outer brackets.
        parts = [parts]
    if any(len(part) % 2 for part in parts):
        raise GazelabError(f"{where}: its outline has an x without a y. Export the file again.")
    shapes = [each for part in parts for each in polygon(zip(part[::2], part[1::2], strict=True))]
    if shapes or not thing.bbox:
        return shapes
    left, top, width, height = thing.bbox
    return boxed("rectangle", left, top, left + width, top + height)


def _decoded(runs: _Runs, where: str) -> Mask:
    """Runs of background and of the object take turns, down each column from the left."""
    height, width = runs.size
    lengths = _unpacked(runs.counts) if isinstance(runs.counts, str) else runs.counts
    if height * width > MAX_PIXELS:
        raise GazelabError(f"{where}: its mask has more than the limit of {MAX_PIXELS:,} pixels.")
    if sum(lengths) != height * width or min(lengths) < 0:
        raise GazelabError(
            f"{where}: the runs of its mask do not fill {width}x{height} pixels. Export the file "
            "again."
        )
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(width, height).T


def _unpacked(text: str) -> list[int]:
    """The lengths in compressed runs.

    Each is a signed number in digits of five bits, the lowest first. A character is 48 more than
    its digit, or 80 more if another digit follows. From the fourth on, a number is the difference
    from the length two before it.
    """
    lengths: list[int] = []
    number, worth = 0, 1
    for character in text:
        goes_on, digit = divmod(ord(character) - 48, 32)
        if goes_on not in (0, 1) or worth > 2**40:
            return []
        if goes_on:
            number, worth = number + digit * worth, worth * 32
        else:
            number += (digit - 32 * (digit >= 16)) * worth
            lengths.append(number + (lengths[-2] if len(lengths) >= 3 else 0))
            number, worth = 0, 1
    return lengths
