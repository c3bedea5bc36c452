"""A comparison's scores under regrouped viewers and mismatched scenes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.comparisons.sides import MapId, MapPair
from gazelab.analysis.maps.baselines import Baseline, ViewingBias
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.metrics.formulas import AGREEMENT, PREDICTION
from gazelab.analysis.statistics.intervals import defined_mean
from gazelab.analysis.statistics.lattice import (
    Lattice,
    LatticeMaps,
    ModelOnLattice,
    ViewerPool,
    ViewersOnLattice,
)
from gazelab.analysis.statistics.lattice_metrics import lattice_agreement, lattice_prediction
from gazelab.analysis.statistics.permutation_test import BOOTSTRAP_STEP, Draws
from gazelab.geometry import Floats
from gazelab.protocols.schema.analysis import AnalysisSettings

_Score = Callable[[ViewersOnLattice, LatticeMaps], Floats]
_NODES_AT_ONCE = 100_000
_FEW = 40  # Resamples for a mean that is averaged over scenes as well.
_OTHER_SCENES = 19
_GROUP_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)


@dataclass(frozen=True)
class Resampler:
    """Works on sketches. Each result is cached under the maps and draws that it used."""

    settings: AnalysisSettings
    lattice: Lattice
    draws: Draws
    models: Mapping[MapId, Arrays]
    elsewhere: Mapping[tuple[str, str | None], ViewingBias]
    """By modality and task."""
    cache: Cache

    def agreement(self, pair: MapPair) -> Arrays:
        """Rows of `AGREEMENT`: `observed`, `regrouped`, and `bootstrap` (for its spread alone)."""
        return self._resampled(pair, "agreement", lambda: self._agreement, len(AGREEMENT), None)

    def prediction(self, pair: MapPair) -> Arrays:
        """The same with rows of `PREDICTION`."""
        name = "prediction", [each.key for each in self._elsewhere(pair)]
        return self._resampled(pair, name, lambda: self._prediction(pair), len(PREDICTION), _FEW)

    def chance(self, pairs: Sequence[MapPair]) -> Floats:
        """Each scene's part in the mean of `AGREEMENT` and `PREDICTION` between different scenes.

        A scene stands on the first side of some pairs and on the second side of as many.
        """

        recent = lru_cache(_OTHER_SCENES + 2)  # Each scene meets only those that follow it.

        @recent
        def sides(pair: MapPair) -> tuple[ViewersOnLattice, LatticeMaps]:
            first = self._whole(pair.first)
            human = isinstance(pair.second, HumanMap)
            return first, self._whole(pair.second) if human else self._model(pair)  # type: ignore[arg-type]

        def compute() -> Arrays:
            generator = np.random.default_rng(self.settings.statistics.seed)
            # In random order, since neighbours in the list are often frames of one drive.
            order = generator.permutation(len(pairs))
            scores = np.full((2, len(pairs), _OTHER_SCENES, len(AGREEMENT + PREDICTION)), np.nan)
            baselines = recent(self._baselines)
            for place, index in enumerate(order):
                for step in range(1, min(_OTHER_SCENES + 1, len(pairs))):
                    partner = order[(place + step) % len(pairs)]
                    one, other = pairs[index], pairs[partner]
                    a, b = sides(one)[0], sides(other)[1]
                    predicted = _predicted(a, b, baselines(one)[0], baselines(other)[-1])
                    scores[(0, 1), (index, partner), step - 1] = np.hstack(
                        [self._agreement(a, b), predicted]
                    )
            as_first, as_second = defined_mean(scores, 2)
            return {"chance": as_first + as_second - defined_mean(as_second, 0)}

        others = [each.key for each in self._elsewhere(pairs[0])]
        return self._cached(("chance", [pair.keys for pair in pairs], others), compute)["chance"]

    def convergence(self, human: HumanMap) -> Arrays:
        """`sizes`, and the mean of `AGREEMENT` between two separate groups of each size."""
        sizes = [size for size in _GROUP_SIZES if 2 * size <= len(human.participants)]
        ranks = self.draws.ranks(human.participants)[: _FEW // 2]

        def compute() -> Arrays:
            pool = ViewerPool.of([human], self.lattice)
            scores = [
                defined_mean(
                    self._batched(
                        self._agreement, len(AGREEMENT), pool, ranks < size, ranks // size == 1
                    ),
                    0,
                )
                for size in sizes
            ]
            return {"sizes": np.array(sizes), "scores": np.reshape(scores, (-1, len(AGREEMENT)))}

        return self._cached(("convergence", human.key), compute)

    def _resampled(
        self, pair: MapPair, name: Any, scorer: Callable[[], _Score], width: int, most: int | None
    ) -> Arrays:
        humans = [side for side in (pair.first, pair.second) if isinstance(side, HumanMap)]
        viewers = [participant for side in humans for participant in side.participants]
        weights = self.draws.bootstrap(viewers)[: most and 2 * most]

        def compute() -> Arrays:
            pool, score = ViewerPool.of(humans, self.lattice), scorer()
            first = pool.condition[None] == 0
            if len(humans) == 2:
                second: Any = ~first
                drawn: Any = weights * second
                dealt = self.draws.reassigned(viewers, pool.condition)[:most]
            else:
                second = drawn = self._model(pair)
                dealt = self.draws.ranks(viewers)[:_FEW] < len(viewers) // 2
            if score == self._agreement:  # It is symmetric, so a split and its mirror are one.
                dealt = dealt == dealt[:, :1]
            splits, which = np.unique(dealt, axis=0, return_inverse=True)
            return {
                "observed": self._batched(score, width, pool, first, second)[0],
                "bootstrap": self._batched(score, width, pool, weights * first, drawn)
                / BOOTSTRAP_STEP,
                "regrouped": self._batched(score, width, pool, splits, ~splits)[which.ravel()],
            }

        return self._cached((name, pair.keys, weights), compute)

    def _batched(
        self, score: _Score, width: int, pool: ViewerPool, first: NDArray[Any], second: Any
    ) -> Floats:
        """Scores for rows of viewers' weights, NaN where a side has nobody, as in half of one."""
        fixed, rule = isinstance(second, LatticeMaps), self.settings.binarise
        scores = np.full((len(first), width), np.nan, np.float32)
        rows = np.flatnonzero(first.any(1) & (fixed or second.any(1)))
        at_once = max(1, _NODES_AT_ONCE // pool.layers.shape[-1])
        for start in range(0, len(rows), at_once):
            batch = rows[start : start + at_once]
            other = second if fixed else ViewersOnLattice(pool, second[batch], rule)
            scores[batch] = score(ViewersOnLattice(pool, first[batch], rule), other)
        return scores

    def _cached(self, inputs: tuple[Any, ...], compute: Callable[[], Arrays]) -> Arrays:
        settings = self.settings
        chosen = settings.binarise, settings.ssim_window, settings.statistics.resamples
        # A map that no node of the lattice falls on divides by zero, and is NaN like any empty map.
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.cache.get(
                (*inputs, self.lattice, chosen, settings.statistics.seed), compute
            )

    def _whole(self, human: HumanMap) -> ViewersOnLattice:
        everyone = np.ones((1, len(human.participants)))
        return ViewersOnLattice(
            ViewerPool.of([human], self.lattice), everyone, self.settings.binarise
        )

    def _model(self, pair: MapPair) -> LatticeMaps:
        return ModelOnLattice(self.models[pair.second_id])

    def _agreement(self, a: LatticeMaps, b: LatticeMaps) -> Floats:
        return lattice_agreement(a, b, self.settings.ssim_window)

    def _elsewhere(self, pair: MapPair) -> list[ViewingBias]:
        sides = pair.first_id, pair.second_id
        return [self.elsewhere[side.modality, side.task] for side in sides if side.task]

    def _baselines(self, pair: MapPair) -> list[Baseline]:
        return [each.without(pair.scene) for each in self._elsewhere(pair)]

    def _prediction(self, pair: MapPair) -> _Score:
        baselines = self._baselines(pair)
        return lambda a, b: _predicted(a, b, baselines[0], baselines[-1])


def _predicted(a: ViewersOnLattice, b: LatticeMaps, of_a: Baseline, of_b: Baseline) -> Floats:
    """A model predicts the viewers. Two groups of viewers predict each other."""
    scores = lattice_prediction(b, a, of_a)
    return (
        (scores + lattice_prediction(a, b, of_b)) / 2 if isinstance(b, ViewersOnLattice) else scores
    )
