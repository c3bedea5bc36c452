"""Which group a participant joins, and the order of their trials."""

import hashlib
from collections import Counter
from collections.abc import Iterable

from gazelab.protocols.schema.protocol import Cell, Protocol


def least_filled_group(protocol: Protocol, taken: Iterable[str]) -> str:
    """The first of the groups that occur least often in `taken`."""
    counts = Counter(taken)
    return min(protocol.groups, key=counts.__getitem__)


def schedule(protocol: Protocol, group: str, seed: int) -> tuple[Cell, ...]:
    """A participant's trials: the group's tasks in order, each with its images shuffled.

    The order comes from hashes, not from a random generator, so that a recorded seed gives the
    same order under every later Python and NumPy.
    """
    tasks = list(protocol.groups[group])

    def rank(numbered: tuple[int, Cell]) -> tuple[int, bytes]:
        number, cell = numbered
        draw = hashlib.sha256(f"{seed}:{number}".encode()).digest()
        return tasks.index(cell.task), draw if protocol.tasks[cell.task].shuffle else b""

    return tuple(cell for _, cell in sorted(enumerate(protocol.cells(group)), key=rank))
