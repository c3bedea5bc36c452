"""How long work tells its caller where it is."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
Progress = Callable[[str, int, int], None]
"""Called with a step's name, the items done and the items in all."""


def silent(step: str, done: int, total: int) -> None:
    """The default: report nothing."""


def tracked(items: Iterable[T], step: str, total: int, progress: Progress) -> Iterator[T]:
    """The items, with progress reported as each one is finished with."""
    progress(step, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(step, done, total)
