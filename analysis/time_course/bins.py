"""Stretches of time that each have a value, averaged into bins."""

from typing import NamedTuple

import numpy as np

from gazelab.geometry import Floats, Indices

_TIE = 1e-4
"""Of a bin. Less than this is a rounding error, not an overlap."""


class Stretches(NamedTuple):
    """Fixations with whether they lie in an area, or steps of a pupil's trace with its size."""

    row: Indices
    start_s: Floats
    end_s: Floats
    value: Floats


def binned(stretches: Stretches, rows: int, bins: range, bin_s: float) -> Floats:
    """Each row's mean over the time that its stretches cover of each bin, and NaN without any.

    Bin n starts at n * `bin_s`.

    >>> looks = Stretches(*map(np.array, ([0, 0], [0, 0.75], [0.25, 2], [1, 0])))
    >>> binned(looks, 1, range(3), 1).tolist()
    [[0.5, 0.0, nan]]
    """
    start, end = (
        (time_s / bin_s - bins.start).clip(0, len(bins))
        for time_s in (stretches.start_s, stretches.end_s)
    )
    first = np.floor(start + _TIE).astype(np.intp)
    counts = (np.ceil(end - _TIE).astype(np.intp) - first).clip(0)
    counts[np.isnan(stretches.value) | (end <= start)] = 0
    each = np.arange(len(first)).repeat(counts)
    at = np.arange(len(each)) + (first - counts.cumsum() + counts)[each]
    overlap = np.minimum(end[each], at + 1) - np.maximum(start[each], at)
    at += stretches.row[each] * len(bins)
    total, covered = (
        np.bincount(at, weights, rows * len(bins)).reshape(rows, len(bins))
        for weights in (overlap * stretches.value[each], overlap)
    )
    return np.asarray(total / np.where(covered > 0, covered, np.nan))
