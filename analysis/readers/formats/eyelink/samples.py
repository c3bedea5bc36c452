"""Sample lines as columns.

A line has the time, and x, y and the pupil's size for each eye. Whatever else it holds follows
those: velocities, resolution, the input port, flags, and the target of remote mode.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from gazelab.analysis.readers.formats.eyelink.log import Block, Log
from gazelab.geometry import Indices

_PER_EYE = "x", "y", "pupil_au"
_MISSING = -32768
_LOST = np.float32(np.nan).tobytes()
_LATEST_MS = 1e12


@dataclass
class Samples:
    """All the blocks' samples, which are kept in single precision: files have millions."""

    log: Log
    _times: bytearray = field(default_factory=bytearray)
    _values: dict[str, bytearray] = field(default_factory=dict)
    """They grow in place, where joining parts at the end would need twice the memory."""
    _last_us: int = 0

    def add(self, block: Block, lines: pa.Array, numbers: Indices) -> None:
        """Take in the next of a block's samples. `numbers` are those of their lines."""
        self.log.check_gaze(block, "SAMPLES")
        names = [f"{eye}_{name}" for eye in block.eyes for name in _PER_EYE]
        cells = self._cells(block, lines, numbers, 1 + len(names))
        starts = np.arange(len(lines)) * block.cells
        time_ms = self._numbers(cells.take(starts), numbers, pa.float64())
        time_us = self._in_order(time_ms, numbers)
        part = {
            name: self._numbers(cells.take(starts + at), numbers, pa.float32())
            for at, name in enumerate(names, 1)
        }
        for eye in block.eyes:
            x, y, pupil = (part[f"{eye}_{name}"] for name in _PER_EYE)
            lost = ~(np.maximum(np.abs(x), np.abs(y)) < -_MISSING)
            x[lost] = y[lost] = np.nan
            x /= block.prescaler
            y /= block.prescaler
            pupil[~((pupil > 0) & np.isfinite(pupil))] = np.nan
        block.samples += len(lines)
        for name in (name for name in names if name not in self._values):
            self._values[name] = bytearray(_LOST) * (len(self._times) // time_us.itemsize)
        for name, stored in self._values.items():
            stored.extend(part[name].data if name in part else _LOST * len(lines))
        self._times.extend(time_us.data)

    def _cells(self, block: Block, lines: pa.Array, numbers: Indices, needed: int) -> pa.Array:
        """Row after row. A line with a cell too few would put its y under x."""
        _, offsets, data = lines.buffers()
        text = pa.py_buffer(data.to_pybytes().replace(b",", b"."))
        rows = compute.ascii_split_whitespace(
            pa.StringArray.from_buffers(len(lines), offsets, text)
        )
        counts = np.diff(rows.offsets.to_numpy())
        block.cells = block.cells or max(needed, int(np.bincount(counts).argmax()))
        if (odd := counts != block.cells).any():
            raise self.log.problem(
                numbers[odd.argmax()],
                f"a sample of this recording has {block.cells} cells, and this line has "
                f"{counts[odd.argmax()]}",
            )
        return rows.values

    def _numbers(self, cells: pa.Array, numbers: Indices, kind: pa.DataType) -> NDArray[Any]:
        if (lost := compute.equal(cells, ".")).true_count:
            cells = compute.if_else(lost, "nan", cells)
        try:
            return np.array(cells.cast(kind))
        except (pa.ArrowInvalid, UnicodeDecodeError):  # The second, from the first one's message.
            for line, cell in zip(numbers, cells.view(pa.binary()).to_pylist(), strict=True):
                if cell != b"nan":
                    self.log.number(cell.decode(errors="replace"), line)
            raise

    def _in_order(self, time_ms: NDArray[Any], numbers: Indices) -> NDArray[np.int64]:
        if not (possible := time_ms < _LATEST_MS).all():
            raise self.log.problem(numbers[possible.argmin()], "this is not a sample's time")
        time_us: NDArray[np.int64] = np.rint(time_ms * 1000).astype(np.int64)
        before_us, self._last_us = self._last_us, time_us[-1]
        if (back := np.diff(time_us, prepend=before_us) < 0).any():
            raise self.log.problem(
                numbers[back.argmax()],
                f"the time goes back, to {time_ms[back.argmax()]:.1f} ms",
                "If files were joined, import each by itself. If not, convert the EDF file again.",
            )
        return time_us

    def columns(self) -> dict[str, NDArray[Any]]:
        """`time` in microseconds, and each eye's x, y and pupil.

        Each block's start and end become those of its samples.
        """
        if not self._times:
            return {}
        columns: dict[str, NDArray[Any]] = {"time": np.frombuffer(self._times, np.int64)}
        columns |= {name: np.frombuffer(each, np.float32) for name, each in self._values.items()}
        first = 0
        for block in (each for each in self.log.blocks if each.samples):
            time_us = columns["time"][first : (first := first + block.samples)]
            if block.rate_hz == 2000:
                _restore_halves(time_us)
            block.start_us = int(time_us[0])
            block.end_us = int(time_us[-1]) + round(1e6 / (block.rate_hz or 1000))
        return columns


def _restore_halves(time_us: NDArray[np.int64]) -> None:
    """Unless asked for fractions, the converter stamps two samples with each millisecond."""
    second = np.append(False, time_us[1:] == time_us[:-1])
    if np.count_nonzero(second) > len(second) / 4:
        second[0] = not second[1]
        np.add(time_us, 500, out=time_us, where=second)
