"""How alike two maps are, and how well a map predicts fixations.

A value that is undefined, as on an empty map, is NaN. `why_undefined` gives the reason.
"""

from gazelab.analysis.metrics.agreement import cc, compare, iou, kls, sim, ssim, why_undefined
from gazelab.analysis.metrics.prediction import auc_judd, information_gain, kl, nss, shuffled_auc

__all__ = [
    "auc_judd",
    "cc",
    "compare",
    "information_gain",
    "iou",
    "kl",
    "kls",
    "nss",
    "shuffled_auc",
    "sim",
    "ssim",
    "why_undefined",
]
