"""A linear mixed model with crossed random intercepts and slopes, fitted by REML.

The fixed effects are the means of two cells, or of the four of an interaction. Each sample, such
as the participants or the scenes, has a random intercept, and an uncorrelated random slope for
whatever varies within its members. Where a variable divides the members instead, each part has
variances of its own, as in Welch's test. The rows of one participant and one scene may correlate
either way: time on one area is time that is not spent on another.

The equations are those of Bates et al. (2015). The larger sample is eliminated member by member,
so that the work grows in line with it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse
from threadpoolctl import ThreadpoolController

from gazelab.geometry import Floats, Indices

_LEAST, _MOST = 1e-6, 26.0  # The log of a term's mean square over the residual's.
_LEAST_SHARED = -9.0
_LEAST_NOISE = 1e-7  # Of the values' variance. Without any, the likelihood may have no peak.
_STEP = 1e-3
_FLAT = 0.01  # A curvature below this is a ridge, along which variances only trade places.
_LIBRARIES = ThreadpoolController()


@dataclass(frozen=True)
class Sample:
    """The participants or the items, with the random terms that the design gives them."""

    member: Indices
    """For each row."""
    terms: Floats
    """A column of 1 for the intercept, and one of 1 and -1 for each slope."""
    part: Indices
    """For each member: its level of the variables that divide the members."""

    @classmethod
    def of(cls, member: Indices, cell: Indices) -> "Sample":
        rows = np.bincount(member)
        terms, part = np.ones((len(cell), 1)), np.zeros(len(rows), int)
        for bit in range(int(cell.max()).bit_length()):
            level = cell >> bit & 1
            share = np.bincount(member, level) / rows
            if (share % 1).any():
                terms = np.hstack([terms, terms * (1 - 2 * level[:, None])])
            else:
                part = 2 * part + share.astype(int)
        return cls(member, terms, np.unique(part, return_inverse=True)[1])

    @property
    def shape(self) -> tuple[int, int]:
        """Members by terms."""
        return len(self.part), self.terms.shape[1]

    @property
    def freedom(self) -> int:
        return len(self.part) - int(self.part.max()) - 1

    def columns(self) -> Any:
        members, terms = self.shape
        at = np.arange(len(self.member)).repeat(terms), _spread(self.member, terms)
        return sparse.csr_matrix((self.terms.ravel(), at), (len(self.member), members * terms))


class Solution(NamedTuple):
    """The model at given variances, which are in units of the residual variance."""

    deviance: float
    gradient: Floats
    """By the log of each variance."""
    means: Floats
    covariance: Floats
    residual_variance: float
    loadings: Floats
    """How much each random effect, at unit variance, moves each mean."""


@dataclass(frozen=True)
class Sum:
    """A weighted sum of the cells' means."""

    value: float
    error: float
    freedom: float


class MixedModel:
    def __init__(self, cell: Indices, members: Sequence[Indices], values: Floats) -> None:
        """`cell` and each of one or two `members` number the rows' own from 0, leaving none out.

        No two rows may have the same cell and the same members.
        """
        self.samples = [Sample.of(member, cell) for member in members]
        self._cells, self._rows = int(cell.max()) + 1, len(cell)
        self._centres = np.bincount(cell, values) / np.bincount(cell)
        values = values - self._centres[cell]
        self.spread = float(values.std())
        """Within the cells. It must be above zero."""
        order = sorted(range(len(members)), key=lambda k: -np.prod(self.samples[k].shape))
        ordered = [self.samples[k] for k in order]
        self._large = ordered[0].shape

        # For each random effect: its sample, which variance it has, and its rows.
        self._sample = np.concatenate([np.full(np.prod(self.samples[k].shape), k) for k in order])
        own = np.concatenate([_spread(each.part, each.shape[1]) for each in ordered])
        kinds, self._variance = np.unique(own * 2 + self._sample, return_inverse=True)
        self._term = np.concatenate([np.tile(np.arange(s.shape[1]), s.shape[0]) for s in ordered])
        rows = np.concatenate([np.bincount(s.member).repeat(s.shape[1]) for s in ordered])
        self._effects = np.bincount(self._variance, minlength=len(kinds))
        self._rows_each = np.bincount(self._variance, rows) / self._effects

        fixed = np.column_stack([np.eye(self._cells)[cell], values / self.spread])
        blocks = [*(each.columns() for each in ordered), sparse.csr_matrix(fixed)]
        columns = sparse.hstack(blocks, format="csr")
        self._products = self._crossed(columns)
        # By their size: how many pairings of a participant and an item, and their sums' products.
        self._pairings: dict[int, tuple[int, list[Floats]]] = {}
        if len(members) > 1:
            key = members[0] * self.samples[1].shape[0] + members[1]
            _, pairing, sizes = np.unique(key, return_inverse=True, return_counts=True)
            if sizes.max() > 1:
                at = pairing, np.arange(len(key))
                sums = sparse.csr_matrix((np.ones(len(key)), at)) @ columns
                for size, count in zip(*np.unique(sizes, return_counts=True), strict=True):
                    self._pairings[size] = count, self._crossed(sums[sizes == size])

    def _crossed(self, columns: Any) -> list[Floats]:
        """The cross products: within the large sample's members, with the rest, and of the rest."""
        members, terms = self._large
        large, rest = columns[:, : members * terms], columns[:, members * terms :]
        own, blocks = (large.T @ large).tocoo(), np.zeros((members * terms, terms))
        blocks[own.row, own.col % terms] = own.data
        across = (large.T @ rest).toarray()
        by_member = (each.reshape(members, terms, -1) for each in (blocks, across))
        return [*by_member, (rest.T @ rest).toarray()]

    def solve(self, variances: Floats, shared: float = 0.0) -> Solution:
        """At a variance for each random effect, and a covariance of one pairing's rows."""
        products, deviance = self._products, 0.0
        for size, (count, sums) in self._pairings.items():
            weight = shared / (1 + size * shared)
            products = [whole - weight * own for whole, own in zip(products, sums, strict=True)]
            deviance += count * np.log1p(size * shared)
        (blocks, across, rest), (members, terms) = products, self._large
        large = np.sqrt(variances[: members * terms]).reshape(members, terms, 1)
        others = np.r_[np.sqrt(variances[members * terms :]), np.ones(self._cells + 1)]
        random = np.arange(len(others) - self._cells - 1)

        blocks = np.eye(terms) + large * blocks * large.transpose(0, 2, 1)
        inverses, across = np.linalg.inv(blocks), large * across * others
        carried = (inverses @ across).reshape(-1, len(others))
        rest = others[:, None] * rest * others - across.reshape(carried.shape).T @ carried
        rest[random, random] += 1
        rest[-1, -1] += _LEAST_NOISE * self._rows
        root = np.linalg.cholesky(rest)
        unroot = linalg.lapack.dtrtri(root[:-1, :-1], lower=True)[0]  # type: ignore[attr-defined]
        whitened = np.vstack([-carried[:, :-1] @ unroot.T, unroot.T])
        effects = whitened @ root[-1, :-1]
        effects[: len(carried)] += carried[:, -1]
        doubt = np.einsum("ij,ij->i", whitened, whitened)
        doubt[: len(carried)] += np.einsum("ijj->ij", inverses).ravel()

        freedom, cells = self._rows - self._cells, slice(-self._cells, None)
        residual = root[-1, -1] ** 2 / freedom
        deviance += np.linalg.slogdet(blocks)[1].sum() + 2 * np.log(root.diagonal()[:-1]).sum()
        slopes = (1 - doubt - effects**2 / residual)[: -self._cells]
        with_means = whitened[:, cells] @ whitened[cells, cells].T
        return Solution(
            deviance + freedom * np.log(residual),
            np.bincount(self._variance, slopes).astype(float),
            self._centres + self.spread * effects[cells],
            with_means[cells],
            residual * self.spread**2,
            with_means[: -self._cells],
        )

    def fit(self) -> "Fit":
        """The variances of highest restricted likelihood."""
        # NumPy and SciPy each have threads of their own, which wait for each other at every step.
        with _LIBRARIES.limit(limits=1, user_api="blas"):
            return self._fit()

    def _fit(self) -> "Fit":
        # In these units the deviance is close to a round bowl, which takes few steps.
        pairings = sum(count for size, (count, _) in self._pairings.items() if size > 1)
        units = np.sqrt(np.r_[self._effects, [pairings] * bool(pairings)])
        least = np.r_[np.full(len(self._effects), _LEAST), _LEAST_SHARED][: len(units)] * units

        def at(point: Floats) -> tuple[Solution, Floats]:
            logs, count = point / units, len(self._effects)
            variances = (np.expm1(logs[:count]) / self._rows_each)[self._variance]
            shared = np.expm1(logs[-1] + np.array([0, 1e-6])) / max(self._pairings, default=1)
            found = self.solve(variances, shared[0])
            gradient = found.gradient / -np.expm1(-logs[:count])
            if pairings:
                change = self.solve(variances, shared[1]).deviance - found.deviance
                gradient = np.r_[gradient, change / 1e-6]
            return found, gradient / units

        def objective(point: Floats) -> tuple[float, Floats]:
            found, gradient = at(point)
            return found.deviance, gradient

        best = optimize.minimize(
            objective,
            units * (least > 0),
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(least, _MOST * units),
            options={"gtol": 1e-3, "ftol": 0},
        ).x
        found, gradient = at(best)
        free = np.flatnonzero(best > least + _STEP)
        nearby = [at(best + _STEP * np.eye(len(best))[k]) for k in free]
        changes = [(each - gradient)[free] / _STEP for _, each in nearby]
        curvature = np.reshape(changes, (len(free), len(free)))
        return Fit(self, found, [each for each, _ in nearby], (curvature + curvature.T) / 2)

    def variance_parts(self, solution: Solution, weights: Floats) -> Floats:
        """The variance of a sum of the means: from each sample, and then from single rows."""
        parts = np.bincount(self._sample, (solution.loadings @ weights) ** 2)
        return np.append(parts, weights @ solution.covariance @ weights - parts.sum())

    def stated(self, intercepts: Sequence[float], slopes: Sequence[float]) -> Solution:
        """At each sample's stated variances. A slope's is that of its members' own differences."""
        order = np.array([0, 1, 1, 2])[self._term]
        slope = np.take(slopes, self._sample) / 4**order
        return self.solve(np.where(order, slope, np.take(intercepts, self._sample)))

    @property
    def residual_freedom(self) -> int:
        return self._rows - self._cells


@dataclass(frozen=True)
class Fit:
    model: MixedModel
    solution: Solution
    nearby: Sequence[Solution]
    """A small step along each variance that is above zero."""
    curvature: Floats

    def sum(self, weights: Floats) -> Sum:
        """With Satterthwaite's degrees of freedom, but no more than the samples have."""
        variance, *nearby = (
            each.residual_variance * (weights @ each.covariance @ weights)
            for each in (self.solution, *self.nearby)
        )
        bends, directions = np.linalg.eigh(self.curvature)
        slopes = np.log(np.array(nearby) / variance) / _STEP @ directions
        doubt = 1 / self.model.residual_freedom + (slopes**2 / np.maximum(bends, _FLAT)).sum()
        most = sum(sample.freedom for sample in self.model.samples)
        value = float(weights @ self.solution.means)
        return Sum(value, float(np.sqrt(variance)), float(np.clip(1 / doubt, 1, most)))

    def variance_parts(self, weights: Floats) -> Floats:
        return self.solution.residual_variance * self.model.variance_parts(self.solution, weights)


def _spread(numbers: Indices, terms: int) -> Indices:
    """Each number as `terms` consecutive ones."""
    return (numbers[:, None] * terms + np.arange(terms)).ravel()
