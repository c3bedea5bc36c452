"""Large tables of text, parsed a block of lines at a time so that little of them is held."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from pyarrow import csv

from gazelab.geometry import Floats

T = TypeVar("T")
R = TypeVar("R")
Block = bytes | bytearray
_MOST_THREADS = 4


def in_order(work: Callable[[T], R], blocks: Iterable[T]) -> Iterator[R]:
    """`work` on each block, side by side. Reading further ahead would hold the whole file."""
    threads = min(_MOST_THREADS, os.cpu_count() or 1)
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[R]] = deque()
        for block in blocks:
            waiting.append(pool.submit(work, block))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def parse_block(
    block: Block, header: list[str], types: Mapping[str, Any], layout: Any, **conversion: Any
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


class GrowingArray:
    """Blocks of rows that are joined as they come. To join them at the end takes twice the room."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._row: tuple[int, ...] = ()
        self._kind: np.dtype[Any] = np.dtype(float)

    def append(self, rows: Floats) -> None:
        self._bytes.extend(rows.ravel().data)
        self._row, self._kind = rows.shape[1:], rows.dtype

    def whole(self) -> Floats:
        return np.frombuffer(self._bytes, self._kind).reshape(-1, *self._row)
