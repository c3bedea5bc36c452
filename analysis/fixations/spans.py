"""Stretches of samples, handled all at once so that no detector loops over them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazelab.geometry import Indices, Mask


class Spans(NamedTuple):
    """Stretches in order, each from `start` up to, but not at, `stop`."""

    start: Indices
    stop: Indices

    @classmethod
    def of(cls, mask: Mask) -> "Spans":
        """The stretches where a mask is true."""
        padded = np.zeros(len(mask) + 2, bool)
        padded[1:-1] = mask
        edges = (padded[1:] != padded[:-1]).nonzero()[0]
        return cls(edges[::2], edges[1::2])

    @classmethod
    def runs(cls, join: Mask) -> "Spans":
        """Things in a row, each in one span with the next where `join` says so."""
        each = np.arange(len(join) + 1)
        return cls(each, each + 1).joined(join)

    @property
    def lengths(self) -> Indices:
        """The number of samples in each."""
        return self.stop - self.start

    def where(self, keep: "Mask | Indices") -> "Spans":
        """Some of the spans."""
        return Spans(self.start[keep], self.stop[keep])

    def joined(self, join: Mask) -> "Spans":
        """The spans, with each made one with the next where `join` says so."""
        apart = np.ones(len(self.start) + 1, bool)
        apart[1:-1] = ~join
        return Spans(self.start[apart[:-1]], self.stop[apart[1:]])

    def grouped(self, groups: "Spans") -> "Spans":
        """One span for each run of these spans."""
        return Spans(self.start[groups.start], self.stop[groups.stop - 1])

    def mask(self, length: int) -> Mask:
        """True within the spans."""
        edges = np.concatenate(([0], self._edges(), [length]))
        inside = np.zeros(len(edges) - 1, bool)
        inside[1::2] = True
        return inside.repeat(edges[1:] - edges[:-1])

    def among(self, kept: Indices) -> "Spans":
        """The same stretches, counted in the samples that are kept."""
        return Spans(kept.searchsorted(self.start), kept.searchsorted(self.stop))

    def reduce(self, values: NDArray[Any], how: np.ufunc = np.add) -> NDArray[Any]:
        """The sum, or another reduction, over each span. None may be empty."""
        edges = self._edges()
        if len(edges) and edges[-1] == len(values):
            edges = edges[:-1]
        return how.reduceat(values, edges)[::2]

    def means(self, values: NDArray[Any]) -> NDArray[Any]:
        """The mean over each span. None may be empty."""
        means: NDArray[Any] = self.reduce(values) / self.lengths
        return means

    def _edges(self) -> Indices:
        edges = np.empty(2 * len(self.start), np.intp)
        edges[::2], edges[1::2] = self
        return edges


def window_maxima(values: NDArray[Any], width: int) -> NDArray[Any]:
    """The maximum of every `width` values in a row, along the last axis. NaN spreads."""
    covered = 1
    while covered < width:
        more = min(covered, width - covered)
        values = np.maximum(values[..., :-more], values[..., more:])
        covered += more
    return values
