"""A session's tab-separated tables of numbers."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from gazelab.errors import GazelabError
from gazelab.geometry import Floats

_BLOCK_BYTES = 1 << 23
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
    with path.open("rb") as file:
        line = file.readline()
        header = line.decode("utf-8-sig", "replace").split() if line.endswith(b"\n") else []
        names = (name for name in header if wanted is None or name in wanted)
        parts: dict[str, list[Floats]] = {name: [np.empty(0)] for name in names}
        for block in _whole_lines(file, within) if parts else ():
            try:
                table = parse_block(
                    block,
                    header,
                    dict.fromkeys(parts, pa.float64()),
                    csv.ParseOptions(delimiter="\t"),
                )
            except pa.ArrowException as error:
                raise GazelabError(
                    f"{path} is damaged ({error}). Restore it from a copy."
                ) from error
            for name, arrays in parts.items():
                arrays.append(_checked(path, name, table[name].to_numpy()))
    return {name: np.concatenate(parts.pop(name)) for name in list(parts)}


def read_fixations(path: Path) -> dict[str, Floats]:
    """The table of a session that has ready fixations in place of samples."""
    columns = read_columns(path)
    if not columns.keys() >= _FIXATION_COLUMNS:
        raise GazelabError(f"{path} has lost its tab-separated header. Restore it from a copy.")
    return columns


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


def parse_block(
    block: bytes, header: list[str], types: Mapping[str, Any], layout: Any, **conversion: Any
) -> Any:
    """Lines without their header, as an Arrow table of the columns in `types`."""
    # Arrow's threads can outlive Python, and abort the process if they then free Python's memory.
    owned = pa.BufferOutputStream()
    owned.write(block or b"\n")
    # On Python 3.10, read_csv searches all live objects at each call, and open_csv does not.
    return csv.open_csv(
        owned.getvalue(),
        csv.ReadOptions(column_names=header, use_threads=False, block_size=len(block) + 1),
        layout,
        csv.ConvertOptions(include_columns=list(types), column_types=types, **conversion),
    ).read_all()


def write_columns(path: Path, columns: Mapping[str, NDArray[Any]]) -> None:
    """Write a new table in one go, as an import does. Times in microseconds must be integers."""
    with path.open("xb") as file:
        file.write("\t".join(columns).encode() + b"\n")
        options = csv.WriteOptions(include_header=False, delimiter="\t")
        csv.write_csv(pa.table(dict(columns)), file, options)
