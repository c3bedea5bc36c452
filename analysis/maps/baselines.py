"""What a prediction of fixations must beat: where the same viewers looked in other scenes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.maps.heatmaps import heatmap
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.geometry import Floats
from gazelab.protocols.schema.conditions import Condition

UNIFORM_SHARE = 0.01
"""Mixed into a map for KL and information gain, where one fixation on a zero would decide all."""
_BASELINE_SIGMA_SHARE = 0.1
_MOST_OF_A_CLIP = 120  # Of its points, so that a long clip has no more say.


class ViewingBias:
    """Where a condition's viewers looked in all of its scenes: their centre bias."""

    def __init__(self, human_maps: Mapping[str, HumanMap], lattice: tuple[int, int]) -> None:
        self.key = digest(lattice, [(scene, human.key) for scene, human in human_maps.items()])
        self._lattice = lattice
        points = [_thinned(human, lattice) for human in human_maps.values()]
        self._scene = np.repeat(list(human_maps), [each.shape[1] for each in points])
        self._points = np.hstack(points)
        self._blurred = self._blur(self._points)

    def without(self, scene: str) -> "Baseline":
        own = self._scene == scene
        if own.all():
            return Baseline(np.empty((2, 0)), np.full(self._lattice, np.nan, np.float32))
        blurred = np.maximum(self._blurred - self._blur(self._points[:, own]), 0)
        return Baseline(self._points[:, ~own], with_uniform(blurred / blurred.mean()))

    def _blur(self, points: Floats) -> Map:
        rows, columns = self._lattice
        sigma_px = _BASELINE_SIGMA_SHARE * rows, _BASELINE_SIGMA_SHARE * columns
        return heatmap(points[0], points[1], shape=self._lattice, sigma_px=sigma_px)


def _thinned(human: HumanMap, lattice: tuple[int, int]) -> Floats:
    points = np.array(human.points_in(lattice))
    if human.windows is None or points.shape[1] <= _MOST_OF_A_CLIP:
        return points
    # At random, since every nth point could be the same moment of each viewer.
    return np.random.default_rng(0).choice(points, _MOST_OF_A_CLIP, replace=False, axis=1)


ViewingBiases = Mapping[Condition, ViewingBias]


@dataclass(frozen=True, eq=False)
class Baseline:
    """The fixations on the other scenes, in the lattice's pixels, and their density on it."""

    points: Floats
    density: Floats


def with_uniform(values: Floats, mean: float = 1) -> Floats:
    """A map of this mean as a density with a mean of 1 that is nowhere zero."""
    mixed = values * ((1 - UNIFORM_SHARE) / mean)
    mixed += UNIFORM_SHARE
    return mixed
