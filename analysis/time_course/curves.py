"""Trials' curves, and how far their mean would move with other participants and other scenes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from gazelab.geometry import Floats, Indices, Mask

FEWEST_PARTICIPANTS = 3
_LEAST_KEPT = 0.01


@dataclass(frozen=True, eq=False)
class Curves:
    """A row for each trial and a column for each bin, with NaN where a trial has no data.

    Participants, items (usually scenes) and the effect's cells are numbered from 0.
    """

    values: Floats
    participant: Indices
    item: Indices
    cell: Indices

    def where(self, rows: Mask) -> "Curves":
        return Curves(self.values[rows], self.participant[rows], self.item[rows], self.cell[rows])


class Contrast(NamedTuple):
    """A signed sum of cells' means, in which each participant counts once."""

    values: Floats
    """Each participant's signed sum over their own cells, by bin."""
    group: Indices
    """Participants who have the same cells are a group. Within participants, all are in one."""
    group_signs: Floats
    of_items: Floats
    """The shapes of the error that the choice of items adds, a row for each. Their squares add up
    to the variance that it adds to that between the participants."""
    item_freedom: int
    """The degrees of freedom of that variance."""

    def moments(self, group: Indices) -> tuple[Floats, Floats]:
        """The contrast and its variance between participants, for each row of assignments."""
        known = ~np.isnan(self.values)
        values = np.where(known, self.values, 0)
        total, variance = np.zeros((2, len(group), values.shape[1]))
        for number, sign in enumerate(self.group_signs):
            members = (group == number).astype(float)
            mean, own = mean_and_variance(members @ known, members @ values, members @ values**2)
            total, variance = total + sign * mean, variance + own
        return total, variance

    @property
    def item_variance(self) -> Floats:
        return np.asarray((self.of_items**2).sum(0))


def mean_and_variance(count: Floats, total: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """A mean and the square of its standard error, which is NaN for fewer than two values."""
    mean = total / np.where(count > 0, count, np.nan)
    return mean, (squares - total * mean).clip(0) / np.where(count > 1, count * (count - 1), np.nan)


def contrast(curves: Curves, groups: Sequence[Sequence[int]], signs: Sequence[int]) -> Contrast:
    """`groups` lists each group's cells, and every participant has all the cells of one group."""
    sign = np.array(signs, float)
    group_of = np.zeros(len(signs), np.intp)
    for number, cells in enumerate(groups):
        group_of[list(cells)] = number
    group_signs = sign[[cells[0] for cells in groups]]

    # A view is all of one participant's trials with one item in one cell.
    views = _Sets(curves.participant, curves.cell, curves.item)
    participant, cell, item = views.keys
    means, trials = views.means(curves.values)
    levels = _Sets(participant, cell)
    level_trials = levels.sums(trials)
    level_means = levels.sums(np.nan_to_num(means) * trials) / _or_nan(level_trials)
    people, level_cell = _Sets(levels.keys[0]), levels.keys[1]
    own_signs = sign[level_cell] * group_signs[group_of[level_cell]]
    values = people.sums(level_means * own_signs[:, None])
    group = np.zeros(len(values), np.intp)
    group[people.index] = group_of[level_cell]

    counted = ~np.isnan(values)
    sizes = np.array([counted[group == number].sum(0) for number in range(len(groups))])
    share = (counted / _or_nan(sizes[group]))[people.index] / _or_nan(level_trials)
    weights = np.nan_to_num(sign[cell, None] * trials * share[levels.index])
    residuals = (means - level_means[levels.index]) * _unshrunk(levels.sums(trials > 0))[
        levels.index
    ]
    cells_of_items = _Sets(item).sums(cell[:, None] == np.arange(len(signs))) > 0
    apart = np.linalg.matrix_rank(cells_of_items.astype(float))
    freedom = max(1, len(cells_of_items) - int(apart))
    return Contrast(values, group, group_signs, _of_items(residuals, weights, views), freedom)


def _of_items(residuals: Floats, weights: Floats, views: "_Sets") -> Floats:
    """What items' residuals have in common, less the noise that participants' spread has too."""
    participant, cell, item = views.keys
    parts = _Sets(item).sums(np.nan_to_num(residuals) * weights)
    shown = _Sets(item, cell)
    common, viewers = shown.means(residuals)
    common[viewers < 2] = 0
    own = np.nan_to_num(residuals - common[shown.index]) * _unshrunk(viewers)[shown.index]
    noise = _Sets(participant, item).sums(own * weights)
    variance = ((parts**2).sum(0) - (noise**2).sum(0)).clip(0)
    # Noise changes faster than items do, and would shorten the clusters that chance gives. So it
    # is also taken out of each of the shapes that the parts are made of.
    _, sizes, shapes = np.linalg.svd(parts, full_matrices=False)
    kept = np.maximum(sizes**2 - ((noise @ shapes.T) ** 2).sum(0), _LEAST_KEPT * sizes**2)
    shapes *= np.sqrt(kept)[:, None]
    return np.asarray(shapes * np.sqrt(np.nan_to_num(variance / _or_nan((shapes**2).sum(0)))))


class Band(NamedTuple):
    value: Floats
    low: Floats
    high: Floats
    participants: Indices
    trials: Indices


def band(curves: Curves, cell: int, confidence: float) -> Band:
    """A cell's mean of participants' means, with an interval for each bin by itself."""
    own = curves.where(curves.cell == cell)
    level = contrast(own, [[cell]], [1] * (cell + 1))
    (mean,), (variance,) = level.moments(level.group[None])
    participants = np.isfinite(level.values).sum(0)
    total = variance + level.item_variance
    # Satterthwaite's degrees of freedom.
    spread = variance**2 / (participants - 1).clip(1) + level.item_variance**2 / level.item_freedom
    freedom = np.nan_to_num(total**2 / _or_nan(spread), nan=1)
    half = special.stdtrit(freedom, (1 + confidence) / 2) * np.sqrt(total)
    half[participants < FEWEST_PARTICIPANTS] = np.nan
    return Band(mean, mean - half, mean + half, participants, np.isfinite(own.values).sum(0))


class _Sets:
    """Rows that agree in some columns of whole numbers."""

    def __init__(self, *columns: Indices) -> None:
        shape = [int(column.max()) + 1 for column in columns]
        codes, self.index = np.unique(np.ravel_multi_index(columns, shape), return_inverse=True)
        self.keys = np.unravel_index(codes, shape)
        rows = len(self.index)
        self._members = sparse.csr_array((np.ones(rows), (self.index, np.arange(rows))))

    def sums(self, values: "Floats | Mask") -> Floats:
        return np.asarray(self._members @ values.astype(float, copy=False))

    def means(self, values: Floats) -> tuple[Floats, Floats]:
        """Of those that are not NaN, and their number."""
        counts = self.sums(known := ~np.isnan(values))
        return self.sums(np.where(known, values, 0)) / _or_nan(counts), counts


def _or_nan(divisors: Floats) -> Floats:
    return np.where(divisors > 0, divisors, np.nan)


def _unshrunk(counts: Floats) -> Floats:
    """Residuals from the mean of so many values are too small by this factor."""
    return np.asarray(np.sqrt(counts / (counts - 1).clip(1)))
