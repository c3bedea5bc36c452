"""Power at any numbers of participants and scenes, from the parts of one study's error.

The squared error of a difference has a part that falls with the participants, one that falls with
the scenes, and a residual that falls with both (Westfall, Kenny and Judd 2014). So however many
people take part, the scenes' part stays.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from gazelab.geometry import Floats

RANGE = 0.8
"""The share of the studies that could have given the pilot, which `Forecast.range` covers."""
_DRAWS = 400
_SURE = 30.0  # A noncentrality past which SciPy's distribution may give no number.


@dataclass(frozen=True)
class Forecast:
    """A study of one size. A larger one shows each participant the same share of its scenes."""

    difference: "float | Floats"
    participants: int
    items: int
    """0 if only the participants are a sample."""
    of_participants: "float | Floats"
    of_items: "float | Floats"
    residual: "float | Floats"
    participant_groups: int = 1
    item_groups: int = 1
    """Each has its own mean, and costs a degree of freedom."""
    of_heatmaps: bool = False
    """That test is one-sided, and has the scenes' degrees of freedom."""
    growth: Callable[[Floats], Floats] = np.ones_like
    """What the difference is multiplied by, with so many times the participants."""
    measured_spread: bool = False
    measured_difference: bool = False

    def power(self, participants: ArrayLike, items: ArrayLike, alpha: float) -> Floats:
        """The chance of finding the difference, in its true direction."""
        people, items = np.asarray(participants, float), np.asarray(items, float)
        more_people, more_items = (
            people / self.participants,
            items / self.items if self.items else 1,
        )
        parts = self.of_participants / more_people, self.of_items / more_items
        residual = self.residual / more_people / more_items
        variance = parts[0] + parts[1] + residual
        by_people, by_items = self._freedom(people, items)
        if not self.items:
            freedom = by_people
        elif self.of_heatmaps:
            freedom = by_items
        else:
            doubt = (parts[0] + residual) ** 2 / by_people + (parts[1] + residual) ** 2 / by_items
            freedom = variance**2 / (doubt + residual**2 / by_people / by_items)
            freedom = freedom.clip(1, by_people + by_items)
        shift = self.difference * self.growth(more_people) / np.sqrt(variance)
        critical = stats.t.isf(alpha if self.of_heatmaps else alpha / 2, freedom)
        found = stats.nct.sf(critical, freedom, shift.clip(-3, _SURE + 3 * critical))
        return np.asarray(np.where(np.isfinite(found), found, shift > critical))

    def range(self, participants: ArrayLike, items: ArrayLike, alpha: float) -> Floats:
        """The least and the most power that the pilot leaves likely, along a first axis."""
        if not self.measured_spread:
            return np.full((2, *np.broadcast(participants, items).shape), np.nan)
        best = self.power(participants, items, alpha)
        participants, items = (np.asarray(each)[..., None] for each in (participants, items))
        powers = self._drawn().power(participants, items, alpha)
        low, high = np.quantile(powers, [(1 - RANGE) / 2, (1 + RANGE) / 2], axis=-1)
        # Where the pilot shows no spread of scenes, almost every draw has more than it does.
        return np.array([np.minimum(low, best), np.maximum(high, best)])

    def _freedom(self, participants: Any, items: Any) -> tuple[Floats, Floats]:
        left = participants - self.participant_groups, items - self.item_groups
        return np.maximum(left[0], 1), np.maximum(left[1], 1)

    def _drawn(self) -> "Forecast":
        """True values that could have given the pilot's mean squares and its difference."""
        rng = np.random.default_rng(0)
        by_people, by_items = self._freedom(self.participants, self.items)
        freedoms = by_people, by_items, by_people * by_items
        people, items, both = (each / rng.chisquare(each, _DRAWS) for each in freedoms)
        residual = self.residual * both
        of_people = ((self.of_participants + self.residual) * people - residual).clip(0)
        of_items = ((self.of_items + self.residual) * items - residual).clip(0) * bool(self.items)
        if not self.items:
            residual, of_people = self.residual * people, self.of_participants * people
        error = np.sqrt(of_people + of_items + residual) * self.measured_difference
        return replace(
            self,
            difference=self.difference + error * rng.normal(size=_DRAWS),
            of_participants=of_people,
            of_items=of_items,
            residual=residual,
        )
