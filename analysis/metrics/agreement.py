"""The five agreement metrics of two maps. All are symmetric, and 1 is perfect agreement."""

import numpy as np

from gazelab.analysis.metrics import formulas
from gazelab.analysis.metrics.checked_map import CheckedMap, MapLike, checked_pair, dot
from gazelab.analysis.metrics.structural_similarity import windowed_ssim
from gazelab.analysis.threads import side_by_side
from gazelab.errors import ArgumentError
from gazelab.protocols.schema.methods import SsimWindow


def ssim(a: MapLike, b: MapLike, *, window: SsimWindow = "gaussian") -> float:
    """Structural similarity of the maps scaled to a peak of 1.

    It is the mean over Wang's 11 x 11 Gaussian windows or, with `window="whole"`, the value in one
    window over the whole map.
    """
    a, b = checked_pair(a, b)
    if window not in ("gaussian", "whole"):
        raise ArgumentError(f"Allowed windows are gaussian and whole, but got {window!r}.")
    if a.is_empty | b.is_empty:
        return np.nan
    if window == "whole":
        return float(formulas.whole_ssim(a.peak_one.ravel(), b.peak_one.ravel()))
    if a.is_mask and b.is_mask:
        return windowed_ssim(a.mask, b.mask)
    if a.values.dtype == b.values.dtype == np.float32 and min(a.peak, b.peak) > 1e-30:
        return min(windowed_ssim(a.values, b.values, (a.peak, b.peak)), 1.0)  # With no copies.
    return min(windowed_ssim(a.peak_one, b.peak_one), 1.0)


def iou(a: MapLike, b: MapLike) -> float:
    """Intersection over union. A continuous map first goes through `binarise`.

    >>> iou([[1, 1, 0, 0]], [[0, 1, 1, 1]])
    0.25
    """
    return mask_scores(*checked_pair(a, b))["iou"]


def cc(a: MapLike, b: MapLike) -> float:
    """Pearson's correlation."""
    a, b = checked_pair(a, b)
    if a.is_constant or b.is_constant:
        return np.nan
    parts = zip(a.centred_parts(), b.centred_parts(), strict=True)
    both, of_a, of_b = np.sum([(dot(p, q), dot(p, p), dot(q, q)) for p, q in parts], 0, dtype=float)
    return float(np.clip(both / np.sqrt(of_a * of_b), -1, 1))


def sim(a: MapLike, b: MapLike) -> float:
    """The mass that two maps share when each sums to 1.

    >>> sim([[1, 3]], [[1, 1]])
    0.75
    """
    return sim_and_kls(*checked_pair(a, b))[0]


def kls(a: MapLike, b: MapLike) -> float:
    """1 minus the Jensen-Shannon divergence, in bits so that it lies in [0, 1]."""
    return sim_and_kls(*checked_pair(a, b))[1]


def compare(a: MapLike, b: MapLike, *, window: SsimWindow = "gaussian") -> dict[str, float]:
    """All five by name, faster than one after another."""
    a, b = checked_pair(a, b)

    def others() -> dict[str, float]:
        values = mask_scores(a, b)
        if not (a.is_mask and b.is_mask):
            values["cc"] = cc(a, b)
            values["sim"], values["kls"] = sim_and_kls(a, b)
        return values

    halves = lambda: {"ssim": ssim(a, b, window=window)}, others
    first, second = side_by_side(lambda half: half(), halves, a.size)
    return first | second


def why_undefined(a: MapLike, b: MapLike) -> str | None:
    """Why `compare` gives NaN for some metric of these maps, if it does."""
    a, b = checked_pair(a, b)
    for name, values in (("first", a), ("second", b)):
        if values.is_empty:
            return f"the {name} map is empty"
    for name, values in (("first", a), ("second", b)):
        if values.is_constant:
            return f"the {name} map is constant, so it has no correlation"
    if min(a.shape) <= 2 * formulas.WINDOW_RADIUS_PX:
        return "the maps are smaller than SSIM's 11 x 11 window"
    return None


def mask_scores(a: CheckedMap, b: CheckedMap) -> dict[str, float]:
    """CC, IoU, SIM and KLS of the binary maps."""
    in_a, in_b, in_both = map(np.count_nonzero, (a.mask, b.mask, a.mask & b.mask))
    return {name: float(v) for name, v in formulas.of_masks(in_a, in_b, in_both, a.size).items()}


def sim_and_kls(a: CheckedMap, b: CheckedMap) -> tuple[float, float]:
    """Both in one pass."""
    if a.is_empty | b.is_empty:
        return np.nan, np.nan
    sums = np.sum(list(map(formulas.overlap_sums, a.density_parts(), b.density_parts())), 0)
    shared, similarity = formulas.sim_and_kls(sums, a.size)
    return float(shared), float(similarity)
