"""Intervals and tests from resampled scores. Scenes lie on the first axis, scores on the last."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from gazelab.geometry import Floats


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


def permutation_test(observed: Floats, regrouped: Floats) -> tuple[Floats, Floats]:
    """How often regrouped viewers agree as little as the real groups do: one p for each score.

    The second p is corrected for trying all the scores, by the most extreme of them in each
    resample (Westfall and Young 1993), which costs little where scores move together.
    """
    means = defined_mean(np.concatenate([observed[:, None], regrouped], axis=1), 0)
    spread = means.std(0)
    z = (means - means.mean(0)) / np.where(spread > 1e-6, spread, np.inf)
    as_low = z[0] + 1e-3  # The real split, met again, must tie with itself in float32.
    lowest = np.nan_to_num(z, nan=np.inf).min(1, keepdims=True)
    tested = np.where(np.isfinite(z[0]), 1, np.nan)
    return (z <= as_low).mean(0) * tested, (lowest <= as_low).mean(0) * tested


def holm(p_values: Floats) -> Floats:
    """Holm's correction. NaN is no test."""
    order = np.argsort(p_values)
    remaining = np.isfinite(p_values).sum() - np.arange(len(p_values))
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted
