"""Each model against the centre bias, where the study compares both with the same viewers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from gazelab.analysis.metrics.formulas import AGREEMENT_METRICS, MAP_KINDS, PREDICTION
from gazelab.analysis.report.verdicts import Test, Verdict, is_distinct, quoted, too_few
from gazelab.analysis.report.wording import METRICS, alpha, joined, score_name, sides_of
from gazelab.analysis.results import Results
from gazelab.analysis.statistics.contrasts import holm
from gazelab.protocols.schema.comparisons import ModelSide


def against_centre_bias(results: Results) -> dict[str, Verdict]:
    """By the name of the model's comparison."""
    verdicts: dict[str, Verdict] = {}
    if not results.study.protocol.analysis.statistics.resamples:  # No test was asked for.
        return verdicts
    for name, centre, viewers in _rivals(results):
        if tests := _tests(results, name, centre):
            sides = sides_of(results, name)
            verdicts[name] = _judged(results, sides[1 - viewers], sides[viewers], tests)
    return verdicts


def behind(verdict: Verdict | None, kind: str) -> dict[str, bool]:
    """For each metric of one table, whether the centre bias has the better mean."""
    return {
        test["metric"]: test["gain"] < 0
        for test in (verdict.tests if verdict else ())
        if test["maps"] == kind or (test["metric"] == "iou" and kind == "continuous")
    }


def _rivals(results: Results) -> Iterator[tuple[str, str, int]]:
    """A model's comparison, that of the centre bias, and which of the first's sides is human."""
    protocol, centres, others = results.study.protocol, {}, []
    for name, row in protocol.comparisons.items():
        for place, (viewers, model) in enumerate(((row.a, row.b), (row.b, row.a))):
            if isinstance(model, ModelSide) and not isinstance(viewers, ModelSide):
                if protocol.models[model.model].kind == "centre-bias":
                    centres[viewers] = name
                else:
                    others.append((name, viewers, place))
    return ((name, centres[who], place) for name, who, place in others if who in centres)


def _scores(results: Results, name: str) -> pd.DataFrame:
    """A row for each scene, and a column for each kind of map and metric."""
    maps = results.comparisons[results.comparisons["comparison"] == name]
    parts = {
        str(kind): rows.set_index("scene")[list(AGREEMENT_METRICS)]
        for kind, rows in maps.groupby("maps")
    }
    own = results.predictions[results.predictions["comparison"] == name].set_index("scene")
    return pd.concat(parts | {"fixations": own.filter(list(METRICS))}, axis=1).astype(float)


def _differences(results: Results, name: str, centre: str) -> pd.DataFrame:
    """Of the `_scores`. A model may lack some of a clip's windows, so those are paired too."""
    found = _scores(results, name) - _scores(results, centre)
    if results.windows.empty:
        return found
    by_window = _window_scores(results, name) - _window_scores(results, centre)
    found.update(by_window.groupby("scene").mean())
    return found


def _window_scores(results: Results, name: str) -> pd.DataFrame:
    own = results.windows[results.windows["comparison"] == name].set_index(["scene", "start_s"])
    parts = {kind: own.loc[own["maps"] == kind, list(AGREEMENT_METRICS)] for kind in MAP_KINDS}
    fixations = own.loc[own["maps"] == "continuous", [metric for _, metric in PREDICTION]]
    return pd.concat(parts | {"fixations": fixations}, axis=1).astype(float)


def _tests(results: Results, name: str, centre: str) -> list[Test]:
    """Two-sided t tests, paired by scene. `gain` is above zero where the model is better."""
    differences = _differences(results, name, centre)
    of = differences.replace([-np.inf, np.inf], np.nan).agg(["mean", "sem", "count"]).T
    of = of.rename_axis(["maps", "metric"]).reset_index()
    of = of[[is_distinct(row) and row["sem"] > 0 for row in of.to_dict("records")]]
    mean, error, freedom = (of[c].to_numpy(float) for c in ("mean", "sem", "count"))
    reach = stdtrit(freedom - 1, 1 - alpha(results) / 2) * error
    p_value = 2 * stdtr(freedom - 1, -abs(mean) / error)
    return of.assign(
        n_scenes=freedom,
        difference=mean,
        gain=mean * [-1 if METRICS[metric].lower_is_better else 1 for metric in of["metric"]],
        low=mean - reach,
        high=mean + reach,
        p_value=p_value,
        p_adjusted=holm(p_value),
    ).to_dict("records")


def _judged(results: Results, model: str, viewers: str, tests: list[Test]) -> Verdict:
    clear = [test for test in tests if test["p_adjusted"] < alpha(results)]
    won = [score_name(test["maps"], test["metric"]) for test in clear if test["gain"] > 0]
    lost, behind_on = len(clear) - len(won), sum(test["gain"] < 0 for test in tests)
    if not clear:
        verdict = "No clear difference"
    elif behind_on > len(tests) / 2:
        verdict = "No, it does worse" if lost > len(tests) / 2 else "Not on most scores"
    else:
        verdict = "Yes" if len(won) == len(tests) else "On some scores" if won else "Not clearly"
    which = f" ({joined(won)})" * (0 < len(won) <= 2)
    leader, ahead = (
        ("centre bias", behind_on)
        if behind_on > len(tests) / 2
        else ("model", sum(test["gain"] > 0 for test in tests))
    )
    outcome = "found no clear winner"
    if clear:
        outcome = (
            f"clearly favoured the model on {len(won) or 'none'} of the {len(tests)}{which}, and "
            f"the centre bias on {lost or 'none'}"
        )
    text = (
        "The centre bias is a blur on the centre that ignores the image. On average, the "
        f"{leader} did better on {ahead} of {len(tests)} scores. Tests that were paired by scene, "
        f"with Holm’s correction, {outcome}. "
        f"{quoted(results, tests, 'the model’s score minus that of the centre bias')}"
    )
    if not clear:
        text += too_few(max(test["n_scenes"] for test in tests), "scene")
    question = f"Does {model} match where people looked in “{viewers}” better than the centre bias?"
    return Verdict(question, verdict, text, tests, holds=verdict == "Yes")
