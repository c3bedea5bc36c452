"""Matplotlib's font, cut down to the letters that most figures need.

Matplotlib cuts a font down for each PDF, which with the whole one takes as long as the drawing.
"""

import atexit
import shutil
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from fontTools import subset
from matplotlib import font_manager

_WHOLE = "DejaVu Sans"
_LETTERS = *range(0x20, 0x100), *map(ord, "−–’“”…")


@cache
def lean_families() -> tuple[str, str]:
    """For `font.family`. A letter that the first lacks comes from the second, the whole font."""
    options = subset.Options(legacy_kern=True, notdef_outline=True, glyph_names=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]  # Latin needs no shaping.
    folder = Path(mkdtemp(prefix="gazelab-font-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with subset.load_font(str(font_manager.findfont(_WHOLE)), options) as font:
        cutter = subset.Subsetter(options)
        cutter.populate(unicodes=_LETTERS)
        cutter.subset(font)
        font.save(path := str(folder / "font.ttf"))
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(path, folder.name))
    return folder.name, _WHOLE
