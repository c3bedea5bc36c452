"""The few shapes from which every screen is drawn, in pixels from the top-left corner."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

Colour = tuple[int, int, int]
WIDTH, HEIGHT = 1920, 1080
"""Pages are laid out at this size, then scaled to the screen."""
BLACK: Colour = (12, 12, 14)
WHITE: Colour = (244, 246, 248)
NIGHT: Colour = (22, 26, 33)
CARD: Colour = (36, 42, 53)
RULE: Colour = (70, 79, 95)
MUTED: Colour = (158, 168, 184)
GOOD: Colour = (88, 214, 141)
POOR: Colour = (255, 138, 118)
RED: Colour = (214, 40, 40)
EYE_COLOURS: dict[str, Colour] = {"left": (86, 180, 233), "right": (245, 176, 50)}


@dataclass(frozen=True)
class Rectangle:
    x: float
    y: float
    width: float
    height: float
    colour: Colour


@dataclass(frozen=True)
class Disc:
    """Around (x, y). With a `stroke` it is a ring."""

    x: float
    y: float
    radius: float
    colour: Colour
    stroke: float = 0


@dataclass(frozen=True)
class Typeface:
    """A study's font, by its file or its name, and the language that it is to draw."""

    font: str | None = None
    language: str = "en"
    right_to_left: bool = False


PLAIN = Typeface()


@dataclass(frozen=True)
class Text:
    """A line with its middle at y, or with `wrap` a block with its top at y."""

    x: float
    y: float
    text: str
    size: float
    colour: Colour
    align: Literal["left", "center", "right"] = "left"
    bold: bool = False
    wrap: float = 0
    typeface: Typeface = PLAIN


@dataclass(frozen=True)
class Picture:
    x: float
    y: float
    width: float
    height: float
    path: Path
    sha256: str = ""
    """That of the file which the session has on record."""


@dataclass(frozen=True)
class Footage:
    """Where a clip plays. The display knows which of its frames is due."""

    x: float
    y: float
    width: float
    height: float
    path: Path


Drawable = Rectangle | Disc | Text | Picture | Footage
_LENGTHS = ("width", "height", "radius", "stroke", "size", "wrap")


def fitted(
    shapes: Iterable[Drawable], size: tuple[float, float], into: Rectangle
) -> list[Drawable]:
    """Shapes laid out on a canvas of `size`, scaled to lie centred in a box."""
    scale = min(into.width / size[0], into.height / size[1])
    x = into.x + (into.width - scale * size[0]) / 2
    y = into.y + (into.height - scale * size[1]) / 2
    return [
        replace(
            shape,
            x=x + scale * shape.x,
            y=y + scale * shape.y,
            **{name: scale * value for name, value in vars(shape).items() if name in _LENGTHS},
        )
        for shape in shapes
    ]
