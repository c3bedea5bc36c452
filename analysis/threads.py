"""Independent pieces of array work, spread over the processor's cores."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import cv2
from threadpoolctl import threadpool_limits

from gazelab.progress import Progress, tracked

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 4  # Each holds a scene's maps, and more would only queue for the interpreter.
_LARGE_PX = 12_000_000
_large_image = threading.RLock()


def room_for(shape: tuple[int, int]) -> AbstractContextManager[Any]:
    """Around work on all pixels of an image. Large ones take turns, since each can need 1 GB."""
    return _large_image if shape[0] * shape[1] > _LARGE_PX else nullcontext()


def in_threads(
    work: Callable[[T], R], items: Sequence[T], step: str, progress: Progress
) -> list[R]:
    """`work` on each item, in order. An error or Ctrl-C drops the items not yet begun."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    # The libraries' own threads would fight ours, and would make sums depend on the machine.
    opencv_threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            return list(tracked(pool.map(work, items), step, len(items), progress))
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(opencv_threads)
