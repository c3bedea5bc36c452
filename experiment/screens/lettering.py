"""Lines of text as pixels, through HarfBuzz. No window library ever sees a character."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import regex
import uharfbuzz as hb
from fontTools.unicodedata import script
from PIL import Image

from gazelab.experiment.screens.direction import from_the_left, runs_right_to_left
from gazelab.experiment.screens.drawables import PLAIN, Typeface
from gazelab.experiment.screens.fonts import UNITS, Font, font_for, fonts

LEADING = 1.2
"""From one line to the next, in units of the text's size."""
_TALL_LEADING = 1.6
_TALL = regex.compile(r"(?V1)[\p{L}--[\p{Latin}\p{Greek}\p{Cyrillic}\p{Common}]]")
_BASELINE = 0.95
"""Below the top of a line, in the same units."""
_MOST_JOINED = 16
"""No script hangs more on one letter, and thousands would outgrow any picture."""
_NO_SCRIPT = ("Zyyy", "Zinh", "Zzzz")
_font_for = lru_cache(maxsize=16_384)(font_for)


class Glyph(NamedTuple):
    """At a place on its line, in `UNITS` to the right and upwards."""

    font: Font
    number: int
    x: int
    y: int


def leading(text: str) -> float:
    """Arabic, Devanagari and Chinese need more room between their lines."""
    return _TALL_LEADING if _TALL.search(text) else LEADING


def letters(text: str) -> list[str]:
    """Each with its accents and whatever else must stay with it."""
    return regex.findall(r"\X", text)


def _drawable(text: str) -> list[str]:
    text = regex.sub(r"[\p{Cc}\p{Zl}\p{Zp}]", " ", unicodedata.normalize("NFC", text))
    text = regex.sub(r"\p{Cs}", "\N{REPLACEMENT CHARACTER}", text)
    return [letter[:_MOST_JOINED] for letter in letters(text)]


def without_glyph(text: str, typeface: Typeface = PLAIN) -> list[str]:
    """The letters that cannot be drawn, in plain type or in bold."""
    return [
        letter
        for letter in dict.fromkeys(_drawable(text))
        if not all(_font_for(letter, typeface.font, bold) for bold in (False, True))
    ]


def _styles(line: Sequence[str], bold: bool, named: str | None) -> Iterator[tuple[Font, str]]:
    """Each character's font and script. Spaces and signs go with the letters before them."""
    scripts = [script(letter[0]) for letter in line]
    current = next((each for each in scripts if each not in _NO_SCRIPT), "Latn")
    font = None
    for letter, own in zip(line, scripts, strict=True):
        current = current if own in _NO_SCRIPT else own
        if not (font and letter == " "):
            font = _font_for(letter, named, bold) or next(fonts(named, bold))
        yield from [(font, current)] * len(letter)


@lru_cache(maxsize=8192)
def shaped(line: str, bold: bool = False, typeface: Typeface = PLAIN) -> tuple[list[Glyph], int]:
    """A line's glyphs from left to right, and its width in `UNITS`."""
    drawable = _drawable(line)
    line, styles = "".join(drawable), list(_styles(drawable, bold, typeface.font))
    order = from_the_left(line, runs_right_to_left(line, typeface.right_to_left))
    glyphs, x, points = [], 0, list(map(ord, line))
    for (level, font, tag), run in groupby(order, lambda at: (at[1], *styles[at[0]])):
        indices, buffer = [index for index, _ in run], hb.Buffer()
        buffer.add_codepoints(points, min(indices), len(indices))  # With what they may join.
        buffer.direction, buffer.script = "rtl" if level % 2 else "ltr", tag
        buffer.language = typeface.language
        hb.shape(font, buffer)
        for info, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            glyphs.append(Glyph(font, info.codepoint, x + place.x_offset, place.y_offset))
            x += place.x_advance
    return glyphs, x


def ems(line: str, bold: bool = False, typeface: Typeface = PLAIN) -> float:
    """The width of a line, in units of its size."""
    return shaped(line, bold, typeface)[1] / UNITS


def lettered(
    lines: Sequence[str], size_px: float, *, bold: bool, anchor: float, typeface: Typeface = PLAIN
) -> tuple[Image.Image, int, int]:
    """The ink of some lines as a mask, with the place in it of their anchor and their top.

    `anchor` is the share of each line that lies to its left: 0, 0.5 or 1.
    """
    scale, step, ink = size_px / UNITS, leading("".join(lines)), hb.RasterDraw()
    for number, line in enumerate(lines):
        glyphs, width = shaped(line, bold, typeface)
        x_px, y_px = -round(anchor * width * scale), -round((step * number + _BASELINE) * size_px)
        for glyph in glyphs:
            ink.transform = scale, 0, 0, scale, x_px + scale * glyph.x, y_px + scale * glyph.y
            ink.draw_glyph(glyph.font, glyph.number)
    image = ink.render()
    if not (image and (box := image.extents).width and box.height):
        return Image.new("L", (1, 1)), 0, 0
    mask = Image.frombytes("L", (box.width, box.height), image.buffer, "raw", "L", box.stride, -1)
    return mask, -box.x_origin, box.y_origin + box.height
