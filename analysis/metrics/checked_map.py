"""A map with what several metrics need of it, each worked out once."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazelab.analysis.maps.arrays import as_map, extremes, require_mass
from gazelab.analysis.maps.binary import attended
from gazelab.analysis.threads import cached_property
from gazelab.errors import ArgumentError
from gazelab.geometry import Mask
from gazelab.protocols.schema.methods import BinariseMethod

_PART_SIZE = 65_536  # Short enough to stay in cache, and for float32 sums to stay accurate.


class CheckedMap:
    """A checked map, and the rule by which it is made binary."""

    def __init__(self, values: ArrayLike, method: BinariseMethod = "mass", share: float = 0.5):
        self.values = as_map(values)
        self.shape, self.size = self.values.shape, self.values.size
        self.low, self.peak = extremes(self.values)
        self._method, self._share = method, share

    def raw_parts(self) -> Iterator[NDArray[Any]]:
        """The values in consecutive flat pieces."""
        flat = self.values.ravel()
        return (flat[start : start + _PART_SIZE] for start in range(0, self.size, _PART_SIZE))

    def _parts(self, offset: float = 0, scale: float = 1) -> Iterator[NDArray[np.float32]]:
        for part in self.raw_parts():
            yield ((part - offset if offset else part) / scale).astype(np.float32, copy=False)

    @cached_property
    def mean(self) -> float:
        return sum(float(part.sum()) for part in self.raw_parts()) / self.size

    def centred_parts(self) -> Iterator[NDArray[np.float32]]:
        """Deviations from the mean, in units of the map's range."""
        return self._parts(self.mean, self.peak - self.low)

    def density_parts(self) -> Iterator[NDArray[np.float32]]:
        """The map scaled to a mean of 1."""
        return self._parts(scale=self.mean)

    @cached_property
    def deviation(self) -> float:
        """The population standard deviation."""
        if self.is_constant:
            return 0
        squares = sum(dot(part, part) for part in self.centred_parts())
        return float(np.sqrt(squares / self.size)) * (self.peak - self.low)

    @property
    def is_constant(self) -> bool:
        return self.low == self.peak

    @property
    def is_empty(self) -> bool:
        """Whether the map has no mass. One with negative values is refused."""
        require_mass(self.low)
        return self.peak == 0

    @cached_property
    def is_mask(self) -> bool:
        if self.values.dtype == bool:
            return True
        tries = self.values[::7, ::7], self.values
        return self.low >= 0 and all(((v == 0) | (v == self.peak)).all() for v in tries)

    @cached_property
    def mask(self) -> Mask:
        if self.is_mask:
            return self.values.astype(bool, copy=False)
        require_mass(self.low)
        return attended(self.values, self._method, self._share)

    @cached_property
    def binary(self) -> "CheckedMap":
        return CheckedMap(self.mask)

    @property
    def peak_one(self) -> NDArray[Any]:
        """A float32 copy with a peak of 1."""
        return np.asarray(self.values / (self.peak or 1), np.float32)


MapLike = ArrayLike | CheckedMap


def dot(a: NDArray[np.float32], b: NDArray[np.float32]) -> float:
    """Summed pairwise. `a @ b` drifts by 1e-5, and OpenCV's last bit depends on the address."""
    return float((a * b).sum())


def checked(values: MapLike) -> CheckedMap:
    return values if isinstance(values, CheckedMap) else CheckedMap(values)


def checked_pair(a: MapLike, b: MapLike) -> tuple[CheckedMap, CheckedMap]:
    a, b = checked(a), checked(b)
    if a.shape != b.shape:
        raise ArgumentError(
            f"Maps must have one size, but these are {a.shape[1]}x{a.shape[0]} and "
            f"{b.shape[1]}x{b.shape[0]} pixels. Resize one of them to the other."
        )
    return a, b
