"""A polygon's corners as one text, which YAML reads and writes many times faster than pairs."""

from typing import Any

_MOST_LISTED = 10
"""So few corners are written as a list, as people type them."""


def from_text(typed: Any) -> Any:
    """The corners that a text stands for. Anything else is left as it is.

    >>> from_text("1,2 3.5,4")
    [['1', '2'], ['3.5', '4']]
    """
    if not isinstance(typed, str):
        return typed
    corners = [corner.split(",") for corner in typed.split()]
    if odd := [corner for corner in corners if len(corner) != 2 or not all(corner)]:
        raise ValueError(
            f"{','.join(odd[0])!r:.60} is no corner. Write the corners like [[0, 0], [9, 0], "
            "[5, 8]], or in quotes like '0,0 9,0 5,8'."
        )
    return corners


def with_texts(shape: dict[str, Any]) -> dict[str, Any]:
    """An area or a shape as typed, with a text for each polygon of many corners."""
    within = {k: list(map(with_texts, shape[k])) for k in ("shapes", "keyframes") if k in shape}
    if len(corners := shape.get("polygon_px", ())) <= _MOST_LISTED:
        return shape | within
    text = " ".join(f"{x},{y}" for x, y in corners) + " "
    return shape | {"polygon_px": text.replace(".0,", ",").replace(".0 ", " ").rstrip()}
