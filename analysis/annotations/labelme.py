"""LabelMe's file for one image. Its points count from the image's corner, as gazelab's do."""

import base64
import io
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from PIL import Image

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

_WITHOUT_AREA = "point", "points", "line", "linestrip"
_NO_THINGS = "__ignore__", "_background_"
"""The labels that LabelMe keeps for what is not annotated."""


class _Shape(Record):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: str | None = None
    mask: str | None = None
    score: float | None = None


class _File(Record):
    shapes: list[_Shape]
    imagePath: str | None = None
    imageWidth: Side | None = None
    imageHeight: Side | None = None


def recognises(data: Any) -> bool:
    return isinstance(data, dict) and "shapes" in data


def read(path: Path, data: Any) -> Iterator[AnnotatedImage]:
    file = parsed(_File, data, str(path))
    size_px = (file.imageWidth, file.imageHeight) if file.imageWidth and file.imageHeight else None
    image = PureWindowsPath(file.imagePath or f"{path.stem}.png")
    name = f"{image.parent.name or path.parent.name}/{image.name}".lstrip("/")
    yield AnnotatedImage(name, size_px, partial(_annotations, path, file.shapes, size_px))


def _annotations(
    path: Path, shapes: Sequence[_Shape], size_px: tuple[int, int] | None
) -> Iterator[Annotation]:
    """Shapes with one label and one group are one thing."""
    things: dict[tuple[str, str | int], list[tuple[str, _Shape]]] = defaultdict(list)
    for number, shape in enumerate(shapes, 1):
        if shape.label not in _NO_THINGS:
            things[shape.label, shape.group_id or number].append((f"{path}, shape {number}", shape))
    for parts in things.values():
        found = [each for where, part in parts for each in _shapes(part, size_px, where)]
        where, first = parts[0]
        yield Annotation(where, found, first.label, confidence=first.score)


def _shapes(
    shape: _Shape, size_px: tuple[int, int] | None, where: str
) -> "Sequence[AreaShape | Mask]":
    kind, points = shape.shape_type or "polygon", shape.points
    if kind in _WITHOUT_AREA or len(points) < 2:
        return []
    (left, top), (right, bottom) = np.min(points, 0).tolist(), np.max(points, 0).tolist()
    if kind in ("polygon", "oriented_rectangle", "rotation"):
        return polygon(points)
    if kind == "rectangle":
        return boxed("rectangle", left, top, right, bottom)
    if kind == "circle":
        (x, y), radius = points[0], math.dist(*points[:2])
        return boxed("ellipse", x - radius, y - radius, x + radius, y + radius)
    if kind == "mask":
        return [_pasted(shape.mask or "", round(left), round(top), size_px, where)]
    raise GazelabError(f"{where} is of the unknown type {kind!r:.60}. Draw it as a polygon.")


def _pasted(text: str, left: int, top: int, size_px: tuple[int, int] | None, where: str) -> Mask:
    """A mask is a PNG of its bounding box, whose first pixel is at the box's first corner."""
    try:
        if size_px is None or math.prod(size_px) > MAX_PIXELS:
            raise ValueError(f"the file must give an image size of up to {MAX_PIXELS:,} pixels")
        whole = Image.new("L", size_px)
        with Image.open(io.BytesIO(base64.b64decode(text)), formats=["PNG"]) as patch:
            whole.paste(patch.convert("L"), (left, top))
    except (ValueError, OSError, SyntaxError, OverflowError, Image.DecompressionBombError) as error:
        raise GazelabError(
            f"{where}: its mask cannot be read ({error}). Save the file again in LabelMe."
        ) from error
    return np.asarray(whole) > 0
