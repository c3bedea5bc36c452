"""A pair's scores when its viewers are drawn again, or are dealt to other sides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.maps.baselines import Baseline, ViewingBiases
from gazelab.analysis.maps.human_maps import HumanMaps
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.metrics.formulas import AGREEMENT, PREDICTION
from gazelab.analysis.statistics.intervals import BOOTSTRAP_STEP, Bootstrap
from gazelab.analysis.statistics.lattice_metrics import lattice_agreement, mutual_prediction
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.analysis.statistics.permutation_test import Permutations
from gazelab.analysis.statistics.resampling_lattice import (
    Lattice,
    LatticeMaps,
    ModelOnLattice,
    ViewerPool,
    ViewersOnLattice,
)
from gazelab.geometry import Floats, Mask
from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.protocols.schema.conditions import Condition, is_of_participant

FEW_RESAMPLES = 40
"""Enough for a mean that is averaged over scenes as well."""
_NODES_AT_ONCE = 100_000


class MetricFamily(NamedTuple):
    """`AGREEMENT` or `PREDICTION`, and a function that gives a row of it for each pair of maps."""

    names: Sequence[tuple[str, str]]
    score: Callable[[ViewersOnLattice, LatticeMaps], Floats]


@dataclass(frozen=True)
class ResampledScores:
    """One comparison's scores of one family of metrics, a row for each scene."""

    names: Sequence[tuple[str, str]]
    pairs: Sequence[MapPair]
    exact: Floats
    """On the grid. The others are on the lattice."""
    chance: Floats
    observed: Floats
    bootstrap: Floats
    """For its spread alone."""
    regrouped: Floats

    @property
    def has_model(self) -> bool:
        return self.pairs[0].has_model

    @property
    def participants(self) -> set[str]:
        return {name for pair in self.pairs for name in pair.viewers}

    def where_defined(self, values: Floats) -> Floats:
        return np.where(np.isfinite(self.exact), values, np.nan)


class Resampler:
    """Works on the lattice. Each result is cached under the maps and draws that it used."""

    def __init__(
        self,
        settings: AnalysisSettings,
        groups: Mapping[str, str],
        humans: HumanMaps,
        lattice: Lattice,
        models: Mapping[MapId, Arrays],
        biases: ViewingBiases,
        results: Cache,
    ) -> None:
        """`groups` gives each participant's group, and `models` their maps on the lattice."""
        self.settings, self.lattice = settings, lattice
        self._models, self._biases, self._cache = models, biases, results
        self._groups, self.humans, self._relabelled = groups, humans, cache(self._relabel)
        resamples, seed = settings.statistics.resamples, settings.statistics.seed
        self._bootstrap = Bootstrap(groups, resamples, seed)
        self.permutations = Permutations(groups, resamples, seed)
        self._regrouped: dict[tuple[object, ...], Floats] = {}
        window = settings.ssim_window
        self.agreement = MetricFamily(AGREEMENT, lambda a, b: lattice_agreement(a, b, window))

    def resample(self, pair: MapPair) -> tuple[Arrays, Arrays]:
        """`observed`, `bootstrap` and `regrouped`, of `AGREEMENT` and of `PREDICTION`."""
        weights, dealt = self._bootstrap.weights(pair.viewers), self._dealt(pair)
        pool = cache(lambda: ViewerPool.of(pair.humans, self.lattice))

        def agreement() -> Arrays:
            # It is symmetric, so a split and its mirror image need to be scored only once.
            return self._scores(pair, self.agreement, pool(), weights, dealt == dealt[:, :1])

        def prediction() -> Arrays:
            baselines = self.baselines(pair)
            family = MetricFamily(
                PREDICTION, lambda a, b: mutual_prediction(a, b, baselines[0], baselines[-1])
            )
            few = FEW_RESAMPLES
            return self._scores(pair, family, pool(), weights[: 2 * few], dealt[:few])

        inputs = pair.keys, weights, dealt
        return (
            self.cached(("agreement", *inputs), agreement),
            self.cached(("prediction", self.bias_keys(pair), *inputs), prediction),
        )

    def _dealt(self, pair: MapPair) -> Mask:
        """Who is on the first side in each resample. Against a model, it is half of the viewers."""
        if pair.has_model:
            return self.permutations.ranks(pair.viewers)[:FEW_RESAMPLES] < len(pair.viewers) // 2
        a, b = pair.conditions
        if all(map(is_of_participant, a.differs_in(b))):
            dealt = self._relabelled(a, b)
            return np.column_stack([dealt[name] for name in pair.viewers])
        sizes = [len(human.participants) for human in pair.humans]
        return self.permutations.reassigned(pair.viewers, np.repeat([0, 1], sizes))

    def _relabel(self, a: Condition, b: Condition) -> dict[str, Mask]:
        is_first = {
            name: side == a
            for side in (a, b)
            for human in self.humans[side].values()
            for name in human.participants
        }
        # Groups see different scenes, so trading within them keeps the sizes of each scene's sides.
        strata = {} if "group" in a.differs_in(b) else self._groups
        return self.permutations.relabelled(is_first, strata)

    def _scores(
        self, pair: MapPair, family: MetricFamily, pool: ViewerPool, weights: Floats, dealt: Mask
    ) -> Arrays:
        first = pool.condition[None] == 0

        def weighted(by: NDArray[Any]) -> Floats:
            second = self.model(pair) if pair.has_model else by * ~first
            return self.scored(family, pool, by * first, second)

        # No model takes part in dealing the viewers, so every model of theirs shares the result.
        key = family.names, pair.scene, *pair.conditions
        if key not in self._regrouped:
            splits, which = np.unique(dealt, axis=0, return_inverse=True)
            self._regrouped[key] = self.scored(family, pool, splits, ~splits)[which.ravel()]
        return {
            "observed": weighted(np.ones_like(first))[0],
            "bootstrap": weighted(weights) / BOOTSTRAP_STEP,
            "regrouped": self._regrouped[key],
        }

    def scored(
        self,
        family: MetricFamily,
        pool: ViewerPool,
        first: NDArray[Any],
        second: NDArray[Any] | LatticeMaps,
    ) -> Floats:
        """Scores for rows of viewers' weights, NaN where a side has nobody, as in half of one."""
        rule = self.settings.binarise
        scores = np.full((len(first), len(family.names)), np.nan, np.float32)
        rows = np.flatnonzero(first.any(1) & (isinstance(second, LatticeMaps) or second.any(1)))
        at_once = max(1, _NODES_AT_ONCE // pool.layers.shape[-1])
        for start in range(0, len(rows), at_once):
            batch = rows[start : start + at_once]
            other = (
                second
                if isinstance(second, LatticeMaps)
                else ViewersOnLattice(pool, second[batch], rule)
            )
            scores[batch] = family.score(ViewersOnLattice(pool, first[batch], rule), other)
        return scores

    def cached(self, inputs: tuple[Any, ...], compute: Callable[[], Arrays]) -> Arrays:
        settings, statistics = self.settings, self.settings.statistics
        chosen = settings.binarise, settings.ssim_window, statistics.resamples, statistics.seed
        # A map that no node of the lattice falls on divides by zero, and is NaN like any empty map.
        with np.errstate(invalid="ignore", divide="ignore"):
            return self._cache.get((*inputs, self.lattice, chosen), compute)

    def model(self, pair: MapPair) -> LatticeMaps:
        return ModelOnLattice(self._models[pair.ids[1]])

    def baselines(self, pair: MapPair) -> list[Baseline]:
        return [self._biases[condition].without(pair.scene) for condition in pair.conditions]

    def bias_keys(self, pair: MapPair) -> list[str]:
        return [self._biases[condition].key for condition in pair.conditions]
