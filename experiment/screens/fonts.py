"""Finding fonts, and which of them can draw a letter."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import uharfbuzz as hb
from fontTools.unicodedata import ot_tags_from_script, script
from PIL import ImageFont

from gazelab.errors import GazelabError, suggest

UNITS = 4096
"""In an em, for every font here."""
Font = Any
"""One of HarfBuzz's."""
_OTHER_SCRIPTS = (
    *("segoeui.ttf", "msyh.ttc", "malgun.ttf", "Nirmala.ttf", "Nirmala.ttc", "LeelawUI.ttf"),
    *("ebrima.ttf", "seguiemj.ttf", "Arial Unicode.ttf", "NotoSansCJK-Regular.ttc"),
    *(f"NotoSans{name}-Regular.ttf" for name in ("Devanagari", "Bengali", "Tamil", "Thai")),
    *("DroidSansFallbackFull.ttf", "FreeSerif.ttf"),
)
"""Fonts of Windows, macOS and Linux, which Pillow finds by name where they are installed."""
_NEED_RULES = {
    *("Arab", "Syrc", "Nkoo", "Mong", "Deva", "Beng", "Guru", "Gujr", "Orya", "Taml", "Telu"),
    *("Knda", "Mlym", "Sinh", "Khmr", "Mymr", "Tibt"),
}
"""The scripts whose letters come out wrong unless the font says how they combine."""
_FAMILY_NAMES = (hb.OTNameIdPredefined.FONT_FAMILY, hb.OTNameIdPredefined.TYPOGRAPHIC_FAMILY)


def font_for(letter: str, named: str | None, bold: bool) -> Font | None:
    """The first font that can draw a letter with its accents."""
    return next((font for font in fonts(named, bold) if _draws(font, letter)), None)


def fonts(named: str | None, bold: bool) -> Iterator[Font]:
    """In order of preference. A study that names its font looks alike on every computer."""
    if named and (face := _named_face(named)):
        yield _font(face, bold)
    yield _own_font(bold)
    if not named:
        yield from (_font(face, bold) for face in _usual_faces())


def require_font(named: str) -> None:
    """Raise unless this is a font's file, or the name of a font that is installed."""
    if _named_face(named):
        return
    if Path(named).is_absolute() and Path(named).is_file():
        raise GazelabError(
            f"font: {named} is not a font with outlines. Use a .ttf, .otf or .ttc file."
        )
    families = {name for face in _installed().values() for name in _names(face, _FAMILY_NAMES)}
    raise GazelabError(
        f"font: {named} is neither a file in the study's folder nor a font on this computer. Copy "
        "its .ttf, .otf or .ttc file into the study, and name that. "
        + suggest(named, sorted(families))
    )


def _draws(font: Font, letter: str) -> bool:
    buffer = hb.Buffer()
    buffer.add_str(letter)
    buffer.guess_segment_properties()
    hb.shape(font, buffer)
    if not all(glyph.codepoint for glyph in buffer.glyph_infos):
        return False
    if (own := script(letter[0])) not in _NEED_RULES or "morx" in font.face.table_tags:
        return True
    return not set(ot_tags_from_script(own)).isdisjoint(font.face.get_table_script_tags("GSUB"))


@cache
def _font(face: Any, bold: bool) -> Font:
    font = hb.Font(face)
    font.scale = UNITS, UNITS
    if any(axis.tag == "wght" for axis in face.axis_infos):  # Its default may be the thinnest.
        font.set_variations({"wght": 700 if bold else 400})
    elif bold:
        font.synthetic_bold = 0.025, 0.012, True
    return font


@cache
def _own_font(bold: bool) -> Font:
    """Matplotlib brings it, so every system has it."""
    matplotlib: Any = find_spec("matplotlib")  # Importing it would be slow.
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    folder = Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"
    return _font(_faces_in(folder / name)[0], bold=False)


@cache
def _usual_faces() -> list[Any]:
    found = []
    for name in _OTHER_SCRIPTS:
        with suppress(OSError):
            found += _faces_in(Path(str(ImageFont.truetype(name).path)))[:1]
    return found


@lru_cache(maxsize=16)
def _named_face(named: str) -> Any | None:
    if Path(named).is_absolute():
        return next(iter(_faces_in(Path(named), whole=True)), None)
    wanted = _folded(named)
    kinds = *_FAMILY_NAMES, hb.OTNameIdPredefined.FULL_NAME
    matches = [
        face
        for (path, _), face in _installed().items()
        if wanted in map(_folded, (path.name, path.stem, *_names(face, kinds)))
    ]
    return min(matches, key=_from_regular, default=None)


@cache
def _installed() -> dict[tuple[Path, int], Any]:
    from matplotlib.font_manager import findSystemFonts  # Its own list misses what is new.

    paths = map(Path, sorted(findSystemFonts()))
    return {(path, face.index): face for path in paths for face in _faces_in(path)}


def _faces_in(path: Path, *, whole: bool = False) -> list[Any]:
    """Empty if it is no font, or one of pictures. A file read `whole` may be replaced later."""
    with suppress(OSError, hb.HarfBuzzError):
        blob = hb.Blob(path.read_bytes()) if whole else hb.Blob.from_file_path(path)
        faces = (hb.Face(blob, index) for index in range(min(hb.Face(blob).count, 100)))
        return [face for face in faces if {"glyf", "CFF ", "CFF2"} & set(face.table_tags)]
    return []


def _names(face: Any, kinds: tuple[Any, ...]) -> Iterator[str]:
    """In every language that the font gives them in."""
    names = (face.get_name(*entry) for entry in face.list_names() if entry.name_id in kinds)
    return filter(None, names)


def _folded(name: str) -> str:
    return "".join(name.casefold().replace("-", " ").split())


def _from_regular(face: Any) -> tuple[float, ...]:
    style, tags = hb.Font(face).get_style_value, hb.StyleTag
    return style(tags.ITALIC), abs(style(tags.WIDTH) - 100), abs(style(tags.WEIGHT) - 400)
