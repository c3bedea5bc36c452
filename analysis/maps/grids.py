"""The analysis grid: each scene as it was shown, at one density in degrees.

Scores on it depend on neither the image file's pixels nor the monitor's.
"""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.geometry import Screen
from gazelab.stimuli.scenes import Scene

PX_PER_DEG = Screen(1920, 1080, 528, 297, 700).px_per_deg
"""A 24-inch HD screen's at 70 cm. SSIM's window and Itti-Koch's scales are in these pixels."""
_MOST_PX = 9_000_000
_CELL_PX = 4
_FEWEST_CELLS = 32


def scene_grids(scenes: Mapping[str, Scene], trials: pd.DataFrame) -> dict[str, tuple[int, int]]:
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


def cells_of(grid: tuple[int, int]) -> tuple[int, int]:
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
