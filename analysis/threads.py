"""Independent pieces of array work, spread over the processor's cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

from gazelab.progress import Progress, tracked

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 4  # Each holds a scene's maps, and more would only queue for the interpreter.
_MOST_PX = 50_000_000  # In the images of all threads together. Each pixel needs about 20 bytes.


def in_threads(
    work: Callable[[T], R], items: Sequence[T], step: str, progress: Progress, *, px_each: int = 1
) -> list[R]:
    """`work` on each item, in order. An error or Ctrl-C drops the items not yet begun.

    `px_each` is the size of the largest image that the work reads. Large ones get fewer threads.
    """
    threads = min(os.cpu_count() or 1, _MOST_THREADS, max(1, _MOST_PX // px_each))
    pool = ThreadPoolExecutor(threads)
    # The libraries' own threads would fight ours, and would make sums depend on the machine.
    opencv_threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            return list(tracked(pool.map(work, items), step, len(items), progress))
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(opencv_threads)
