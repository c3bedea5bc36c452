"""A table's cells as numbers, flags and labels."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from gazelab.geometry import Floats

Kind = Literal["number", "float32", "flag", "label", "tag", "xy", "xyz"]
"""A `tag` is a label in which NA means none. `xy` and `xyz` are tuples in one cell, and become a
column each, named by filling in `{}`."""
_LOST = ("", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", ".", "-", "--")
_ABSENT = ("NA", "NaN", "nan", "n/a", "N/A", "#N/A", ".")
_FLAGS = {"valid": 1, "true": 1, "yes": 1, "invalid": 0, "false": 0, "no": 0}


class NotANumberError(ValueError):
    def __init__(self, text: str) -> None:
        self.text = text


def arrow_type(kind: Kind) -> pa.DataType:
    repeats = kind in ("flag", "label", "tag")
    return pa.dictionary(pa.int32(), pa.string()) if repeats else pa.string()


def convert(name: str, cells: pa.Array, kind: Kind, header: str) -> dict[str, Any]:
    """One block's cells as columns that `join` puts together."""
    # The header recurs where files were joined end to end.
    lost = (*_LOST, header.lower(), f"\ufeff{header.lower()}")
    if kind == "label":
        return {name: cells}
    if kind == "tag":
        texts, codes = _texts(cells)
        kept = ["" if text in _ABSENT else text for text in texts]
        return {name: pa.DictionaryArray.from_arrays(codes, kept)}
    if kind == "flag":
        texts, codes = _texts(cells)
        return {name: np.array([_flag(text, lost) for text in texts], np.float32)[codes]}
    if kind in ("xy", "xyz"):
        number = r"\s*(?:np\.float\d+\()?(?P<{}>[^\s,;()\[\]]+)\)?\s*"
        pattern = r'^[\s"]*[(\[]' + r"[,;\s]".join(map(number.format, kind)) + r'[)\]][\s"]*$'
        parts = compute.extract_regex(cells, pattern)
        others = cells.filter(parts.is_null())
        if (bare := np.isfinite(_numbers(others, lost))).any():
            raise NotANumberError(others[int(bare.argmax())].as_py())
        axes = zip(kind, parts.flatten(), strict=True)
        return {name.format(axis): _numbers(part, lost) for axis, part in axes}
    values = _numbers(cells, lost)
    return {name: values.astype(np.float32) if kind == "float32" else values}


def join(blocks: Sequence[Any]) -> Any:
    if isinstance(blocks[0], np.ndarray):
        return np.concatenate(blocks)
    texts, codes = _texts(pa.chunked_array(blocks).combine_chunks())
    distinct_codes, distinct = pd.factorize(np.array(texts, object))
    return pd.Categorical.from_codes(distinct_codes.tolist(), pd.Index(distinct)).take(codes)


def _texts(cells: pa.DictionaryArray) -> tuple[list[str], NDArray[np.int32]]:
    texts = [*map(_unquoted, cells.dictionary.to_pylist()), ""]
    return texts, cells.indices.fill_null(len(texts) - 1).to_numpy()


def is_lost(text: object) -> bool:
    return text is None or str(text).lower() in _LOST


def number(text: object) -> float | None:
    """A label's value, if it is a finite number."""
    try:
        value = float(str(text).replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if np.isfinite(value) else None


def has_grouped_digits(values: Floats) -> bool:
    """Whether 1,234 was read as a fraction: a column of whole hundreds with small fractions."""
    some = np.abs(values[:: len(values) // 5000 + 1])
    some = some[some >= 1]
    whole, fractions = some[some % 1 == 0], some[some % 1 != 0]
    if not len(whole) or not len(fractions) or whole.max() >= 1000:
        return False
    in_thousandths = np.allclose(fractions * 1000, np.round(fractions * 1000), rtol=0, atol=0.01)
    return bool(in_thousandths and np.median(whole) > max(50, 20 * np.median(fractions)))


def _numbers(cells: pa.Array, lost: Sequence[str]) -> Floats:
    validity, offsets, data = cells.buffers()
    text = cells
    if data is not None and b"," in (raw := data.to_pybytes()):
        buffers = [validity, offsets, pa.py_buffer(raw.replace(b",", b"."))]
        text = pa.Array.from_buffers(pa.string(), len(cells), buffers, offset=cells.offset)
    try:
        values = text.cast(pa.float64())
    except pa.ArrowInvalid:
        text = compute.replace_substring(compute.utf8_trim(text, " \t\"'\xa0\u202f"), "−", "-")
        text = compute.if_else(compute.is_in(compute.utf8_lower(text), pa.array(lost)), None, text)
        try:
            values = text.cast(pa.float64())
        except pa.ArrowInvalid:
            row = next(row for row in range(len(text)) if not _is_number(text[row]))
            raise NotANumberError(cells[row].as_py()) from None
    numbers: Floats = values.to_numpy(zero_copy_only=False)
    return np.where(np.abs(numbers) < 1e30, numbers, np.nan)


def _is_number(cell: pa.Scalar) -> bool:
    try:
        cell.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def _flag(text: str, lost: Sequence[str]) -> float:
    if text.lower() in lost:
        return np.nan
    if (value := _FLAGS.get(text.casefold(), number(text))) is None:
        raise NotANumberError(text)
    return value


def _unquoted(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1].replace('""', '"').strip()
    return text
