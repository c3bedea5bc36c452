"""What a prediction of fixations must beat: where the same viewers looked in other scenes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise, starmap

import numpy as np

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import Map, flat_pixels, moved
from gazelab.analysis.maps.heatmaps import heatmap
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.threads import cached_property
from gazelab.geometry import Floats, Indices
from gazelab.protocols.schema.conditions import Condition

UNIFORM_SHARE = 0.01
"""Mixed into a map for KL and information gain, where one fixation on a zero would decide all."""
_BASELINE_SIGMA_SHARE = 0.1
_MOST_OF_A_CLIP = 120  # Of its points, so that a long clip has no more say.
_SAMPLE_POINTS = 300
_MOST_POINTS = 100_000  # A sample of so many gives a shuffled AUC to about 0.001.


class ViewingBias:
    """Where a condition's viewers looked in all of its scenes: their centre bias."""

    def __init__(self, human_maps: Mapping[str, HumanMap], lattice: tuple[int, int]) -> None:
        self.key = digest(lattice, [(scene, human.key) for scene, human in human_maps.items()])
        self._lattice = lattice
        self._own = {scene: _thinned(human, lattice) for scene, human in human_maps.items()}
        every = np.hstack(list(self._own.values()))
        self._blurred = self._blur(every)
        kept = np.sort(np.random.default_rng(0).permutation(every.shape[1])[:_MOST_POINTS])
        edges = np.searchsorted(kept, np.cumsum([0, *(own.shape[1] for own in self._own.values())]))
        self._spans = dict(zip(self._own, starmap(slice, pairwise(edges)), strict=True))
        self.points = every[:, kept]
        self.pixels_on = lru_cache(4)(partial(_pixels_on, self.points, lattice))

    def without(self, scene: str) -> "Baseline":
        if len(self._own) == 1:
            return Baseline(self, self._spans[scene], np.full(self._lattice, np.nan, np.float32))
        blurred = np.maximum(self._blurred - self._blur(self._own[scene]), 0)
        return Baseline(self, self._spans[scene], with_uniform(blurred / blurred.mean()))

    def _blur(self, points: Floats) -> Map:
        rows, columns = self._lattice
        sigma_px = _BASELINE_SIGMA_SHARE * rows, _BASELINE_SIGMA_SHARE * columns
        return heatmap(points[0], points[1], shape=self._lattice, sigma_px=sigma_px)


def _pixels_on(points: Floats, lattice: tuple[int, int], grid: tuple[int, int]) -> Indices:
    x, y = moved(points[0], points[1], lattice, grid)
    return flat_pixels(x.clip(0, grid[1] - 1), y.clip(0, grid[0] - 1), grid)


def _thinned(human: HumanMap, lattice: tuple[int, int]) -> Floats:
    points = np.array(human.points_in(lattice))
    if human.windows is None or points.shape[1] <= _MOST_OF_A_CLIP:
        return points
    # At random, since every nth point could be the same moment of each viewer.
    return np.random.default_rng(0).choice(points, _MOST_OF_A_CLIP, replace=False, axis=1)


ViewingBiases = Mapping[Condition, ViewingBias]


@dataclass(frozen=True, eq=False)
class Baseline:
    """The fixations on the other scenes, and their density on the lattice."""

    bias: ViewingBias
    own: slice
    """The scene's part of the bias's points."""
    density: Floats

    @cached_property
    def sample(self) -> Floats:
        """A few hundred of them in the lattice's pixels, evenly spread over the scenes."""
        skipped = self.own.stop - self.own.start
        count = self.bias.points.shape[1] - skipped
        places = np.arange(0, count, max(1, count // _SAMPLE_POINTS))
        return self.bias.points[:, places + skipped * (places >= self.own.start)]

    def values_in(self, pixels: Floats) -> Floats:
        """A map's value at each of the fixations."""
        return np.delete(pixels.take(self.bias.pixels_on(pixels.shape)), self.own)


def with_uniform(values: Floats, mean: float = 1) -> Floats:
    """A map of this mean as a density with a mean of 1 that is nowhere zero."""
    mixed = values * ((1 - UNIFORM_SHARE) / mean)
    mixed += UNIFORM_SHARE
    return mixed
