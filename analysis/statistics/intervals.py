"""Confidence intervals. In resampled scores, scenes are the first axis and metrics the last."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from gazelab.analysis.cache import digest
from gazelab.geometry import Floats

MOST_BOOTSTRAPS = 200  # They estimate only a variance, which needs fewer than a p-value does.
BOOTSTRAP_STEP = 0.5
"""Weights move only this share of the way from 1 to a draw, and the effect is scaled back up.

A whole draw of six viewers leaves about four, and would show the noise of so small a group.
"""
INFLUENCE_STEP = 2.0
"""Added to a viewer's weight to measure their influence. It moves a map as far as a draw does."""


class Bootstrap:
    """Participants drawn again within their groups. Adding to one leaves the others' draws."""

    def __init__(self, groups: Mapping[str, str], resamples: int, seed: int) -> None:
        """`groups` gives each participant's group."""
        members = defaultdict(list)
        for name, group in sorted(groups.items()):
            members[group].append(name)
        self._resamples = min(resamples, MOST_BOOTSTRAPS)
        self._weights: dict[str, Floats] = {}
        for names in members.values():
            # Drawing one fewer than the group holds removes the plain bootstrap's n - 1 over n.
            size, drawn = len(names), max(len(names) - 1, 1)
            counts = generator_for(names, seed).multinomial(
                drawn, [1 / size] * size, self._resamples
            )
            weights = 1 + BOOTSTRAP_STEP * (counts.T * size / drawn - 1)
            self._weights |= zip(names, weights, strict=True)

    def weights(self, viewers: Sequence[str]) -> Floats:
        """How much each viewer counts: a row for each resample."""
        return np.column_stack([self._weights[name] for name in viewers])

    def changes(self, sides: Sequence[Sequence[str]], influence: Floats) -> Floats:
        """What each resample does to the scores of these sides' maps, without making the maps.

        `influence` has a row for each viewer: the change when their weight alone is raised by
        `INFLUENCE_STEP`. That gives the slope along each viewer's share of their side. The slopes
        add up to zero, so the rows' mean is the curvature, which is what uneven weights cost.
        """
        total, start = np.zeros((self._resamples, influence.shape[1])), 0
        for viewers in sides:
            size, own = len(viewers), influence[start : start + len(viewers)]
            start += size
            if size > 1:
                weights, curvature = self.weights(viewers), own.mean(0)
                steps = weights / weights.mean(1, keepdims=True) - 1
                steps *= 1 / INFLUENCE_STEP + 1 / size
                total += steps @ own + np.outer(np.vecdot(steps, steps), curvature / (1 - 1 / size))
        return total / BOOTSTRAP_STEP


def generator_for(name: object, seed: int) -> np.random.Generator:
    """Random numbers that depend on nothing but a name and the seed."""
    return np.random.default_rng([seed, int(digest(name), 16)])


def defined_mean(values: Floats, axis: int) -> Floats:
    """The mean of the values that are not NaN, and NaN where there is none."""
    counts = np.isfinite(values).sum(axis)
    return np.asarray(np.nansum(values, axis, dtype=float) / np.where(counts, counts, np.nan))


@dataclass(frozen=True)
class Estimate:
    """Means over scenes, with errors that allow for other scenes and for other participants."""

    mean: Floats
    error: Floats
    freedom: Floats

    @classmethod
    def of(cls, values: Floats, bootstrap: Floats, participants: int) -> "Estimate":
        """From (scenes, scores) values and their (scenes, resamples, scores) bootstrap.

        The spread between scenes already holds each map's own sampling noise. It misses only what
        scenes share by having the same viewers, so the bootstrap of participants adds just the
        covariances between scenes (Cameron, Gelbach and Miller 2011). Resampling both at once
        would count that noise three times, and its percentiles would be shifted, because a
        group with repeated viewers agrees less with any other.
        """
        defined = np.isfinite(values)
        scenes = np.where(defined.sum(0) > 1, defined.sum(0), np.nan)
        mean = defined_mean(values, 0)
        between = np.nansum((values - mean) ** 2, 0) / (scenes - 1) / scenes
        moved = np.nan_to_num(bootstrap - defined_mean(bootstrap, 1)[:, None]) * defined[:, None]
        shared = (moved.sum(0) ** 2 - (moved**2).sum(0)).mean(0).clip(0) / scenes**2
        doubt = between**2 / (scenes - 1) + shared**2 / max(participants - 1, 1)
        # Satterthwaite's degrees of freedom, but no more than the scenes have.
        freedom = np.fmin((between + shared) ** 2 / np.where(doubt > 0, doubt, np.nan), scenes - 1)
        return cls(mean, np.sqrt(between + shared), freedom)

    def interval(self, confidence: float) -> tuple[Floats, Floats]:
        reach = stdtrit(self.freedom, (1 + confidence) / 2) * self.error
        return self.mean - reach, self.mean + reach

    def p_above_zero(self) -> Floats:
        """One-sided."""
        return stdtr(self.freedom, -self.mean / np.where(self.error > 0, self.error, np.nan))
