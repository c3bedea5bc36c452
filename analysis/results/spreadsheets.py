"""Tables as files that a spreadsheet opens without running any of their text."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from gazelab.session.blocks import in_order

ROWS_AT_ONCE = 5000
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def guarded(text: str) -> str:
    """Text with an apostrophe in front if a spreadsheet would run it. A number stays a number.

    >>> guarded("=1+1"), guarded("-1+1"), guarded("-1.5")
    ("'=1+1", "'-1+1", '-1.5')
    """
    runs = text.startswith(tuple("=+-@\t\r")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if runs else text


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """UTF-8, with all text `guarded`."""

    def lines(start: int) -> pa.Buffer:
        return _as_text(table.iloc[start : start + ROWS_AT_ONCE], header=not start)

    with path.open("wb") as file:
        file.writelines(in_order(lines, range(0, len(table) or 1, ROWS_AT_ONCE)))
    pa.default_memory_pool().release_unused()


def _as_text(table: pd.DataFrame, *, header: bool) -> pa.Buffer:
    columns = {}
    for name, values in table.items():
        column = pa.array(values)
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            distinct = column.unique()  # A long table repeats a few names.
            safe = pa.array([text and guarded(text) for text in distinct.to_pylist()], column.type)
            column = safe.take(compute.index_in(column, distinct))
        elif pa.types.is_floating(column.type):
            exact = column.to_numpy(zero_copy_only=False)
            # Without binary noise, but a tiny p-value stays above zero.
            column = pa.array(np.where(abs(exact) > 1e-4, exact.round(9), exact), from_pandas=True)
        columns[guarded(str(name))] = column
    text = pa.BufferOutputStream()
    csv.write_csv(pa.table(columns), text, csv.WriteOptions(include_header=header))
    return text.getvalue()
