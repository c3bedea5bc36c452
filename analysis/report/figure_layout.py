"""A figure laid out in inches. Matplotlib's automatic layouts would draw everything twice."""

import textwrap
from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

WIDTH_IN = 7.0
"""The text width of a two-column page."""
INK, GREY, BAND, BLUE, ORANGE = "#1b2430", "#66707d", "#dfe5ec", "#0072b2", "#d55e00"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and shapes for grey print.
COLOURS = BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK
MARKERS = "osD^vPX<"
_STAMP_IN = 0.2
_LEGEND_ROW_IN = 0.16


class FigureLayout:
    """Positions count from the top-left corner. The stamp gets a strip below `height_in`."""

    def __init__(self, height_in: float, stamp: str) -> None:
        self.height_in = height_in + _STAMP_IN * bool(stamp)
        self.figure = Figure((WIDTH_IN, self.height_in), facecolor="white")
        if stamp:
            self.text(0.05, height_in + _STAMP_IN / 2, stamp, color="#a33b00")

    def text(self, x_in: float, y_in: float, words: str, **style: Any) -> None:
        """Users' names go through here, so that a dollar sign starts no formula."""
        style = {"size": 7, "color": INK, "va": "center", **style}
        at = x_in / WIDTH_IN, 1 - y_in / self.height_in
        self.figure.text(*at, words, parse_math=False, usetex=False, **style)

    def axes(self, x_in: float, y_in: float, width_in: float, height_in: float) -> Axes:
        bottom = 1 - (y_in + height_in) / self.height_in
        box = x_in / WIDTH_IN, bottom, width_in / WIDTH_IN, height_in / self.height_in
        axes = self.figure.add_axes(box)
        axes.set_title("", y=1)  # A fixed place spares measuring every tick label to find one.
        return axes

    def picture(
        self, x_in: float, y_in: float, width_in: float, height_in: float, pixels: Any
    ) -> None:
        """As large as fits, in the middle of this box."""
        rows, columns = pixels.shape[:2]
        half_in = min(width_in / columns, height_in / rows) / 2
        x_in, y_in = x_in + width_in / 2, y_in + height_in / 2
        across = x_in - half_in * columns, x_in + half_in * columns
        extent = *across, y_in + half_in * rows, y_in - half_in * rows
        self._sheet.imshow(pixels, extent=extent, interpolation="none", aspect="auto")

    @cached_property
    def _sheet(self) -> Axes:
        """All pictures share these axes, since making axes takes longer than drawing one."""
        axes = self.axes(0, 0, WIDTH_IN, self.height_in)
        axes.set(xlim=(0, WIDTH_IN), ylim=(self.height_in, 0))
        axes.set_axis_off()
        self.figure.suppressComposite = True  # Else a PDF gets one coarse image of them all.
        return axes

    def panel(
        self, x_in: float, y_in: float, width_in: float, height_in: float, title: str
    ) -> Axes:
        axes = self.axes(x_in, y_in, width_in, height_in)
        self.text(x_in + width_in / 2, y_in - 0.12, title, ha="center", size=8)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set(color=GREY, linewidth=0.6)
        axes.tick_params(labelsize=6.5, color=GREY, labelcolor=INK, length=2, width=0.6, pad=2)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
            axis.set_label_coords(0, 0)  # As for the title.
        return axes

    def legend(self, y_in: float, entries: Mapping[str, Artist], columns: int) -> None:
        if not entries:
            return
        legend = self.figure.legend(
            list(entries.values()),
            [""] * len(entries),
            loc="upper center",
            bbox_to_anchor=(0.5, 1 - y_in / self.height_in),
            ncols=columns,
            frameon=False,
            fontsize=7,
            borderaxespad=0,
        )
        for text, words in zip(legend.get_texts(), entries, strict=True):
            text.set(text=fitted(words, 108 // columns, 1), parse_math=False, usetex=False)


def legend_height_in(entries: int, columns: int) -> float:
    return _LEGEND_ROW_IN * -(-entries // columns) + 0.08


def fitted(words: str, width: int, lines: int) -> str:
    """Wrapped, and cut in the middle if need be: names that share a start differ at the end."""
    whole = " ".join(words.split())
    cuts = (f"{whole[:n]}…{whole[-n:]}" for n in range(width * lines // 2, 0, -1))
    wrapped = (textwrap.wrap(each, width) for each in chain([whole], cuts, "…"))
    return "\n".join(next(rows for rows in wrapped if len(rows) <= lines))
