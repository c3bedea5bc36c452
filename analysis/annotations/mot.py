"""The MOT Challenge's table of tracks, which has no header.

A row is a frame from 1, a track id, a box's left, top, width and height, a confidence, and two or
three more numbers. In a ground truth, `gt.txt`, the confidence is 0 for what is to be ignored, and
the class and the share that is visible follow.
"""

import configparser
from pathlib import Path

import pandas as pd

from gazelab.analysis.readers.tables.cells import number
from gazelab.analysis.readers.tables.table import Table
from gazelab.errors import GazelabError
from gazelab.tabular.layout import DELIMITERS

_HEADER = "frame", "track_id", "bb_left", "bb_top", "bb_width", "bb_height", "confidence"
_LAST_COLUMNS = {2: ("class", "visibility"), 3: ("world_x", "world_y", "world_z")}
_HEAD_BYTES = 4096


def headerless_table(path: Path) -> Table | None:
    """The file under the format's own header, if its first lines can only be of this format."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    lines = head.splitlines(keepends=True)[: -1 if len(head) == _HEAD_BYTES else None]
    for delimiter in (*DELIMITERS, " "):
        texts = [line.decode("utf-8-sig", "replace").strip() for line in lines]
        cells = [text.rstrip(delimiter).split(delimiter) for text in texts]
        # A title has one cell. A line with more could be a header that means other columns.
        first = next((n for n, row in enumerate(cells) if row[1:] and row[0][:1] != "#"), 0)
        rows = [row for row in cells[first:] if any(row)]
        last = _LAST_COLUMNS.get(len(rows[0]) - len(_HEADER)) if rows else None
        if last and all(len(row) == len(rows[0]) and _is_box(row) for row in rows):
            header = *_HEADER, *last, *[""] * texts[first].endswith(delimiter)
            return Table(str(path), path, header, delimiter, start=sum(map(len, lines[:first])))
    return None


def _is_box(cells: list[str]) -> bool:
    values = [value for cell in cells if (value := number(cell.strip('" '))) is not None]
    if len(values) < len(cells):
        return False
    frame, track, _, _, width, height = values[:6]
    return frame % 1 == track % 1 == 0 and min(frame, track + 1, width, height) >= 0


def sequence_folder(path: Path) -> Path | None:
    """The folder that is named after the video, if this is the ground truth within it."""
    if path.stem.lower() != "gt":
        return None
    folder = path.absolute().parent
    return folder.parent if folder.name.lower() == "gt" else folder


def completed(path: Path, rows: pd.DataFrame) -> pd.DataFrame:
    """With what the files beside it say of the classes and of the video's size."""
    listed, folder = path.with_name("labels.txt"), sequence_folder(path)
    known = _text(listed).splitlines() if folder and listed.is_file() else []
    names = {float(at): name.strip() for at, name in enumerate(known, 1)}

    def label(text: str) -> str:
        value = number(text)
        return "" if value is None or value < 0 else names.get(value, f"class {value:g}")

    rows = rows.assign(label=rows["label"].astype(object).map(label))
    if folder is None:
        return rows
    if "visibility" in rows:
        rows = rows[rows["visibility"] != 0]
    rows = rows[rows["confidence"] != 0]
    if not (info := folder / "seqinfo.ini").is_file():
        return rows
    try:
        (settings := configparser.ConfigParser()).read_string(_text(info))
        width, height = (settings.getint("Sequence", key) for key in ("imWidth", "imHeight"))
    except (configparser.Error, ValueError) as error:
        raise GazelabError(f"{info} does not give the video's imWidth and imHeight.") from error
    # The Challenge's own data sets count pixels from 1. Tools that write its table count from 0.
    corner = {edge: rows[edge] - 1 for edge in ("left", "top")}
    return rows.assign(image_width=width, image_height=height, **corner)


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace")
