"""SSIM in Wang's Gaussian window (Wang, Bovik, Sheikh and Simoncelli 2004)."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gazelab.analysis.metrics.formulas import WINDOW_RADIUS_PX, WINDOW_SIGMA_PX, ssim_of

WINDOW = cv2.getGaussianKernel(2 * WINDOW_RADIUS_PX + 1, WINDOW_SIGMA_PX, cv2.CV_32F)
_TILE_ROWS, _TILE_COLUMNS = 128, 512  # A tile's temporaries stay in the processor's cache.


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
    down, across = (WINDOW_SIGMA_PX / 2 / step for step in steps_px)
    moments = []
    for values in (a + b, a - b):
        rows, rises = values[1:] + values[:-1], values[1:] - values[:-1]
        mean, variance, rest = (
            np.square(cv2.addWeighted(each[:, 1:], weight, each[:, :-1], sign * weight, 0))
            for each, weight, sign in ((rows, 0.25, 1), (rows, across, -1), (rises, down, 1))
        )
        moments.append((mean, variance + rest))
    (mean_sum_sq, variance_sum), (mean_diff_sq, variance_diff) = moments
    scores = ssim_of(mean_sum_sq, mean_diff_sq, variance_sum, variance_diff)
    # Each stands for the pixels around it whose windows lie wholly on the map.
    heights, widths = (
        np.diff(np.clip((np.arange(n) + 0.5) * step, WINDOW_RADIUS_PX, px - WINDOW_RADIUS_PX))
        for n, step, px in zip(a.shape, steps_px, shape, strict=True)
    )
    return min(
        float(heights @ (scores @ widths.astype(scores.dtype)) / (heights.sum() * widths.sum())),
        1.0,
    )


def rounded_ssim(in_a: NDArray[Any], in_b: NDArray[Any], in_both: NDArray[Any]) -> float:
    """`windowed_ssim` of masks with curved outlines, from their `window_shares`."""
    either, sum_sq, diff_sq = in_a + in_b, np.square(in_a + in_b), np.square(in_a - in_b)
    scores = ssim_of(sum_sq, diff_sq, either + 2 * in_both - sum_sq, either - 2 * in_both - diff_sq)
    return min(float(scores.mean(dtype=float)), 1.0)


def window_shares(bits: NDArray[np.uint8], width_px: int) -> NDArray[np.float32]:
    """A mask's weighted share of one window in 16, which is a fair sample of them.

    `bits` has the mask's rows from `np.packbits`. Two bytes hold one row of two such windows.
    """
    words = np.pad(bits, ((0, 0), (0, 1))).astype(np.uint16)
    across = _shares_of_words().take(words[:, :-1] << 8 | words[:, 1:], axis=0)
    columns = len(range(1, width_px - 2 * WINDOW_RADIUS_PX, 4))
    rows = sliding_window_view(across.reshape(len(bits), -1)[:, :columns], len(WINDOW), axis=0)
    return np.asarray(rows[1::4] @ WINDOW.ravel())


@cache
def _shares_of_words() -> NDArray[np.float32]:
    """For any 16 pixels in a row, the shares of the windows that begin at the 2nd and the 6th."""
    pixels = np.unpackbits(np.arange(1 << 16, dtype=">u2").view(np.uint8)).reshape(-1, 16)
    return np.hstack([pixels[:, first : first + len(WINDOW)] @ WINDOW for first in (1, 5)])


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
    return float(scores.size - scores.sum(1).sum(dtype=float))
