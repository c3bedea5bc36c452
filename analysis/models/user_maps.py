"""Maps that a user supplies: what is required of them, and how they are resized."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazelab.analysis.maps.arrays import Map, as_map, extremes, require_mass
from gazelab.analysis.maps.grids import cells_of, fitted
from gazelab.analysis.maps.overlay import at_most
from gazelab.analysis.metrics.checked_map import CheckedMap
from gazelab.analysis.models.model_maps import MapFacts, ModelMap, mean_map
from gazelab.errors import ArgumentError, GazelabError

RATE_HZ = 10
"""The frames of a clip whose maps are used."""
_WINDOW_PX = 256


@contextmanager
def blamed_on(origin: str) -> Iterator[None]:
    try:
        yield
    except ArgumentError as error:
        raise GazelabError(f"{origin}: {error}") from error


def checked_values(result: ArrayLike, shape: tuple[int, int]) -> Map:
    array: NDArray[Any] = np.asarray(result)
    values = as_map(array.squeeze() if array.ndim > 2 else array)  # Networks add axes of length 1.
    low, high = extremes(values)
    require_mass(low)
    height, width = values.shape
    # Stretching would misplace a map that is transposed, or that covers the screen's margins too.
    if abs(width * shape[0] - height * shape[1]) > max(shape):
        raise ArgumentError(
            f"The map is {width}x{height} pixels and its scene {shape[1]}x{shape[0]}. Resize or "
            "crop it to the scene's proportions."
        )
    if high and not 1e-20 < high < 1e20:  # No metric minds the scale, but float32 does.
        values = values / high
    return np.asarray(values, np.float32)


def window_values(maps: Iterable[Map], shape: tuple[int, int]) -> Map:
    """The mean of the maps of a window's frames. It is kept small, as a clip has many windows."""
    return mean_map(maps, at_most(shape, _WINDOW_PX))


def facts_of(values: Map) -> MapFacts:
    return MapFacts(reason=None if values.any() else "The model's map is zero everywhere.")


def user_map(
    key: str, read: Callable[[], Map], shape: tuple[int, int], facts: MapFacts
) -> ModelMap:
    def own() -> NDArray[Any]:
        """As booleans if the map is a mask, whose edges must stay sharp when it is resized."""
        values = CheckedMap(read())
        return values.mask if not values.is_constant and values.is_mask else values.values

    def load() -> Map:
        return np.asarray(fitted(own(), shape), np.float32)

    def on_grid(grid: tuple[int, int]) -> NDArray[Any]:
        values = own()  # Which need not be smooth, even if it has the size of the cells.
        return fitted(values, grid) if values.shape == cells_of(grid) else values

    return ModelMap(key, load, on_grid, **dict(facts))
