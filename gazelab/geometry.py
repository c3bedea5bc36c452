"""The screen, and where an image lies on it.

Screen pixels run right and down from the screen's top-left *corner*, so that a tracker's
normalised (1, 1) is (width_px, height_px). Image pixels put (0, 0) at the *centre* of the top-left
pixel, so that rounding a position gives its array index.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.floating[Any]]"
Indices: TypeAlias = "NDArray[np.intp]"
Mask: TypeAlias = "NDArray[np.bool_]"
Position = TypeVar("Position", float, Floats)


def on_image(x_px: Floats, y_px: Floats, shape: tuple[int, ...]) -> Mask:
    """Which points lie on a pixel of an image of (height, width). NaN lies on none."""
    return (x_px >= -0.5) & (x_px < shape[1] - 0.5) & (y_px >= -0.5) & (y_px < shape[0] - 0.5)


@dataclass(frozen=True)
class Rect:
    """A rectangle by its outer edges."""

    left_px: float
    top_px: float
    width_px: float
    height_px: float

    def to_image_px(
        self, x_px: Position, y_px: Position, shape: tuple[int, int]
    ) -> tuple[Position, Position]:
        """Screen positions in the pixels of an image of (height, width) drawn in this rectangle."""
        return (
            (x_px - self.left_px) * (shape[1] / self.width_px) - 0.5,
            (y_px - self.top_px) * (shape[0] / self.height_px) - 0.5,
        )

    def to_screen_px(
        self, x_px: Position, y_px: Position, shape: tuple[int, int]
    ) -> tuple[Position, Position]:
        """The inverse of `to_image_px`."""
        return (
            (x_px + 0.5) * (self.width_px / shape[1]) + self.left_px,
            (y_px + 0.5) * (self.height_px / shape[0]) + self.top_px,
        )


@dataclass(frozen=True)
class Screen:
    """A flat screen, seen from `distance_mm` in front of its centre."""

    width_px: int
    height_px: int
    width_mm: float
    height_mm: float
    distance_mm: float

    @property
    def px_per_deg(self) -> float:
        """Pixels across one degree of visual angle at the screen's centre."""
        return 2 * self.distance_mm * math.tan(math.radians(0.5)) * self.width_px / self.width_mm

    def to_mm(self, x_px: Position, y_px: Position) -> tuple[Position, Position]:
        """Millimetres right of and below the screen's centre."""
        return (
            (x_px / self.width_px - 0.5) * self.width_mm,
            (y_px / self.height_px - 0.5) * self.height_mm,
        )

    def to_deg(self, x_px: Floats, y_px: Floats) -> tuple[Floats, Floats]:
        """Degrees right of and below the screen's centre, each axis on its own."""
        import numpy as np  # Commands that only read a protocol start without NumPy.

        x_mm, y_mm = self.to_mm(x_px, y_px)
        return (
            np.degrees(np.arctan(x_mm / self.distance_mm)),
            np.degrees(np.arctan(y_mm / self.distance_mm)),
        )

    def place(self, shape: tuple[int, int], *, enlarge: bool = True) -> Rect:
        """The centred, whole-pixel rectangle that shows all of an image of (height, width)."""
        scale = min(self.width_px / shape[1], self.height_px / shape[0])
        if not enlarge:
            scale = min(scale, 1)
        width_px, height_px = max(1, round(shape[1] * scale)), max(1, round(shape[0] * scale))
        left_px, top_px = (self.width_px - width_px) // 2, (self.height_px - height_px) // 2
        return Rect(left_px, top_px, width_px, height_px)
