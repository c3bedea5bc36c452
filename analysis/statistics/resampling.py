"""A pair's scores when its viewers count for more or less, or are shuffled between the sides."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import groupby
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import Arrays, Cache, digest
from gazelab.analysis.maps.baselines import ViewingBiases
from gazelab.analysis.maps.human_maps import HumanMap, HumanMaps, only_clips
from gazelab.analysis.metrics.formulas import AGREEMENT, PREDICTION
from gazelab.analysis.statistics.intervals import (
    INFLUENCE_STEP,
    MOST_BOOTSTRAPS,
    Bootstrap,
    defined_mean,
)
from gazelab.analysis.statistics.lattice_agreement import AgreementOnLattice
from gazelab.analysis.statistics.lattice_prediction import PredictionOnLattice
from gazelab.analysis.statistics.map_pairs import MapPair, WindowMean
from gazelab.analysis.statistics.permutation_test import Permutations
from gazelab.analysis.statistics.resampling_lattice import Lattice
from gazelab.geometry import Floats, Indices, Mask
from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.protocols.schema.conditions import Condition, is_of_participant

FEW_RESAMPLES = 40
"""Enough for a mean that is averaged over scenes as well."""
ENOUGH_SCORES = 4000
"""For a mean over scenes and shuffles. Past it, the scenes share out the shuffles."""
_NODES_AT_ONCE = 100_000
_BASELINES_HELD = 1000

Scorer = AgreementOnLattice | PredictionOnLattice


def most_bootstraps(of_clips: bool) -> int:
    """A study of clips alone has fewer, since each is kept for every window."""
    return 2 * FEW_RESAMPLES if of_clips else MOST_BOOTSTRAPS


class Resampled(NamedTuple):
    """One pair's scores of one family of metrics, which are the last axis of each array."""

    observed: Floats
    """For each of its parts, as are the next two."""
    ceiling: Floats
    bootstrap: Callable[[int], Floats]
    """Gives each resample's change of the score."""
    regrouped: Floats
    """For each shuffle, over all the parts. It is whole only where a test needs it."""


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
    ceiling: Floats
    bootstrap: Floats
    """For its spread alone."""

    @property
    def has_model(self) -> bool:
        return self.pairs[0].has_model

    @property
    def participants(self) -> set[str]:
        return {name for pair in self.pairs for name in pair.viewers}

    def where_defined(self, values: Floats) -> Floats:
        return np.where(np.isfinite(self.exact), values, np.nan)


class _Shuffles(NamedTuple):
    """Who is on the first side. Few viewers allow few splits, so each is scored only once."""

    splits: Mask
    which: Indices
    """The split of each resample."""
    key: str

    @classmethod
    def of(cls, first: Mask) -> "_Shuffles":
        rows = np.ascontiguousarray(first).view(f"V{first.shape[1]}").ravel()
        _, places, which = np.unique(rows, return_index=True, return_inverse=True)
        return cls(first[places], which, digest(first))


class Resampler:
    """Works on the lattice. Each result is cached under the maps and shuffles that it used."""

    def __init__(
        self,
        settings: AnalysisSettings,
        groups: Mapping[str, str],
        humans: HumanMaps,
        pairs: Sequence[MapPair],
        lattice: Lattice,
        model: Callable[[MapPair], Arrays],
        biases: ViewingBiases,
        results: Cache,
    ) -> None:
        """`groups` gives each participant's group, and `model` a part's model on the lattice."""
        self.settings, self.lattice, self.humans = settings, lattice, humans
        self.model, self.biases, self._cache, self._groups = model, biases, results, groups
        resamples, seed = settings.statistics.resamples, settings.statistics.seed
        self.bootstrap = Bootstrap(
            groups, min(resamples, most_bootstraps(only_clips(humans))), seed
        )
        self.permutations = Permutations(groups, resamples, seed)
        self.baseline = lru_cache(_BASELINES_HELD)(lambda side, scene: biases[side].without(scene))
        self._relabelled, self._shuffled = cache(self._relabel), cache(self._shuffle)
        self._turns = {
            (pair.comparison, pair.scene): turn
            for own in (list(own) for _, own in groupby(pairs, lambda pair: pair.comparison))
            for pair, turn in zip(own, turns(len(own), min(resamples, FEW_RESAMPLES)), strict=True)
        }
        self._halves: dict[tuple[object, ...], Floats] = {}
        self._chosen = digest(lattice, settings.binarise, settings.ssim_window, resamples, seed)

    def resample(self, pairs: Sequence[MapPair]) -> list[tuple[Resampled, Resampled]]:
        """`AGREEMENT` and `PREDICTION` for each of one scene's pairs, which share some work."""
        scene, recent = pairs[0].scene, lru_cache(2)
        agreeing = recent(lambda *humans: AgreementOnLattice(humans, self.lattice, self.settings))

        @recent
        def predicting(sides: Sequence[Condition], *humans: HumanMap) -> Scorer:
            return PredictionOnLattice(
                humans, self.lattice, [self.baseline(s, scene) for s in sides]
            )

        def both(pair: MapPair) -> tuple[Resampled, Resampled]:
            symmetric, few = zip(*map(self._shuffles, pair.parts), strict=True)
            sides = tuple(pair.conditions)
            agreement = (agreeing(*part.humans) for part in pair.parts)
            prediction = (predicting(sides, *part.humans) for part in pair.parts)
            of_fixations = PREDICTION, scene, *(self.biases[side].key for side in sides)
            return (
                self._resampled(pair, AGREEMENT, symmetric, agreement),
                self._resampled(pair, of_fixations, few, prediction),
            )

        return list(map(both, pairs))

    def cached(self, inputs: tuple[Any, ...], compute: Callable[[], Arrays]) -> Arrays:
        # A map that no node of the lattice falls on divides by zero, and is NaN like any empty map.
        with np.errstate(invalid="ignore", divide="ignore"):
            return self._cache.get((*inputs, self._chosen), compute)

    def _resampled(
        self,
        pair: MapPair,
        family: tuple[object, ...],
        shuffles: Sequence[_Shuffles],
        scorers: Iterator[Scorer],
    ) -> Resampled:
        """`family` names the scores, and whatever they depend on besides the maps."""

        def compute() -> Arrays:
            observed, influence, ceiling, regrouped = [], [], [], WindowMean()
            for part, shuffled, scorer in zip(pair.parts, shuffles, scorers, strict=True):
                scores = influences(part, scorer, self.model)
                observed.append(scores[0])
                influence.append(scores[1:])
                found = self._regrouped(part, family, shuffled, scorer)
                found = np.where(np.isfinite(scores[0]), found, np.nan)  # As with an empty model.
                ceiling.append(defined_mean(found, 0))
                regrouped.add(found if family == AGREEMENT else found[:0])
            arrays = observed, np.concatenate(influence), ceiling, regrouped.value
            names = "observed", "influence", "ceiling", "regrouped"
            return {n: np.asarray(each, np.float32) for n, each in zip(names, arrays, strict=True)}

        keys = [(part.keys, each.key) for part, each in zip(pair.parts, shuffles, strict=True)]
        found = self.cached((family, keys), compute)
        ends = np.cumsum([len(part.viewers) for part in pair.parts])
        by_part = np.split(found["influence"], ends[:-1])

        def bootstrap(part: int) -> Floats:
            """A viewer's draws are the same in every window, so windows never count as samples."""
            return self.bootstrap.changes(pair.parts[part].viewers_by_side, by_part[part])

        return Resampled(found["observed"], found["ceiling"], bootstrap, found["regrouped"])

    def _regrouped(
        self, part: MapPair, family: tuple[object, ...], shuffled: _Shuffles, scorer: Scorer
    ) -> Floats:
        """The scores under each shuffle or, against a model, only their mean."""

        def scores() -> Floats:
            return between(scorer, shuffled.splits, ~shuffled.splits)[shuffled.which]

        if not part.has_model:
            return scores()
        # No model takes part in a shuffle, so all that meet these viewers share the result.
        if (key := (family, part.first.key, shuffled.key)) not in self._halves:
            self._halves[key] = defined_mean(scores(), 0)[None]
        return self._halves[key]

    def _shuffles(self, part: MapPair) -> tuple[_Shuffles, _Shuffles]:
        """For the metrics of agreement, and for the scores on fixations."""
        turn, size = self._turns[part.comparison, part.scene], len(part.first.participants)
        return self._shuffled(tuple(part.viewers), size, turn, *part.conditions)

    def _shuffle(
        self,
        viewers: Sequence[str],
        size: int,
        turn: tuple[int, ...],
        a: Condition,
        b: Condition | None = None,
    ) -> tuple[_Shuffles, _Shuffles]:
        """`size` viewers are of `a`. With no second condition, they are split into halves."""
        if b is None:
            first = self.permutations.ranks(viewers, FEW_RESAMPLES) < size // 2
        elif all(map(is_of_participant, a.differs_in(b))):
            sides = self._relabelled(a, b)
            # If one side loses more trials or responds sooner, it has fewer viewers here, and
            # uneven sides agree less than even ones do.
            first = np.column_stack([sides[name] for name in viewers])
            first = self.permutations.resized(viewers, first, size)
        else:
            first = self.permutations.reassigned(viewers, np.arange(len(viewers)) >= size)
        few = first[list(turn)]
        first = few if b is None else first  # Only the test needs them all.
        # Agreement is symmetric, so a split and its mirror image are one.
        return _Shuffles.of(first == first[:, :1]), _Shuffles.of(few)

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


def turns(scenes: int, shuffles: int, enough: float = ENOUGH_SCORES) -> list[tuple[int, ...]]:
    """The shuffles that each scene is scored under, so that all together have `enough` scores.

    >>> sorted(turns(3, 4, enough=6)), turns(2, 2, enough=6)
    ([(0, 1), (0, 1), (2, 3)], [(0, 1), (0, 1)])
    """
    each = min(shuffles, ceil(enough / max(scenes, 1)))
    # Not in the list's order, in which every other scene may be of one kind.
    places = np.random.default_rng(0).permutation(scenes).tolist()
    return [tuple(sorted((at * each + n) % shuffles for n in range(each))) for at in places]


def between(scorer: Scorer, first: NDArray[Any], second: NDArray[Any]) -> Floats:
    """Scores for rows of viewers' weights, NaN where a side has nobody, as in half of one."""
    scores = _in_batches(scorer.between, scorer.nodes, first, second)
    return np.where(first.any(1, keepdims=True) & second.any(1, keepdims=True), scores, np.nan)


def weighted(
    part: MapPair, scorer: Scorer, weights: NDArray[Any], model: Callable[[MapPair], Arrays]
) -> Floats:
    """The scores of a pair's real sides, for rows of weights of its viewers."""
    if part.has_model:
        return _in_batches(partial(scorer.with_model, model=model(part)), scorer.nodes, weights)
    is_first = np.arange(weights.shape[1]) < len(part.first.participants)
    return between(scorer, weights * is_first, weights * ~is_first)


def influences(part: MapPair, scorer: Scorer, model: Callable[[MapPair], Arrays]) -> Floats:
    """The pair's scores, and then for each viewer how they change if that one counts for more."""
    count = len(part.viewers)
    scores = weighted(part, scorer, 1 + INFLUENCE_STEP * np.eye(count + 1, count, -1), model)
    scores[1:] -= scores[0]
    return scores


def _in_batches(score: Callable[..., Floats], nodes: int, *weights: NDArray[Any]) -> Floats:
    batches = -(-len(weights[0]) * nodes // _NODES_AT_ONCE)
    return np.concatenate(list(map(score, *(np.array_split(each, batches) for each in weights))))
