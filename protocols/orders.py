"""Shuffles, with or without a limit on how many like trials follow one another.

Chance comes from hashes, not from a random generator, so that a recorded seed gives the same order
under every later Python and NumPy.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

_ATTEMPTS = 30
Kind = tuple[str, ...]
"""A trial's value of each variable that has a limit."""


def draw(*key: object) -> bytes:
    return hashlib.sha256(":".join(map(str, key)).encode()).digest()


def uniform(*key: object) -> float:
    """A number from 0 up to 1 that the key fixes."""
    return int.from_bytes(draw(*key)[:6], "big") / 2**48


def least_limit(values: Sequence[str]) -> int:
    """The shortest that the longest run of one value can be.

    >>> least_limit("aaaaab")
    3
    """
    most = max(Counter(values).values(), default=0)
    return -(-most // (len(values) - most + 1))


def limited_order(kinds: Sequence[Kind], limits: Sequence[int], seed: object) -> list[int] | None:
    """An order of trials that keeps to the limits, or None if none is found.

    Trials of one kind stay in the order given. With one limit, an order is found if there is any.
    """
    places: dict[Kind, list[int]] = defaultdict(list)
    for at, kind in enumerate(kinds):
        places[kind].append(at)
    sizes = {kind: len(places[kind]) for kind in sorted(places)}
    # Tight limits on several variables can defeat a seed. The last resort is the one that the
    # protocol's check has tried, so that no session fails here.
    for key in (seed, "check") if seed != "check" else (seed,):
        for attempt in range(_ATTEMPTS):
            if order := _deal(sizes, limits, (uniform(key, attempt, n) for n in count())):
                queues = {kind: iter(each) for kind, each in places.items()}
                return [next(queues[kind]) for kind in order]
    return None


def _deal(sizes: dict[Kind, int], limits: Sequence[int], chance: Iterator[float]) -> list[Kind]:
    """Draw trial after trial among those that leave the rest possible. Empty at a dead end."""
    left, order = dict(sizes), list[Kind]()
    totals = [Counter[str]() for _ in limits]
    for kind, size in sizes.items():
        for total, value in zip(totals, kind, strict=True):
            total[value] += size
    runs = [0] * len(limits)
    for remaining in range(sum(sizes.values()), 0, -1):
        allowed = list(left)
        for at, (limit, total) in enumerate(zip(limits, totals, strict=True)):
            value, most = total.most_common(1)[0]
            if most > limit * (remaining - most):  # The others could not part them otherwise.
                allowed = [kind for kind in allowed if kind[at] == value]
            if runs[at] == limit:
                allowed = [kind for kind in allowed if kind[at] != order[-1][at]]
        if not allowed:
            return []
        point = int(next(chance) * sum(map(left.__getitem__, allowed)))
        for kind in allowed:
            if (point := point - left[kind]) < 0:
                break
        for at, value in enumerate(kind):
            runs[at] = runs[at] + 1 if order and order[-1][at] == value else 1
            totals[at][value] -= 1
        order.append(kind)
        left[kind] -= 1
        if not left[kind]:
            del left[kind]
    return order
