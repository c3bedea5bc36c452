"""Tests of the claims that one comparison agrees more than another."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.statistics.ceiling import ceilings
from gazelab.analysis.statistics.intervals import Estimate, defined_mean
from gazelab.analysis.statistics.resampling import ResampledScores
from gazelab.geometry import Floats
from gazelab.protocols.schema.protocol import Protocol

_COLUMNS = [
    *("contrast", "higher", "lower", "maps", "metric", "n_scenes", "difference", "low", "high"),
    *("ceiling_difference", "p_value", "p_adjusted"),
]


def contrasts_table(
    protocol: Protocol, agreement: Mapping[str, Sequence[ResampledScores]]
) -> pd.DataFrame:
    """From the scores of the higher and the lower side of each contrast that has both."""
    confidence = protocol.analysis.statistics.confidence
    tables = [
        _contrast(agreement[name][0], agreement[name][1], confidence).assign(
            contrast=name, higher=claim.higher, lower=claim.lower
        )
        for name, claim in protocol.contrasts.items()
        if name in agreement
    ]
    whole = pd.concat(tables or [pd.DataFrame()], ignore_index=True)
    return _corrected(whole.reindex(columns=_COLUMNS))


def _contrast(higher: ResampledScores, lower: ResampledScores, confidence: float) -> pd.DataFrame:
    """Scene by scene, on the scenes that both comparisons have."""
    scenes = ([pair.scene for pair in scores.pairs] for scores in (higher, lower))
    _, ours, theirs = np.intersect1d(*scenes, return_indices=True)  # type: ignore[call-overload]
    difference = higher.exact[ours] - lower.exact[theirs]
    estimate = Estimate.of(
        difference,
        higher.bootstrap[ours] - lower.bootstrap[theirs],
        len(higher.participants | lower.participants),
    )
    low, high = estimate.interval(confidence)
    return pd.DataFrame(AGREEMENT, columns=["maps", "metric"]).assign(
        n_scenes=np.isfinite(difference).sum(0),
        difference=estimate.mean,
        low=low,
        high=high,
        ceiling_difference=defined_mean(ceilings(higher)[ours] - ceilings(lower)[theirs], 0),
        p_value=estimate.p_above_zero(),
    )


def _corrected(contrasts: pd.DataFrame) -> pd.DataFrame:
    # IoU is the same number on both kinds of map, so it is one test.
    repeated = (contrasts["maps"] == "continuous") & (contrasts["metric"] == "iou")
    adjusted = holm(contrasts["p_value"].mask(repeated).to_numpy(float))
    adjusted[repeated] = adjusted[(contrasts["metric"] == "iou") & ~repeated]
    return contrasts.assign(p_adjusted=adjusted)


def holm(p_values: Floats) -> Floats:
    """Holm's correction. NaN is no test."""
    order = np.argsort(p_values)
    remaining = np.isfinite(p_values).sum() - np.arange(len(p_values))
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted
