"""The metrics of agreement on the lattice, for many pairs of maps at once."""

from collections.abc import Sequence
from functools import cache, partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import Arrays
from gazelab.analysis.maps.binary import levels
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.metrics import formulas
from gazelab.analysis.metrics.formulas import AGREEMENT, WINDOW_SIGMA_PX
from gazelab.analysis.statistics.resampling_lattice import (
    Lattice,
    densities,
    deviations,
    viewer_maps_and_slopes,
)
from gazelab.geometry import Floats
from gazelab.protocols.schema.analysis import AnalysisSettings

_NOTICED_SHARE = 0.001
_REACH_PX = 3.1 * WINDOW_SIGMA_PX
"""SSIM falls to nearly 0 once that share of its window is over an edge, which is this far away."""
_EDGE_SHARE = 0.5
"""Of the step between coarse nodes: the width over which a mask fades. On fine ones it is sharp."""


class LatticeMaps(NamedTuple):
    """Each array has a row for each map. All but the first three have a column for each node."""

    mean: Floats
    """At a peak of 1."""
    deviation: Floats
    """Of the `density`, as is `x_log_x`."""
    x_log_x: Floats
    density: Floats
    window_mean: Floats
    """In SSIM's window around the node, at a peak of 1."""
    across: Floats
    down: Floats
    """The deviation in that window as a vector up the slope, so that covariance is a product."""
    window_variance: Floats
    mask: Floats
    """The share of the node's surroundings that is in the binary map."""
    grown: Floats
    shrunk: Floats
    """The same with the binary map's edge moved out and in by `_REACH_PX`."""


class AgreementOnLattice:
    """Scores groups of one scene's viewers, who are those of each of `humans` in turn."""

    def __init__(
        self, humans: Sequence[HumanMap], lattice: Lattice, settings: AnalysisSettings
    ) -> None:
        self._humans, self._lattice, self._settings = humans, lattice, settings
        self._layers = cache(partial(viewer_maps_and_slopes, humans))
        self._last: dict[bytes, LatticeMaps] = {}
        self.nodes = prod(lattice.coarse)

    def between(self, first: NDArray[Any], second: NDArray[Any]) -> Floats:
        """`AGREEMENT` for two groups. Each row says how much each viewer counts."""
        a, b = (self.maps(weights, self._lattice.coarse) for weights in (first, second))
        return agreement(a, b, self._settings)

    def with_model(self, weights: NDArray[Any], model: Arrays) -> Floats:
        # A scene's models come one after another, and meet the same groups.
        if (key := weights.tobytes()) not in self._last:
            self._last = {key: self.maps(weights, self._lattice.fine)}
        return agreement(self._last[key], model_maps(model), self._settings)

    def maps(self, weights: NDArray[Any], nodes: tuple[int, int]) -> LatticeMaps:
        weights, rule = weights.astype(np.float32), self._settings.binarise
        values = weights @ self._layers(nodes)[0]
        scale = 1 / values.max(-1, keepdims=True)
        values *= scale
        across, down = (weights * scale * WINDOW_SIGMA_PX) @ self._layers(nodes)[1:]
        variance = np.square(across)
        variance += np.square(down)
        level = levels(values, rule.method, rule.share)[:, None]
        # The slope tells how far inside the mask a node lies, so an edge can fall between nodes.
        inside = values - np.maximum(level * (1 - 1e-6), 1e-12)
        inside /= np.sqrt(variance + np.float32(1e-30))
        step_px = (prod(self._humans[0].grid) / prod(nodes)) ** 0.5
        edge_px = 1e-6 if nodes == self._lattice.fine else _EDGE_SHARE * step_px
        inside *= WINDOW_SIGMA_PX / edge_px
        reach = _REACH_PX / edge_px
        masks = (_share(inside + (0.5 + moved)) for moved in (0, reach, -reach))
        return LatticeMaps(*_summaries(values), values, across, down, variance, *masks)


def _share(values: Floats) -> Floats:
    return values.clip(0, 1, out=values)


def _summaries(values: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    density = densities(values)
    return values.mean(-1), deviations(density - 1), formulas.x_log_x(density), density


def model_maps(samples: Arrays) -> LatticeMaps:
    """From a model's `sample_map`. It may have detail at any scale, so no slope is trusted."""
    across, down, in_window = samples["across"], samples["down"], samples["mask_mean"]
    grown, shrunk = (in_window > share for share in (_NOTICED_SHARE, 1 - _NOTICED_SHARE))
    return LatticeMaps(
        *_summaries(samples["values"]),
        *(samples["window_mean"], across, down, across**2 + down**2),
        *(np.asarray(each, np.float32) for each in (samples["mask"], grown, shrunk)),
    )


def agreement(a: LatticeMaps, b: LatticeMaps, settings: AnalysisSettings) -> Floats:
    """A row of `AGREEMENT` for each pair of maps. One side may be a single map."""
    nodes = a.density.shape[-1]
    ones = np.full(nodes, 1 / nodes, np.float32)

    def mean(values: Floats) -> Floats:  # A product is several times faster than `values.mean`.
        return np.asarray(values @ ones, float)

    in_a, in_b, in_both = mean(a.mask), mean(b.mask), mean(np.minimum(a.mask, b.mask))
    binary = formulas.of_masks(in_a.round(6), in_b.round(6), in_both.round(6), 1)
    mixed = formulas.x_log_x(a.density + b.density) - a.x_log_x - b.x_log_x
    sums = np.array([mean(np.minimum(a.density, b.density)), mixed / nodes])
    sim, kls = formulas.sim_and_kls(sums, 1)
    covariance = np.vecdot(a.density - 1, b.density - 1) / nodes
    cc = covariance / (a.deviation * b.deviation)
    continuous = {"cc": cc, "iou": binary["iou"], "sim": sim, "kls": kls}
    if settings.ssim_window == "whole":
        variances = in_a * (1 - in_a) + in_b * (1 - in_b)
        binary["ssim"] = _ssim(in_a, in_b, variances, in_both - in_a * in_b)
        of_a, of_b = (np.nan_to_num(each.deviation * each.mean) ** 2 for each in (a, b))
        continuous["ssim"] = _ssim(a.mean, b.mean, of_a + of_b, covariance * a.mean * b.mean)
    else:
        # Two masks score 1 in a window that is wholly outside both or inside both, and else 0.
        outside, inside = np.maximum(a.grown, b.grown), np.minimum(a.shrunk, b.shrunk)
        binary["ssim"] = 1 - mean(outside) + mean(inside)
        variances, together = a.window_variance + b.window_variance, a.across * b.across
        together += a.down * b.down
        continuous["ssim"] = mean(_ssim(a.window_mean, b.window_mean, variances, together))
    scores = {"binary": binary, "continuous": continuous}
    return np.column_stack([scores[kind][metric] for kind, metric in AGREEMENT])


def _ssim(mean_a: Floats, mean_b: Floats, variances: Floats, covariance: Floats) -> Any:
    """`variances` is the sum of both."""
    both, apart, twice = mean_a + mean_b, mean_a - mean_b, 2 * covariance
    both *= both
    apart *= apart
    return formulas.ssim_of(both, apart, variances + twice, variances - twice)
