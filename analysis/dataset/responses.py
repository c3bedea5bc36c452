"""The table of responses."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.dataset.exclusions import BY_RESEARCHER
from gazelab.analysis.dataset.variables import trial_variables, with_numbers, with_variables
from gazelab.protocols.schema.analysis import Exclusions
from gazelab.session.folder import Session
from gazelab.session.trials import Response, Trial

TRIAL = ["participant", "trial"]
_COLUMNS = {
    "participant": str,
    "group": str,
    "trial": int,
    "task": str,
    "response_name": str,
    "response_kind": str,
    "response": object,
    "rt_s": float,
    "correct": float,
    "by": str,
    "time_s": float,
    "click_x_px": float,
    "click_y_px": float,
    "response_reason": str,
}
RESPONSE_COLUMNS = (*_COLUMNS, "main_response", "response_included")


def response_table(
    sessions: Sequence[Session], participants: pd.DataFrame, rules: Exclusions
) -> pd.DataFrame:
    """A row for each response. No rule about a trial's gaze leaves one out.

    Eyes close and wander more in long and in hard trials, so such a rule would bias the rest.
    """
    theirs = dict(zip(participants["participant"], participants["participant_reason"], strict=True))
    rows, answered = [], []
    usual = _usual_kinds(trial for session in sessions for trial in session.main_trials)
    for session in sessions:
        who, group = session.info.participant, session.info.group
        for trial in session.main_trials:
            reason = f"participant excluded: {theirs[who]}" if theirs[who] else ""
            if trial.interrupted and rules.interrupted_trials:
                reason = "interrupted"
            if trial.excluded:
                reason = BY_RESEARCHER.format(trial.excluded)
            key = who, group, trial.number, trial.task
            rows += [
                (*key, *own, why or reason) for *own, why in _rows(trial, usual.get(trial.task, []))
            ]
            answered += [trial] * len(trial.responses)
    table = pd.DataFrame(rows, columns=list(_COLUMNS), dtype=object).astype(_COLUMNS)
    table["response"] = with_numbers(table[["response"]])["response"]
    table.insert(table.columns.get_loc("by"), "main_response", _main(table))  # type: ignore[arg-type]
    table.insert(len(table.columns) - 1, "response_included", table["response_reason"] == "")
    return with_variables(table, with_numbers(trial_variables(answered)), ["gaze"])


def _is_unnamed(response: Response) -> bool:
    return not response.name and response.kind != "count"


def _usual_kinds(trials: Iterable[Trial]) -> dict[str, list[str]]:
    """By task, the commonest kind of its trials' first answer without a name, second, and so on."""
    kinds: dict[str, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for trial in trials:
        for place, response in enumerate(filter(_is_unnamed, trial.responses)):
            kinds[trial.task][place][response.kind] += response.value is not None
    return {
        task: [each.most_common()[0][0] for each in own.values()] for task, own in kinds.items()
    }


def _names(trial: Trial, usual: Sequence[str]) -> Iterator[str]:
    """A response is named after its step, or else its kind.

    A script cannot tell the kind of one that was missed, and a task's only question can have
    answers of several kinds. Those go by the usual kind, so that they stay among the others.
    """
    places = iter(usual)
    for response in trial.responses:
        kind = next(places) if _is_unnamed(response) else response.kind
        yield response.name or (kind if response.value is None or not usual[1:] else response.kind)


def _rows(trial: Trial, usual: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    """A later count corrects an earlier one of its name."""
    named: Counter[str] = Counter()
    counts = {each.name: each for each in trial.responses if each.kind == "count"}
    for response, name in zip(trial.responses, _names(trial, usual), strict=True):
        corrected = response.kind == "count" and response is not counts[response.name]
        named[name] += not corrected
        yield (
            f"{name}_{named[name]}" if named[name] > 1 else name,
            response.kind,
            _as_text(response),
            np.nan if response.rt_us is None else response.rt_us / 1e6,
            np.nan if response.correct is None else response.correct,
            response.by,
            (response.time_us - trial.onset_us) / 1e6,
            *(response.place_px or (np.nan, np.nan)),
            "corrected" if corrected else "",
        )


def _as_text(response: Response) -> str | None:
    value = response.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else str(value)


def _main(responses: pd.DataFrame) -> "pd.Series[bool]":
    """One of each trial's: the first that its task scores, or else the first since its onset.

    It is chosen by name for the whole task, so that one column never mixes two questions.
    """
    standing = responses[responses["response_reason"] != "corrected"]
    names = standing.assign(
        scored=standing["correct"].notna(),
        since_onset=standing["time_s"] >= 0,
        earliness=-standing.groupby(TRIAL).cumcount(),
    ).groupby(["task", "response_name"], sort=False)
    merits = names.agg({"scored": "any", "since_onset": "any", "earliness": "mean"})
    best = merits.sort_values(list(merits.columns), ascending=False).groupby("task").head(1)
    is_best = pd.MultiIndex.from_frame(standing[["task", "response_name"]]).isin(best.index)
    return pd.Series(is_best, standing.index).reindex(responses.index, fill_value=False)
