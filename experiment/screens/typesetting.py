"""How much room a text takes on a page that is laid out at 1920 x 1080."""

import re
import textwrap
from collections.abc import Iterator

from PIL import Image

from gazelab.experiment.screens.drawables import Text
from gazelab.experiment.screens.lettering import LEADING, ems, joins_previous, lettered

WRAP, ROOM = 1560, 710
"""The width and the height that a page has for its text."""
LARGEST, LEGIBLE, SMALLEST = 36, 28, 14
_ANCHORS = {"left": 0, "center": 0.5, "right": 1}


def largest_fit(text: str, room: float) -> tuple[str, int, float]:
    """The text as it is to be drawn, with its size and height."""
    for size in range(LARGEST, SMALLEST - 1, -1):
        broken, height = _set(text, size)
        if height <= room:
            break
    return broken, size, height


def paginated(text: str) -> list[str]:
    """A text on as many pages as it takes to be legible."""
    pages = [""]
    for piece in _pieces(text):
        if _fits(pages[-1] + piece):
            pages[-1] += piece
        else:
            pages.append(piece)
    return [page.strip() for page in pages]


def _pieces(text: str) -> Iterator[str]:
    """Paragraphs, and the parts of one that needs more than a page."""
    for paragraph in re.split(r"(?<=\n\n)", text):
        if _fits(paragraph):
            yield paragraph
        else:
            for line in paragraph.splitlines(keepends=True):
                yield from textwrap.wrap(line, 100, drop_whitespace=False, replace_whitespace=False)


def _fits(text: str) -> bool:
    return _set(text.strip(), LEGIBLE)[1] <= ROOM


def _set(text: str, size: int) -> tuple[str, float]:
    lines = _lines(text, WRAP / size)
    return "\n".join(lines), LEADING * size * len(lines)


def _lines(text: str, room_ems: float) -> list[str]:
    lines = []
    for paragraph in text.splitlines():
        lines.append("")
        used_ems = 0.0
        for part in _unbreakable(paragraph, room_ems):
            # A text that was broken already must break alike at any scale, despite rounding.
            if lines[-1] and used_ems + ems(part.rstrip(" ")) > room_ems + 1e-6:
                lines.append("")
                used_ems = 0
            lines[-1] += part
            used_ems += ems(part)
    return [line.rstrip(" ") for line in lines]


def _unbreakable(line: str, room_ems: float) -> Iterator[str]:
    """Words, or the letters of a long one: Chinese, Japanese and an address have no spaces."""
    for word in re.findall("[^ ]+ ?| ", line):
        if ems(word) < room_ems / 2:
            yield word
        else:
            starts = [at for at, each in enumerate(word) if not (at and joins_previous(each))]
            yield from (word[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True))


def size_to_fit(line: str, size: float, room: float, *, bold: bool = False) -> float:
    """`size`, or less if the line would be wider than the room."""
    return min(size, room / max(ems(line, bold), 1))


def typeset(text: Text) -> tuple[Image.Image, int, int]:
    """A text as a transparent picture, with the pixel at which its top-left corner belongs."""
    lines = _lines(text.text, text.wrap / text.size) if text.wrap else [text.text]
    mask, anchor_px, top_px = lettered(
        lines, text.size, bold=text.bold, anchor=_ANCHORS[text.align]
    )
    picture = Image.new("RGB", mask.size, text.colour)
    picture.putalpha(mask)
    y_px = text.y if text.wrap else text.y - LEADING * text.size / 2
    return picture, round(text.x - anchor_px), round(y_px - top_px)
