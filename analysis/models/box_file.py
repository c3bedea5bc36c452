"""A table of boxes, with a row for each box."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from gazelab.analysis.readers.tables.cells import CellKind
from gazelab.analysis.readers.tables.table import Table, open_tables
from gazelab.errors import GazelabError, suggest
from gazelab.files import fold, to_id
from gazelab.stimuli.areas.boxes import boxes_within
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.scenes import Scene

_HEADERS = {
    "scene": ("scene", "stimulus", "image", "file", "filename"),
    "left": ("left_px", "left", "x_min", "x1", "x_px", "x"),
    "top": ("top_px", "top", "y_min", "y1", "y_px", "y"),
    "right": ("right_px", "right", "x_max", "x2"),
    "bottom": ("bottom_px", "bottom", "y_max", "y2"),
    "width": ("width_px", "width", "w"),
    "height": ("height_px", "height", "h"),
    "label": ("label", "class"),
    "confidence": ("confidence", "score", "class_confidence", "conf"),
}
_EDGES = ["left", "top", "right", "bottom"]
_ADVICE = "A box file needs the columns scene, left_px, top_px, width_px and height_px."


def read_boxes(
    path: Path, scenes: Mapping[str, Scene], *, min_confidence: float | None = None
) -> dict[str, tuple[Box, ...]]:
    """The boxes of each scene that the file names. A row with no numbers marks an empty scene."""
    table, *others = open_tables(path, _is_header, _ADVICE)
    if others:
        raise GazelabError(f"{path} has several sheets of boxes. Keep one.")
    rows = _read_rows(table)
    if min_confidence is not None and "confidence" not in rows:
        raise GazelabError(f"{path} has no confidence column. Add one, or remove min_confidence.")
    ids = {fold(Path(i.file).name): name for name in scenes for i in scenes[name].images.values()}
    ids |= {fold(name): name for name in scenes}
    boxes: dict[str, tuple[Box, ...]] = defaultdict(tuple)
    for typed, same in rows.groupby("scene", observed=True, sort=False):
        file = PureWindowsPath(str(typed))
        spellings = (fold(text) for text in (str(typed), file.name, to_id(file.stem)))
        if (name := next(filter(None, map(ids.get, spellings)), None)) is None:
            raise GazelabError(
                f"{table.where}: the study has no scene {typed!r:.70}. "
                f"{suggest(str(typed), scenes)} Correct its rows, or delete them."
            )
        where = f"{table.where}, scene {name}"
        boxes[name] += _boxes(where, same.dropna(subset=_EDGES), scenes[name], min_confidence)
    return dict(boxes)


def _is_header(header: Sequence[str]) -> bool:
    table = Table("The box file", b"", tuple(header))
    found = {role for role, names in _HEADERS.items() if table.find(*names) is not None}
    return found >= {"scene", *_EDGES} or found >= {"scene", "left", "top", "width", "height"}


def _read_rows(table: Table) -> pd.DataFrame:
    """Rows with all four edges or with none."""
    at = {role: table.find(*names) for role, names in _HEADERS.items()}
    # Beside corners, a width and a height are often those of the image.
    by_corners = at["right"] is not None and at["bottom"] is not None
    far = ["right", "bottom"] if by_corners else ["width", "height"]
    kinds: dict[str, CellKind] = {"scene": "label", "label": "label"}
    roles = "scene", "label", "confidence", "left", "top", *far
    notes: list[str] = []
    rows = table.read({role: (at[role], kinds.get(role, "number")) for role in roles}, notes)
    if notes:
        raise GazelabError(f"{table.where}: its last line is cut short. Complete or delete it.")
    given = rows[["left", "top", *far]].notna().sum(axis=1)
    if len(partial := rows[(given > 0) & (given < 4)]):
        raise GazelabError(
            f"{table.where}, scene {partial['scene'].iloc[0]}: a box has fewer than its four "
            "numbers. Complete or delete it."
        )
    if not by_corners:
        rows = rows.assign(right=rows["left"] + rows["width"], bottom=rows["top"] + rows["height"])
    return rows[(given > 0) | (rows["scene"] != "")]


def _boxes(
    where: str, rows: pd.DataFrame, scene: Scene, min_confidence: float | None
) -> tuple[Box, ...]:
    if min_confidence is not None:
        if not rows["confidence"].between(0, 1).all():
            raise GazelabError(f"{where}: each box needs a confidence from 0 to 1.")
        rows = rows[rows["confidence"] >= min_confidence]
    edges_px = rows[_EDGES].to_numpy()
    for edges in edges_px:
        near, far = edges[:2], edges[2:]
        if (far <= near).any():
            problem = "has no width or no height"
        elif (far <= 0).any() or (near >= (scene.width_px, scene.height_px)).any():
            problem = "lies outside the image"
        elif np.all(far - near <= 1) and np.all(near < 1):
            problem = "seems to be in shares of the image"
        else:
            continue
        raise GazelabError(
            f"{where}: the box from ({near[0]:g}, {near[1]:g}) to ({far[0]:g}, {far[1]:g}) "
            f"{problem}. Give it in the pixels of the {scene.width_px}x{scene.height_px} scene, "
            "from its top-left corner."
        )
    labels = rows["label"] if "label" in rows else [""] * len(rows)
    return boxes_within(scene.shape, edges_px, (label[:200] for label in labels))
