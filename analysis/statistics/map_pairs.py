"""What is scored and resampled: the two maps that a comparison has of one scene."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.windows import WHOLE, Window
from gazelab.analysis.models import ModelMap
from gazelab.analysis.threads import cached_property
from gazelab.geometry import Floats
from gazelab.protocols.schema.comparisons import Side
from gazelab.protocols.schema.conditions import Condition


@dataclass(frozen=True, eq=False)
class MapPair:
    """Where one side is a model, it is the second."""

    comparison: str
    scene: str
    sides: tuple[Side, Side]
    first: HumanMap
    second: HumanMap | ModelMap
    window: Window = WHOLE

    @property
    def is_of_clips(self) -> bool:
        """A still image has no moments, so against one a clip is taken whole."""
        return self.first.windows is not None and self.second.windows is not None

    @cached_property
    def parts(self) -> "list[MapPair]":
        """What is scored: each window that two clips share, or else the pair itself."""
        if self.first.windows is None or (theirs := self.second.windows) is None:
            return [self]
        return [
            replace(self, first=each, second=theirs[window], window=window)
            for window, each in self.first.windows.items()
            if window in theirs
        ]

    @property
    def left_out(self) -> list[Window]:
        """The windows that somebody saw, and that have no score."""
        seen = {w for each in self.humans for w in (*(each.windows or ()), *each.too_few)}
        if self.has_model:  # Its clip may be the shorter one.
            seen &= set(self.second.windows or ())
        return sorted(seen - {part.window for part in self.parts}) if self.is_of_clips else []

    @property
    def keys(self) -> tuple[str, str]:
        return self.first.key, self.second.key

    @property
    def conditions(self) -> list[Condition]:
        return [side for side in self.sides if isinstance(side, Condition)]

    @property
    def humans(self) -> list[HumanMap]:
        """The map of each of the `conditions`."""
        return [each for each in (self.first, self.second) if isinstance(each, HumanMap)]

    @property
    def has_model(self) -> bool:
        return isinstance(self.second, ModelMap)

    @property
    def viewers_by_side(self) -> list[tuple[str, ...]]:
        return [human.participants for human in self.humans]

    @property
    def viewers(self) -> list[str]:
        """Side after side. Someone who saw the scene in both conditions is there twice."""
        return [name for human in self.humans for name in human.participants]


def in_same_windows(one: MapPair, other: MapPair) -> tuple[MapPair, MapPair]:
    """Two comparisons of a scene, each cut to the windows in which both have a score.

    Agreement changes in the course of a clip, so means over other windows would differ for that
    alone. The `parts` may then be empty.
    """
    ours, theirs = (
        {p.window for p in pair.parts if isinstance(p.second, HumanMap) or not p.second.reason}
        for pair in (one, other)
    )
    if ours == theirs or not (one.is_of_clips and other.is_of_clips):
        return one, other

    def cut(pair: MapPair) -> MapPair:
        windows = {p.window: p.first for p in pair.parts if p.window in ours and p.window in theirs}
        return replace(pair, first=replace(pair.first, windows=windows))

    return cut(one), cut(other)


class WindowMean:
    """A scene's scores from those of its windows: the mean of the ones that are defined."""

    def __init__(self) -> None:
        self._total: Any = np.float64(0)
        self._count: Any = 0

    def add(self, scores: Floats) -> None:
        self._total = self._total + np.where(np.isnan(scores), 0, scores).astype(float)
        self._count = self._count + ~np.isnan(scores)

    @property
    def value(self) -> Floats:
        return np.asarray(self._total / np.where(self._count, self._count, np.nan))


def over_windows(scores: Iterable[Floats]) -> Floats:
    mean = WindowMean()
    for each in scores:
        mean.add(each)
    return mean.value
