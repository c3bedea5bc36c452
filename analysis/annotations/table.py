"""A table with a row for each shape. A detector's boxes come in the same kind of table."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.annotations.annotation import AnnotatedImage, Annotation, boxed, polygon
from gazelab.analysis.readers.tables.cells import CellKind
from gazelab.analysis.readers.tables.table import Table, open_tables
from gazelab.errors import GazelabError, suggest
from gazelab.stimuli.areas.shapes import AreaShape

EDGES = ["left", "top", "right", "bottom"]
BOX_COLUMNS = {
    "scene": ("scene", "stimulus", "image", "file", "filename"),
    "left": ("left_px", "left", "x_min", "x1", "x_px", "x"),
    "top": ("top_px", "top", "y_min", "y1", "y_px", "y"),
    "right": ("right_px", "right", "x_max", "x2"),
    "bottom": ("bottom_px", "bottom", "y_max", "y2"),
    "width": ("width_px", "width", "w"),
    "height": ("height_px", "height", "h"),
    "label": ("label", "class", "category"),
    "confidence": ("confidence", "score", "class_confidence", "conf"),
}
_COLUMNS = BOX_COLUMNS | {
    "name": ("area", "aoi", "name", "area_name", "aoi_name"),
    "tags": ("tags", "tag"),
    "shape": ("shape", "shape_type"),
    "points": ("polygon_px", "points_px", "points", "polygon", "vertices"),
    **{
        f"centre_{a}": (f"centre_{a}_px", f"center_{a}_px", f"centre_{a}", f"center_{a}", f"c{a}")
        for a in "xy"
    },
    "radius": ("radius_px", "radius"),
    **{f"image_{side}": (f"image_{side}_px", f"image_{side}") for side in ("width", "height")},
}
_TEXTS: dict[str, CellKind] = {"scene": "label", "label": "label", "name": "label"}
_TEXTS |= {"tags": "tag", "shape": "tag", "points": "tag"}
_KINDS = dict.fromkeys(("", "rectangle", "rect", "box", "square"), "rectangle")
_KINDS |= {"ellipse": "ellipse", "circle": "ellipse", "oval": "ellipse", "polygon": "polygon"}
_NUMBER = r"-?(?:\d+\.?\d*|\.\d+)"


def read_rows(path: Path, roles: Collection[str], advice: str) -> tuple[Table, pd.DataFrame]:
    """The columns that have these roles, and the `EDGES`, of which a row has all or none."""
    table, *others = open_tables(path, partial(_is_header, roles), advice)
    if others:
        raise GazelabError(f"{path} has several sheets of boxes. Keep one.")
    at = {role: table.find(*_COLUMNS[role]) for role in roles}
    if at["right"] is not None and at["bottom"] is not None:
        # Beside corners, a width and a height are often those of the image.
        at |= {f"either_{side}": at.pop(side) for side in ("width", "height")}
    notes: list[str] = []
    rows = table.read({role: (n, _TEXTS.get(role, "number")) for role, n in at.items()}, notes)
    if notes:
        raise GazelabError(f"{table.where}: its last line is cut short. Complete or delete it.")
    rows = rows.assign(**{role: "" for role in _TEXTS if role not in rows})
    given = np.zeros(len(rows), bool)
    for axis, near, far, side in ("x", "left", "right", "width"), ("y", "top", "bottom", "height"):
        own = rows.reindex(columns=[near, far, side, f"centre_{axis}", "radius"]).astype(float)
        size = own[side].fillna(2 * own["radius"])
        rows[near] = own[near].fillna(own[f"centre_{axis}"] - size / 2)
        rows[far], given = own[far].fillna(rows[near] + size), given | own.notna().any(axis=1)
    if len(short := rows[given & rows[EDGES].isna().any(axis=1)]):
        scene, name = short[["scene", "name"]].iloc[0]
        place = ", ".join(filter(None, (table.where, scene and f"scene {scene}", name)))
        raise GazelabError(
            f"{place}: a box has fewer than its four numbers. Complete or delete it."
        )
    return table, rows[given | (rows["scene"] != "") | (rows["points"] != "")]


def _is_header(roles: Collection[str], header: Sequence[str]) -> bool:
    table = Table("The table", b"", tuple(header))
    found = {role for role in roles if table.find(*_COLUMNS[role]) is not None}
    sized, centre = {"width", "height"}, {"centre_x", "centre_y"}
    shapes = {*EDGES}, {"left", "top", *sized}, centre | sized, {*centre, "radius"}, {"points"}
    return bool(found & {"scene", "name"}) and any(found >= needed for needed in shapes)


def read(path: Path) -> Iterator[AnnotatedImage]:
    """Rows that have one name in one scene are the shapes of one area."""
    advice = (
        "A table of areas needs the columns scene, area, left_px, top_px, width_px and height_px."
    )
    table, rows = read_rows(path, _COLUMNS, advice)
    # COCO's `area` is a size, and a table made from it keeps that column.
    sizes = (rows["label"] != "") & rows["name"].astype(str).str.fullmatch(r"[\d.,]+")
    if table.find(*_COLUMNS["name"]) == table.find("area") and sizes.all():
        rows = rows.assign(name="")
    bare_xy = table.find(*BOX_COLUMNS["left"]) == table.find("x_px", "x") is not None
    for scene, own in rows.groupby("scene", observed=True, sort=False):
        where = f"{table.where}, scene {scene!s}" if scene else table.where
        found = partial(_annotations, where, own.to_dict("records"), bare_xy)
        yield AnnotatedImage(str(scene), _size_px(where, own), found)


def _size_px(where: str, rows: pd.DataFrame) -> tuple[float, float] | None:
    sizes = rows.reindex(columns=["image_width", "image_height"]).dropna()
    if sizes.empty:
        sizes = rows.reindex(columns=["either_width", "either_height"]).dropna()
        boxes = rows.loc[sizes.index, EDGES].to_numpy()
        if sizes.empty or np.allclose(sizes, boxes[:, 2:] - boxes[:, :2], atol=1.01):
            return None
    if len(sizes.drop_duplicates()) > 1 or not all(0 < px < np.inf for px in sizes.iloc[0]):
        raise GazelabError(f"{where}: its rows do not give the image one size. Correct them.")
    width, height = sizes.iloc[0]
    return width, height


def _annotations(where: str, rows: Sequence[dict[Any, Any]], bare_xy: bool) -> Iterator[Annotation]:
    for row in rows:
        place = f"{where}, {name:.60}" if (name := row["name"] or row["label"]) else where
        if row["points"] or row["name"] or row["shape"] or not np.isnan(row["left"]):
            tags = tuple(tag for tag in re.split("[,;]", row["tags"]) if tag.strip())
            confidence = None if pd.isna(row.get("confidence")) else row["confidence"]
            shapes = _shapes(place, row, bare_xy)
            yield Annotation(place, shapes, row["label"], row["name"], tags, confidence, typed=True)


def _shapes(where: str, row: dict[Any, Any], bare_xy: bool) -> list[AreaShape]:
    if (kind := _KINDS.get(row["shape"].lower())) is None:
        raise GazelabError(
            f"{where}: {row['shape']!r:.60} is not a shape. "
            f"{suggest(row['shape'], dict.fromkeys(_KINDS.values()))}"
        )
    if kind == "polygon" or (row["points"] and not row["shape"]):
        return _polygon(where, row["points"])
    if not row["shape"] and not pd.isna(row.get("radius")):
        kind = "ellipse"
    if kind == "ellipse" and bare_xy and pd.isna(row.get("centre_x")):
        raise GazelabError(
            f"{where}: x and y could be an ellipse's centre or its corner. Name the columns "
            "centre_x_px and centre_y_px, or left_px and top_px."
        )
    if not (shapes := boxed(kind, *(row[edge] for edge in EDGES))):
        raise GazelabError(f"{where}: the {kind} has no width or no height. Correct its numbers.")
    return shapes


def _polygon(where: str, text: str) -> list[AreaShape]:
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
    return polygon(zip(numbers[::2], numbers[1::2], strict=True))
