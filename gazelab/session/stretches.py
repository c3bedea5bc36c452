"""Where a stretch of time lies in `gaze.tsv`, found without reading the file.

Samples are appended as they come, so the rows are in order of run and, nearly, of time.
"""

from bisect import bisect_left
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

_DISORDER_US = 1e6
"""How much later than its successors a sample may have been written."""
_BLOCK_BYTES = 1 << 14
_SURVEYED = 64
_Key = tuple[float, float]
_END: _Key = (float("inf"), 0)


class Stretch(NamedTuple):
    run: int
    start_s: float
    end_s: float


def bytes_of(path: Path, stretch: Stretch) -> range | None:
    """Bytes that hold all of a stretch's rows, and some more. None if the rows are out of order."""
    with path.open("rb") as file:
        header = file.readline().decode("utf-8-sig", "replace").split()
        if not {"run", "system_time_us"} <= set(header):
            return None
        columns = header.index("run"), header.index("system_time_us")
        blocks = range(file.tell() - 1, path.stat().st_size + _BLOCK_BYTES, _BLOCK_BYTES)
        keys: dict[int, _Key] = {}

        def key(at: int) -> _Key:
            return keys.setdefault(at, _key_after(file, at, *columns))

        edges_us = stretch.start_s * 1e6 - _DISORDER_US, stretch.end_s * 1e6 + _DISORDER_US
        first, last = (bisect_left(blocks, (float(stretch.run), us), key=key) for us in edges_us)
        for at in blocks[:: len(blocks) // _SURVEYED + 1]:
            key(at)
    for (run, time_us), later in pairwise(keys[at] for at in sorted(keys)):
        if later < (run, time_us - _DISORDER_US):
            return None
    return range(blocks[max(first - 1, 0)], blocks[min(last, len(blocks) - 1)])


def _key_after(file: BinaryIO, at: int, run: int, time: int) -> _Key:
    """The run and the time of the first sound row that begins after a byte."""
    file.seek(at)
    file.readline()
    for line in file:
        cells = line.split(b"\t")
        try:
            if line.endswith(b"\n") and b"\0" not in line:
                return float(cells[run]), float(cells[time])
        except (ValueError, IndexError):
            continue
    return _END
