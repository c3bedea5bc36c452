"""The tables of statistics, contrasts and convergence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazelab.analysis.comparisons.sides import MapPair
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.metrics.formulas import AGREEMENT, PREDICTION
from gazelab.analysis.statistics.intervals import Estimate, defined_mean, holm, permutation_test
from gazelab.analysis.statistics.resampling import Resampler
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Floats
from gazelab.progress import Progress
from gazelab.protocols.schema.protocol import Cell, Protocol

STATISTICS_COLUMNS = [
    *("comparison", "maps", "metric", "n_scenes", "value", "low", "high", "chance", "ceiling"),
    *("ceiling_viewers", "p_value", "p_adjusted"),
]
CONTRAST_COLUMNS = [
    *("contrast", "higher", "lower", "maps", "metric", "n_scenes", "difference", "low", "high"),
    *("ceiling_difference", "p_value", "p_adjusted"),
]
CONVERGENCE_COLUMNS = ["task", "modality", "viewers", "n_scenes", "maps", "metric", "value"]
_RANGES = {"ssim": (-1.0, 1.0), "cc": (-1, 1), "kl": (0, np.inf)}
_RANGES |= dict.fromkeys(("nss", "ig"), (-np.inf, np.inf))
_OF_MAPS = slice(len(AGREEMENT))


@dataclass(frozen=True)
class _Scores:
    """One comparison's scores of one family, a row for each scene."""

    names: Sequence[tuple[str, str]]
    pairs: Sequence[MapPair]
    exact: Floats
    observed: Floats
    bootstrap: Floats
    regrouped: Floats
    chance: Floats

    @property
    def is_human(self) -> bool:
        return isinstance(self.pairs[0].second, HumanMap)

    @property
    def participants(self) -> set[str]:
        sides = (side for pair in self.pairs for side in (pair.first, pair.second))
        return {name for side in sides if isinstance(side, HumanMap) for name in side.participants}

    @property
    def ceiling(self) -> Floats:
        ceiling = defined_mean(self.regrouped, 1)
        if self.is_human:  # The same viewers make both, so the lattice's error cancels.
            ceiling = ceiling + self.exact - self.observed
        return self.where_defined(ceiling)

    def where_defined(self, values: Floats) -> Floats:
        return np.where(np.isfinite(self.exact), values, np.nan)


def statistics_tables(
    protocol: Protocol,
    exact: Mapping[MapPair, Floats],
    human_maps: Mapping[Cell, HumanMap],
    resampler: Resampler,
    progress: Progress,
) -> dict[str, pd.DataFrame]:
    """`exact` has each pair's `AGREEMENT` and `PREDICTION` on the grid."""
    pairs = [pair for pair, scores in exact.items() if np.isfinite(scores).any()]
    work = in_threads(
        lambda pair: (resampler.agreement(pair), resampler.prediction(pair)),
        pairs,
        "Resampling viewers",
        progress,
    )
    resampled = dict(zip(pairs, work, strict=True))
    rows = [
        own for name in protocol.comparisons if (own := [p for p in pairs if p.comparison == name])
    ]
    families: dict[str, list[_Scores]] = {}
    for own, chance in zip(
        rows, in_threads(resampler.chance, rows, "Chance levels", progress), strict=True
    ):
        values = np.array([exact[pair] for pair in own])
        families[own[0].comparison] = [
            _Scores(
                names,
                own,
                values[:, columns],
                chance=chance[:, columns],
                **{
                    key: np.array([resampled[pair][family][key] for pair in own], float)
                    for key in ("observed", "bootstrap", "regrouped")
                },
            )
            for family, (names, columns) in enumerate(
                ((AGREEMENT, _OF_MAPS), (PREDICTION, slice(len(AGREEMENT), None)))
            )
        ]
    confidence = protocol.analysis.statistics.confidence
    tested = sum(scores.is_human for scores, _ in families.values())
    statistics = [
        _statistics(scores, confidence, tested).assign(comparison=name)
        for name, both in families.items()
        for scores in both
    ]
    contrasts = [
        _contrast(families[claim.higher][0], families[claim.lower][0], confidence).assign(
            contrast=name, higher=claim.higher, lower=claim.lower
        )
        for name, claim in protocol.contrasts.items()
        if claim.higher in families and claim.lower in families
    ]
    return {
        "statistics": stacked(statistics, STATISTICS_COLUMNS),
        "contrasts": _corrected(stacked(contrasts, CONTRAST_COLUMNS)),
        "convergence": _convergence(human_maps, resampler, progress),
    }


def stacked(tables: Sequence[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    whole = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return whole.reindex(columns=columns)


def _statistics(scores: _Scores, confidence: float, tested: int) -> pd.DataFrame:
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
        ceiling=defined_mean(scores.ceiling, 0).clip(least, most),
        ceiling_viewers=_ceiling_viewers(scores.pairs),
    )
    if scores.is_human and scores.names == AGREEMENT:
        p_value, within = permutation_test(scores.observed, scores.regrouped)
        return table.assign(p_value=p_value, p_adjusted=np.minimum(within * tested, 1))
    return table


def _ceiling_viewers(pairs: Sequence[MapPair]) -> str:
    sizes = []
    for pair in pairs:
        viewers = len(pair.first.participants)
        if isinstance(pair.second, HumanMap):
            sizes.append(sorted((viewers, len(pair.second.participants))))
        elif viewers > 1:
            sizes.append([viewers // 2, viewers - viewers // 2])
    spans = ((min(side), max(side)) for side in zip(*sizes, strict=True))
    return " vs ".join(f"{low}" if low == high else f"{low} to {high}" for low, high in spans)


def _contrast(higher: _Scores, lower: _Scores, confidence: float) -> pd.DataFrame:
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
        ceiling_difference=defined_mean(higher.ceiling[ours] - lower.ceiling[theirs], 0),
        p_value=estimate.p_above_zero(),
    )


def _corrected(contrasts: pd.DataFrame) -> pd.DataFrame:
    # IoU is the same number on both kinds of map, so it is one test.
    repeated = (contrasts["maps"] == "continuous") & (contrasts["metric"] == "iou")
    adjusted = holm(contrasts["p_value"].mask(repeated).to_numpy(float))
    adjusted[repeated] = adjusted[(contrasts["metric"] == "iou") & ~repeated]
    return contrasts.assign(p_adjusted=adjusted)


def _convergence(
    human_maps: Mapping[Cell, HumanMap], resampler: Resampler, progress: Progress
) -> pd.DataFrame:
    found = in_threads(resampler.convergence, list(human_maps.values()), "Convergence", progress)
    rows = [
        (cell.task, cell.modality, int(size), kind, metric, value)
        for cell, arrays in zip(human_maps, found, strict=True)
        for size, scores in zip(arrays["sizes"], arrays["scores"].tolist(), strict=True)
        for (kind, metric), value in zip(AGREEMENT, scores, strict=True)
    ]
    keys = ["task", "modality", "viewers", "maps", "metric"]
    scores = pd.DataFrame(rows, columns=[*keys, "value"]).groupby(keys, sort=False)["value"]
    return scores.agg(n_scenes="count", value="mean").reset_index()[CONVERGENCE_COLUMNS]
