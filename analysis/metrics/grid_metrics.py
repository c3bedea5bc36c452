"""The metrics of maps on a scene's analysis grid, as the tables report them."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from gazelab.analysis import metrics
from gazelab.analysis.maps.arrays import flat_pixels, interpolated, moved
from gazelab.analysis.maps.baselines import Baseline, with_uniform
from gazelab.analysis.maps.binary import attended_level
from gazelab.analysis.maps.grids import cells_of, fitted
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.metrics.agreement import mask_scores, sim_and_kls
from gazelab.analysis.metrics.checked_map import CheckedMap
from gazelab.analysis.metrics.formulas import PREDICTION
from gazelab.analysis.metrics.prediction import judd_area, share_below
from gazelab.analysis.metrics.structural_similarity import rounded_ssim, smooth_ssim, window_shares
from gazelab.analysis.threads import cached_property
from gazelab.geometry import Floats, Mask
from gazelab.protocols.schema.analysis import Binarise
from gazelab.protocols.schema.methods import SsimWindow

_MOST_LOST = 0.02  # Of a map's deviation, when it is averaged into cells.
_AS_INTERPOLATED = np.array([1, 10, 1], np.float32) / 12
"""Blurs cells as much as interpolating them does, so that they have the pixels' variance."""


def _fitted_with_ties(values: NDArray[Any], shape: tuple[int, int]) -> NDArray[Any]:
    """`fitted` without its rounding errors, which would turn a level stretch into speckle."""
    if values.dtype == bool or values.shape == shape:
        return fitted(values, shape)
    return _rounded(fitted(_rounded(values), shape))


def _rounded(values: NDArray[Any]) -> NDArray[np.float32]:
    """To 16 significant bits."""
    bits = np.asarray(values, np.float32).view(np.uint32) + np.uint32(0x80)
    bits &= np.uint32(0xFFFFFF00)
    return bits.view(np.float32)


class GridMap:
    """A map on a scene's grid, from `values` at any resolution. A mask's are booleans.

    Values that come as the grid's cells are taken to be smooth.
    """

    def __init__(self, values: NDArray[Any], grid: tuple[int, int], rule: Binarise) -> None:
        too_large = values.size > grid[0] * grid[1]
        self.values = _fitted_with_ties(values, grid) if too_large else values
        self.grid, self._rule = grid, rule
        self._in_cells = values.dtype != bool and values.shape == cells_of(grid) != grid

    @cached_property
    def pixels(self) -> NDArray[Any]:
        """The value of each pixel of the grid."""
        return (fitted if self._in_cells else _fitted_with_ties)(self.values, self.grid)

    @cached_property
    def fine(self) -> CheckedMap:
        return CheckedMap(self.pixels, self._rule.method, self._rule.share)

    @cached_property
    def _cells(self) -> CheckedMap | None:
        """The map in a sixteenth of the pixels, unless that would lose detail."""
        if self._in_cells:
            kernel, edge = _AS_INTERPOLATED, cv2.BORDER_REPLICATE
            return CheckedMap(cv2.sepFilter2D(self.values, -1, kernel, kernel, borderType=edge))
        if cells_of(self.grid) == self.grid or self.fine.is_mask:
            return None
        cells = _fitted_with_ties(self.pixels, cells_of(self.grid))
        lost = cv2.norm(fitted(cells, self.grid), self.pixels) / np.sqrt(self.pixels.size)
        return CheckedMap(cells) if lost < _MOST_LOST * self.fine.deviation else None

    @property
    def compact(self) -> CheckedMap:
        """The fewest values that have the map's sums."""
        return self._cells or self.fine

    @cached_property
    def peak(self) -> float:
        """The highest of its pixels."""
        return float(self.pixels.max())

    @cached_property
    def knots(self) -> NDArray[Any]:
        """The cells of a smooth map before any blur, scaled so that its pixels peak at 1."""
        return np.asarray(
            (self.values if self._in_cells else self.compact.values) / (self.peak or 1)
        )

    @cached_property
    def mask(self) -> Mask:
        if not self._in_cells or self._rule.method == "peak":
            return self.fine.mask
        level = attended_level(self.compact.values, self._rule.method, self._rule.share)
        return np.asarray(self.pixels > level)

    @cached_property
    def binary(self) -> CheckedMap:
        return CheckedMap(self.mask)

    @cached_property
    def bits(self) -> NDArray[np.uint8]:
        """The mask, with eight pixels in a byte."""
        return np.packbits(self.mask, axis=1)

    @cached_property
    def window_shares(self) -> NDArray[np.float32]:
        return window_shares(self.bits, self.grid[1])

    def alike(self, other: "GridMap") -> tuple[CheckedMap, CheckedMap]:
        """Both maps in cells if both are smooth, and otherwise in pixels."""
        if self._cells and other._cells:
            return self._cells, other._cells
        return self.fine, other.fine


class MapSource(Protocol):
    """Viewers or a model."""

    @property
    def is_shared(self) -> bool: ...
    @property
    def on_grid(self) -> Callable[[tuple[int, int]], NDArray[Any]]: ...
    def __hash__(self) -> int: ...


def grid_map(source: MapSource, grid: tuple[int, int], rule: Binarise) -> GridMap:
    """A map that many scenes share is made once."""
    return (_shared_map if source.is_shared else _new_map)(source, grid, rule)


def _new_map(source: MapSource, grid: tuple[int, int], rule: Binarise) -> GridMap:
    return GridMap(source.on_grid(grid), grid, rule)


_shared_map = lru_cache(2)(_new_map)  # Such as that of landscapes and that of portraits.


class AgreementScores(NamedTuple):
    by_kind: dict[str, dict[str, float]]
    """The five metrics of the binary maps and of the continuous ones."""
    reason: str | None
    """Why any of them is undefined."""


def compare_on_grid(a: GridMap, b: GridMap, window: SsimWindow) -> AgreementScores:
    """What `metrics.compare` gives for the grid's pixels."""
    one, other = a.alike(b)
    if window == "gaussian" and one.shape != a.grid:
        in_both = window_shares(a.bits & b.bits, a.grid[1])
        of_masks = rounded_ssim(a.window_shares, b.window_shares, in_both)
        structure = smooth_ssim(a.knots, b.knots, a.grid)
    else:
        of_masks = metrics.ssim(a.binary, b.binary, window=window)
        structure = metrics.ssim(one, other, window=window)
    binary = {"ssim": of_masks, **mask_scores(a.binary, b.binary)}
    sim, kls = sim_and_kls(one, other)
    continuous = {**binary, "ssim": structure, "cc": metrics.cc(one, other), "sim": sim, "kls": kls}
    reason = metrics.why_undefined(one, other) or metrics.why_undefined(a.binary, b.binary)
    return AgreementScores({"binary": binary, "continuous": continuous}, reason)


def predict_on_grid(
    saliency: GridMap, truth: GridMap, human: HumanMap, baseline: Baseline
) -> Floats:
    """`PREDICTION` on the scene's grid, as the functions in `metrics` give it."""
    whole, grid = saliency.compact, saliency.grid
    nss = auc = shuffled = gain = np.nan
    if whole.is_empty:
        return np.full(len(PREDICTION), np.nan)
    pixels, flat = flat_pixels(human.x_px, human.y_px, grid), saliency.pixels.ravel()
    fixated = flat[pixels].astype(float)
    if not whole.is_constant:
        nss = (fixated.mean() - whole.mean) / whole.deviation
        auc = judd_area(whole, fixated, np.sort(flat[np.unique(pixels)]), flat.size / whole.size)
    if (others := baseline.values_in(saliency.pixels)).size:
        if not whole.is_constant:
            shuffled = share_below(flat[pixels], np.sort(others)).mean()
        y, x = np.divmod(pixels, grid[1])
        expected = interpolated(
            baseline.density, *moved(x * 1.0, y * 1.0, grid, baseline.density.shape)
        )
        gain = np.log2(with_uniform(fixated, whole.mean) / expected).mean()
    predicted, seen = saliency.alike(truth)
    mixed = CheckedMap(with_uniform(predicted.peak_one, predicted.mean / predicted.peak))
    return np.array([nss, auc, shuffled, metrics.kl(mixed, seen), gain])
