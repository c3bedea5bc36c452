"""The scores on fixations on the fine lattice, for many pairs of maps at once."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import Arrays
from gazelab.analysis.maps.arrays import flat_pixels
from gazelab.analysis.maps.baselines import Baseline, with_uniform
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.metrics.formulas import to_logarithms, x_log_x
from gazelab.analysis.statistics.resampling_lattice import (
    Lattice,
    densities,
    deviations,
    node_px,
    viewer_maps,
)
from gazelab.geometry import Floats, Indices


class Saliency(NamedTuple):
    """Maps that predict, with a row for each."""

    density: Floats
    deviation: Floats
    logarithm: Floats
    """Of the density with its uniform share."""
    rising: Floats
    """The density at all the nodes or at an even sample of them, sorted."""

    @classmethod
    def of(cls, density: Floats, sample: "Indices | None" = None) -> "Saliency":
        rising = density.copy() if sample is None else density.take(sample, -1)
        rising.sort()
        logarithm = to_logarithms(with_uniform(density))
        logarithm[np.isnan(density[:, 0])] = np.nan  # OpenCV gives an empty map numbers.
        return cls(density, deviations(density - 1), logarithm, rising)


class Fixated(NamedTuple):
    """What is predicted. The first three arrays have a row for each group of viewers."""

    density: Floats
    x_log_x: Floats
    weights: Floats
    """Of each fixation. They add up to 1."""
    nodes: Indices
    """The one nearest to each fixation."""
    expected: Floats
    """The logarithm of the baseline's density there."""
    others: Indices
    """The nodes of some fixations on other scenes."""


class PredictionOnLattice:
    """Scores groups of one scene's viewers, who are those of each of `humans` in turn."""

    def __init__(
        self, humans: Sequence[HumanMap], lattice: Lattice, baselines: Sequence[Baseline]
    ) -> None:
        """There is a baseline for each of `humans`."""
        self._maps = viewer_maps(humans, lattice.fine)
        self._sample = np.ravel_multi_index(np.ix_(*map(node_px, *lattice)), lattice.fine).ravel()
        self.nodes = prod(lattice.fine)
        firsts = np.cumsum([0, *(len(human.participants) for human in humans[:-1])])
        self._viewer = np.concatenate([h.viewer + n for h, n in zip(humans, firsts, strict=True)])
        x, y = np.hstack([human.points_in(lattice.fine) for human in humans])
        rows, columns = lattice.fine
        self._fixated = flat_pixels(x.clip(0, columns - 1), y.clip(0, rows - 1), lattice.fine)
        self._baselines = [
            (np.log(each.density.ravel()[self._fixated]), _others(each)) for each in baselines
        ]

    def between(self, first: NDArray[Any], second: NDArray[Any]) -> Floats:
        """`PREDICTION` of two groups by each other. Each row says how much each viewer counts."""
        a, b = self.fixated(first), self.fixated(second, -1)
        of_a, of_b = (Saliency.of(each.density, self._sample) for each in (a, b))
        return (prediction(of_b, a) + prediction(of_a, b)) / 2

    def with_model(self, weights: NDArray[Any], model: Arrays) -> Floats:
        return prediction(model_saliency(model), self.fixated(weights))

    def fixated(self, weights: NDArray[Any], side: int = 0) -> Fixated:
        weights, (expected, others) = weights.astype(np.float32), self._baselines[side]
        density, shares = densities(weights @ self._maps), weights[:, self._viewer]
        shares /= shares.sum(-1, keepdims=True)
        return Fixated(density, x_log_x(density), shares, self._fixated, expected, others)


def _others(baseline: Baseline) -> Indices:
    x, y = baseline.sample
    return flat_pixels(x, y, baseline.density.shape)


def model_saliency(samples: Arrays) -> Saliency:
    return Saliency.of(densities(samples["values"]))


def prediction(saliency: Saliency, truth: Fixated) -> Floats:
    """A row of `PREDICTION` for each pair. One side may have a single row."""
    fixated, others = (saliency.density.take(nodes, -1) for nodes in (truth.nodes, truth.others))
    others.sort()
    gains = (saliency.logarithm.take(truth.nodes, -1) - truth.expected) / np.log(2)
    each = (
        (fixated - 1) / saliency.deviation[:, None],
        *_shares_below(fixated, saliency.rising, others),
        gains,
    )
    nss, judd, shuffled, gain = (np.vecdot(truth.weights, scores) for scores in each)
    kl = (truth.x_log_x - np.vecdot(truth.density, saliency.logarithm)) / truth.density.shape[-1]
    return np.column_stack([nss, judd, shuffled, kl, gain])


def _shares_below(values: Floats, *sorted_rows: Floats) -> list[Floats]:
    """For each value, the share of its row in each sorted array that is lower. Ties count half."""
    rows = np.arange(len(values))[:, None]

    def in_one_order(each: Floats) -> NDArray[np.int64]:
        """The bits of floats that are not negative rise with them, so one search serves all."""
        return np.asarray(np.abs(each).view(np.int32) + (rows << 32))

    wanted, found = in_one_order(values), []
    for rising in sorted_rows:
        keys, size = in_one_order(rising).ravel(), rising.shape[-1]
        ranks = 2 * (lower := keys.searchsorted(wanted))
        tied = np.append(keys, -1)[lower] == wanted
        ranks[tied] += keys.searchsorted(wanted[tied], "right") - lower[tied]
        found.append(ranks / (2 * size or np.nan) - rows)
    return found
