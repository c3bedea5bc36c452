"""The metrics of agreement and of prediction, for many maps on the lattice at once."""

from typing import Any

import numpy as np

from gazelab.analysis.maps.arrays import flat_pixels
from gazelab.analysis.maps.baselines import Baseline, with_uniform
from gazelab.analysis.metrics import formulas
from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.metrics.prediction import kl_sum, share_below
from gazelab.analysis.statistics.resampling_lattice import LatticeMaps, ViewersOnLattice
from gazelab.geometry import Floats
from gazelab.protocols.schema.methods import SsimWindow

_MOST_OTHERS = 300


def lattice_agreement(a: LatticeMaps, b: LatticeMaps, window: SsimWindow) -> Floats:
    """A row of `AGREEMENT` for each pair of maps."""
    nodes = a.values.shape[-1]
    counts = (n.astype(float) for n in (a.mask.sum(-1), b.mask.sum(-1), np.vecdot(a.mask, b.mask)))
    in_a, in_b, in_both = counts
    binary = formulas.of_masks(in_a, in_b, in_both, nodes)
    sim, kls = formulas.sim_and_kls(formulas.overlap_sums(a.density, b.density), nodes)
    cc = np.vecdot(a.standardised, b.standardised) / nodes
    continuous = {"cc": cc, "iou": binary["iou"], "sim": sim, "kls": kls}
    if window == "whole":
        binary["ssim"] = formulas.whole_ssim(a.mask, b.mask)
        continuous["ssim"] = formulas.whole_ssim(a.values, b.values)
    else:
        # Two masks' edges seldom share a window, so their covariance is taken as zero.
        variances = a.mask_mean * (1 - a.mask_mean) + b.mask_mean * (1 - b.mask_mean)
        binary["ssim"] = _mean_ssim(a.mask_mean, b.mask_mean, variances, variances)
        spreads = a.window_spread + b.window_spread, a.window_spread - b.window_spread
        of_sum, of_difference = (np.einsum("ijk,ijk->jk", each, each) for each in spreads)
        continuous["ssim"] = _mean_ssim(a.window_mean, b.window_mean, of_sum, of_difference)
    scores = {"binary": binary, "continuous": continuous}
    return np.column_stack([scores[kind][metric] for kind, metric in AGREEMENT])


def _mean_ssim(a: Floats, b: Floats, variance_sum: Floats, variance_diff: Floats) -> Any:
    scores = formulas.ssim_of(np.square(a + b), np.square(a - b), variance_sum, variance_diff)
    return scores.mean(-1)


def mutual_prediction(
    a: ViewersOnLattice, b: LatticeMaps, of_a: Baseline, of_b: Baseline
) -> Floats:
    """A model predicts the viewers. Two groups of viewers predict each other."""
    scores = _prediction(b, a, of_a)
    return (scores + _prediction(a, b, of_b)) / 2 if isinstance(b, ViewersOnLattice) else scores


def _prediction(saliency: LatticeMaps, truth: ViewersOnLattice, baseline: Baseline) -> Floats:
    """A row of `PREDICTION` for each pair of maps, with fixations at their nearest nodes."""
    weights = truth.weights[:, truth.pool.fixation_viewer]
    counted = weights.any(0)
    weights, nodes = weights[:, counted], truth.pool.fixation_node[counted]
    weights /= weights.sum(-1, keepdims=True)
    step = max(1, baseline.points.shape[1] // _MOST_OTHERS)
    x, y = baseline.points[:, ::step]
    others = flat_pixels(x, y, baseline.density.shape)
    fixated, mixed = saliency.values[:, nodes], with_uniform(saliency.density)
    size = truth.values.shape[1]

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
