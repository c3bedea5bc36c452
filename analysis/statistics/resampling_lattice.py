"""Maps sampled on a coarse lattice, where thousands of resamples are affordable.

A human map is smooth at the scale of its kernel, so nodes half a sigma apart give nearly the same
sums as all of its pixels. Every scene has the same lattice in shares of its width and height, which
also lets scenes of different sizes be compared.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import Arrays
from gazelab.analysis.maps.arrays import flat_pixels
from gazelab.analysis.maps.binary import levels
from gazelab.analysis.maps.heatmaps import gaussians
from gazelab.analysis.maps.human_maps import HumanMap, HumanMaps
from gazelab.analysis.metrics.formulas import WINDOW_RADIUS_PX, WINDOW_SIGMA_PX
from gazelab.analysis.metrics.grid_metrics import GridMap
from gazelab.analysis.metrics.structural_similarity import WINDOW
from gazelab.geometry import Floats, Indices
from gazelab.protocols.schema.analysis import Binarise

Lattice = tuple[int, int]
_NODES_PER_SIGMA = 2
_CLIP_NODES_PER_SIGMA = 1.25  # A clip has many maps, over which the nodes' errors average out.
_MOST_NODES = 12_000


def lattice_for(humans: HumanMaps) -> Lattice:
    """Rows and columns that are fine enough for all of these maps."""
    maps = (each for by_scene in humans.values() for each in by_scene.values())
    needed = (
        (_NODES_PER_SIGMA if each.windows is None else _CLIP_NODES_PER_SIGMA)
        * (each.grid / each.sigma_px.min(0))
        for each in maps
    )
    nodes = np.max([(8, 8), *needed], axis=0)
    rows, columns = np.ceil(nodes * min(1, np.sqrt(_MOST_NODES / nodes.prod()))).astype(int)
    return int(rows), int(columns)


def _node_px(size_px: int, nodes: int) -> Indices:
    return np.asarray((np.arange(nodes) + 0.5) * size_px / nodes, np.intp)


class LatticeMaps:
    """Maps with a peak of 1: each array has a row for each map and a column for each node."""

    values: Floats
    window_mean: Floats
    """In SSIM's window around the node, in the grid's pixels."""
    window_spread: Floats
    """The deviation in that window as a vector up the slope, so that covariance is a product."""
    mask: NDArray[Any]
    mask_mean: Floats

    @cached_property
    def density(self) -> Floats:
        """The maps with a mean of 1."""
        return np.asarray(self.values / self.values.mean(-1, keepdims=True))

    @cached_property
    def standardised(self) -> Floats:
        centred = self.density - 1
        deviation = np.sqrt(np.vecdot(centred, centred) / centred.shape[-1])[:, None]
        return np.asarray(centred / np.where(deviation > 1e-5, deviation, np.nan))


class ModelOnLattice(LatticeMaps):
    """A model's map, from `sample_map`."""

    def __init__(self, arrays: Arrays) -> None:
        vars(self).update(arrays)


def sample_map(model: GridMap, lattice: Lattice) -> Arrays:
    """What a `ModelOnLattice` needs of a map that may have detail at any scale."""
    offsets = np.arange(-WINDOW_RADIUS_PX, WINDOW_RADIUS_PX + 1)
    rows, columns = (
        (_node_px(size_px, nodes)[:, None] + offsets).clip(0, size_px - 1)
        for size_px, nodes in zip(model.grid, lattice, strict=True)
    )
    # A row for each node, with the pixels of its window.
    windows = (rows[:, None, :, None] * model.grid[1] + columns[:, None]).reshape(
        -1, offsets.size**2
    )
    values, mask = (
        np.asarray(each.take(windows), np.float32) for each in (model.pixels, model.mask)
    )
    values /= model.fine.peak or 1
    weights, centre = WINDOW @ WINDOW.T, offsets.size**2 // 2
    mean = values @ weights.ravel()
    deviation = np.sqrt(np.square(values - mean[:, None]) @ weights.ravel())
    down, across = (values @ (weights * way).ravel() for way in (offsets[:, None], offsets))
    angle = np.arctan2(down, across, dtype=np.float32)
    return {
        "values": values[None, :, centre].copy(),
        "window_mean": mean[None],
        "window_spread": (deviation * [np.cos(angle), np.sin(angle)])[:, None],
        "mask": mask[None, :, centre].copy(),
        "mask_mean": (mask @ weights.ravel()).clip(0, 1)[None],
    }


@dataclass(frozen=True, eq=False)
class ViewerPool:
    """The viewers of one scene, from one condition or two, whose maps can be mixed at will."""

    condition: Indices
    """Of each viewer: 0 or 1."""
    layers: Floats
    """(3, viewers, nodes): each viewer's map, and its slopes per pixel across and down."""
    fixation_viewer: Indices
    fixation_node: Indices

    @classmethod
    def of(cls, human_maps: Sequence[HumanMap], lattice: Lattice) -> "ViewerPool":
        sizes = [len(human.participants) for human in human_maps]
        firsts = np.cumsum([0, *sizes[:-1]])
        return cls(
            np.repeat(range(len(sizes)), sizes),
            np.concatenate([_layers(human, lattice) for human in human_maps], axis=1),
            np.concatenate([v.viewer + first for v, first in zip(human_maps, firsts, strict=True)]),
            np.concatenate([_nodes(human, lattice) for human in human_maps]),
        )


def _nodes(human: HumanMap, lattice: Lattice) -> Indices:
    x, y = human.points_in(lattice)
    return flat_pixels(x.clip(0, lattice[1] - 1), y.clip(0, lattice[0] - 1), lattice)


def _layers(human: HumanMap, lattice: Lattice) -> Floats:
    kernels = []
    for axis, centres_px in enumerate((human.y_px, human.x_px)):
        at_px = _node_px(human.grid[axis], lattice[axis]).astype(float)
        sigma_px = human.sigma_px[:, axis, None]
        kernel = gaussians(centres_px, at_px, sigma_px) * human.grid[axis]
        kernels.append((kernel, kernel * (centres_px[:, None] - at_px) / sigma_px**2))
    (down, down_slope), (across, across_slope) = kernels
    rows = np.array([down, down, down_slope]) * human.weight[:, None]
    columns = np.array([across, across_slope, across])
    own = (human.viewer == viewer for viewer in range(len(human.participants)))
    layers = np.stack([rows[:, one].mT @ columns[:, one] for one in own], axis=1, dtype=np.float32)
    layers[np.abs(layers) < 1e-12] = 0  # Their squares would be subnormal, which is slow.
    return layers.reshape(3, len(human.participants), -1)


class ViewersOnLattice(LatticeMaps):
    """The maps of a pool's viewers, each row of `weights` saying how much each viewer counts."""

    def __init__(self, pool: ViewerPool, weights: NDArray[Any], rule: Binarise) -> None:
        self.pool, self.weights, self._rule = pool, weights.astype(np.float32), rule
        values = self.weights @ pool.layers[0]
        self._scale = 1 / values.max(-1, keepdims=True)
        self.values = self.window_mean = values * self._scale

    @cached_property
    def window_spread(self) -> Floats:  # type: ignore[override]
        return np.asarray((self.weights * self._scale * WINDOW_SIGMA_PX) @ self.pool.layers[1:])

    @cached_property
    def _above_level(self) -> Floats:
        level = levels(self.values, self._rule.method, self._rule.share)[:, None]
        return np.asarray(self.values - np.maximum(level, 1e-20))

    @cached_property
    def mask(self) -> Floats:  # type: ignore[override]
        return (self._above_level >= 0).astype(np.float32)

    @cached_property
    def mask_mean(self) -> Floats:  # type: ignore[override]
        """The window's share inside the mask, from the node's distance to the mask's edge."""
        z = np.einsum("ijk,ijk->jk", self.window_spread, self.window_spread)
        np.sqrt(z, out=z)
        z += np.float32(1e-12)
        np.divide(self._above_level, z, out=z).clip(-6, 6, out=z)
        # The normal distribution function, in a form that NumPy has fast code for.
        z *= -1.5958 - 0.07136 * z * z
        return np.asarray(1 / (1 + np.exp(z, out=z)))
