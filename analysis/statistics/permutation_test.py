"""Random regroupings of participants.

A participant's random numbers come from the seed and their id, so they move the same way in every
scene that they saw, and adding someone to one group leaves the other groups' draws as they were.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import Indices, Mask
from gazelab.geometry import Floats

MOST_BOOTSTRAPS = 200  # They estimate only a variance, which needs fewer than a p-value does.
BOOTSTRAP_STEP = 0.5
"""Weights move only this share of the way from 1 to a draw, and the effect is scaled back up.

A whole draw of six viewers leaves about four, and would show the noise of so small a group.
"""


class Draws:
    """Each method gives a row for each resample and a column for each of the viewers asked for."""

    def __init__(self, groups: Mapping[str, str], resamples: int, seed: int) -> None:
        """`groups` gives each participant's group."""
        self._lots = {name: _generator(seed, name).random(resamples) for name in groups}
        members = defaultdict(list)
        for name, group in groups.items():
            members[group].append(name)
        self._weights: dict[str, Floats] = {}
        for names in members.values():
            # Drawing one fewer than the group holds removes the plain bootstrap's n - 1 over n.
            size, generator = len(names), _generator(seed, sorted(names))
            drawn = max(size - 1, 1)
            counts = generator.multinomial(
                drawn, [1 / size] * size, min(resamples, MOST_BOOTSTRAPS)
            )
            weights = 1 + BOOTSTRAP_STEP * (counts.T * size / drawn - 1)
            self._weights |= zip(sorted(names), weights, strict=True)

    def bootstrap(self, viewers: Sequence[str]) -> Floats:
        """How much each viewer counts when participants are drawn again within their groups."""
        return np.column_stack([self._weights[name] for name in viewers])

    def ranks(self, viewers: Sequence[str]) -> NDArray[Any]:
        """The viewers' places in a random order."""
        return np.column_stack([self._lots[name] for name in viewers]).argsort(1).argsort(1)

    def reassigned(self, viewers: Sequence[str], condition: Indices) -> Mask:
        """Who is on the first side when viewers are dealt to two sides of the same sizes.

        Someone who saw the scene in both conditions stays on both sides, and may swap them.
        """
        names = np.array(viewers)
        twice = np.array([viewers.count(name) > 1 for name in viewers])
        lots = np.column_stack([self._lots[name] for name in viewers])
        first: Mask = (lots < 0.5) == (condition == 0)
        if not twice.all():
            # The low lots go to the side of one fixed viewer. Where counterbalancing gives two
            # groups the opposite conditions in other scenes, the same people then stay together.
            once = np.flatnonzero(~twice)
            leading = condition[min(once, key=lambda viewer: names[viewer])]
            low = self.ranks(list(names[once])) < np.sum(condition[once] == leading)
            first[:, once] = low == (leading == 0)
        return first


def _generator(seed: int, name: Any) -> np.random.Generator:
    return np.random.default_rng([seed, int(digest(name), 16)])
