"""SSIM in Wang's Gaussian window (Wang, Bovik, Sheikh and Simoncelli 2004)."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.metrics.formulas import WINDOW_RADIUS_PX, WINDOW_SIGMA_PX, ssim_of

WINDOW = cv2.getGaussianKernel(2 * WINDOW_RADIUS_PX + 1, WINDOW_SIGMA_PX, cv2.CV_32F)
_TILE_ROWS, _TILE_COLUMNS = 96, 320  # A tile's temporaries stay in the processor's cache.


def _windowed(values: NDArray[Any]) -> NDArray[Any]:
    """The window's weighted mean around each pixel."""
    return cv2.sepFilter2D(values, cv2.CV_32F, WINDOW, WINDOW)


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


def smooth_ssim(a: NDArray[Any], b: NDArray[Any], shape: tuple[int, int]) -> float:
    """What `windowed_ssim` gives once maps with a peak of 1 are enlarged to `shape`.

    The window is then so small that a map is a plane within it, whose variance follows from its
    slope. Each window is centred between four of the given values.
    """
    steps_px = np.divide(shape, a.shape).tolist()
    moments = []
    for values in (a + b, a - b):
        rows, columns = values[1:] + values[:-1], values[:, 1:] + values[:, :-1]
        down = (columns[1:] - columns[:-1]) * (WINDOW_SIGMA_PX / 2 / steps_px[0])
        across = (rows[:, 1:] - rows[:, :-1]) * (WINDOW_SIGMA_PX / 2 / steps_px[1])
        moments.append((np.square((rows[:, 1:] + rows[:, :-1]) / 4), down**2 + across**2))
    (mean_sum_sq, variance_sum), (mean_diff_sq, variance_diff) = moments
    scores = ssim_of(mean_sum_sq, mean_diff_sq, variance_sum, variance_diff)
    # Each stands for the pixels around it whose windows lie wholly on the map.
    heights, widths = (
        np.diff(np.clip((np.arange(n) + 0.5) * step, WINDOW_RADIUS_PX, px - WINDOW_RADIUS_PX))
        for n, step, px in zip(a.shape, steps_px, shape, strict=True)
    )
    return min(float(heights @ scores @ widths / (heights.sum() * widths.sum())), 1.0)


def rounded_ssim(a: NDArray[np.bool_], b: NDArray[np.bool_]) -> float:
    """`windowed_ssim` of masks with curved outlines, from a fair sample of one window in 16."""
    in_a, in_b, in_both = (
        _every_fourth(cv2.transpose(_every_fourth(mask.view(np.uint8)))) for mask in (a, b, a & b)
    )
    either, sum_sq, diff_sq = in_a + in_b, np.square(in_a + in_b), np.square(in_a - in_b)
    scores = ssim_of(sum_sq, diff_sq, either + 2 * in_both - sum_sq, either - 2 * in_both - diff_sq)
    return min(float(cv2.mean(scores)[0]), 1.0)


def _every_fourth(values: NDArray[Any]) -> NDArray[Any]:
    """The window's weighted mean down the columns, around every fourth row."""
    taps, count = WINDOW.ravel().tolist(), len(values) - 2 * WINDOW_RADIUS_PX
    rows = [values[tap + 1 : tap + count : 4] for tap in range(len(taps))]
    total = rows[WINDOW_RADIUS_PX] * WINDOW[WINDOW_RADIUS_PX]
    for tap, weight in enumerate(taps[:WINDOW_RADIUS_PX]):
        total += cv2.addWeighted(rows[tap], weight, rows[-1 - tap], weight, 0, dtype=cv2.CV_32F)
    return np.asarray(total)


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
        mean = _windowed(values)
        variance = _windowed(np.square(values, out=values))
        variance -= np.square(mean, out=values)
        mean += centre
        moments.append((np.square(mean, out=mean), variance))
    (mean_sum_sq, variance_sum), (mean_diff_sq, variance_diff) = moments
    edge = WINDOW_RADIUS_PX
    scores = ssim_of(mean_sum_sq, mean_diff_sq, variance_sum, variance_diff)[edge:-edge, edge:-edge]
    return float(scores.size - cv2.sumElems(scores)[0])
