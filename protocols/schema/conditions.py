"""A condition: the trials in which some variables have given values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from frozendict import frozendict

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

ANSWER = "answer_"
"""A question's variable is its name after this, as in the table of participants."""


class Condition(frozendict[str, str]):
    """A value for each of some variables of the trial, the scene or the participant.

    >>> Condition(task="search", modality="rgb", group="A").label
    'search, group = A'
    """

    @property
    def modality(self) -> str:
        """A side of a comparison always names one, since a map lies on one image."""
        return self["modality"]

    @property
    def task(self) -> str | None:
        return self.get("task")

    @property
    def narrowing(self) -> list[tuple[str, str]]:
        """The variables besides the task and the modality, with their values."""
        return sorted(item for item in self.items() if item[0] not in ("task", "modality"))

    @property
    def label(self) -> str:
        """In words, without the modality."""
        parts = [self.task, *(f"{variable} = {value}" for variable, value in self.narrowing)]
        return ", ".join(filter(None, parts)) or "all viewers"

    def selects(self, variables: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows have every value. A variable that is missing or empty has none."""
        found = variables.reindex(columns=list(self)).astype(object)
        return found.eq(list(self.values())).all(axis=1).to_numpy(bool)

    def differs_in(self, other: Mapping[str, str]) -> list[str]:
        """The variables that have another value there. With one, no trial can belong to both."""
        return [name for name, value in self.items() if other.get(name, value) != value]


def is_of_participant(variable: str) -> bool:
    """Whether a variable has one value in all of a participant's trials."""
    return variable == "group" or variable.startswith(ANSWER)
