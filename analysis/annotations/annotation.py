"""What every format's reader gives: images, and the things that are outlined in them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gazelab.analysis.annotations.tracks import Track
from gazelab.errors import GazelabError
from gazelab.geometry import Mask
from gazelab.stimuli.areas.keyframes import Span
from gazelab.stimuli.areas.shapes import AreaShape, Box

Side = Annotated[int, Field(gt=0, le=100_000)]
"""An image's width or height in pixels."""


@dataclass(frozen=True)
class Annotation:
    """One thing, in the pixels of the image that was annotated, from its top-left corner."""

    where: str
    shapes: "Sequence[AreaShape | Mask]"
    """A mask covers the whole image. A line or a point has no shape."""
    label: str = ""
    """The kind of thing, which becomes a tag."""
    name: str = ""
    """If somebody named it. Otherwise it is numbered."""
    tags: tuple[str, ...] = ()
    confidence: float | None = None
    crowd: bool = False
    typed: bool = False
    """A person gave the numbers, so a shape that covers nothing is a slip to correct."""
    track: Track | None = None
    """In place of the shapes, if it moves."""
    number: str = ""
    """The id of its track, which it is then numbered with."""
    visible_s: tuple[Span, ...] | None = None
    """When its shapes are there, if they rest."""


class Frames(NamedTuple):
    """What tells whether a table counts frames from 0 or from 1."""

    where: str
    lowest: float
    """In the whole table."""
    last: float
    """In the rows of one scene."""
    first_by_format: int | None


@dataclass(frozen=True)
class AnnotatedImage:
    name: str
    """Its file or its scene, as the annotations call it."""
    size_px: tuple[float, float] | None
    """Width and height, if they are given."""
    annotations: Callable[[], Iterable[Annotation]]
    """A file may hold thousands of images that the study lacks, so they are read on request."""
    in_clip: Callable[[], Iterable[Annotation]] | None = None
    """The annotations for a scene with a clip, if the format has times."""
    frames: Frames | None = None
    named_by_file: bool = False
    """Its rows name no scene, so the file's own name stands for it."""


class Record(BaseModel):
    """Part of a JSON file, without the keys that do not matter here."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, str_max_length=10**8)


RecordT = TypeVar("RecordT", bound=Record)


def parsed(kind: type[RecordT], data: Any, where: str) -> RecordT:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ", ".join(filter(None, (where, ".".join(map(str, first["loc"])))))
        found = "" if first["type"] == "missing" else f", but found {first['input']!r:.60}"
        raise GazelabError(f"{place}: {first['msg']}{found}. Export the file again.") from error


def boxed(kind: str, left: float, top: float, right: float, bottom: float) -> list[AreaShape]:
    """A rectangle or an ellipse between these edges, or nothing if they enclose nothing."""
    width, height = right - left, bottom - top
    if not (0 < width < float("inf") and 0 < height < float("inf")):
        return []
    box = Box(left_px=left, top_px=top, width_px=width, height_px=height)
    return [AreaShape.model_validate({kind: box})]


def polygon(corners: Iterable[Sequence[float]]) -> list[AreaShape]:
    """A polygon, or nothing if there are too few corners for one."""
    ring = tuple((x, y) for x, y in corners)
    return [AreaShape(polygon_px=ring)] if len(ring) >= 3 else []
