"""A cluster permutation test (Maris and Oostenveld 2007) in which scenes are a sample too.

Relabelling participants alone would take a difference between two sets of scenes for an effect,
since everyone shows it. So the variance that the scenes add is in each bin's t, and each
permutation also adds a random mix of the scenes' parts in the error.
Few scenes tell little of that variance, so a cluster must also stand out when the scenes themselves
are relabelled, and its p is the larger of the two. With one scene, this is the usual test.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.time_course.curves import (
    FEWEST_PARTICIPANTS,
    Contrast,
    Curves,
    contrast,
    mean_and_variance,
)
from gazelab.geometry import Floats, Indices, Mask

FORMING_P = 0.05
"""A bin joins a cluster if its own two-sided p is below this."""
_FEW_ITEMS = (
    "A test needs 2 scenes or items in each level. For a claim about these stimuli alone, write "
    "'item: none'."
)
_SQUARE = (
    " Each variable of an interaction must also vary wholly within or wholly between participants,"
    " which it does not in a Latin square."
)
_VALUES_AT_ONCE = 1_000_000
_LEAST_VARIANCE = 1e-8
"""Of the mean square. Where everybody has the same difference, t stays finite."""


class Cluster(NamedTuple):
    start: int
    stop: int
    """The first bin after it."""
    difference: float
    """The mean over its bins."""
    mass: float
    """The sum of its bins' t."""
    p_value: float


@dataclass(frozen=True)
class ClusterTest:
    clusters: tuple[Cluster, ...] = ()
    design: str | None = None
    """Whether levels are compared within participants, between them, or both."""
    participants: int = 0
    items: int = 0
    least_p: float = 0
    """The smallest that relabelling so many participants and items can give."""
    reason: str | None = None
    """Why there was no test."""


def cluster_test(
    curves: Curves, signs: Sequence[int], permutations: int, draw: np.random.Generator
) -> ClusterTest:
    """Test whether the cells' curves, added up with these signs, are zero at all times.

    There are two cells, or four for an interaction, where the first variable changes fastest.
    """
    people = _Sample.of(curves.where(np.isfinite(curves.values).sum(1) > 0), len(signs))
    own = people.curves
    items = _Sample.of(replace(own, participant=own.item, item=0 * own.item), len(signs))
    several_items = len(np.unique(own.item)) > 1
    test = ClusterTest((), people.design, sum(people.sizes), len(np.unique(own.item)))
    if min(people.sizes) < FEWEST_PARTICIPANTS:
        needed, crossed = f"{FEWEST_PARTICIPANTS} participants with data", len(signs) > 2
        return replace(test, reason=f"A test needs {needed} in each level.{_SQUARE * crossed}")
    if several_items and min(items.sizes) < 2:
        return replace(test, reason=_FEW_ITEMS)
    samples = (people, items) if several_items else (people,)
    test = replace(test, least_p=max(_least_p(each.sizes) for each in samples))

    contrasts = [contrast(each.curves, each.groups, signs) for each in samples]
    tested = np.isfinite(contrasts[0].values).mean(0) >= 0.5
    contrasts = [each._replace(values=np.where(tested, each.values, np.nan)) for each in contrasts]
    found, freedom = contrasts[0], sum(people.sizes) - len(people.sizes)
    threshold = float(special.stdtrit(freedom, 1 - FORMING_P / 2))
    floor = _LEAST_VARIANCE * float(np.mean(np.nan_to_num(found.values) ** 2))
    difference, variance = found.moments(found.group[None])
    spans, masses = _clusters(_t(difference, variance + found.item_variance, floor), threshold)
    if not len(masses):
        return test

    def p_values(relabelled: Contrast) -> Floats:
        at_once = max(1, _VALUES_AT_ONCE // max(*relabelled.values.shape, test.items))
        as_large = np.ones(len(masses))
        for count in np.diff([*range(0, permutations, at_once), permutations]):
            largest = _largest(_t(*_by_chance(relabelled, count, draw), floor), threshold)
            as_large += (largest >= abs(masses[:, None]) * (1 - 1e-9)).sum(1)
        return as_large / (1 + permutations)

    p = np.max([p_values(each) for each in contrasts], 0).clip(test.least_p)
    columns = (each.tolist() for each in (*spans, spans.means(difference[0]), masses, p))
    return replace(test, clusters=tuple(Cluster(*row) for row in zip(*columns, strict=True)))


class _Sample(NamedTuple):
    """The participants who have all the cells of one group and no other, with their trials."""

    curves: Curves
    groups: list[list[int]]
    sizes: list[int]

    @classmethod
    def of(cls, curves: Curves, cells: int) -> "_Sample":
        seen = np.zeros((curves.participant.max(initial=0) + 1, cells), bool)
        seen[curves.participant, curves.cell] = True
        groups = _groups(seen)
        members = np.array([(seen == np.isin(np.arange(cells), own)).all(1) for own in groups])
        return cls(
            curves.where(members.sum(0)[curves.participant] > 0), groups, members.sum(1).tolist()
        )

    @property
    def design(self) -> str:
        if len(self.groups) == 1:
            return "within"
        return "between" if len(self.groups[0]) == 1 else "mixed"


def _groups(seen: Mask) -> list[list[int]]:
    """The cells that one participant is in. A variable is compared within participants if they
    have both its levels at least as often as they have only the rarer one."""
    cells, between = np.arange(seen.shape[1]), 0
    for bit in (1, 2)[: len(cells) // 2]:
        first, second = (seen[:, cells & bit == level].any(1) for level in (0, bit))
        if (first & second).sum() < max(1, min((first & ~second).sum(), (second & ~first).sum())):
            between |= bit
    return [cells[cells & between == key].tolist() for key in np.unique(cells & between)]


def _by_chance(found: Contrast, count: int, draw: np.random.Generator) -> tuple[Floats, Floats]:
    """Differences and their variances, for so many relabellings."""
    if len(found.group_signs) == 1:
        known, values = np.isfinite(found.values).sum(0), np.nan_to_num(found.values)
        totals = draw.choice((-1.0, 1.0), (count, len(values))) @ values
        difference, variance = mean_and_variance(known, totals, (values**2).sum(0))
    else:
        difference, variance = found.moments(
            draw.permuted(np.tile(found.group, (count, 1)), axis=1)
        )
    # Each draw's variance is estimated from the draws after it, as roughly as the items allow.
    freedom = found.item_freedom
    of_items = draw.normal(size=(count + freedom, len(found.of_items))) @ found.of_items
    squares = np.cumsum(of_items**2, 0)
    added = (squares[freedom:] - squares[:count]) / freedom
    return difference + of_items[:count], variance + added


def _t(difference: Floats, variance: Floats, floor: float) -> Floats:
    return np.asarray(np.nan_to_num(difference / np.sqrt(np.maximum(variance, floor or 1))))


def _clusters(t: Floats, threshold: float) -> tuple[Spans, Floats]:
    """Runs of bins past the threshold on one side. Rows are laid end to end, a bin apart."""
    t = np.pad(t, ((0, 0), (0, 1))).ravel()
    side = np.sign(t) * (abs(t) > threshold)
    edges: Indices = np.diff(side, prepend=0).nonzero()[0]
    spans = Spans(edges[:-1], edges[1:]).where(side[edges[:-1]] != 0)
    return spans, spans.reduce(t) if len(edges) else np.empty(0)


def _largest(t: Floats, threshold: float) -> Floats:
    spans, masses = _clusters(t, threshold)
    largest = np.zeros(len(t))
    np.maximum.at(largest, spans.start // (t.shape[1] + 1), abs(masses))
    return largest


def _least_p(sizes: Sequence[int]) -> float:
    if len(sizes) == 1:
        return 2.0 ** (1 - sizes[0])
    ways = math.factorial(sum(sizes)) // math.prod(map(math.factorial, sizes))
    return (2 if len(set(sizes)) == 1 else 1) / ways
