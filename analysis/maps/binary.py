"""A continuous map turned into a region."""

from math import isqrt
from typing import Any, get_args

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazelab.analysis.maps.arrays import as_map, extremes, require_mass
from gazelab.errors import ArgumentError
from gazelab.geometry import Floats, Mask
from gazelab.protocols.schema.methods import BinariseMethod

_SAMPLE_SIZE = 8000
_PART_SIZE = 16_384  # Short enough to stay in the processor's cache.
_MARGINS = 0.06, 0.5  # Around the share, as parts of its distance from 0 or 1.


def binarise(values: ArrayLike, *, method: BinariseMethod = "mass", share: float = 0.5) -> Mask:
    """The region of a map that counts as attended. Pixels of equal value stay together.

    `mass` keeps the smallest region that holds `share` of the map's sum, `area` the highest
    `share` of its pixels, `peak` what reaches `share` of its maximum, and `otsu` the upper of
    Otsu's two classes. Zero is never attended, so a mask stays as it is.

    >>> binarise([[1, 2, 3, 4]]).tolist()
    [[False, False, True, True]]
    """
    if method not in get_args(BinariseMethod):
        allowed = ", ".join(get_args(BinariseMethod))
        raise ArgumentError(f"Allowed methods are {allowed}, but got {method!r}.")
    if not 0 < share < 1:
        raise ArgumentError(f"share must lie between 0 and 1, but got {share}.")
    array = as_map(values)
    if array.dtype == bool:
        return array
    require_mass(extremes(array)[0])
    return attended(array, method, share)


def attended(array: Floats, method: BinariseMethod, share: float) -> Mask:
    """`binarise` for a map that has been checked."""
    level = attended_level(array, method, share)
    return array >= level if level > 0 else array > 0


def attended_level(array: Floats, method: BinariseMethod, share: float) -> Any:
    """The lowest value that `attended` keeps, or zero."""
    large = method == "mass" and array.size > 9 * _SAMPLE_SIZE
    return _large_mass_level(array, share) if large else levels(array.ravel(), method, share)


def levels(maps: Floats, method: BinariseMethod, share: float) -> NDArray[Any]:
    """The lowest attended value of each flattened map along the last axis."""
    if method == "peak":
        return np.asarray(share * maps.max(-1))
    size = maps.shape[-1]
    if method == "area":
        rank = size - max(1, int(np.ceil(share * size - 1e-9)))
        return np.partition(maps, rank)[..., rank]
    falling = np.sort(maps)[..., ::-1]
    if method == "mass":
        # The highest `share` of the values holds at least that share of their sum.
        mass = np.cumsum(falling[..., : max(int(share * size), 0) + 2], -1, dtype=float)
        last = _reaching(mass, share * maps.sum(-1, dtype=float, keepdims=True))
    else:
        last = _otsu(falling)
    return np.take_along_axis(falling, np.expand_dims(last, -1), -1)[..., 0]


def _otsu(falling: Floats) -> Any:
    """Where to end the upper class, so that the variance between the classes is greatest."""
    size, total = falling.shape[-1], falling.sum(-1, dtype=float, keepdims=True)
    before, best, places = np.zeros(1), [], []
    for start in range(0, size, _PART_SIZE):
        mass = before + np.cumsum(falling[..., start : start + _PART_SIZE], -1, dtype=float)
        upper = start + np.arange(1.0, mass.shape[-1] + 1)
        between = (mass * size - total * upper) ** 2 / np.maximum(upper * (size - upper), 1)
        before = mass[..., -1:]
        best.append(between.max(-1))
        places.append(start + between.argmax(-1))
    return np.take_along_axis(np.array(places), np.argmax(best, 0)[None], 0)[0]


def _reaching(mass: Floats, wanted: Any) -> Any:
    """Where a cumulative sum first reaches a mass, forgiving its rounding."""
    return (mass >= wanted * (1 - 1e-12)).argmax(-1)


def _large_mass_level(array: Floats, share: float) -> Any:
    """The exact level without sorting everything: a sample says between which values it lies."""
    step = isqrt(array.size // _SAMPLE_SIZE) | 1  # Odd, to miss no phase of a model's blocks.
    sample, total = array[::step, ::step].ravel(), cv2.sumElems(array)[0]
    for margin in np.multiply(_MARGINS, min(share, 1 - share)):
        low, high = (levels(sample, "mass", share + way * margin) for way in (1, -1))
        above = array > high
        wanted = share * total - cv2.norm(array, cv2.NORM_L1, above.view(np.uint8))
        falling = np.sort(array[(array >= low) ^ above])[::-1]
        mass = np.cumsum(falling, dtype=float)
        if 0 < wanted <= mass[-1]:
            return falling[_reaching(mass, wanted)]
    return levels(array.ravel(), "mass", share)
