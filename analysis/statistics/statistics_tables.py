"""Each comparison's value with its interval, chance level, ceiling and test."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd

from gazelab.analysis.metrics.formulas import AGREEMENT, PREDICTION
from gazelab.analysis.statistics.ceiling import ceiling_viewers, ceilings
from gazelab.analysis.statistics.chance_level import chance_levels
from gazelab.analysis.statistics.contrasts import contrasts_table
from gazelab.analysis.statistics.convergence import convergence_table
from gazelab.analysis.statistics.intervals import Estimate, defined_mean
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.analysis.statistics.permutation_test import permutation_test
from gazelab.analysis.statistics.resampling import ResampledScores, Resampler
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Floats
from gazelab.progress import Progress
from gazelab.protocols.schema.protocol import Protocol

_COLUMNS = [
    *("comparison", "maps", "metric", "n_scenes", "value", "low", "high", "chance", "ceiling"),
    *("ceiling_viewers", "p_value", "p_adjusted"),
]
_RANGES = {"ssim": (-1.0, 1.0), "cc": (-1, 1), "kl": (0, np.inf)}
_RANGES |= dict.fromkeys(("nss", "ig"), (-np.inf, np.inf))
_FAMILIES = (AGREEMENT, slice(len(AGREEMENT))), (PREDICTION, slice(len(AGREEMENT), None))


def statistics_tables(
    protocol: Protocol,
    exact: Mapping[MapPair, Floats],
    resampler: Resampler,
    progress: Progress,
) -> dict[str, pd.DataFrame]:
    """`exact` has each pair's `AGREEMENT` and `PREDICTION` on the grid."""
    families = _by_comparison(exact, resampler, progress)
    agreement = {name: both[0] for name, both in families.items()}
    tested = sum(not scores.has_model for scores in agreement.values())
    tables = [
        _statistics(scores, protocol.analysis.statistics.confidence, tested).assign(comparison=name)
        for name, both in families.items()
        for scores in both
    ]
    statistics = pd.concat(tables or [pd.DataFrame()], ignore_index=True)
    return {
        "statistics": statistics.reindex(columns=_COLUMNS),
        "contrasts": contrasts_table(protocol, agreement),
        "convergence": convergence_table(resampler, progress),
    }


def _by_comparison(
    exact: Mapping[MapPair, Floats], resampler: Resampler, progress: Progress
) -> dict[str, list[ResampledScores]]:
    """The scores of each of the `_FAMILIES`, for every comparison that has any."""
    pairs = [pair for pair, scores in exact.items() if np.isfinite(scores).any()]
    work = in_threads(resampler.resample, pairs, "Resampling viewers", progress)
    resampled = dict(zip(pairs, work, strict=True))
    rows = [list(own) for _, own in groupby(pairs, lambda pair: pair.comparison)]
    chances = in_threads(partial(chance_levels, resampler), rows, "Chance levels", progress)
    found: dict[str, list[ResampledScores]] = {}
    for own, chance in zip(rows, chances, strict=True):
        values = np.array([exact[pair] for pair in own])
        for family, (names, columns) in enumerate(_FAMILIES):
            arrays = {
                key: np.array([resampled[pair][family][key] for pair in own], float)
                for key in ("observed", "bootstrap", "regrouped")
            }
            scores = ResampledScores(names, own, values[:, columns], chance[:, columns], **arrays)
            found.setdefault(own[0].comparison, []).append(scores)
    return found


def _statistics(scores: ResampledScores, confidence: float, tested: int) -> pd.DataFrame:
    # A scene's fixations are also the other scenes' negatives in the shuffled AUC, and what they
    # do there is the mirror of their own score on the other scenes' maps.
    chance = defined_mean(scores.where_defined(scores.chance), 0)
    as_negatives = np.nan_to_num(chance - scores.chance) * [m == "sauc" for _, m in scores.names]
    estimate = Estimate.of(scores.exact + as_negatives, scores.bootstrap, len(scores.participants))
    least, most = np.transpose([_RANGES.get(metric, (0, 1)) for _, metric in scores.names])
    low, high = estimate.interval(confidence)
    table = pd.DataFrame(scores.names, columns=["maps", "metric"]).assign(
        n_scenes=np.isfinite(scores.exact).sum(0),
        value=estimate.mean,
        low=low.clip(least, most),
        high=high.clip(least, most),
        chance=chance,
        ceiling=defined_mean(ceilings(scores), 0).clip(least, most),
        ceiling_viewers=ceiling_viewers(scores.pairs),
    )
    if not scores.has_model and scores.names == AGREEMENT:
        p_value, within = permutation_test(scores.observed, scores.regrouped)
        return table.assign(p_value=p_value, p_adjusted=np.minimum(within * tested, 1))
    return table
