"""Independent pieces of array work, spread over the processor's cores."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, TypeVar

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from gazelab.progress import Progress, tracked

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 4  # Each holds a scene's maps, and more would only queue for the interpreter.
_MOST_PX = 50_000_000  # In the images of all threads together. Each pixel needs about 20 bytes.
_WORTH_THREADS_PX = 500_000
_KEPT_BYTES = 31 << 20  # Just under the most that glibc adapts to.

# Once glibc has freed a block this large, it keeps smaller ones for the next item. Otherwise it
# hands each map's memory back to the system, and getting it again takes a third of the time.
np.empty(_KEPT_BYTES, np.uint8)


class cached_property(functools.cached_property[R]):
    """For objects that threads work on.

    Before Python 3.12, all objects of a class share one lock, and so wait for each other.
    """

    def __init__(self, func: Callable[[Any], R]) -> None:
        super().__init__(func)
        self.lock = nullcontext()


def in_threads(
    work: Callable[[T], R], items: Sequence[T], step: str, progress: Progress, *, px_each: int = 1
) -> list[R]:
    """`work` on each item, in order. An error or Ctrl-C drops the items not yet begun.

    `px_each` is the size of the largest image that the work reads. Large ones get fewer threads.
    """
    pool = ThreadPoolExecutor(min(_cores(), max(1, _MOST_PX // px_each)))
    # The libraries' own threads would fight ours, and would make sums depend on the machine.
    opencv_threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            return list(tracked(pool.map(work, items), step, len(items), progress))
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(opencv_threads)


def side_by_side(work: Callable[[T], R], parts: Iterable[T], size_px: int) -> list[R]:
    """`work` on each part of one map, in order.

    A small map is not worth any threads, and a caller that is in a thread has its own.
    """
    if size_px < _WORTH_THREADS_PX or threading.current_thread() is not threading.main_thread():
        return list(map(work, parts))
    with ThreadPoolExecutor(_cores()) as pool:
        return list(pool.map(work, parts))


def _cores() -> int:
    return min(os.cpu_count() or 1, _MOST_THREADS)
