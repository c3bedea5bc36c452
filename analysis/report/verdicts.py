"""What the comparisons of maps allow one to say, in sentences."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any

from gazelab.analysis.report.comparison_rows import ComparisonRow
from gazelab.analysis.report.wording import (
    METRICS,
    alpha,
    counted,
    joined,
    level,
    number,
    p_equals,
    score_name,
    sides_of,
)
from gazelab.analysis.results import Results
from gazelab.protocols.schema.comparisons import ModelSide

Test = dict[Any, Any]
_QUOTED = "continuous", "cc"  # Fixed beforehand, so that no verdict quotes its best score.
_FEW_SCENES = 4  # Up to here, a 95% t interval is over 1.5 times as wide as a normal one.


@dataclass(frozen=True)
class Verdict:
    """A claim or a question, judged on several scores."""

    name: str
    verdict: str
    text: str
    tests: list[Test]
    warning: str = ""
    holds: bool = False
    """With no reservation."""


def judged_contrasts(results: Results) -> Iterator[Verdict]:
    every = results.contrasts.to_dict("records")
    for name, contrast in results.study.protocol.contrasts.items():
        tests = [
            test
            for test in every
            if test["contrast"] == name and is_distinct(test) and math.isfinite(test["p_adjusted"])
        ]
        if not tests:
            need = (
                "The test needs at least two scenes for which both comparisons have a result. "
                "The setting analysis.statistics.resamples must also be above 0."
            )
            yield Verdict(name, "Not tested", need, [])
            continue
        passed = [test for test in tests if test["p_adjusted"] < alpha(results)]
        higher, lower = (
            "“{}” and “{}”".format(*sides_of(results, each))
            for each in (contrast.higher, contrast.lower)
        )
        text = (
            f"The maps of {higher} {'agreed' if passed else 'did not clearly agree'} more than "
            f"those of {lower} on {len(passed) or 'any'} of {counted(len(tests), 'score')} "
            f"(one-sided tests at {alpha(results):g}, with Holm’s correction). "
            f"{quoted(results, tests)}"
        )
        shares = (test["ceiling_difference"] / test["difference"] for test in passed)
        percents = sorted(min(max(round(100 * s), 0), 100) for s in shares if math.isfinite(s))
        verdict = "Supported" if len(passed) == len(tests) else "Partly supported"
        if percents and median(percents) >= 50:
            verdict = "Mostly due to more consistent viewers"
        if percents and not percents[-1]:
            text += (
                " The first pair’s ceiling is no higher than the second’s, so this is not because "
                "its viewers agree more among themselves."
            )
        if not passed:
            verdict = "Not supported"
            text += too_few(max(test["n_scenes"] for test in tests), "scene")
        yield Verdict(name, verdict, text, tests, _ceiling(percents), verdict == "Supported")


def too_few(scenes: int, noun: str) -> str:
    """What to add to a test that found nothing. Empty unless it had very few scenes."""
    return (
        f" The test had only {counted(int(scenes), noun)}. With so few, even a large difference "
        f"can be missed, so more {noun}s are needed to answer this."
    ) * bool(scenes <= _FEW_SCENES)


def is_distinct(test: Test) -> bool:
    """IoU is one number on both kinds of map, and so one test."""
    return (test["maps"], test["metric"]) != ("continuous", "iou")


def quoted(results: Results, tests: list[Test], difference: str = "the difference") -> str:
    """One difference with its interval, to stand for them all."""
    test = next((t for t in tests if (t["maps"], t["metric"]) == _QUOTED), tests[0])
    return (
        f"In the {METRICS[test['metric']].name} ({score_name(test['maps'], test['metric'])}), "
        f"{difference} was "
        f"{number(test['difference'])} ({level(results)} CI {number(test['low'])} to "
        f"{number(test['high'])}, corrected {p_equals(test['p_adjusted'])})."
    )


def _ceiling(percents: list[int]) -> str:
    if not any(percents):
        return ""
    span = joined((f"{percents[0]}%", f"{percents[-1]}%"), "to")
    return (
        "The first pair’s viewers also agree more among themselves, as its higher ceiling shows. "
        f"That alone accounts for {span} of the difference."
    )


def beats_chance(row: ComparisonRow, level: str = "chance") -> dict[str, bool]:
    """Whether the whole interval is on the better side of chance, for the metrics with both."""
    return {
        metric: s.high < chance if METRICS[metric].lower_is_better else s.low > chance
        for metric, s in row.scores.items()
        if math.isfinite(s.low + (chance := getattr(s, level)))
    }


def reading(row: ComparisonRow, results: Results, behind: Mapping[str, bool]) -> Iterator[str]:
    """A row of the table in a few words. `behind` says where the centre bias scores better."""
    protocol = results.study.protocol
    sides = protocol.comparisons[row.name].a, protocol.comparisons[row.name].b
    if any(
        isinstance(s, ModelSide) and protocol.models[s.model].kind == "centre-bias" for s in sides
    ):
        yield "The centre bias ignores the image, so it scores at chance."
    elif clear := beats_chance(row):
        yield f"{_metrics_that('beat', list(clear.values()))} chance."
        if timely := beats_chance(row, "chance_moments"):
            both = [beats and clear.get(metric, False) for metric, beats in timely.items()]
            yield f"{_metrics_that('show', both)} that the maps change together over time."
    if lost := sum(behind.values()):
        yield f"The centre bias scores better on {lost} of {counted(len(behind), 'metric')}."
    if row.source and "ig" in row.scores and row.scores["ig"].high < 0:
        yield "IG is below 0, so a map of the other scenes’ fixations predicts better."
    if tested := [s.p_adjusted for s in row.scores.values() if math.isfinite(s.p_adjusted)]:
        if min(tested) < alpha(results):
            yield f"The conditions differ (corrected {p_equals(min(tested))})."
        else:
            yield "These data cannot tell the conditions apart."


def _metrics_that(verb: str, holds: list[bool]) -> str:
    """The start of a sentence on how many of them do something.

    >>> _metrics_that("beat", [False, False]), _metrics_that("beat", [True, True, False])
    ('No metric clearly beats', '2 of 3 metrics clearly beat')
    """
    some = f"{sum(holds)} of {counted(len(holds), 'metric')}" if any(holds) else "No metric"
    return f"{some} clearly {verb}{'s' * (sum(holds) < 2)}"
