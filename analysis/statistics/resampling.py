"""A pair's scores when its viewers are drawn again, or are dealt to other sides."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import Arrays, Cache, digest
from gazelab.analysis.maps.baselines import Baseline, ViewingBiases
from gazelab.analysis.maps.human_maps import HumanMaps, only_clips
from gazelab.analysis.metrics.formulas import AGREEMENT, PREDICTION
from gazelab.analysis.statistics.intervals import (
    BOOTSTRAP_STEP,
    MOST_BOOTSTRAPS,
    Bootstrap,
    defined_mean,
)
from gazelab.analysis.statistics.lattice_metrics import lattice_agreement, mutual_prediction
from gazelab.analysis.statistics.map_pairs import MapPair, WindowMean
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


def most_bootstraps(of_clips: bool) -> int:
    """A study of clips alone has fewer, since each is scored in every window."""
    return 2 * FEW_RESAMPLES if of_clips else MOST_BOOTSTRAPS


class MetricFamily(NamedTuple):
    """`AGREEMENT` or `PREDICTION`, and a function that gives a row of it for each pair of maps."""

    names: Sequence[tuple[str, str]]
    score: Callable[[ViewersOnLattice, LatticeMaps], Floats]


@dataclass(frozen=True)
class ResampledScores:
    """One comparison's scores of one family of metrics, a row for each scene.

    Over time, the rows are the scenes' windows that begin at one moment.
    """

    names: Sequence[tuple[str, str]]
    pairs: Sequence[MapPair]
    exact: Floats
    """On the grid. The others are on the lattice."""
    chance: Floats
    chance_moments: Floats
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
        models: Callable[[MapPair], Arrays],
        biases: ViewingBiases,
        results: Cache,
    ) -> None:
        """`groups` gives each participant's group, and `models` a part's model on the lattice."""
        self.settings, self.lattice = settings, lattice
        self._models, self._biases, self._cache = models, biases, results
        self._groups, self.humans, self._relabelled = groups, humans, cache(self._relabel)
        resamples, seed = settings.statistics.resamples, settings.statistics.seed
        self.bootstrap = Bootstrap(
            groups, min(resamples, most_bootstraps(only_clips(humans))), seed
        )
        self.permutations = Permutations(groups, resamples, seed)
        self._regrouped: dict[tuple[object, ...], Floats] = {}
        window = settings.ssim_window
        self.agreement = MetricFamily(AGREEMENT, lambda a, b: lattice_agreement(a, b, window))

    def resample(self, pair: MapPair) -> tuple[Arrays, Arrays]:
        """`observed`, `bootstrap` and `regrouped`, of `AGREEMENT` and of `PREDICTION`.

        They are means over the pair's parts. A clip has them in brief for each window too, under
        the same names after `window_`.
        """
        draws = [digest(*self._draws(part)) for part in pair.parts]
        pool = lru_cache(1)(lambda part: ViewerPool.of(part.humans, self.lattice))

        def agreement() -> Iterator[Arrays]:
            for part in pair.parts:
                weights, dealt = self._draws(part)
                # It is symmetric, so a split and its mirror image need to be scored only once.
                yield self._scores(part, self.agreement, pool(part), weights, dealt == dealt[:, :1])

        def prediction() -> Iterator[Arrays]:
            baselines, few = self.baselines(pair), FEW_RESAMPLES
            family = MetricFamily(
                PREDICTION, lambda a, b: mutual_prediction(a, b, baselines[0], baselines[-1])
            )
            for part in pair.parts:
                weights, dealt = self._draws(part)
                yield self._scores(part, family, pool(part), weights[: 2 * few], dealt[:few])

        inputs = [part.keys for part in pair.parts], pair.is_of_clips, draws
        return (
            self.cached(("agreement", *inputs), lambda: _joined(pair, agreement())),
            self.cached(
                ("prediction", self.bias_keys(pair), *inputs), lambda: _joined(pair, prediction())
            ),
        )

    def _draws(self, part: MapPair) -> tuple[Floats, Mask]:
        """A viewer's lots are the same in every window, so windows never count as samples."""
        return self.bootstrap.weights(part.viewers), self._dealt(part)

    def _dealt(self, pair: MapPair) -> Mask:
        """Who is on the first side in each resample. Against a model, it is half of the viewers."""
        if pair.has_model:
            return self.permutations.ranks(pair.viewers)[:FEW_RESAMPLES] < len(pair.viewers) // 2
        a, b = pair.conditions
        sizes = [len(human.participants) for human in pair.humans]
        if all(map(is_of_participant, a.differs_in(b))):
            dealt = self._relabelled(a, b)
            first = np.column_stack([dealt[name] for name in pair.viewers])
            # If one side loses more trials or responds sooner, it has fewer viewers here, and
            # uneven sides agree less than even ones do.
            return self.permutations.resized(pair.viewers, first, sizes[0])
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
        first, model = pool.condition[None] == 0, self.model(pair) if pair.has_model else None

        def weighted(by: NDArray[Any]) -> Floats:
            return self.scored(family, pool, by * first, model or by * ~first)

        # No model takes part in dealing the viewers, so every model of theirs shares the result.
        key = family.names, pair.scene, pair.window, *pair.conditions
        if (regrouped := self._regrouped.get(key)) is None:
            splits, which = np.unique(dealt, axis=0, return_inverse=True)
            regrouped = self.scored(family, pool, splits, ~splits)[which.ravel()]
            if model:
                self._regrouped[key] = regrouped
        return {
            "observed": weighted(np.ones_like(first))[0],
            "bootstrap": weighted(weights) / BOOTSTRAP_STEP,
            "regrouped": regrouped,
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
        return ModelOnLattice(self._models(pair))

    def baselines(self, pair: MapPair) -> list[Baseline]:
        return [self._biases[condition].without(pair.scene) for condition in pair.conditions]

    def bias_keys(self, pair: MapPair) -> list[str]:
        return [self._biases[condition].key for condition in pair.conditions]


def _joined(pair: MapPair, of_parts: Iterator[Arrays]) -> Arrays:
    """What `Resampler.resample` gives. No more than one window's resamples are held whole."""
    if not pair.is_of_clips:
        return next(of_parts)
    means: dict[str, WindowMean] = defaultdict(WindowMean)
    brief: dict[str, list[Floats]] = defaultdict(list)
    for arrays in of_parts:
        for name, scores in arrays.items():  # A window with an empty map has no part in any.
            means[name].add(np.where(np.isfinite(arrays["observed"]), scores, np.nan))
        brief["window_observed"].append(arrays["observed"])
        brief["window_bootstrap"].append(arrays["bootstrap"][:FEW_RESAMPLES].copy())
        brief["window_regrouped"].append(defined_mean(arrays["regrouped"], 0)[None])
    found = {name: mean.value for name, mean in means.items()} | brief
    return {name: np.asarray(values, np.float32) for name, values in found.items()}
