"""Matplotlib's font, cut down to the letters that some figures need.

Matplotlib does that anew for each PDF, which with the whole font takes as long as the drawing.
"""

import atexit
import shutil
import string
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from fontTools import subset
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

_FAMILY = "DejaVu Sans"
_ALWAYS = frozenset(string.ascii_letters + string.digits + string.punctuation + " −°’…")
"""Ticks get their labels only when they are drawn."""
_FIRST_SHAPED, _AFTER_SHAPED = "\u0300", "\u2000"


def lean_family(figures: Iterable[Figure]) -> str:
    """The name of a family with which these figures look as they do with the whole font."""
    letters = _ALWAYS.union(*(text.get_text() for each in figures for text in each.findobj(Text)))
    # Combining accents and scripts such as Arabic need the tables that are dropped.
    if any(_FIRST_SHAPED <= letter < _AFTER_SHAPED for letter in letters):
        return _FAMILY
    return _registered(letters)


@cache
def _registered(letters: frozenset[str]) -> str:
    options = subset.Options(legacy_kern=True, notdef_outline=True, glyph_names=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    atexit.register(shutil.rmtree, folder := Path(mkdtemp(prefix="gazelab-font-")), True)
    with subset.load_font(font_manager.findfont(_FAMILY), options) as font:
        cutter = subset.Subsetter(options)
        cutter.populate(text="".join(letters))
        cutter.subset(font)
        font.save(path := str(folder / "font.ttf"))
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(path, folder.name))
    return folder.name
