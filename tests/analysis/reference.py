"""The five metrics from scikit-image and SciPy, in float64."""

import numpy as np
from scipy.spatial.distance import jaccard, jensenshannon
from scipy.stats import pearsonr
from skimage.metrics import structural_similarity


def half_mass(values):
    falling = np.sort(values, axis=None)[::-1].astype(float)
    return values >= falling[np.searchsorted(falling.cumsum(), falling.sum() / 2)]


def five(a, b):
    a, b = np.asarray(a, float), np.asarray(b, float)
    wang = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 1}
    return {
        "ssim": structural_similarity(a / a.max(), b / b.max(), **wang),
        "cc": pearsonr(a.ravel(), b.ravel())[0],
        "iou": 1 - jaccard(half_mass(a).ravel(), half_mass(b).ravel()),
        "sim": np.minimum(a / a.sum(), b / b.sum()).sum(),
        "kls": 1 - jensenshannon(a.ravel(), b.ravel(), base=2) ** 2,
    }
