"""The analysis grid: each scene as it was shown, at one density in degrees.

Scores on it depend on neither the image file's pixels nor the monitor's.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis import metrics
from gazelab.analysis.maps.arrays import Mask
from gazelab.analysis.maps.binary import attended_level
from gazelab.analysis.metrics.agreement import mask_scores, sim_and_kls
from gazelab.analysis.metrics.prepared import PreparedMap
from gazelab.analysis.metrics.structure import rounded_ssim, smooth_ssim
from gazelab.geometry import Screen
from gazelab.protocols.schema.analysis import Binarise
from gazelab.protocols.schema.methods import SsimWindow
from gazelab.stimuli.scenes import Scene

Shape = tuple[int, int]
PX_PER_DEG = Screen(1920, 1080, 528, 297, 700).px_per_deg
"""That of the paper's screen, on which SSIM's window and Itti-Koch's scales have their sizes."""
_MOST_PX = 9_000_000
_CELL_PX = 4
_FEWEST_CELLS = 32
_MOST_LOST = 0.02  # Of a map's deviation, when it is averaged into cells.
_AS_INTERPOLATED = np.array([1, 10, 1], np.float32) / 12
"""Blurs cells as much as interpolating them does, so that they have the pixels' variance."""


def scene_grids(scenes: Mapping[str, Scene], trials: pd.DataFrame) -> dict[str, Shape]:
    """The (height, width) of each scene's grid, from the median size at which it was shown."""
    shown = trials.groupby("scene")[["y_px_per_deg", "x_px_per_deg"]].median()
    grids = {}
    for name, px_per_deg in zip(shown.index, shown.to_numpy(), strict=True):
        size_px = PX_PER_DEG * np.divide(scenes[name].shape, px_per_deg)
        size_px *= min(1, np.sqrt(_MOST_PX / size_px.prod()))
        height, width = (max(1, round(side)) for side in size_px.tolist())
        grids[name] = height, width
    return grids


def is_grid(sides: NDArray[Any]) -> bool:
    """Whether `scene_grids` could have given this."""
    whole = sides.shape == (2,) and sides.dtype.kind == "i" and sides.min() > 0
    return bool(whole and (sides - 1).prod(dtype=float) <= _MOST_PX)


def cells_of(grid: Shape) -> Shape:
    """The rows and columns that are enough for a smooth map. A small grid keeps its pixels."""
    if min(grid) < _CELL_PX * _FEWEST_CELLS:
        return grid
    return -(-grid[0] // _CELL_PX), -(-grid[1] // _CELL_PX)


def fitted(values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """The same view in another (height, width), outer edge on outer edge. A mask stays one."""
    if values.shape[:2] == shape:
        return values
    if values.dtype == bool:
        nearest = cv2.INTER_NEAREST_EXACT
        return cv2.resize(values.view(np.uint8), shape[::-1], interpolation=nearest).view(bool)
    shrinks = values.shape[0] * values.shape[1] > shape[0] * shape[1]
    return cv2.resize(
        values, shape[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    )


def _fitted_with_ties(values: NDArray[Any], shape: Shape) -> NDArray[Any]:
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

    def __init__(self, values: NDArray[Any], grid: Shape, rule: Binarise) -> None:
        too_large = values.size > grid[0] * grid[1]
        self.values = _fitted_with_ties(values, grid) if too_large else values
        self.grid, self._rule = grid, rule
        self._in_cells = values.dtype != bool and values.shape == cells_of(grid) != grid

    @cached_property
    def pixels(self) -> NDArray[Any]:
        """The value of each pixel of the grid."""
        return (fitted if self._in_cells else _fitted_with_ties)(self.values, self.grid)

    @cached_property
    def fine(self) -> PreparedMap:
        return PreparedMap(self.pixels, self._rule.method, self._rule.share)

    @cached_property
    def _cells(self) -> PreparedMap | None:
        """The map in a sixteenth of the pixels, unless that would lose detail."""
        if self._in_cells:
            kernel, edge = _AS_INTERPOLATED, cv2.BORDER_REPLICATE
            return PreparedMap(cv2.sepFilter2D(self.values, -1, kernel, kernel, borderType=edge))
        if cells_of(self.grid) == self.grid or self.fine.is_mask:
            return None
        cells = _fitted_with_ties(self.pixels, cells_of(self.grid))
        lost = cv2.norm(fitted(cells, self.grid), self.pixels) / np.sqrt(self.pixels.size)
        return PreparedMap(cells) if lost < _MOST_LOST * self.fine.deviation else None

    @property
    def compact(self) -> PreparedMap:
        """The fewest values that have the map's sums."""
        return self._cells or self.fine

    @property
    def knots(self) -> NDArray[Any]:
        """The cells of a smooth map before any blur, scaled so that its pixels peak at 1."""
        return np.asarray((self.values if self._in_cells else self.compact.values) / self.fine.peak)

    @cached_property
    def mask(self) -> Mask:
        if not self._in_cells or self._rule.method == "peak":
            return self.fine.mask
        level = attended_level(self.compact.values, self._rule.method, self._rule.share)
        return np.asarray(self.pixels > level)

    @cached_property
    def binary(self) -> PreparedMap:
        return PreparedMap(self.mask)

    def alike(self, other: "GridMap") -> tuple[PreparedMap, PreparedMap]:
        """Both maps in cells if both are smooth, and otherwise in pixels."""
        if self._cells and other._cells:
            return self._cells, other._cells
        return self.fine, other.fine


class Scores(NamedTuple):
    by_kind: dict[str, dict[str, float]]
    """The five metrics of the binary maps and of the continuous ones."""
    reason: str | None
    """Why any of them is undefined."""


def compare_on_grid(a: GridMap, b: GridMap, window: SsimWindow) -> Scores:
    """What `metrics.compare` gives for the grid's pixels."""
    one, other = a.alike(b)
    if window == "gaussian" and one.shape != a.grid:
        of_masks, structure = rounded_ssim(a.mask, b.mask), smooth_ssim(a.knots, b.knots, a.grid)
    else:
        of_masks = metrics.ssim(a.binary, b.binary, window=window)
        structure = metrics.ssim(one, other, window=window)
    binary = {"ssim": of_masks, **mask_scores(a.binary, b.binary)}
    sim, kls = sim_and_kls(one, other)
    continuous = {**binary, "ssim": structure, "cc": metrics.cc(one, other), "sim": sim, "kls": kls}
    reason = metrics.why_undefined(one, other) or metrics.why_undefined(a.binary, b.binary)
    return Scores({"binary": binary, "continuous": continuous}, reason)
