"""Whether the metrics agree, and whether the maps had enough viewers."""

import math
from typing import NamedTuple

from gazelab.analysis.report.text_table import Cell, TextTable, text_table
from gazelab.analysis.report.wording import METRICS, joined, number, titled
from gazelab.analysis.results import Results

ALIKE_RHO = 0.8
STABLE_CC = 0.9
RankMatrices = dict[str, dict[tuple[str, str], float]]


class Answer(NamedTuple):
    short: str
    text: str


def rank_matrices(results: Results) -> RankMatrices:
    """For each kind of map, Spearman's correlation between two metrics over all pairs of maps."""
    ranks = results.rank_agreement.dropna(subset="spearman")
    return {
        str(kind): {(a, b): rho for a, b, rho in rows[["metric_a", "metric_b", "spearman"]].values}
        for kind, rows in ranks[ranks["over"] == "scenes"].groupby("maps")
    }


def metrics_agree(ranks: RankMatrices) -> Answer:
    pairs = [(rho, kind, pair) for kind, own in ranks.items() for pair, rho in own.items()]
    alike = sum(rho >= ALIKE_RHO for rho, _, _ in pairs)
    least, kind, pair = min(pairs)
    return Answer(
        "Yes." if alike == len(pairs) else "Partly." if alike else "No.",
        f"Of {len(pairs)} pairs of metrics, {alike} rank the maps alike, with a correlation of "
        f"{ALIKE_RHO} or more. The weakest is {joined(METRICS[m].title for m in pair)} on {kind} "
        f"maps, at {number(least, 2)}.",
    )


def spearman_brown(correlation: float, times: float) -> float:
    """The correlation between two groups that are so many times as large.

    >>> spearman_brown(0.5, 3)
    0.75
    """
    return times * correlation / (1 + (times - 1) * correlation)


class Stability(NamedTuple):
    """How well a condition's typical heatmap would match that of as many other viewers."""

    title: str
    viewers: int
    half: int
    half_cc: float
    """Measured between two groups of `half` viewers."""

    @property
    def cc(self) -> float:
        return spearman_brown(max(self.half_cc, 0), self.viewers / self.half)

    @property
    def needed(self) -> float:
        if self.half_cc <= 0:
            return math.nan
        times = STABLE_CC / (1 - STABLE_CC) * (1 - self.half_cc) / self.half_cc
        return max(math.ceil(round(self.half * times, 6)), 1)


def stabilities(results: Results) -> list[Stability]:
    """From each condition's largest groups that at least half of its scenes have."""
    if results.convergence.empty:
        return []
    curves = results.convergence.query("maps == 'continuous' and metric == 'cc' and n_scenes > 0")
    viewers = titled(results, results.maps).groupby("title")["viewers"].median()
    found = []
    for title, own in titled(results, curves).groupby("title"):
        common = own[own["n_scenes"] >= own["n_scenes"].max() / 2].sort_values("viewers")
        half, cc = common[["viewers", "value"]].to_numpy(float)[-1]
        found.append(Stability(str(title), int(viewers[str(title)]), int(half), cc))
    return found


def enough_viewers(found: list[Stability]) -> Answer:
    short = [each for each in found if each.cc < STABLE_CC]
    worst = min(found, key=lambda each: each.cc)
    which = f"least stable heatmaps, those of “{worst.title}”," if len(found) > 1 else "heatmaps"
    text = (
        f"The {which} had {worst.viewers} viewers. A new group of the same size would give maps "
        f"that correlate with these at about {number(worst.cc, 2)}."
    )
    if short and math.isfinite(worst.needed):
        text += f" To reach {STABLE_CC}, each map would need about {worst.needed} viewers."
    if not short:
        return Answer("Yes, for stable heatmaps.", text)
    where = f" in {len(short)} of {len(found)} conditions" * (short != found)
    return Answer(f"Not for stable heatmaps{where}.", text)


def stability_table(found: list[Stability]) -> TextTable:
    rows: list[dict[str, Cell | str]] = [
        {
            "Condition": each.title,
            "#Viewers of a map (median)": str(each.viewers),
            "#Measured CC": Cell(number(each.half_cc, 2), f"{each.half} against {each.half}"),
            "#Estimated CC at full size": number(each.cc, 2),
            f"#Viewers for {STABLE_CC}": number(each.needed, 0),
        }
        for each in found
    ]
    note = (
        "The CC of continuous maps is measured between two smaller groups of viewers, and the "
        f"Spearman–Brown formula estimates it for larger ones. The goal of {STABLE_CC} is a rule "
        "of thumb."
    )
    return text_table("How stable the heatmaps are", rows, [note])
