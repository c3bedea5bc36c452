"""The shape that one row of a table gives."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.annotations.annotation import boxed, polygon
from gazelab.errors import GazelabError, suggest
from gazelab.stimuli.areas.shapes import AreaShape

EDGES = ["left", "top", "right", "bottom"]
_KINDS = dict.fromkeys(("", "rectangle", "rect", "box", "square"), "rectangle")
_KINDS |= {"ellipse": "ellipse", "circle": "ellipse", "oval": "ellipse", "polygon": "polygon"}
_NUMBER = r"-?(?:\d+\.?\d*|\.\d+)"


@dataclass(frozen=True)
class RowReader:
    bare_xy: bool
    """Whether the table's columns are called just x and y."""

    def shapes(self, where: str, row: dict[Any, Any]) -> list[AreaShape]:
        kind, numbers = self.numbers(where, row)
        if kind == "polygon":
            return polygon(zip(numbers[::2], numbers[1::2], strict=True))
        return boxed(kind, *(row[edge] for edge in EDGES))

    def numbers(self, where: str, row: dict[Any, Any]) -> tuple[str, tuple[float, ...]]:
        """Its kind, and what `AreaShape.numbers` would be."""
        if (kind := _KINDS.get(row["shape"].lower())) is None:
            raise GazelabError(
                f"{where}: {row['shape']!r:.60} is not a shape. "
                f"{suggest(row['shape'], dict.fromkeys(_KINDS.values()))}"
            )
        if kind == "polygon" or (row["points"] and not row["shape"]):
            return "polygon", _corners(where, row["points"])
        if not row["shape"] and not pd.isna(row.get("radius")):
            kind = "ellipse"
        if kind == "ellipse" and self.bare_xy and pd.isna(row.get("centre_x")):
            raise GazelabError(
                f"{where}: x and y could be an ellipse's centre or its corner. Name the columns "
                "centre_x_px and centre_y_px, or left_px and top_px."
            )
        left, top, right, bottom = (row[edge] for edge in EDGES)
        if not (left < right and top < bottom):
            raise GazelabError(
                f"{where}: the {kind} has no width or no height. Correct its numbers."
            )
        return kind, (left, top, right - left, bottom - top)


def tags_in(cell: str) -> tuple[str, ...]:
    return tuple(tag for tag in re.split("[,;]", cell) if tag.strip())


def _corners(where: str, text: str) -> tuple[float, ...]:
    """Only semicolons between the corners leave the comma free to be a decimal one."""
    corners = text.strip("; ").split(";")
    if len(corners) > 1 and all(re.fullmatch(r"[-\d,]+ +[-\d,]+", c.strip()) for c in corners):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    numbers = [float(each) for each in re.findall(_NUMBER, text)]
    paired = len(numbers) % 2 == 0 and len(corners) in (1, len(numbers) // 2)
    rest = re.sub(rf"{_NUMBER}|[\s,;()\[\]]", "", text)
    if rest or not paired or len(numbers) < 6 or not np.isfinite(numbers).all():
        raise GazelabError(
            f"{where}: {text!r:.60} is not a polygon. In the column polygon_px, give three or more "
            "corners, as in 10 20; 90 20; 50 80"
        )
    return tuple(numbers)
