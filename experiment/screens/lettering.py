"""Lines of text as pixels, through Pillow. No window library ever sees a character."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

LEADING = 1.2
"""From one line to the next, in units of the text's size."""
_BASELINE = 0.95
"""Below the top of a line, in the same units."""
_MEASURED_AT_PX = 200
_OTHER_SCRIPTS = (
    *("segoeui.ttf", "msyh.ttc", "malgun.ttf", "Nirmala.ttf", "Nirmala.ttc", "LeelawUI.ttf"),
    *("ebrima.ttf", "seguiemj.ttf", "Arial Unicode.ttf", "NotoSansCJK-Regular.ttc"),
    *(f"NotoSans{script}-Regular.ttf" for script in ("Devanagari", "Bengali", "Tamil", "Thai")),
    *("DroidSansFallbackFull.ttf", "FreeSerif.ttf"),
)
"""Fonts of Windows, macOS and Linux, which Pillow finds by name where they are installed."""
_MOST_JOINED = 8
"""No script hangs more on one letter, and thousands would outgrow any picture."""
_NO_CHARACTER = "\U0010ffff"


def _faces(bold: bool) -> Iterator[str]:
    """Font files in order of preference. Matplotlib brings the first, so every system has it."""
    yield _own_face(bold)
    yield from _installed_faces()


@cache
def _own_face(bold: bool) -> str:
    matplotlib: Any = find_spec("matplotlib")  # Importing it would be slow.
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return str(Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf" / name)


@cache
def _installed_faces() -> list[str]:
    found = []
    for name in _OTHER_SCRIPTS:
        with suppress(OSError):
            found.append(str(ImageFont.truetype(name).path))
    return found


@lru_cache(maxsize=64)
def _font(face: str, size_px: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(face, size_px)


@lru_cache(maxsize=64)
def _unshaped(face: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(face, 24, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=16_384)
def _face_with(character: str, bold: bool) -> str | None:
    """The first font that draws this otherwise than it draws a character that it lacks."""
    for face in _faces(bold):
        font = _unshaped(face)
        own, lacking = (
            (font.getbbox(c), bytes(font.getmask(c))) for c in (character, _NO_CHARACTER)
        )
        if own != lacking:
            return face
    return None


def joins_previous(character: str) -> bool:
    """Whether it is an accent, a selector or the like, which must stay with the letter before."""
    return unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")


def _drawable(text: str) -> Iterator[str]:
    joined = 0
    for character in unicodedata.normalize("NFC", text):
        if (joined := joined + 1 if joins_previous(character) else 0) > _MOST_JOINED:
            continue
        category = unicodedata.category(character)
        invisible = category == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, "")
        if category in ("Cc", "Zl", "Zp"):
            yield " "
        elif category == "Cs":
            yield "\N{REPLACEMENT CHARACTER}"
        elif not invisible or _face_with(character, False) == _own_face(False):
            yield character


def without_glyph(text: str) -> list[str]:
    """The characters that no font on this computer has. Each is drawn as a box."""
    return [each for each in dict.fromkeys(_drawable(text)) if not _face_with(each, False)]


def _runs(line: str, bold: bool) -> list[tuple[str, str]]:
    """A line's stretches, each with the font that has its characters."""
    own = _own_face(bold)
    faced: list[tuple[str, str]] = []
    for character in _drawable(line):
        face = _face_with(character, bold) or own
        if faced and face == own and (character == " " or joins_previous(character)):
            face = faced[-1][0]
        faced.append((face, character))
    runs = groupby(faced, key=lambda pair: pair[0])
    return [(face, "".join(character for _, character in run)) for face, run in runs]


@lru_cache(maxsize=8192)
def ems(line: str, bold: bool = False) -> float:
    """The width of a line, in units of its size."""
    runs = _runs(line, bold)
    return sum(_font(face, _MEASURED_AT_PX).getlength(run) for face, run in runs) / _MEASURED_AT_PX


def lettered(
    lines: Sequence[str], size_px: float, *, bold: bool, anchor: float
) -> tuple[Image.Image, float, float]:
    """The ink of some lines as a mask, with the place in it of their anchor and their top.

    `anchor` is the share of each line that lies to its left: 0, 0.5 or 1.
    """
    size_px = max(size_px, 2)
    rows = [[(_font(face, size_px), run) for face, run in _runs(line, bold)] for line in lines]
    widths_px = [sum(font.getlength(run) for font, run in row) for row in rows]
    widest_px, margin_px = max(widths_px, default=0), round(size_px / 2)  # Accents stick out.
    height_px = LEADING * size_px * len(rows)
    mask = Image.new("L", (round(widest_px) + 2 * margin_px, round(height_px) + 2 * margin_px))
    draw, anchor_px = ImageDraw.Draw(mask), margin_px + anchor * widest_px
    for number, (row, width_px) in enumerate(zip(rows, widths_px, strict=True)):
        x_px = anchor_px - anchor * width_px
        y_px = margin_px + round((LEADING * number + _BASELINE) * size_px)
        for font, run in row:
            draw.text((round(x_px), y_px), run, 255, font, anchor="ls")
            x_px += font.getlength(run)
    return mask, anchor_px, margin_px
