"""How much room a text takes on a page that is laid out at 1920 x 1080."""

import math
import re
import textwrap
from collections.abc import Iterator
from unicodedata import east_asian_width

WRAP, ROOM = 1560, 710
"""The width and the height that a page has for its text."""
LARGEST, LEGIBLE, SMALLEST = 36, 28, 14
CHARACTER = 0.53
"""A generous mean width of a character, as a share of the text's size."""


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
    lines = [part for line in text.splitlines() for part in _broken(line, WRAP / size)]
    rows = sum(max(1, math.ceil(ems(line) * size / WRAP)) for line in lines)
    return "\n".join(lines), 1.2 * size * rows


def _broken(line: str, room_ems: float) -> list[str]:
    """A window breaks lines only at spaces, which Chinese, Japanese and a long address lack."""
    if all(ems(word) < room_ems / 2 for word in line.split()):
        return [line]
    return textwrap.wrap(line, int(room_ems / max(map(ems, line))))


def ems(text: str) -> float:
    """A generous width of a text, in units of its size."""
    wide = sum(east_asian_width(each) in "WF" for each in text) if not text.isascii() else 0
    capitals = sum(map(str.isupper, text))
    return CHARACTER * (len(text) - wide - capitals) + 0.72 * capitals + 1.02 * wide
