"""A table's cells as numbers, flags and labels."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from gazelab.analysis.readers.rows import TRIAL_LABELS
from gazelab.geometry import Floats

CellKind = Literal["number", "float32", "flag", "label", "tag", "remark", "xy", "xyz"]
"""A `tag` is a label in which NA means none, and a `remark` is a tag that nothing is named by, so
that it may be in any encoding. `xy` and `xyz` are tuples in one cell, and become a column each,
named by filling in `{}`."""
Wanted = dict[str, tuple[int | None, CellKind]]
"""Columns by the reader's names: each one's position, if the table has it, and its kind."""
NUMBERS = "number", "float32"
MESSAGE_TAG = r"\W*(msg|message)\W*"
_NUMERIC = r"^[\s\"'(\[]*([-+−.,]*\d|np\.)"
_LOST = (
    *("", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", ".", "-", "--"),
    *("-1.#ind", "-1.#ind0", "-1.#inf", "1.#qnan", "-1.#qnan"),  # As Windows programs print NaN.
)
ABSENT = ("NA", "NaN", "nan", "n/a", "N/A", "#N/A", ".")
_GROUPINGS = {",": r"\.\d+", ".": r",\d+"} | dict.fromkeys("\xa0\u202f'’", r"([.,]\d+)?")
"""Each thousands separator, and the decimals that must follow for it to be beyond doubt."""
_FLAGS = {"valid": 1, "true": 1, "yes": 1, "invalid": 0, "false": 0, "no": 0}


class NotANumberError(ValueError):
    def __init__(self, text: str, at: int = 0) -> None:
        self.text, self.at = text, at


class _Labels(NamedTuple):
    texts: list[str]
    codes: NDArray[np.integer[Any]]


def kind_of(label: str) -> CellKind:
    """R and pandas write NA between trials. A participant or a group, though, may be called so."""
    return "tag" if label in TRIAL_LABELS else "label"


def arrow_type(kind: CellKind, *, tidy: bool = False) -> pa.DataType:
    if tidy and kind in NUMBERS:
        return pa.float64()
    if tidy and kind in ("label", "tag"):
        return pa.binary()
    if kind == "remark":
        return pa.dictionary(pa.int32(), pa.binary())
    repeats = kind in ("flag", "label", "tag")
    return pa.dictionary(pa.int32(), pa.string()) if repeats else pa.string()


def convert(name: str, cells: pa.Array, kind: CellKind, header: str) -> dict[str, Any]:
    """One block's cells as columns that `join` puts together."""
    lost = _lost_under(header)
    if kind in ("label", "tag", "remark"):
        texts, codes = _texts(cells)
        kept = texts if kind == "label" else ["" if text in ABSENT else text for text in texts]
        return {name: _Labels(kept, codes.astype(np.min_scalar_type(-len(texts))))}
    if kind == "flag":
        texts, codes = _texts(cells)
        flags = np.clip([flag(text, header) for text in texts], -1e30, 1e30)
        return {name: flags.astype(np.float32)[codes]}
    if kind in ("xy", "xyz"):
        number = r"\s*(?:np\.float\d+\()?(?P<{}>[^\s,;()\[\]]+)\)?\s*"
        pattern = r'^[\s"]*[(\[]' + r"[,;\s]".join(map(number.format, kind)) + r'[)\]][\s"]*$'
        parts = compute.extract_regex(cells, pattern)
        others = cells.filter(parts.is_null())
        if (bare := np.isfinite(_numbers(others, lost))).any():
            raise NotANumberError(others[int(bare.argmax())].as_py())
        axes = zip(kind, parts.flatten(), strict=True)
        return {name.format(axis): _numbers(part, lost) for axis, part in axes}
    values = _finite(cells) if cells.type == pa.float64() else _numbers(cells, lost)
    return {name: values.astype(np.float32) if kind == "float32" else values}


def _lost_under(header: str) -> tuple[str, ...]:
    """The header recurs where files were joined end to end."""
    return (*_LOST, header.lower(), f"\ufeff{header.lower()}")


def are_messages(time: pa.Array, positions: Sequence[pa.Array], header: Sequence[str]) -> pa.Array:
    """Which rows have words in place of gaze. A word beside half of a position is a slip."""
    lost = pa.array([text for name in header for text in _lost_under(name)])
    worded = tagged = placed = pa.array(np.zeros(len(time), bool))
    for at, column in enumerate((time, *positions)):
        text = compute.utf8_lower(
            compute.utf8_trim(column.cast(pa.string()).fill_null(""), " \t\"'")
        )
        numeric = compute.match_substring_regex(text, _NUMERIC)
        word = compute.match_substring_regex(text, r"^[\pL#!]")
        worded = compute.or_(worded, compute.and_not(word, compute.is_in(text, lost)))
        tagged = compute.or_(tagged, compute.match_substring_regex(text, f"^{MESSAGE_TAG}$"))
        placed = compute.or_(placed, numeric) if at else placed
    return compute.or_(tagged, compute.and_not(worded, placed))


def join(blocks: Sequence[Any]) -> Any:
    if isinstance(blocks[0], np.ndarray):
        return np.concatenate(blocks)
    texts = [text for each in blocks for text in each.texts]
    every, distinct = pd.factorize(np.array([*texts, ""], object))
    starts = np.cumsum([len(each.texts) for each in blocks[:-1]], dtype=int)
    recoding = np.split(every.astype(np.min_scalar_type(-len(distinct))), starts)
    codes = np.concatenate(
        [
            new.take(own.codes) if len(own.texts) > 1 else np.full(len(own.codes), new[0])
            for new, own in zip(recoding, blocks, strict=True)
        ]
    )
    return pd.Categorical.from_codes(codes, pd.Index(distinct))


def _texts(cells: pa.Array) -> tuple[list[str], NDArray[np.integer[Any]]]:
    if cells.type == pa.binary():
        # Most labels stay the same for thousands of rows, which takes less to see than to code.
        if len(cells) and cells[1:].equals(cells[:-1]):
            return [_unquoted(cells[0].as_py().decode())], np.zeros(len(cells), np.int8)
        cells = cells.cast(pa.string()).dictionary_encode()
    texts = [*map(_unquoted, cells.dictionary.to_pylist()), ""]
    codes = cells.indices.fill_null(len(texts) - 1) if cells.null_count else cells.indices
    return texts, codes.to_numpy()


def is_lost(text: object) -> bool:
    return text is None or str(text).lower() in _LOST


def number(text: object) -> float | None:
    """A label's value, if it is a finite number."""
    try:
        value = float(str(text).replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if np.isfinite(value) else None


def numbers_in(text: str) -> list[float]:
    """The numbers in a line such as `1920x1080` or `LX=3.5, LY=4`."""
    return [float(n) for n in re.findall(r"-?\d{1,9}(?:\.\d+)?(?:e-\d+)?", text)]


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
    with suppress(pa.ArrowInvalid):
        return _finite(_with_points(cells).cast(pa.float64()))
    text = compute.replace_substring(compute.utf8_trim(cells, " \t\"'\xa0\u202f"), "−", "-")
    absent = compute.is_in(compute.utf8_lower(_with_points(text)), pa.array(lost))
    text = compute.if_else(absent, None, text)
    with suppress(pa.ArrowInvalid):
        return _finite(_with_points(text).cast(pa.float64()))
    text = _with_points(_ungrouped(text))
    with suppress(pa.ArrowInvalid):
        return _finite(text.cast(pa.float64()))
    plain = compute.match_substring_regex(text, r"^-?\d+(\.\d+)?$").fill_null(True)
    others = np.flatnonzero(~plain.to_numpy(zero_copy_only=False)).tolist()
    row = next(row for row in others if not _is_number(text[row]))
    raise NotANumberError(cells[row].as_py())


def _with_points(cells: pa.Array) -> pa.Array:
    validity, offsets, data = cells.buffers()
    if data is None or b"," not in (raw := data.to_pybytes()):
        return cells
    buffers = [validity, offsets, pa.py_buffer(raw.replace(b",", b"."))]
    return pa.Array.from_buffers(pa.string(), len(cells), buffers, offset=cells.offset)


def _ungrouped(cells: pa.Array) -> pa.Array:
    """The cells without a thousands separator, if none of them could mean a decimal mark by it."""
    for mark, decimals in _GROUPINGS.items():
        marked = cells.filter(compute.match_substring(cells, mark))
        grouped = rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+{decimals}$"
        if compute.all(compute.match_substring_regex(marked, grouped)).as_py():
            return compute.replace_substring(cells, mark, "")
    return cells


def _finite(values: pa.Array) -> Floats:
    numbers: Floats = values.to_numpy(zero_copy_only=False)
    beyond = np.abs(numbers) >= 1e30
    return np.where(beyond, np.nan, numbers) if beyond.any() else numbers


def _is_number(cell: pa.Scalar) -> bool:
    try:
        cell.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True


def flag(text: str, header: str) -> float:
    if text.lower() in _lost_under(header):
        return np.nan
    if (value := _FLAGS.get(text.casefold(), number(text))) is None:
        raise NotANumberError(text)
    return value


def _unquoted(cell: str | bytes) -> str:
    text = (cell if isinstance(cell, str) else cell.decode(errors="replace")).strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1].replace('""', '"').strip()
    return text
