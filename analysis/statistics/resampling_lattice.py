"""Viewers' maps sampled on a lattice, where thousands of resamples are affordable.

A human map is smooth at the scale of its kernel, so nodes under a sigma apart give nearly the same
sums as all of its pixels. Every scene has the same lattice in shares of its width and height, which
also lets scenes of different sizes be compared.
"""

from collections.abc import Sequence
from itertools import starmap
from math import prod
from typing import NamedTuple

import numpy as np

from gazelab.analysis.maps.heatmaps import gaussians
from gazelab.analysis.maps.human_maps import HumanMap, HumanMaps
from gazelab.geometry import Floats, Indices
from gazelab.protocols.schema.analysis import Binarise

_FINE_NODES_PER_SIGMA = 2  # For stills. Over a clip's many maps, the nodes' errors average out.
_NODES_PER_SIGMA = 1.25
_FEWEST_COARSE = 30  # Along a side. Fewer would save little time.
_MANY_SCENES = 16
_FEWEST_SPOTS = 4
_SPOT_POINTS = 100  # Of a map's fixations. They are enough to tell a few spots from many.
_MOST_NODES = 12_000


class Lattice(NamedTuple):
    """Rows and columns, at two densities."""

    fine: tuple[int, int]
    """For whatever has detail: fixations and models. Chance levels, being few, use it too."""
    coarse: tuple[int, int]
    """For the agreement of two groups of viewers, whose maps are both smooth."""


def lattice_for(humans: HumanMaps, rule: Binarise) -> Lattice:
    """One that is fine enough for all of these maps.

    It has coarse nodes of its own only where the binary maps are sure to be large, and their
    errors are averaged over many scenes.
    """
    maps = [each for by_scene in humans.values() for each in by_scene.values()]
    sigmas = np.reshape([each.grid / each.sigma_px.min(0) for each in maps], (-1, 2))
    density = [_FINE_NODES_PER_SIGMA if m.windows is None else _NODES_PER_SIGMA for m in maps]
    fine = (sigmas * np.reshape(density, (-1, 1))).max(0, initial=8)
    fine *= min(1, np.sqrt(_MOST_NODES / fine.prod()))
    coarse = np.minimum(fine, (sigmas * _NODES_PER_SIGMA).max(0, initial=_FEWEST_COARSE))
    broad = all(
        len(own) >= _MANY_SCENES and np.median(list(map(_spots, own.values()))) >= _FEWEST_SPOTS
        for own in humans.values()
    )
    if not broad or rule.method != "mass" or rule.share < 0.5:
        coarse = fine
    return Lattice(*(tuple(np.ceil(nodes).astype(int).tolist()) for nodes in (fine, coarse)))


def _spots(human: HumanMap) -> float:
    """Over how many separate kernels the map is spread: 1 if all fixations are at one place."""
    some = np.random.default_rng(0).permutation(len(human.weight))[:_SPOT_POINTS]
    y, x = np.array([human.y_px[some], human.x_px[some]]) / (2 * human.sigma_px[some].mean())
    overlaps, weight = np.exp(-((x - x[:, None]) ** 2) - (y - y[:, None]) ** 2), human.weight[some]
    return float(weight.sum() ** 2 / (weight @ overlaps @ weight))


def node_px(size_px: int, nodes: int) -> Indices:
    return np.asarray((np.arange(nodes) + 0.5) * size_px / nodes, np.intp)


def viewer_maps(humans: Sequence[HumanMap], nodes: tuple[int, int]) -> Floats:
    """(viewers, nodes): each viewer's own map. Any group's map is a sum of these rows."""
    return np.concatenate([_summed(*_kernels(human, nodes)[:2]) for human in humans])


def viewer_maps_and_slopes(humans: Sequence[HumanMap], nodes: tuple[int, int]) -> Floats:
    """(3, viewers, nodes): the `viewer_maps`, and their slopes per pixel across and down."""
    found = []
    for human in humans:
        down, across, rows = _kernels(human, nodes)
        to_y, to_x = (
            np.subtract(centres_px[rows, None], node_px(size_px, count), dtype=np.float32)
            / np.square(sigma_px[rows, None], dtype=np.float32)
            for centres_px, sigma_px, size_px, count in zip(
                (human.y_px, human.x_px), human.sigma_px.T, human.grid, nodes, strict=True
            )
        )
        layers = (down, across), (down, across * to_x), (down * to_y, across)
        found.append(list(starmap(_summed, layers)))
    return np.hstack(found)


def _kernels(human: HumanMap, nodes: tuple[int, int]) -> tuple[Floats, Floats, Indices]:
    """Gaussians down and across, as (viewers, fixations, nodes), and which fixation each is.

    Viewers with fewer fixations than others get more, which weigh nothing.
    """
    counts = np.bincount(human.viewer)
    real = np.arange(counts.max()) < counts[:, None]
    rows = np.zeros(real.shape, np.intp)
    rows[real] = human.viewer.argsort(kind="stable")
    down, across = (
        gaussians(centres_px, node_px(size_px, count).astype(float), sigma_px[:, None])[rows]
        for centres_px, sigma_px, size_px, count in zip(
            (human.y_px, human.x_px), human.sigma_px.T, human.grid, nodes, strict=True
        )
    )
    down *= (human.weight[rows] * real * prod(human.grid)).astype(np.float32)[..., None]
    return down, across, rows


def _summed(down: Floats, across: Floats) -> Floats:
    maps = (down.mT @ across).reshape(len(down), -1)
    maps *= np.abs(maps) > 1e-12  # The squares of smaller values would be subnormal, which is slow.
    return np.asarray(maps)


def deviations(centred: Floats) -> Floats:
    """Of maps that had a mean of 1 before it was taken off. NaN for an even one."""
    deviation = np.sqrt(np.vecdot(centred, centred) / centred.shape[-1])
    return np.where(deviation > 1e-5, deviation, np.nan)


def densities(maps: Floats) -> Floats:
    """The maps with a mean of 1."""
    return np.asarray(maps * (1 / maps.mean(-1, keepdims=True)))
