"""The table of comparisons, in the one shape that the page, the figures and LaTeX all use."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite, nan

import pandas as pd

from gazelab.analysis.comparisons.summary_tables import shows_combined
from gazelab.analysis.report.wording import TABLE_TITLES, ScoredOn, metrics_of
from gazelab.analysis.results import Results
from gazelab.errors import ArgumentError, suggest

_STATISTICS = ("low", "high", "chance", "ceiling", "p_value", "p_adjusted", "chance_moments")


@dataclass(frozen=True)
class MetricScore:
    """One metric of one comparison. What could not be computed is NaN."""

    value: float
    low: float = nan
    high: float = nan
    chance: float = nan
    ceiling: float = nan
    p_value: float = nan
    p_adjusted: float = nan
    chance_moments: float = nan
    """Against other windows of the same clip."""

    @property
    def marks(self) -> list[float]:
        """All that lies on the metric's own scale."""
        levels = self.chance, self.chance_moments, self.ceiling
        return list(filter(isfinite, (self.value, self.low, self.high, *levels)))


@dataclass(frozen=True)
class ComparisonRow:
    name: str
    source: str
    """Where a model's maps really came from. Empty for two groups of viewers."""
    n_scenes: int
    scores: Mapping[str, MetricScore]
    combined: float
    ceiling_viewers: str
    note: str


def rows_of(results: Results, kind: ScoredOn) -> list[ComparisonRow]:
    """A row for every comparison in the protocol, with or without a result."""
    if kind not in TABLE_TITLES:
        raise ArgumentError(f"There are no scores on {kind!r}. {suggest(str(kind), TABLE_TITLES)}")
    metrics = list(metrics_of(kind))
    summary = results.summary[results.summary["maps"] == kind]
    if kind == "fixations":
        predictions = results.predictions.reindex(columns=["comparison", *metrics])
        by_row = predictions.dropna(subset=metrics, how="all").groupby("comparison")
        summary = (
            results.summary.loc[results.summary["maps"] == "continuous"]
            .filter(["comparison", "source", "note"])
            .join(by_row[metrics].mean().assign(n_scenes=by_row.size()), on="comparison")
            .fillna({"n_scenes": 0})
        )
    statistics = {
        (each["comparison"], each["metric"]): each
        for each in results.statistics.to_dict("records")
        if each["maps"] == kind
    }
    rows = []
    for means in summary.to_dict("records"):
        own = {metric: statistics.get((means["comparison"], metric), {}) for metric in metrics}
        scores = {
            metric: MetricScore(
                float(means[metric]), *(float(found.get(k, nan)) for k in _STATISTICS)
            )
            for metric, found in own.items()
        }
        rows.append(
            ComparisonRow(
                means["comparison"],
                means["source"],
                int(means["n_scenes"]),
                scores,
                means["combined"] if shows_combined(summary) else nan,
                own[metrics[0]].get("ceiling_viewers", ""),
                means["note"],
            )
        )
    return rows


def tables_of(results: Results) -> dict[ScoredOn, list[ComparisonRow]]:
    """Every kind of table; none if the protocol has no comparisons."""
    return {kind: rows for kind in TABLE_TITLES if (rows := rows_of(results, kind))}


def has_statistics(rows: list[ComparisonRow]) -> bool:
    return any(len(score.marks) > 1 for row in rows for score in row.scores.values())


def has_moments(row: ComparisonRow) -> bool:
    return any(isfinite(score.chance_moments) for score in row.scores.values())


def has_combined(rows: list[ComparisonRow]) -> bool:
    return any(isfinite(row.combined) for row in rows)


def scale(rows: list[ComparisonRow], metric: str) -> tuple[float, float]:
    """A range that holds all of a metric's marks, with a margin."""
    marks = [mark for row in rows for mark in row.scores[metric].marks] or [0.0, 1.0]
    margin = 0.08 * (max(marks) - min(marks)) or 0.05
    return min(marks) - margin, max(marks) + margin


def wide_table(rows: list[ComparisonRow]) -> pd.DataFrame:
    """A row for each comparison, with each metric's statistics beside it."""
    return pd.DataFrame(
        {"comparison": row.name, "source": row.source, "n_scenes": row.n_scenes}
        | {
            metric if key == "value" else f"{metric}_{key}": value
            for metric, score in row.scores.items()
            for key, value in vars(score).items()
            if key != "chance_moments" or any(map(has_moments, rows))
        }
        | {"combined": row.combined, "ceiling_viewers": row.ceiling_viewers, "note": row.note}
        for row in rows
    )
