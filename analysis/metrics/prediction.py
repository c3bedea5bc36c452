"""How well a map predicts fixations, by the MIT/Tuebingen benchmark's conventions.

See Bylinskii, Judd, Oliva, Torralba and Durand 2019. A fixation counts once, at its nearest pixel,
whatever its duration. Fixations off the map are left out.
"""

import numpy as np
from numpy.typing import ArrayLike

from gazelab.analysis.maps.arrays import as_points, flat_pixels
from gazelab.analysis.metrics.checked_map import CheckedMap, MapLike, checked, checked_pair
from gazelab.analysis.metrics.formulas import to_logarithms
from gazelab.analysis.threads import side_by_side
from gazelab.geometry import Floats, Indices

_EPSILON = 2.2204e-16  # The benchmark's.


def nss(saliency: MapLike, x_px: ArrayLike, y_px: ArrayLike) -> float:
    """Normalised scanpath saliency: the map's mean z-score at the fixations. Chance is 0.

    >>> nss([[0, 0, 1, 1]], [3], [0])
    1.0
    """
    saliency = checked(saliency)
    fixated = _at(saliency, x_px, y_px)
    if not fixated.size or saliency.is_constant:
        return np.nan
    return (float(fixated.mean()) - saliency.mean) / saliency.deviation


def auc_judd(saliency: MapLike, x_px: ArrayLike, y_px: ArrayLike) -> float:
    """The area under the ROC curve of fixated against all other pixels. Chance is 0.5.

    The curve has a point at each fixated value. Ties are not broken by noise.
    """
    saliency = checked(saliency)
    pixels, flat = _pixels(saliency, x_px, y_px), saliency.values.ravel()
    own = np.sort(flat[np.unique(pixels)])
    if not pixels.size or own.size == flat.size or saliency.is_constant:
        return np.nan
    return judd_area(saliency, flat[pixels], own)


def judd_area(saliency: CheckedMap, fixated: Floats, own: Floats, px_each: float = 1) -> float:
    """From the values at the fixations, and the sorted values of the pixels that they lie on.

    Each of the map's values stands for `px_each` pixels.
    """
    steps = np.unique(fixated)[::-1]

    def reaching(rising: Floats) -> Indices:
        return np.asarray(rising.size - np.searchsorted(rising, steps))

    hits = reaching(np.sort(fixated)) / fixated.size
    counts = side_by_side(lambda part: reaching(np.sort(part)), saliency.raw_parts(), saliency.size)
    everywhere = px_each * np.sum(counts, 0)
    false_alarms = (everywhere - reaching(own)) / (px_each * saliency.size - own.size)
    return float(np.trapezoid(np.r_[0, hits, 1], np.r_[0, false_alarms, 1]))


def shuffled_auc(
    saliency: MapLike,
    x_px: ArrayLike,
    y_px: ArrayLike,
    *,
    other_x_px: ArrayLike,
    other_y_px: ArrayLike,
) -> float:
    """The area under the ROC curve against fixations from other images: no credit for centre bias.

    Give the other fixations in this map's pixels. Chance is 0.5, and a tie counts half.
    """
    saliency = checked(saliency)
    fixated, others = _at(saliency, x_px, y_px), _at(saliency, other_x_px, other_y_px)
    if not fixated.size or not others.size or saliency.is_constant:
        return np.nan
    return float(share_below(fixated, np.sort(others)).mean())


def share_below(values: Floats, rising: Floats) -> Floats:
    """For each value, the share of the sorted `rising` that lies below it, ties counting half."""
    ranks = np.searchsorted(rising, values, "left") + np.searchsorted(rising, values, "right")
    return ranks / (2 * rising.size)


def kl(saliency: MapLike, fixation_map: MapLike) -> float:
    """The Kullback-Leibler divergence, in nats, of a prediction from the blurred fixations.

    Lower is better, and 0 is perfect.
    """
    saliency, truth = checked_pair(saliency, fixation_map)
    if saliency.is_empty | truth.is_empty:
        return np.nan
    parts = zip(saliency.density_parts(), truth.density_parts(), strict=True)
    return sum(float(kl_sum(q, p, truth.size)) for q, p in parts) / truth.size


def kl_sum(predicted: Floats, truth: Floats, size: int) -> Floats:
    """`size` times the divergence, along the last axis of maps of `size` with a mean of 1."""
    ratio = truth / (predicted + np.float32(_EPSILON * size))
    ratio += np.float32(_EPSILON)
    return np.asarray((truth * to_logarithms(ratio)).sum(-1))


def information_gain(
    saliency: MapLike, x_px: ArrayLike, y_px: ArrayLike, *, baseline: MapLike
) -> float:
    """Bits per fixation that a map, read as a density, explains beyond a baseline map."""
    saliency, baseline = checked_pair(saliency, baseline)
    if saliency.is_empty | baseline.is_empty or not _pixels(saliency, x_px, y_px).size:
        return np.nan
    ours, theirs = (_at(m, x_px, y_px) / (m.mean * m.size) + _EPSILON for m in (saliency, baseline))
    return float(np.log2(ours / theirs).mean())


def _pixels(saliency: CheckedMap, x_px: ArrayLike, y_px: ArrayLike) -> Indices:
    return flat_pixels(*as_points(x_px, y_px), saliency.shape)


def _at(saliency: CheckedMap, x_px: ArrayLike, y_px: ArrayLike) -> Floats:
    return saliency.values.ravel()[_pixels(saliency, x_px, y_px)].astype(float)
