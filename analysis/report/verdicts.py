"""What the numbers allow one to say, in sentences."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gazelab.analysis.report.comparison_rows import ComparisonRow
from gazelab.analysis.report.wording import METRICS, alpha, counted, joined, p_equals
from gazelab.analysis.results import Results


@dataclass(frozen=True)
class JudgedContrast:
    """One of the protocol's contrasts, judged."""

    name: str
    verdict: str
    text: str
    tests: list[dict[Any, Any]]


def judged_contrasts(results: Results) -> Iterator[JudgedContrast]:
    every = results.contrasts.to_dict("records")
    for name, contrast in results.study.protocol.contrasts.items():
        tests = [  # IoU is one number on both kinds of map, and was one test.
            test
            for test in every
            if test["contrast"] == name
            and (test["maps"], test["metric"]) != ("continuous", "iou")
            and math.isfinite(test["p_adjusted"])
        ]
        if not tests:
            need = "results for both comparisons on two or more shared scenes, and resamples"
            yield JudgedContrast(name, "Not tested", f"The test needs {need} above 0.", [])
            continue
        passed = [test for test in tests if test["p_adjusted"] < alpha(results)]
        text = (
            f"“{contrast.higher}” is {'' if passed else 'not '}significantly higher than "
            f"“{contrast.lower}” on {len(passed) or 'any'} of {counted(len(tests), 'measure')} "
            f"(one-sided, Holm-corrected, at {alpha(results):g})."
        )
        verdict = "Supported" if len(passed) == len(tests) else "Partly supported"
        yield JudgedContrast(
            name, verdict if passed else "Not supported", text + _share(passed), tests
        )


def _share(passed: list[dict[Any, Any]]) -> str:
    shares = (test["ceiling_difference"] / test["difference"] for test in passed)
    percents = sorted(min(max(round(100 * s), 0), 100) for s in shares if math.isfinite(s))
    if not percents:
        return ""
    if not percents[-1]:
        return " Its ceiling is no higher, so agreement among viewers does not explain this."
    span = joined((f"{percents[0]}%", f"{percents[-1]}%"), "to")
    return (
        f" But its ceiling is higher too: {span} of the difference is only that its viewers agree "
        "more among themselves."
    )


def beats_chance(row: ComparisonRow) -> dict[str, bool]:
    """Whether the whole interval is on the better side of chance, for the metrics with both."""
    return {
        metric: s.high < s.chance if METRICS[metric].lower_is_better else s.low > s.chance
        for metric, s in row.scores.items()
        if math.isfinite(s.low + s.chance)
    }


def reading(row: ComparisonRow, results: Results) -> Iterator[str]:
    """A row of the table in a few words."""
    if clear := beats_chance(row):
        yield f"Beats chance on {sum(clear.values())} of {len(clear)} metrics."
    if tested := [s.p_adjusted for s in row.scores.values() if math.isfinite(s.p_adjusted)]:
        least = min(tested)
        verdict = "The conditions differ" if least < alpha(results) else "No difference shown"
        yield f"{verdict} ({p_equals(least)})."
