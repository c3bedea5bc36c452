"""Pictures and data as the page holds them: compressed, and each only once."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_OPTIONS: dict[str, dict[str, Any]] = {
    "jpeg": {"optimize": True},
    "webp": {"method": 2},  # The higher ones take several times as long, for a few percent.
    "png": {},
}


@dataclass(frozen=True)
class Embedded:
    """A file within the page."""

    media_type: str
    content: bytes

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{b64encode(self.content).decode()}"

    @property
    def page_bytes(self) -> int:
        """With the element that holds it."""
        return 80 + 4 * len(self.content) // 3


def encoded(pixels: NDArray[Any], kind: str, quality: int = 100) -> Embedded:
    """RGB, grey or a mask as `jpeg`, `webp` or `png`. The last is exact."""
    Image.fromarray(pixels).save(file := BytesIO(), kind, quality=quality, **_OPTIONS[kind])
    return Embedded(f"image/{kind}", file.getvalue())


def as_arrays(**files: Embedded) -> dict[str, NDArray[Any]]:
    """For a cache, from which `from_array` takes each."""
    joined = {name: f"{f.media_type} ".encode() + f.content for name, f in files.items()}
    return {name: np.frombuffer(each, np.uint8) for name, each in joined.items()}


def from_array(array: NDArray[Any]) -> Embedded:
    media_type, _, content = array.tobytes().partition(b" ")
    return Embedded(media_type.decode(), content)


def packed(records: Iterable[object]) -> tuple[str, list[Embedded]]:
    """A line of JSON for each record, gzipped and in base 64, and the distinct files in them.

    Each file is replaced by `{"embedded": its place in the list}`.
    """
    places: dict[Embedded, int] = {}
    encoder = json.JSONEncoder(
        separators=(",", ":"),
        default=lambda file: {"embedded": places.setdefault(file, len(places))},
    )
    lines = "\n".join(map(encoder.encode, records)).encode()
    return b64encode(gzip.compress(lines, 4, mtime=0)).decode(), list(places)
