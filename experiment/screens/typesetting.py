"""How much room a text takes on a page that is laid out at 1920 x 1080."""

from collections.abc import Iterator

import regex
from PIL import Image

from gazelab.experiment.screens.direction import MARKS, has_right_to_left, runs_right_to_left
from gazelab.experiment.screens.drawables import PLAIN, Text, Typeface
from gazelab.experiment.screens.lettering import LEADING, ems, leading, lettered, letters

WRAP, ROOM = 1560, 710
"""The width and the height that a page has for its text."""
LARGEST, LEGIBLE, SMALLEST = 36, 28, 14
_ANCHORS = {"left": 0, "center": 0.5, "right": 1}
_IDEOGRAPH = r"[\p{lb=ID}\p{lb=CJ}\u3001\u3002\u3009-\u301f\uff01-\uff60]"
_NOT_FIRST = r"[ \p{M}\p{Cf}\p{lb=CL}\p{lb=CP}\p{lb=EX}\p{lb=IS}\p{lb=NS}\p{lb=CJ}\p{lb=IN}\p{Pf}]"
_NOT_LAST = r"[\p{lb=OP}\p{Pi}\u200d]"
_BREAK = regex.compile(
    rf"(?<=[ \u200b])(?![!?:;»\p{{M}}])(?<!« )"
    rf"|(?:(?<={_IDEOGRAPH})|(?={_IDEOGRAPH}))(?!{_NOT_FIRST})(?<!{_NOT_LAST})"
)
"""After a space, or beside a Chinese or Japanese character, but never away from punctuation."""


def largest_fit(text: str, room: float, typeface: Typeface = PLAIN) -> tuple[str, int, float]:
    """The text as it is to be drawn, with its size and height."""
    for size in range(LARGEST, SMALLEST - 1, -1):
        broken, height = _set(text, size, typeface)
        if height <= room:
            break
    return broken, size, height


def paginated(text: str, typeface: Typeface = PLAIN) -> list[str]:
    """A text on as many pages as it takes to be legible."""
    pages = [""]
    for piece in _pieces(text, typeface):
        if _fits(pages[-1] + piece, typeface):
            pages[-1] += piece
        else:
            pages.append(piece)
    return [page.strip() for page in pages]


def _pieces(text: str, typeface: Typeface) -> Iterator[str]:
    """Paragraphs, and the lines of one that needs more than a page."""
    for paragraph in regex.split(r"(?<=\n\n)", text):
        if _fits(paragraph, typeface):
            yield paragraph
        else:
            for line in paragraph.splitlines(keepends=True):
                yield from _filled(line, WRAP / LEGIBLE, typeface)


def _fits(text: str, typeface: Typeface) -> bool:
    return _set(text.strip(), LEGIBLE, typeface)[1] <= ROOM


def _set(text: str, size: int, typeface: Typeface) -> tuple[str, float]:
    lines = wrapped(text, WRAP / size, typeface)
    return "\n".join(lines), leading(text) * size * len(lines)


def wrapped(text: str, room_ems: float, typeface: Typeface = PLAIN) -> list[str]:
    """A text's lines. Each keeps the direction of its paragraph, whatever it begins with."""
    lines = []
    for paragraph in text.splitlines():
        mark = MARKS[runs_right_to_left(paragraph, typeface.right_to_left)]
        mark *= has_right_to_left(paragraph)
        filled = _filled(paragraph.removeprefix(mark), room_ems, typeface)
        lines += [mark + line.rstrip(" ") for line in filled]
    return lines


def _filled(paragraph: str, room_ems: float, typeface: Typeface) -> list[str]:
    lines, used_ems = [""], 0.0
    for part in _unbreakable(paragraph, room_ems, typeface):
        # A text that was broken already must break alike at any scale, despite rounding.
        if lines[-1] and used_ems + ems(part.rstrip(), False, typeface) > room_ems + 1e-6:
            lines.append("")
            used_ems = 0
        lines[-1] += part
        used_ems += ems(part, False, typeface)
    return lines


def _unbreakable(line: str, room_ems: float, typeface: Typeface) -> Iterator[str]:
    """Words, or the letters of one that is longer than a line, such as an address."""
    for word in filter(None, _BREAK.split(line)):
        yield from [word] if ems(word.rstrip(), False, typeface) <= room_ems else letters(word)


def size_to_fit(
    line: str, size: float, room: float, *, bold: bool = False, typeface: Typeface = PLAIN
) -> float:
    """`size`, or less if the line would be wider than the room."""
    return min(size, room / max(ems(line, bold, typeface), 1))


def typeset(text: Text) -> tuple[Image.Image, int, int]:
    """A text as a transparent picture, with the pixel at which its top-left corner belongs."""
    lines = wrapped(text.text, text.wrap / text.size, text.typeface) if text.wrap else [text.text]
    mask, anchor_px, top_px = lettered(
        lines, text.size, bold=text.bold, anchor=_ANCHORS[text.align], typeface=text.typeface
    )
    picture = Image.new("RGB", mask.size, text.colour)
    picture.putalpha(mask)
    y_px = text.y if text.wrap else text.y - LEADING * text.size / 2
    return picture, round(text.x) - anchor_px, round(y_px) - top_px
