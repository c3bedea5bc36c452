"""Where on the screen an image lay."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from gazelab.analysis.importing.missing import PLACEMENT_CHOICES, PLACEMENT_WORDS
from gazelab.analysis.readers.questions import OptionsNeededError, Question
from gazelab.analysis.readers.recording import Media, Recording, span_us
from gazelab.analysis.readers.tables.cells import number
from gazelab.errors import GazelabError
from gazelab.geometry import Rect, Screen

PLACEMENTS = "fit", "centre", "center", "fill"
_LEAST_PX, _MOST_PX = 10, 100_000


def typed_rect(placement: str) -> Rect:
    """The rectangle of `--placement LEFT,TOP,WIDTH,HEIGHT`."""
    cells = [number(part) for part in placement.split(",")]
    values = [value for value in cells if value is not None and abs(value) <= _MOST_PX]
    if len(cells) == len(values) == 4 and min(values[2:]) >= _LEAST_PX:
        return Rect(*values)
    raise GazelabError(
        f"--placement cannot be {placement!r:.60}. Give fit (as large as fits), centre (pixel for "
        "pixel), fill (stretched) or LEFT,TOP,WIDTH,HEIGHT in the screen's pixels, with a width "
        f"and a height from {_LEAST_PX} to {_MOST_PX}."
    )


def placed(name: str, shape: tuple[int, int], screen: Screen, placement: str | None) -> Rect:
    """Where the image lay by the option. Without one, it must fit the screen exactly."""
    height, width = shape
    whole = Rect(0, 0, screen.width_px, screen.height_px)
    match placement:
        case None if (width, height) == (screen.width_px, screen.height_px):
            return whole
        case "fill":
            return whole
        case "fit":
            return screen.place(shape)
        case "centre" | "center":
            return Rect(
                (screen.width_px - width) / 2, (screen.height_px - height) / 2, width, height
            )
        case str():
            rect = typed_rect(placement)
            left, top = rect.left_px, rect.top_px
            right, bottom = left + rect.width_px, top + rect.height_px
            if min(right, bottom, screen.width_px - left, screen.height_px - top) <= 0:
                raise GazelabError(
                    f"--placement {placement} lies outside the screen of {screen.width_px}x"
                    f"{screen.height_px} pixels. Count LEFT and TOP from its top-left corner."
                )
            return rect
    text = (
        f"{name} has {width}x{height} pixels, and the file does not say where on the screen it "
        f"lay. Give {PLACEMENT_CHOICES}."
    )
    raise OptionsNeededError(Question(text, PLACEMENT_WORDS, {"placement": "fit"}))


def _axes(run: Recording) -> Iterator[tuple[list[str], int]]:
    """The columns of each axis, and the screen's size along it."""
    for axis, size_px in (("x", run.screen.width_px), ("y", run.screen.height_px)):
        yield [n for n in run.columns if n.endswith((f"{axis}_norm", f"{axis}_px"))], size_px


def on_screen(run: Recording, shape_of: Callable[[Media], tuple[int, int]]) -> Recording:
    """A recording in image pixels, moved to where each image lay."""
    columns = dict(run.columns)
    for axis, (names, size_px) in enumerate(_axes(run)):
        unit_px = size_px if run.has_samples else 1
        for name in names:
            columns[name] = np.full(len(run.time_us), np.nan)
            for shown in run.showings:
                rect, shape = shown.stimulus.placed.rect, shape_of(shown.stimulus)
                rows = run.rows_between(*span_us(shown))
                centred_px = run.columns[name][rows] * unit_px - 0.5
                moved_px = rect.to_screen_px(centred_px, centred_px, shape)[axis]
                columns[name][rows] = moved_px / unit_px
    return replace(run, columns=columns, in_image_px=False)
