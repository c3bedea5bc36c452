"""A claim's power as a table, and the size of study that it calls for in a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazelab.analysis.effects.design import counted
from gazelab.analysis.power.claims import Claim
from gazelab.analysis.power.forecast import RANGE
from gazelab.geometry import Floats, Indices
from gazelab.protocols.schema.effects import FEWEST

MOST = 2000
"""Participants or scenes."""
_PARTICIPANTS = 6, 12, 18, 24, 36, 48, 72, 96, 192
_FEASIBLE = 100
_ENDLESS = 1e7


@dataclass(frozen=True, eq=False)
class Outlook:
    claim: Claim
    target: float
    asked_participants: Sequence[int] = ()
    asked_items: Sequence[int] = ()

    @property
    def name(self) -> str:
        return self.claim.name

    @property
    def alpha(self) -> float:
        """What Holm's correction asks at worst, when no other test is passed."""
        return self.claim.alpha / self.claim.tests

    def power(self, participants: ArrayLike, items: ArrayLike) -> Floats:
        return self.claim.forecast.power(participants, items, self.alpha)

    @cached_property
    def sizes(self) -> Indices:
        """The numbers of participants that fill the groups alike."""
        least = max(_PARTICIPANTS[0], FEWEST * self.claim.forecast.participant_groups)
        step = np.lcm(self.claim.groups, self.claim.forecast.participant_groups)
        return np.arange(least + -least % step, MOST + step, step)

    def needed(self, items: int) -> int | None:
        """The fewest participants who reach the target with so many items."""
        enough = self.sizes[self.power(self.sizes, items) >= self.target]
        return int(enough[0]) if len(enough) else None

    @cached_property
    def participants(self) -> list[int]:
        usual = self.sizes[np.searchsorted(self.sizes, _PARTICIPANTS)].tolist()
        needed = filter(None, [self.needed(self.claim.forecast.items)])
        return sorted(set(self.asked_participants) or {*usual, *needed})

    @cached_property
    def items(self) -> list[int]:
        now, least = self.claim.forecast.items, FEWEST * self.claim.forecast.item_groups
        usual = {now, *(each for each in (now // 2, 2 * now, 4 * now) if each >= least)}
        return sorted(set(self.asked_items) or usual) if now else [0]

    @cached_property
    def table(self) -> pd.DataFrame:
        claim, forecast = self.claim, self.claim.forecast
        people, items = (each.ravel() for each in np.meshgrid(self.participants, self.items))
        low, high = forecast.range(people, items, self.alpha)
        columns = {
            "effect": claim.name,
            "participants": people,
            "scenes": pd.Series(items, dtype="Int64").mask(items == 0),
            "difference": forecast.difference * forecast.growth(people / forecast.participants),
            "power": self.power(people, items),
            "low": low,
            "high": high,
            "power_uncorrected": forecast.power(people, items, claim.alpha),
            "basis": "pilot" if forecast.measured_spread else "stated",
            "gaze": claim.gaze,
        }
        return pd.DataFrame(columns)

    @property
    def sentence(self) -> str:
        claim, items = self.claim, self.claim.forecast.items
        goal = f"{self.target:.0%} power to find {claim.size}"
        shown = counted(items, claim.item)
        if not (claim.forecast.of_participants or claim.forecast.residual):
            return f"{claim.basis}, {goal} takes {self._items_alone()}, and the study has {items}."
        if needed := self.needed(items):
            size = counted(needed, "participant") + f" with these {shown}" * bool(items)
            enough = "no more than " if needed == self.sizes[0] else ""
            return f"{claim.basis}, {goal} takes {enough}{size}{self._doubt(needed, items)}."
        cap = self.power([*self.sizes, _ENDLESS], items).max()
        if not items or cap >= self.target:
            return f"{claim.basis}, {goal} takes more than {MOST:,} participants{self._instead()}."
        hopeful = claim.forecast.range(MOST, items, self.alpha)[1] >= self.target
        return (
            f"{claim.basis}, more participants {'may not' if hopeful else 'cannot'} give {goal}: "
            f"with these {shown} it stays at or below {np.ceil(100 * cap):.0f}% however many take "
            f"part{self._doubt(MOST, items)}{self._instead()}."
        )

    @property
    def notes(self) -> list[str]:
        corrected = (
            f"Power is at {self.alpha:.2g}, the most that the correction over {self.claim.tests} "
            "tests can ask. It is higher if others of them are passed."
        )
        return [*self.claim.notes, *[corrected] * (self.claim.tests > 1)]

    def _doubt(self, participants: int, items: int) -> str:
        low, high = self.claim.forecast.range(participants, items, self.alpha)
        if not low <= 0.995:
            return ""
        return f" ({RANGE:.0%} range of that power: {percent(low)} to {percent(high)})"

    def _items_alone(self) -> str:
        items = np.arange(FEWEST * self.claim.forecast.item_groups, MOST + 1)
        enough = items[self.power(self.sizes[0], items) >= self.target]
        more = "more than " * (not len(enough))
        return more + counted(enough.min(initial=MOST), self.claim.item)

    def _instead(self) -> str:
        """A multiple of the items with which a study of a feasible size would do."""
        if not (now := self.claim.forecast.items):
            return ""
        more = np.unique(np.minimum(now * np.array([2, 3, 4, 6, 10, 20, MOST]), max(MOST, now)))
        for people in (_FEASIBLE, MOST):
            people = self.sizes[np.searchsorted(self.sizes, people)]
            for items in more[self.power(people, more) >= self.target][:1].tolist():
                size = counted(self.needed(items) or people, "participant")
                return f"; {counted(items, self.claim.item)} and {size} would do"
        return f", and {MOST:,} {self.claim.item}s would not do either"


def percent(power: float) -> str:
    """Nothing is certain.

    >>> percent(0.804), percent(0.9999)
    ('80%', '>99%')
    """
    return ">99%" if power > 0.995 else f"{power:.0%}"
