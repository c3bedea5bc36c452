"""The permutation test: viewers shuffled between the two sides of a comparison.

A participant's random numbers come from the seed and their id, so they move the same way in every
scene that they saw, and adding someone to one group leaves the other groups' draws as they were.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.statistics.intervals import defined_mean, generator_for
from gazelab.geometry import Floats, Mask


class Permutations:
    """Each method gives a row for each resample and a column for each of the viewers asked for."""

    def __init__(self, participants: Iterable[str], resamples: int, seed: int) -> None:
        self._lots = {name: generator_for(name, seed).random(resamples) for name in participants}

    def ranks(self, viewers: Sequence[str], most: int | None = None) -> NDArray[Any]:
        """The viewers' places in a random order, in at `most` so many resamples."""
        return np.column_stack([self._lots[name][:most] for name in viewers]).argsort(1).argsort(1)

    def relabelled(
        self, is_first: Mapping[str, bool], strata: Mapping[str, str]
    ) -> dict[str, Mask]:
        """Who is on the first side when participants trade sides within their strata.

        Each has one side for all scenes, as a real expert does, whatever trials they lack.
        """
        sides: dict[str, Mask] = {}
        for stratum in {strata.get(name) for name in is_first}:
            names = [name for name in is_first if strata.get(name) == stratum]
            first = self.ranks(names) < sum(is_first[name] for name in names)
            sides |= zip(names, first.T, strict=True)
        return sides

    def resized(self, viewers: Sequence[str], first: Mask, size: int) -> Mask:
        """The same sides, but for as few moves as give the first one this size."""
        order = self.ranks(viewers) + len(viewers) * ~first
        return np.asarray(order.argsort(1).argsort(1) < size)

    def reassigned(self, viewers: Sequence[str], condition: NDArray[Any]) -> Mask:
        """Who is on the first side when viewers are shuffled into two sides of the same sizes.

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


def permutation_test(observed: Floats, regrouped: Floats) -> tuple[Floats, Floats]:
    """How often regrouped viewers agree as little as the real groups do: one p for each score.

    The second p is corrected for trying all the scores, by the most extreme of them in each
    resample (Westfall and Young 1993), which costs little where scores move together.
    """
    means = defined_mean(np.concatenate([observed[:, None], regrouped], axis=1), 0)
    spread = means.std(0)
    z = (means - means.mean(0)) / np.where(spread > 1e-6, spread, np.inf)
    as_low = z[0] + 1e-3  # The real split, met again, must tie with itself in float32.
    lowest = np.nan_to_num(z, nan=np.inf).min(1, keepdims=True)
    tested = np.where(np.isfinite(z[0]), 1, np.nan)
    return (z <= as_low).mean(0) * tested, (lowest <= as_low).mean(0) * tested
