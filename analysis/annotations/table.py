"""A table with a row for each shape. A detector's boxes come in the same kind of table."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gazelab.analysis.annotations import mot
from gazelab.analysis.annotations.annotation import AnnotatedImage, Annotation, Frames
from gazelab.analysis.annotations.row_shapes import EDGES, RowReader, tags_in
from gazelab.analysis.annotations.timed_rows import (
    TIME_COLUMNS,
    TRACK_COLUMNS,
    has_time,
    names_are_kinds,
    time_role,
    track_annotations,
    visible_spans,
    with_times,
)
from gazelab.analysis.readers.tables.cells import CellKind, number
from gazelab.analysis.readers.tables.finding import open_tables
from gazelab.analysis.readers.tables.table import Table
from gazelab.errors import GazelabError

__all__ = ["BOX_COLUMNS", "EDGES", "read", "read_rows"]
BOX_COLUMNS = {
    "scene": ("scene", "stimulus", "image", "file", "filename", "clip", "video"),
    "left": ("left_px", "left", "x_min", "x1", "x_px", "x", "bb_left", "xtl"),
    "top": ("top_px", "top", "y_min", "y1", "y_px", "y", "bb_top", "ytl"),
    "right": ("right_px", "right", "x_max", "x2", "xbr"),
    "bottom": ("bottom_px", "bottom", "y_max", "y2", "ybr"),
    "width": ("width_px", "width", "w", "bb_width"),
    "height": ("height_px", "height", "h", "bb_height"),
    "label": ("label", "class", "category", "class_name"),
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
    **TIME_COLUMNS,
    **TRACK_COLUMNS,
}
_OF_MOT = {"visibility": ("visibility",)}
_TEXTS: dict[str, CellKind] = {"scene": "label", "label": "label", "name": "label"}
_TEXTS |= {"tags": "tag", "shape": "tag", "points": "tag", "track": "tag", "visible": "tag"}
_KINDS: dict[str, CellKind] = {**_TEXTS, "frame": "tag", "time": "tag"}


def read_rows(path: Path, roles: Collection[str], advice: str) -> tuple[Table, pd.DataFrame]:
    """A table of still boxes, as `_rows` gives it."""
    table = _table(path, roles, advice)
    rows = _rows(table, {role: _COLUMNS[role] for role in (*roles, "time_s", "time_ms", "frame")})
    if role := time_role(rows):
        timed = rows[has_time(rows, role)].groupby("scene", observed=True)[role]
        if timed.nunique().gt(1).any():
            raise GazelabError(
                f"{table.where} has a scene's boxes at several times, and all would be taken for "
                "one image. For boxes that move in a clip, use gazelab areas."
            )
    return table, rows


def _table(path: Path, roles: Collection[str], advice: str) -> Table:
    table, *others = open_tables(path, partial(_is_header, roles), advice)
    if others:
        raise GazelabError(f"{path} has several sheets of boxes. Keep one.")
    return table


def _rows(table: Table, columns: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """These columns by their roles, and the `EDGES`, of which a row has all or none."""
    at = {role: table.find(*names) for role, names in columns.items()}
    if at["right"] is not None and at["bottom"] is not None:
        # Beside corners, a width and a height are often those of the image.
        at |= {f"either_{side}": at.pop(side) for side in ("width", "height")}
    notes: list[str] = []
    rows = table.read({role: (n, _KINDS.get(role, "number")) for role, n in at.items()}, notes)
    if any("cut short" in note for note in notes):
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
    said = (rows[["scene", "points"]] != "").any(axis=1)
    if role := time_role(rows):  # A row with a time and no shape says that the thing is gone.
        said |= has_time(rows, role)
    return rows.loc[said | given]


def _is_header(roles: Collection[str], header: Sequence[str]) -> bool:
    table = Table("The table", b"", tuple(header))
    found = {role for role in roles if table.find(*_COLUMNS[role]) is not None}
    sized, centre = {"width", "height"}, {"centre_x", "centre_y"}
    shapes = {*EDGES}, {"left", "top", *sized}, centre | sized, {*centre, "radius"}, {"points"}
    return bool(found & {"scene", "name", *TIME_COLUMNS}) and any(
        found >= needed for needed in shapes
    )


def read(path: Path) -> Iterator[AnnotatedImage]:
    """Rows that have one name in one scene are the shapes of one area."""
    advice = (
        "A table of areas needs the columns scene, area, left_px, top_px, width_px and height_px."
        " Only a MOT file needs none: it has nine or ten plain numbers in each row."
    )
    if table := mot.headerless_table(path):
        rows = mot.completed(path, _rows(table, _COLUMNS | _OF_MOT))
    else:
        rows = _rows(table := _table(path, _COLUMNS, advice), _COLUMNS)
    if time_role(rows) and names_are_kinds(rows):
        rows = rows.assign(label=rows["name"], name="")
    # COCO's `area` is a size, and a table made from it keeps that column.
    sizes = (rows["label"] != "") & rows["name"].astype(str).str.fullmatch(r"[\d.,]+")
    if table.find(*_COLUMNS["name"]) == table.find("area") and sizes.all():
        rows = rows.assign(name="")
    bare_xy = table.find(*BOX_COLUMNS["left"]) == table.find("x_px", "x") is not None
    frames = _frames(table, rows)
    for scene, own in rows.groupby("scene", observed=True, sort=False):
        where = f"{table.where}, scene {scene!s}" if scene else table.where
        found = partial(_annotations, where, own, RowReader(bare_xy))
        # A tracking tool writes a file for each video, and names it after that.
        named = (mot.sequence_folder(path) or path.with_suffix("")).name
        of_file = not scene and time_role(own) is not None
        yield AnnotatedImage(
            named if of_file else str(scene),
            _size_px(where, own),
            partial(found, False),
            partial(found, True),
            frames and frames._replace(last=_frame_numbers(own).max()),
            of_file,
        )


def _frames(table: Table, rows: pd.DataFrame) -> Frames | None:
    if time_role(rows) != "frame":
        return None
    first, is_mot = _frame_numbers(rows).min(), table.find("bb_left") is not None
    return Frames(table.where, first, first, int(first > 0) if is_mot else None)


def _frame_numbers(rows: pd.DataFrame) -> "pd.Series[float]":
    return pd.Series([number(text) for text in rows["frame"].unique()], dtype=float)


def _size_px(where: str, rows: pd.DataFrame) -> tuple[float, float] | None:
    if rows.columns.intersection(["image_width", "either_width"]).empty:
        return None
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


def _annotations(
    where: str, rows: pd.DataFrame, reader: RowReader, has_clip: bool
) -> Iterator[Annotation]:
    role = time_role(rows)
    # A still image that was taken from a video may well be listed with its frame.
    if role and not has_clip and rows[role][has_time(rows, role)].nunique() > 1:
        raise GazelabError(
            f"{where}: its rows have several times, but the scene is a still image. Add the video "
            "as a clip, or keep the rows of one time."
        )
    if role and has_clip:
        rows, unit = with_times(where, rows, role)
        yield from track_annotations(where, rows[rows["at"].notna()], unit, reader)
        rows = rows[rows["at"].isna()]
    for row in rows.to_dict("records"):
        place = f"{where}, {name:.60}" if (name := row["name"] or row["label"]) else where
        if row["points"] or row["name"] or row["shape"] or not np.isnan(row["left"]):
            confidence = None if pd.isna(row.get("confidence")) else row["confidence"]
            yield Annotation(
                place,
                reader.shapes(place, row),
                row["label"],
                row["name"],
                tags_in(row["tags"]),
                confidence,
                typed=True,
                visible_s=visible_spans(place, [row["visible"]]) or None,
            )
