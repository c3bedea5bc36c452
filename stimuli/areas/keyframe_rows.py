"""A track's rectangles as rows of numbers, which YAML reads many times faster than nested keys."""

from collections.abc import Mapping
from typing import Any

from gazelab.protocols.schema.values import spelling
from gazelab.stimuli.areas.corner_text import with_texts

COLUMNS = "time_s", "left_px", "top_px", "width_px", "height_px"
_MOST_LISTED = 10
"""So few keyframes are written key by key, as people type them."""


def from_rows(typed: Any) -> Any:
    r"""The keyframes that a text of rows stands for. Anything else is left as it is.

    >>> from_rows("time_s left_px top_px width_px height_px\n0.5 1 2 3 4")[0]["rectangle"]["top_px"]
    '2'
    """
    if not isinstance(typed, str):
        return typed
    lines = (line.partition("#")[0].split() for line in typed.splitlines())
    header, *rows = [cells for cells in lines if cells] or [[]]
    if sorted(names := list(map(spelling, header))) != sorted(COLUMNS):
        raise ValueError(
            f"found {' '.join(header)!r:.60}. Give a list of keyframes, or else write "
            f"'keyframes: |' and under it the line '{' '.join(COLUMNS)}', followed by the rows."
        )
    keyframes = []
    for cells in rows:
        if len(cells) != len(names):
            raise ValueError(
                f"the row {' '.join(cells)!r:.60} does not have {len(names)} numbers with spaces "
                "between them. Correct it."
            )
        box = dict(zip(names, cells, strict=True))
        keyframes.append({"time_s": box.pop("time_s"), "rectangle": box})
    return keyframes


def with_rows(area: Mapping[str, Any]) -> dict[str, Any]:
    """An area as typed, with many plain rectangles as rows, and many corners as a text."""
    keyframes = area.get("keyframes", ())
    cells = [{"time_s": each["time_s"], **each.get("rectangle", {})} for each in keyframes]
    if len(cells) <= _MOST_LISTED or any(tuple(each) != COLUMNS for each in cells):
        return with_texts(dict(area))
    rows = (" ".join(str(n).removesuffix(".0") for n in each.values()) for each in cells)
    return {**area, "keyframes": "\n".join([" ".join(COLUMNS), *rows, ""])}
