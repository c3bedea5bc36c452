"""Each of a protocol's effects and contrasts, with its forecast and what that rests on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from gazelab.analysis.areas.area_tables import area_tables
from gazelab.analysis.areas.measured_scenes import measured_scenes
from gazelab.analysis.cache import Cache
from gazelab.analysis.dataset import Dataset, prepare_dataset
from gazelab.analysis.effects.checks import effect_mistakes, known_columns
from gazelab.analysis.effects.design import counted
from gazelab.analysis.effects.estimate import estimate
from gazelab.analysis.effects.measurements import SHARE, item_name, measurements, unit_name
from gazelab.analysis.effects.planned import planned_observations, stand_in
from gazelab.analysis.effects.selection import cells_of
from gazelab.analysis.effects.sentences import unit_words
from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.observations import observe
from gazelab.analysis.power.forecast import Forecast
from gazelab.analysis.power.of_contrasts import from_viewers, pilot_scores
from gazelab.analysis.power.of_effects import Spread, from_pilot, from_spread
from gazelab.errors import ArgumentError, GazelabError, listing, suggest
from gazelab.progress import Progress
from gazelab.protocols.schedule import planned_presentations
from gazelab.protocols.schema.effects import Effect
from gazelab.session.info import Source
from gazelab.study import Study

METRICS = [f"binary-{name}" if kind == "binary" else name for kind, name in AGREEMENT]
_CONTRAST_TESTS = len(AGREEMENT) - 1  # IoU is one number on both kinds of map.
_SMALL_PILOT = 12
_NOT_PEOPLE = {
    "simulated": "The pilot is simulated, so its spread says little about that of people.",
    "mouse": "The pilot is of mouse positions, not of gaze.",
}


@dataclass(frozen=True)
class Claim:
    name: str
    forecast: Forecast
    alpha: float
    tests: int
    """How many the p value is corrected over."""
    size: str
    """The difference in words."""
    basis: str
    """What the forecast rests on, to begin a sentence with."""
    gaze: str = ""
    item: str = "scene"
    groups: int = 1
    """A study that fills its groups alike has a multiple of so many participants."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Claims:
    study: Study
    difference: float | None
    spread: Spread | None
    metric: str
    gaze: Source | None
    cache: Cache
    progress: Progress

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise ArgumentError(f"{self.metric} is not a metric. {suggest(self.metric, METRICS)}")
        if not (self.spread or self.study.session_folders()):
            raise GazelabError(
                f"{self.study.folder} has no sessions to serve as a pilot. Record some, or state "
                "the smallest difference of interest and the measure's spread with --difference "
                "and --sd."
            )

    def __getitem__(self, name: str) -> Iterator[Claim]:
        """An effect and a contrast can have one name."""
        protocol = self.study.protocol
        alpha = 1 - protocol.analysis.statistics.confidence
        if effect := protocol.effects.get(name):
            if self.spread and self.difference:
                claim = self._stated_effect(effect, self.difference, self.spread)
            else:
                claim = self._piloted_effect(effect)
            yield replace(claim, name=name, alpha=alpha, tests=len(protocol.effects))
        if name in protocol.contrasts:
            tests = _CONTRAST_TESTS * len(protocol.contrasts)
            yield replace(self._contrast(name), name=name, alpha=alpha, tests=tests)

    @property
    def notes(self) -> tuple[str, ...]:
        return () if self.spread else self._dataset.notes

    @cached_property
    def _dataset(self) -> Dataset:
        return prepare_dataset(self.study, gaze=self.gaze, cache=self.cache, progress=self.progress)

    @cached_property
    def _observations(self) -> pd.DataFrame:
        dataset = self._dataset
        scenes = measured_scenes(dataset.study, dataset.trials["scene"].unique(), {}, self.progress)
        areas = area_tables(dataset, scenes)["areas"]
        return observe(dataset, areas).table

    def _piloted_effect(self, effect: Effect) -> Claim:
        table = self._observations
        effect = effect.spelled_as(table.columns)
        protocol = self.study.protocol
        pilot = estimate(table, effect, protocol.analysis.statistics.confidence, protocol)
        if pilot.reason:
            raise GazelabError(
                f"{pilot.reason} Record a larger pilot, or state --difference and --sd."
            )
        forecast = from_pilot(pilot, self.difference)
        claim = self._piloted(forecast, self._size(forecast, effect, pilot.unit))
        return replace(claim, item=pilot.item_name, groups=_groups(table, effect))

    def _stated_effect(self, effect: Effect, difference: float, spread: Spread) -> Claim:
        planned = planned_observations(self.study)
        if planned.empty:
            raise GazelabError("The protocol plans no trials, so only a pilot can show the design.")
        known = known_columns(self.study, planned)
        effect = effect.spelled_as(known)
        if mistakes := list(effect_mistakes(effect, known)):
            raise GazelabError(" ".join(mistakes))
        design, planned_effect = stand_in(self.study, planned, effect)
        forecast = from_spread(design, planned_effect, difference, spread)
        notes = []
        if None in vars(spread).values():
            notes.append("The spread that you did not divide is divided as is usual.")
        if split := [factor.by for factor in effect.factors if factor.by not in planned]:
            notes.append(f"The levels of {listing(split)} are taken to be equally common.")
        if unmet := effect.where.keys() - planned_effect.where.keys():
            notes.append(f"No trial is taken to be lost to the condition on {listing(unmet)}.")
        size = self._size(forecast, effect, unit_name(design, effect.measure))
        claim = self._stated(forecast, size, *notes)
        item = item_name(effect, measurements(design, planned_effect))
        return replace(claim, item=item, groups=_groups(design, planned_effect))

    def _contrast(self, name: str) -> Claim:
        protocol, column = self.study.protocol, METRICS.index(self.metric)
        kind, metric = AGREEMENT[column]
        of = f"in {'IoU' if metric == 'iou' else metric.upper()} on {kind} maps"
        if self.spread and self.difference:
            scenes = max(len({row["scene"] for row in planned_presentations(protocol)}), 2)
            parts = 0, self.spread.sd**2 / scenes, 0
            forecast = Forecast(abs(self.difference), 1, scenes, *parts, of_heatmaps=True)
            note = "The spread is that of the scenes' own differences, with the viewers you plan."
            return self._stated(forecast, f"{forecast.difference:.3g} {of}", note)
        scores = pilot_scores(self._dataset, protocol.contrasts[name], self.cache, self.progress)
        forecast = from_viewers(scores, column, self.difference)
        if forecast.difference <= 0:
            raise GazelabError(
                f"The pilot's difference {of} is {forecast.difference:.3g}, against the claim. "
                "State the difference to find with --difference."
            )
        claim = self._piloted(forecast, f"{forecast.difference:.3g} {of}")
        grows = "Maps of more viewers agree better, so the difference is carried on to each size."
        one = "This is for one metric. Those on binary maps may take more: see --metric."
        notes = (*claim.notes, *[grows] * (self.difference is None), one)
        return replace(claim, groups=len(protocol.groups), notes=notes)

    def _size(self, forecast: Forecast, effect: Effect, unit: str) -> str:
        if unit == SHARE and forecast.difference > len(effect.factors):
            raise ArgumentError(
                f"{effect.measure} is yes or no, so its difference is a share: write 0.05 for 5 "
                "percentage points."
            )
        size = forecast.difference * (100 if unit == SHARE else 1)
        return f"{float(f'{size:.3g}'):g}{unit_words(unit)[1]} in {effect.measure}"

    def _stated(self, forecast: Forecast, size: str, *notes: str) -> Claim:
        assert self.spread
        basis = f"With a stated standard deviation of {self.spread.sd:g}"
        return Claim("", forecast, 0, 0, f"a difference of {size}", basis, notes=notes)

    def _piloted(self, forecast: Forecast, size: str) -> Claim:
        gaze = self._dataset.gaze
        notes = [_NOT_PEOPLE[gaze]] if gaze != "human" else []
        if forecast.measured_difference:
            notes.append(
                "A pilot's own difference is often far from the true one. It is safer to state the "
                "smallest that would matter, with --difference."
            )
        if forecast.participants < _SMALL_PILOT:
            notes.append("So small a pilot gives only a rough spread. Plan by the range's low end.")
        who = "participant" if gaze == "human" else f"{gaze.upper()} participant"
        basis = f"Going by a pilot of {counted(forecast.participants, who)}"
        whose = "the pilot's" if forecast.measured_difference else "a"
        size = f"{whose} difference of {size}"
        return Claim("", forecast, 0, 0, size, basis, gaze, notes=tuple(notes))


def _groups(table: pd.DataFrame, effect: Effect) -> int:
    return table.loc[cells_of(table, effect) >= 0, "group"].nunique()
