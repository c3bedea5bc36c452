"""A model's map on the lattice. Unlike a map of viewers, it may have detail at any scale."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gazelab.analysis.cache import Arrays
from gazelab.analysis.metrics.formulas import WINDOW_RADIUS_PX
from gazelab.analysis.metrics.grid_metrics import GridMap
from gazelab.analysis.metrics.structural_similarity import WINDOW
from gazelab.analysis.statistics.resampling_lattice import Lattice, node_px
from gazelab.geometry import Floats

_OFFSETS = np.arange(-WINDOW_RADIUS_PX, WINDOW_RADIUS_PX + 1, dtype=np.float32)
_WEIGHTS = WINDOW @ WINDOW.T


def sample_map(model: GridMap, lattice: Lattice) -> Arrays:
    """At each fine node, the value and what SSIM's window holds. Each array has one row."""
    values, mask = (_windows(each, lattice.fine) for each in (model.pixels, model.mask))
    values /= model.peak or 1
    weights, centre = _WEIGHTS.ravel(), _WEIGHTS.size // 2
    mean = values @ weights
    deviation = np.sqrt(np.square(values - mean[:, None]) @ weights)
    down, across = (values @ (_WEIGHTS * way).ravel() for way in (_OFFSETS[:, None], _OFFSETS))
    angle = np.arctan2(down, across)
    samples = {
        "values": values[:, centre],
        "window_mean": mean,
        "across": deviation * np.cos(angle),
        "down": deviation * np.sin(angle),
        "mask": mask[:, centre],
        "mask_mean": mask @ weights,
    }
    return {name: each.astype(np.float32).reshape(1, -1) for name, each in samples.items()}


def _windows(pixels: NDArray[Any], nodes: tuple[int, int]) -> Floats:
    """A row for each node, with the pixels of its window. At the border, that moves inwards."""
    if min(pixels.shape) < len(_OFFSETS):
        pixels = np.pad(pixels, [(0, max(0, len(_OFFSETS) - n)) for n in pixels.shape], "edge")
    windows = sliding_window_view(pixels, _WEIGHTS.shape)
    rows, columns = (
        (node_px(size_px, count) - WINDOW_RADIUS_PX).clip(0, size_px - len(_OFFSETS))
        for size_px, count in zip(pixels.shape, nodes, strict=True)
    )
    return np.asarray(windows[rows[:, None], columns], np.float32).reshape(-1, _WEIGHTS.size)
