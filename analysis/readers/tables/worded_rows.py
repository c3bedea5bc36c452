"""Rows that have a message's words where the others have their gaze."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from pyarrow import compute

from gazelab.analysis.readers.tables.cells import MESSAGE_TAG, CellKind, is_lost, number

_STAMP = re.compile(r"\d[\d\s:.,/TZ+-]*(?i:[AP]M)?")


def emptied(
    table: pa.Table, whole: pa.Table, found: pa.Array, wanted: Mapping[str, tuple[int, CellKind]]
) -> tuple[pa.Table, pa.Array]:
    """The table with nothing in the `found` rows but their times, and a column of their words.

    `whole` has all the cells of the same rows, as bytes.
    """
    time_at, kind = wanted.get("time", (-1, "number"))
    labels = {at for at, each in wanted.values() if each in ("label", "tag")} - {time_at}
    is_time = _STAMP.fullmatch if kind == "label" else lambda text: number(text) is not None
    times, texts = [], []
    for row in whole.filter(found).to_pylist():
        cells = {int(at): (c or b"").decode(errors="replace").strip() for at, c in row.items()}
        # In "MSG,816.7,words" the time has moved along by a cell.
        at = next((at for at in (time_at, time_at + 1) if is_time(cells.get(at, ""))), None)
        times.append(None if at is None else cells.pop(at))
        words = (c for at, c in cells.items() if not is_lost(c) and (at not in labels))
        texts.append(
            " ".join(c for c in words if not re.fullmatch(MESSAGE_TAG, c.lower())) or "MSG"
        )
    table = table.take(pa.array(np.arange(len(table)), mask=found.to_numpy(zero_copy_only=False)))
    if time_at >= 0:
        column = _filled(table[str(time_at)].combine_chunks().cast(pa.string()), found, times)
        place = table.column_names.index(str(time_at))
        table = table.set_column(place, str(time_at), column.cast(table.field(place).type))
    return table, _filled(pa.nulls(len(table), pa.string()), found, texts).dictionary_encode()


def _filled(cells: pa.Array, found: pa.Array, texts: list[str] | list[str | None]) -> pa.Array:
    return compute.replace_with_mask(cells, found, pa.array(texts, pa.string()))
