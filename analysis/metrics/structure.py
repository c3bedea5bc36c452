"""SSIM in Wang's Gaussian window (Wang, Bovik, Sheikh and Simoncelli 2004)."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.metrics.formulas import WINDOW_RADIUS_PX, WINDOW_SIGMA_PX, ssim_of

_WINDOW = cv2.getGaussianKernel(2 * WINDOW_RADIUS_PX + 1, WINDOW_SIGMA_PX, cv2.CV_32F)
_TILE_ROWS, _TILE_COLUMNS = 96, 320  # A tile's temporaries stay in the processor's cache.


def windowed(values: NDArray[Any]) -> NDArray[Any]:
    """The window's weighted mean around each pixel."""
    return cv2.sepFilter2D(values, cv2.CV_32F, _WINDOW, _WINDOW)


def windowed_ssim(a: NDArray[Any], b: NDArray[Any], peaks: tuple[float, float] = (1, 1)) -> float:
    """The mean over every window that lies wholly on two masks, or on maps with these peaks."""
    edge = WINDOW_RADIUS_PX
    rows, columns = a.shape[0] - 2 * edge, a.shape[1] - 2 * edge
    if min(rows, columns) < 1:
        return np.nan
    shortfall = 0.0
    for top in range(0, rows, _TILE_ROWS):
        for left in range(0, columns, _TILE_COLUMNS):
            tile = np.s_[top : top + _TILE_ROWS + 2 * edge, left : left + _TILE_COLUMNS + 2 * edge]
            if a.dtype == b.dtype == bool:
                shortfall += _shortfall(*_where_they_differ(a[tile], b[tile]), peaks)
            elif cv2.hasNonZero(a[tile]) or cv2.hasNonZero(b[tile]):
                shortfall += _shortfall(a[tile], b[tile], peaks)
    return 1 - shortfall / (rows * columns)


def _where_they_differ(a: NDArray[Any], b: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The part of two masks whose windows differ. Every other window scores exactly 1."""
    left, top, width, height = cv2.boundingRect((a ^ b).view(np.uint8))
    reach = 2 * WINDOW_RADIUS_PX if width else 0
    rows = slice(max(top - reach, 0), top + height + reach)
    columns = slice(max(left - reach, 0), left + width + reach)
    return a[rows, columns].view(np.uint8), b[rows, columns].view(np.uint8)


def _shortfall(a: NDArray[Any], b: NDArray[Any], peaks: tuple[float, float]) -> float:
    """The sum of 1 - SSIM over a tile's whole windows."""
    if not a.size:
        return 0.0
    moments = []
    for sign in (1, -1):
        values: Any = cv2.addWeighted(a, 1 / peaks[0], b, sign / peaks[1], 0, dtype=cv2.CV_32F)
        # Variances are small differences of squares, so float32 needs the values near zero.
        centre = values[values.shape[0] // 2, values.shape[1] // 2]
        values -= centre
        mean = windowed(values)
        variance = windowed(np.square(values, out=values))
        variance -= np.square(mean, out=values)
        mean += centre
        moments.append((np.square(mean, out=mean), variance))
    (mean_sum_sq, variance_sum), (mean_diff_sq, variance_diff) = moments
    edge = WINDOW_RADIUS_PX
    scores = ssim_of(mean_sum_sq, mean_diff_sq, variance_sum, variance_diff)[edge:-edge, edge:-edge]
    return float(scores.size - cv2.sumElems(scores)[0])
