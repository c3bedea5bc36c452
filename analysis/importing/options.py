"""Option values that no file could make right, refused before any is read."""

from collections.abc import Mapping
from typing import Any

from gazelab.analysis.readers.tables.cells import number
from gazelab.errors import GazelabError
from gazelab.geometry import Rect

PLACEMENTS = "fit", "centre", "center", "fill"
_MOST_NAME = 200
_LEAST_PX, _MOST_PX = 10, 100_000


def check_names(options: Mapping[str, Any]) -> None:
    """An empty value mostly comes from a script's unset variable, and is not the same as none."""
    for option, value in options.items():
        for name in [*value, *value.values()] if isinstance(value, Mapping) else [value]:
            if name is None:
                continue
            if not (name.strip() and name.isprintable()) or (
                len(name) > _MOST_NAME and option != "media"
            ):
                raise GazelabError(
                    f"--{option} cannot be {name!r:.40}. Give a name of 1 to {_MOST_NAME} "
                    "printable characters, or leave the option out."
                )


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
