"""A session's tab-separated tables of numbers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from gazelab.errors import GazelabError
from gazelab.geometry import Floats
from gazelab.session.blocks import GrowingArray, in_order, parse_block

ROWS_AT_ONCE = 1 << 16
_BLOCK_BYTES = 1 << 21
_FIXATION_COLUMNS = {"run", "onset_us", "duration_us", "x_px", "y_px"}
_RANGES = {
    "run": (1, 10**6),
    "system_time_us": (-(2**62), 2**62),
    "onset_us": (-(2**62), 2**62),
    "duration_us": (0, 2**62),
    "trial": (0, 10**9),
    "presentation": (1, 10**9),
    "time_us": (-(2**62), 2**62),
    "frame": (0, 10**9),
    "clip_us": (0, 2**62),
}
"""The columns that place a row in time, and so can never be unknown."""
_WHOLE = "run", "trial", "presentation", "frame"
_MOST_MEASURED = 1e12


def read_columns(
    path: Path, wanted: Collection[str] | None = None, within: range | None = None
) -> dict[str, Floats]:
    """The wanted columns that the table has. Lines that a crash tore are left out.

    `within` limits it to the lines that follow a line's end among those bytes.
    """
    return joined(column_blocks(path, wanted, within))


def joined(blocks: Iterable[Mapping[str, Floats]]) -> dict[str, Floats]:
    columns: dict[str, GrowingArray] = defaultdict(GrowingArray)
    for block in blocks:
        for name, values in block.items():
            columns[name].append(values)
    return {name: column.whole() for name, column in columns.items()}


def column_blocks(
    path: Path, wanted: Collection[str] | None = None, within: range | None = None
) -> Iterator[dict[str, Floats]]:
    """As `read_columns`, some thousands of rows at a time. The first block has none."""

    def parse(block: bytes) -> dict[str, Floats]:
        try:
            table = parse_block(block, header, types, csv.ParseOptions(delimiter="\t"))
        except pa.ArrowException as error:
            raise GazelabError(f"{path} is damaged ({error}). Restore it from a copy.") from error
        return {name: _checked(path, name, _floats(table[name])) for name in types}

    with path.open("rb") as file:
        line = file.readline()
        header = line.decode("utf-8-sig", "replace").split() if line.endswith(b"\n") else []
        types = {name: pa.float64() for name in header if wanted is None or name in wanted}
        yield dict.fromkeys(types, np.empty(0))
        if types:
            yield from in_order(parse, _whole_lines(file, within))


def read_fixations(path: Path) -> dict[str, Floats]:
    """The table of a session that has ready fixations in place of samples."""
    columns = read_columns(path)
    if not columns.keys() >= _FIXATION_COLUMNS:
        raise GazelabError(f"{path} has lost its tab-separated header. Restore it from a copy.")
    return columns


def _floats(column: pa.ChunkedArray) -> Floats:
    """Arrow's own `to_numpy` imports pandas, which takes longer than to read a whole study."""
    if not len(column):
        return np.empty(0)
    cells = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    known, data = cells.buffers()
    values = np.frombuffer(data, float, len(cells))
    if not cells.null_count:
        return values
    bits = np.unpackbits(np.frombuffer(known, np.uint8), count=len(cells), bitorder="little")
    return np.where(bits, values, np.nan)


def _checked(path: Path, name: str, values: Floats) -> Floats:
    """A measurement too large to compute with counts as lost."""
    if name not in _RANGES:
        beyond = np.abs(values) > (2**62 if name.endswith("_us") else _MOST_MEASURED)
        return np.where(beyond, np.nan, values) if beyond.any() else values
    least, most = _RANGES[name]
    sound = (least <= values) & (values <= most)
    if name in _WHOLE:
        sound &= values == np.rint(values)
    if not sound.all():
        raise GazelabError(
            f"{path} is damaged (a row's {name} is {values[~sound][0]:g}). Restore it from a copy."
        )
    return values


def _whole_lines(file: BinaryIO, within: range | None) -> Iterator[bytes]:
    if within is not None:
        file.seek(within.start)
        file.readline()
    stop = 2**62 if within is None else within.stop
    while (left := stop - file.tell()) >= 0 and (
        block := file.read(min(left, _BLOCK_BYTES)) + file.readline()
    ):
        block = block[: block.rfind(b"\n") + 1]
        if b"\0" in block:  # What a power cut leaves. It counts as loss.
            block = b"".join(line for line in block.splitlines(True) if b"\0" not in line)
        yield block


def write_columns(path: Path, columns: Mapping[str, NDArray[Any]]) -> None:
    """Write a new table in one go, as an import does. Times in microseconds must be integers."""
    with path.open("xb") as file:
        file.write("\t".join(columns).encode() + b"\n")
        for start in range(0, len(next(iter(columns.values()))), ROWS_AT_ONCE):
            file.write(
                as_lines(values[start : start + ROWS_AT_ONCE] for values in columns.values())
            )


def as_lines(columns: Iterable[NDArray[Any]]) -> bytes:
    """Columns of numbers as tab-separated text, each number in its shortest spelling."""
    cells = [_spelled(each) if each.dtype.kind == "f" else pa.array(each) for each in columns]
    text = pa.BufferOutputStream()
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    csv.write_csv(pa.table(cells, list(map(str, range(len(cells))))), text, options)
    return bytes(text.getvalue())


def _spelled(values: Floats) -> pa.Array:
    """To spell a number takes far longer than to look it up, and rounded measurements recur."""
    coded = pa.array(values.view(f"i{values.itemsize}")).dictionary_encode()
    distinct = coded.dictionary.view(pa.from_numpy_dtype(values.dtype))
    return distinct.cast(pa.string()).take(coded.indices)
