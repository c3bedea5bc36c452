"""Calls to a tracker, as futures: one that blocks must not freeze the screen."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from gazelab.errors import GazelabError

T = TypeVar("T")
OPEN_TIMEOUT_S = 30.0
STOP_TIMEOUT_S = 3.0
_unanswered: set[Future[Any]] = set()


class TrackerError(GazelabError):
    """The tracker is gone, silent or hung, or refused a call."""


class NoTrackerError(TrackerError):
    """No such tracker is in reach, or its library is not installed."""


def done(value: T) -> Future[T]:
    """The answer to a call that cannot block."""
    future: Future[T] = Future()
    future.set_result(value)
    return future


def in_thread(function: Callable[[], T]) -> Future[T]:
    """Call on a thread of its own. Whatever a maker's library raises becomes a `TrackerError`."""
    future: Future[T] = Future()
    _unanswered.add(future)
    future.add_done_callback(_unanswered.discard)

    def run() -> None:
        try:
            future.set_result(function())
        except GazelabError as error:
            future.set_exception(error)
        except Exception as error:
            future.set_exception(
                TrackerError(f"The tracker failed: {error}. Plug it in again, and try once more.")
            )

    threading.Thread(target=run, daemon=True).start()
    return future


def exit_if_hung() -> None:
    """A library's clean-up can wait for ever on a hung tracker. The recording is closed by now."""
    if wait(_unanswered.copy(), STOP_TIMEOUT_S).not_done:
        sys.stdout.flush()
        os._exit(1)
