"""The metrics' names, and their formulas on sums and counts, for many maps at once."""

from typing import Any

import cv2
import numpy as np

from gazelab.geometry import Floats

AGREEMENT_METRICS = ("ssim", "cc", "iou", "sim", "kls")
MAP_KINDS = ("binary", "continuous")
AGREEMENT = tuple((kind, metric) for kind in MAP_KINDS for metric in AGREEMENT_METRICS)
"""The order of the scores of a pair of maps."""
PREDICTION = tuple(("fixations", name) for name in ("nss", "auc_judd", "sauc", "kl", "ig"))
"""The order of the scores of a prediction."""
WINDOW_SIGMA_PX = 1.5
WINDOW_RADIUS_PX = 5
_C1, _C2 = 0.01**2, 0.03**2  # Wang's constants for a range of 1.


def ssim_of(mean_sum_sq: Any, mean_diff_sq: Any, variance_sum: Any, variance_diff: Any) -> Any:
    """SSIM from the squared means and the variances of a + b and of a - b.

    That takes four windowed averages where the usual form takes five.
    """
    means, variances = mean_sum_sq + 2 * _C1, variance_sum + 2 * _C2
    agreeing = means - mean_diff_sq
    agreeing *= variances - variance_diff
    means += mean_diff_sq
    variances += variance_diff
    means *= variances
    agreeing /= means
    return agreeing


def whole_ssim(a: Floats, b: Floats) -> Any:
    """SSIM in one window over flattened maps with a peak of 1."""
    both, apart = a + b, a - b
    mean_sum, mean_diff = both.mean(-1, dtype=float), apart.mean(-1, dtype=float)
    return ssim_of(mean_sum**2, mean_diff**2, both.var(-1, dtype=float), apart.var(-1, dtype=float))


def to_logarithms(values: Floats) -> Floats:
    """The natural logarithms of positive values, in their place. OpenCV's is the faster one."""
    flat = np.ascontiguousarray(values).reshape(1, -1)
    return np.reshape(cv2.log(flat, flat) if flat.size else flat, values.shape)


def x_log_x(values: Floats) -> Any:
    """The sum of x ln x along the last axis, with 0 ln 0 = 0."""
    logs = to_logarithms(values + np.float32(1e-30))
    logs *= values
    return logs.sum(-1)  # Pairwise, which float32 needs here, unlike a dot product.


def overlap_sums(p: Floats, q: Floats) -> Floats:
    """What SIM and KLS need of two maps with a mean of 1: sums that add up over their parts."""
    mixed = x_log_x(p + q) - x_log_x(p) - x_log_x(q)
    return np.array([np.minimum(p, q).sum(-1), mixed], float)


def sim_and_kls(sums: Floats, size: int) -> tuple[Any, Any]:
    """SIM, and 1 minus the Jensen-Shannon divergence in bits."""
    return np.clip(sums[0] / size, 0, 1), np.clip(sums[1] / (2 * np.log(2) * size), 0, 1)


def of_masks(in_a: Any, in_b: Any, in_both: Any, size: int) -> dict[str, Any]:
    """CC, IoU, SIM and KLS of masks, from the pixels in each and in both."""
    a, b, both = (np.where(np.multiply(in_a, in_b) > 0, n, np.nan) for n in (in_a, in_b, in_both))
    spread = np.sqrt(a * (size - a) * b * (size - b))
    mixed = np.log2(1 + a / b) / a + np.log2(1 + b / a) / b
    return {
        "cc": (both * size - a * b) / np.where(spread > 0, spread, np.nan),
        "iou": both / (a + b - both),
        "sim": both / np.maximum(a, b),
        "kls": np.minimum(both * mixed / 2, 1),
    }
