"""What a model hands to the analysis."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.maps.grids import cells_of, fitted
from gazelab.analysis.maps.overlay import PREVIEW_PX
from gazelab.analysis.maps.windows import Window
from gazelab.errors import GazelabError
from gazelab.protocols.schema.values import Value
from gazelab.stimuli.areas.shapes import Box


class UnavailableError(GazelabError):
    """A model cannot run on this computer as it is set up. The message gives the remedy."""


class MapFacts(Value):
    """What is known of a map besides its pixels. See `ModelMap`."""

    boxes: tuple[Box, ...] | None = None
    reason: str | None = None


ModelOutput = tuple[MapFacts, NDArray[Any]]
"""The pixels are at the model's own resolution and may be `packed`, to keep the cache small."""
NO_PIXELS: Map = np.zeros((1, 1), np.float32)


@dataclass(frozen=True)
class ModelMap:
    """A model's answer for one scene. It holds no pixels until they are asked for."""

    key: str
    """A hash that changes whenever the map would."""
    load: Callable[[], Map] = field(repr=False, compare=False)
    """Gives the map in the scene's frame: finite, never negative, all zero if there is a reason."""
    on_grid: Callable[[tuple[int, int]], NDArray[Any]] = field(repr=False, compare=False)
    """Gives the values for a `GridMap` on a grid of this shape."""
    boxes: tuple[Box, ...] | None = None
    """The objects found. None if the model gives no boxes, or could not look at this scene."""
    reason: str | None = None
    """Why the map is empty."""
    windows: "Mapping[Window, ModelMap] | None" = field(default=None, repr=False, compare=False)
    """A clip's maps, of which this one is the mean. None for a still image."""
    is_shared: bool = False
    """Whether the map ignores the image, so that many scenes have the same one."""

    def drawn(self, shape: tuple[int, int]) -> Map:
        """The map at any (height, width)."""
        if prod(shape) > PREVIEW_PX**2:
            return fitted(self.load(), shape)
        finer = 4 * shape[0], 4 * shape[1]  # A smooth map comes in cells of four pixels.
        return fitted(np.asarray(self.on_grid(shape if self.boxes else finer), np.float32), shape)

    @classmethod
    def of_clip(cls, shape: tuple[int, int], windows: "Mapping[Window, ModelMap]") -> "ModelMap":
        """The answer for a whole clip, from that for each of its windows."""
        found = [each for each in windows.values() if not each.reason]
        if not found:
            reasons = (each.reason for each in windows.values())
            none = cls.missing(shape, next(reasons, None) or "The clip is too short for a window.")
            return replace(none, windows=windows)

        def on_grid(grid: tuple[int, int]) -> Map:
            return mean_map((each.on_grid(grid) for each in found), cells_of(grid))

        key = digest([(window, each.key) for window, each in windows.items()])
        return cls(key, lambda: fitted(on_grid(shape), shape), on_grid, windows=windows)

    @classmethod
    def missing(cls, shape: tuple[int, int], reason: str) -> "ModelMap":
        """The answer for a scene that the model could not be run on."""
        key = digest(shape, reason)
        return cls(key, lambda: np.zeros(shape, np.float32), lambda _: NO_PIXELS, reason=reason)


@dataclass(frozen=True)
class ModelRun:
    """A model's maps by scene. There are none if it is unavailable."""

    label: str
    """Where the maps really came from, in words."""
    maps: Mapping[str, ModelMap]
    unavailable: str | None = None
    """Why the model cannot run at all, and what would fix that."""
    cache_files: frozenset[Path] = field(default=frozenset(), repr=False)


def mean_map(maps: Iterable[NDArray[Any]], shape: tuple[int, int]) -> Map:
    """The mean of several moments' maps at this (height, width), each with the same mass."""
    total = np.zeros(shape, np.float32)
    for values in maps:
        small = fitted(np.asarray(values, np.float32), shape)
        total += small / (small.mean() or 1)
    return np.asarray(total / (total.max() or 1))


def resized(values: NDArray[np.generic], shape: tuple[int, ...]) -> Map:
    """The same view in another number of pixels, interpolated linearly."""
    return np.asarray(cv2.resize(np.asarray(values, np.float32), shape[::-1]))
