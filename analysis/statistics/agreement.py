"""The paper's five metrics on sketches."""

from typing import Any

import numpy as np

from gazelab.analysis.metrics import formulas
from gazelab.analysis.statistics.sketches import Sketch
from gazelab.geometry import Floats
from gazelab.protocols.schema.methods import SsimWindow

MAP_KINDS = ("binary", "continuous")
AGREEMENT = tuple((kind, metric) for kind in MAP_KINDS for metric in formulas.PAPER_METRICS)
"""The order of the scores of a pair of maps."""


def agreement(a: Sketch, b: Sketch, window: SsimWindow) -> Floats:
    """A row of `AGREEMENT` for each pair of maps."""
    nodes = a.values.shape[-1]
    counts = (n.astype(float) for n in (a.mask.sum(-1), b.mask.sum(-1), np.vecdot(a.mask, b.mask)))
    in_a, in_b, in_both = counts
    binary = formulas.of_masks(in_a, in_b, in_both, nodes)
    sim, kls = formulas.sim_and_kls(
        formulas.overlap_sums(*np.broadcast_arrays(a.density, b.density)), nodes
    )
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
    return formulas.ssim_of(np.square(a + b), np.square(a - b), variance_sum, variance_diff).mean(
        -1
    )
