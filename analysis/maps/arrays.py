"""What the array functions require of maps and of points."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazelab.errors import ArgumentError
from gazelab.geometry import Floats, Indices, on_image

Map = NDArray[np.float32]


def as_map(values: ArrayLike) -> NDArray[Any]:
    """A two-dimensional array of floats, or of booleans if that is what it was."""
    array = np.asarray(values)
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
        raise ArgumentError(
            f"A map is a (height, width) array of numbers, but got shape {array.shape} "
            f"of {array.dtype}."
        )
    if array.dtype != bool:
        array = array.astype(np.promote_types(array.dtype, np.float32), copy=False)
    return np.ascontiguousarray(array)


def extremes(values: NDArray[Any]) -> tuple[float, float]:
    """A map's lowest and highest value, which must be finite."""
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        raise ArgumentError("A map holds NaN or infinity. Replace those values, for example by 0.")
    return low, high


def require_mass(low: float) -> None:
    if low < 0:
        raise ArgumentError(
            f"A map of attention cannot be negative, but this one goes down to {low:g}. "
            "Subtract its minimum, or undo its logarithm."
        )


def as_points(x_px: ArrayLike, y_px: ArrayLike) -> tuple[Floats, Floats]:
    x, y = (np.atleast_1d(np.asarray(axis, float)) for axis in (x_px, y_px))
    if x.ndim != 1 or x.shape != y.shape:
        raise ArgumentError(
            f"x_px and y_px must be flat and equally long, but got shapes {x.shape} and {y.shape}."
        )
    return x, y


def moved(
    x_px: Floats, y_px: Floats, shape: tuple[int, ...], new_shape: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """Points on an image of (height, width), at the same shares of one of another size."""
    return (
        (x_px + 0.5) * (new_shape[1] / shape[1]) - 0.5,
        (y_px + 0.5) * (new_shape[0] / shape[0]) - 0.5,
    )


def flat_pixels(x_px: Floats, y_px: Floats, shape: tuple[int, ...]) -> Indices:
    """The index into the flattened image of each point that is on it."""
    kept = on_image(x_px, y_px, shape)
    rows = np.minimum((y_px[kept] + 0.5).astype(np.intp), shape[0] - 1)
    columns = np.minimum((x_px[kept] + 0.5).astype(np.intp), shape[1] - 1)
    return np.asarray(rows * shape[1] + columns)


def interpolated(values: Floats, x_px: Floats, y_px: Floats) -> Floats:
    """A map's values between its pixels, on straight lines. Past the outer ones it is level."""
    height, width = values.shape
    (across, left), (down, top) = (
        np.modf(x_px.clip(0, width - 1)),
        np.modf(y_px.clip(0, height - 1)),
    )
    rows, columns = np.array([[top, top + (down > 0)], [left, left + (across > 0)]], np.intp)
    corners = values[rows[:, None], columns]
    return np.asarray(np.einsum("ijk,ik,jk->k", corners, [1 - down, down], [1 - across, across]))
