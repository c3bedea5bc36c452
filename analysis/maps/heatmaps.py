"""Points blurred into a map."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazelab.analysis.maps.arrays import Map, as_points
from gazelab.errors import ArgumentError
from gazelab.geometry import Floats, on_image

_REACH_SIGMAS = 5.5  # Beyond it a Gaussian is under 3e-7 of its peak, and is cut to zero.
_STRIP_ROWS = 48
_POINTS_AT_ONCE = 2048
_NODES_PER_SIGMA = 12  # Cubic interpolation on such a grid is right to 4e-6 of a point's peak.


def heatmap(
    x_px: ArrayLike,
    y_px: ArrayLike,
    *,
    shape: tuple[int, int],
    sigma_px: float | tuple[float, float],
    weights: ArrayLike | None = None,
) -> Map:
    """The sum of a Gaussian around each point, as a float32 array of `shape` (height, width).

    (0, 0) is the centre of the top-left pixel, and positions are not rounded. Each Gaussian has
    its point's weight as its volume. Points that are NaN or off the image are left out.
    `sigma_px` may be (vertical, horizontal).

    >>> values = heatmap([30], [10], shape=(20, 50), sigma_px=2)
    >>> divmod(int(values.argmax()), 50), round(float(values.sum()), 4)
    ((10, 30), 1.0)
    """
    x, y = as_points(x_px, y_px)
    weight = np.ones(len(x)) if weights is None else np.atleast_1d(np.asarray(weights, float))
    sigma_y, sigma_x = (float(sigma) for sigma in np.broadcast_to(sigma_px, 2))
    if len(shape) != 2 or min(shape) < 1:
        raise ArgumentError(f"shape must be a positive (height, width), but got {shape}.")
    if not (0 < sigma_x < np.inf and 0 < sigma_y < np.inf):
        raise ArgumentError(f"sigma_px must be positive, but got {sigma_px}.")
    kept = on_image(x, y, shape)
    if weight.shape != x.shape or not np.all(np.isfinite(weight[kept]) & (weight[kept] >= 0)):
        raise ArgumentError("weights must hold one finite, non-negative number for each point.")
    x, y, weight = x[kept], y[kept], weight[kept]
    nodes = _NODES_PER_SIGMA * max(shape[0] / sigma_y, shape[1] / sigma_x)
    crowded = len(x) > max(4 * nodes, 1000) and nodes < 2500
    return (_through_grid if crowded else _point_by_point)(x, y, weight, shape, sigma_y, sigma_x)


def gaussians(centres_px: Floats, at_px: Floats, sigma_px: "float | Floats") -> Map:
    """One-dimensional Gaussians of area 1: a row for each centre, a column for each position."""
    values = np.empty((len(centres_px), len(at_px)), np.float32)
    np.subtract(at_px / sigma_px, centres_px[:, None] / sigma_px, out=values, casting="same_kind")
    np.square(values, out=values)
    within = values < _REACH_SIGMAS**2
    np.minimum(values, _REACH_SIGMAS**2, out=values)  # exp is slow where it underflows.
    values *= -0.5
    values -= np.log(sigma_px * np.sqrt(2 * np.pi), dtype=np.float32)
    np.exp(values, out=values)
    values *= within
    return values


def _point_by_point(
    x: Floats, y: Floats, weight: Floats, shape: tuple[int, int], sigma_y: float, sigma_x: float
) -> Map:
    """A Gaussian is a column times a row, so a map is one matrix product for each strip."""
    values = np.zeros(shape, np.float32)
    rows, columns = (np.arange(size, dtype=float) for size in shape)
    order, reach = np.argsort(y), _REACH_SIGMAS * sigma_y
    tops = np.arange(0, shape[0], _STRIP_ROWS)
    for start in range(0, len(order), _POINTS_AT_ONCE):
        batch = order[start : start + _POINTS_AT_ONCE]
        across = gaussians(x[batch], columns, sigma_x)
        down = gaussians(y[batch], rows, sigma_y) * weight[batch, None].astype(np.float32)
        firsts, lasts = np.searchsorted(y[batch], (tops - reach, tops + _STRIP_ROWS + reach))
        for top, first, last in zip(tops, firsts, lasts, strict=True):
            strip, near = slice(top, top + _STRIP_ROWS), slice(first, last)
            if first < last and start:
                values[strip] += down[near, strip].T @ across[near]
            elif first < last:
                np.matmul(down[near, strip].T, across[near], out=values[strip])
    return values


def _through_grid(
    x: Floats, y: Floats, weight: Floats, shape: tuple[int, int], sigma_y: float, sigma_x: float
) -> Map:
    """Share many points out among the nodes of a grid, and blur the nodes instead."""
    row, row_shares, down = _nodes(y, shape[0], sigma_y)
    column, column_shares, across = _nodes(x, shape[1], sigma_x)
    grid = np.zeros(len(down) * len(across))
    corner = row * len(across) + column
    for i, row_share in enumerate(row_shares):
        for j, column_share in enumerate(column_shares):
            np.add.at(grid, corner + (i * len(across) + j), weight * row_share * column_share)
    values: Map = down.T @ (grid.astype(np.float32).reshape(len(down), -1) @ across)
    return np.maximum(values, 0, out=values)  # Cubic shares can be negative.


def _nodes(px: Floats, size_px: int, sigma_px: float) -> tuple[NDArray[np.intp], Floats, Map]:
    """Each point's first node, its Lagrange shares of four nodes, and the nodes' Gaussians."""
    step_px = sigma_px / _NODES_PER_SIGMA
    t, first = np.modf((px + 0.5) / step_px)
    outer, inner = t * (t - 1) / 6, (t + 1) * (t - 2) / 2
    shares = np.array([outer * (2 - t), inner * (t - 1), -inner * t, outer * (t + 1)])
    nodes_px = (np.arange(int(size_px / step_px) + 4.0) - 1) * step_px - 0.5
    return first.astype(np.intp), shares, gaussians(nodes_px, np.arange(float(size_px)), sigma_px)
