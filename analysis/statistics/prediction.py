"""How well one side of a comparison predicts the other side's fixations."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gazelab.analysis import metrics
from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import flat_pixels, moved
from gazelab.analysis.maps.grids import GridMap, fitted
from gazelab.analysis.maps.heatmaps import Map, heatmap
from gazelab.analysis.maps.viewings import Viewing
from gazelab.analysis.metrics.prediction import judd_area, kl_sum, share_below
from gazelab.analysis.metrics.prepared import PreparedMap
from gazelab.analysis.statistics.sketches import Lattice, MixedSketch, Sketch
from gazelab.geometry import Floats

PREDICTION = tuple(("fixations", name) for name in ("nss", "auc_judd", "sauc", "kl", "ig"))
"""The order of the scores of a prediction."""
UNIFORM_SHARE = 0.01
"""Mixed into a map for KL and information gain, where one fixation on a zero would decide all."""
_BASELINE_SIGMA_SHARE = 0.1
_SKETCHED_OTHERS = 300


class Elsewhere:
    """Where a condition's viewers looked in all of its scenes: their centre bias."""

    def __init__(self, viewings: Mapping[str, Viewing], lattice: Lattice) -> None:
        self.key = digest(lattice, [(scene, viewing.key) for scene, viewing in viewings.items()])
        self._lattice = lattice
        points = [np.array(viewing.points_in(lattice)) for viewing in viewings.values()]
        self._scene = np.repeat(list(viewings), [each.shape[1] for each in points])
        self._points = np.hstack(points)
        self._blurred = self._blur(self._points)

    def without(self, scene: str) -> "Baseline":
        own = self._scene == scene
        if own.all():
            return Baseline(np.empty((2, 0)), np.full(self._lattice, np.nan, np.float32))
        blurred = np.maximum(self._blurred - self._blur(self._points[:, own]), 0)
        return Baseline(self._points[:, ~own], _mixed(blurred / blurred.mean()))

    def _blur(self, points: Floats) -> Map:
        rows, columns = self._lattice
        sigma_px = _BASELINE_SIGMA_SHARE * rows, _BASELINE_SIGMA_SHARE * columns
        return heatmap(points[0], points[1], shape=self._lattice, sigma_px=sigma_px)


@dataclass(frozen=True, eq=False)
class Baseline:
    """The fixations on the other scenes, in the lattice's pixels, and their density on it."""

    points: Floats
    density: Floats


def _mixed(values: Floats, mean: float = 1) -> Floats:
    mixed = values * ((1 - UNIFORM_SHARE) / mean)
    mixed += UNIFORM_SHARE
    return mixed


def exact_prediction(
    saliency: GridMap, truth: GridMap, viewing: Viewing, baseline: Baseline
) -> Floats:
    """`PREDICTION` on the scene's grid, as the functions in `metrics` give it."""
    whole, grid = saliency.compact, saliency.grid
    nss = auc = shuffled = gain = np.nan
    if whole.is_empty:
        return np.full(len(PREDICTION), np.nan)
    pixels, flat = flat_pixels(viewing.x_px, viewing.y_px, grid), saliency.pixels.ravel()
    fixated = flat[pixels].astype(float)
    if not whole.is_constant:
        nss = (fixated.mean() - whole.mean) / whole.deviation
        auc = judd_area(whole, fixated, np.sort(flat[np.unique(pixels)]), flat.size / whole.size)
    if baseline.points.size:
        if not whole.is_constant:
            x, y = baseline.points
            others = flat[flat_pixels(*moved(x, y, baseline.density.shape, grid), grid)]
            shuffled = share_below(fixated, np.sort(others)).mean()
        expected = fitted(baseline.density, grid).ravel()[pixels]
        gain = np.log2(_mixed(fixated, whole.mean) / expected).mean()
    predicted, seen = saliency.alike(truth)
    mixed = PreparedMap(_mixed(predicted.peak_one, predicted.mean / predicted.peak))
    return np.array([nss, auc, shuffled, metrics.kl(mixed, seen), gain])


def sketched_prediction(saliency: Sketch, truth: MixedSketch, baseline: Baseline) -> Floats:
    """A row of `PREDICTION` for each pair of maps, with fixations at their nearest nodes."""
    weights = truth.weights[:, truth.pool.fixation_viewer]
    counted = weights.any(0)
    weights, nodes = weights[:, counted], truth.pool.fixation_node[counted]
    weights /= weights.sum(-1, keepdims=True)
    step = max(1, baseline.points.shape[1] // _SKETCHED_OTHERS)
    x, y = baseline.points[:, ::step]
    others = flat_pixels(x, y, baseline.density.shape)
    fixated, mixed, size = (
        saliency.values[:, nodes],
        _mixed(saliency.density),
        truth.values.shape[1],
    )

    def area_under_curve(negatives: Floats) -> Floats:
        if not negatives.size:
            return np.full(len(weights), np.nan)
        return np.asarray(np.vecdot(weights, list(map(share_below, fixated, np.sort(negatives)))))

    return np.column_stack(
        [
            np.vecdot(weights, saliency.standardised[:, nodes]),
            area_under_curve(saliency.values),
            area_under_curve(saliency.values[:, others]),
            kl_sum(mixed, truth.density, size) / size,
            np.vecdot(weights, np.log2(mixed[:, nodes] / baseline.density.ravel()[nodes])),
        ]
    )
