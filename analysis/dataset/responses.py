"""The table of responses."""

from collections import Counter
from collections.abc import Iterator, Sequence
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
    for session in sessions:
        who, group = session.info.participant, session.info.group
        for trial in session.main_trials:
            reason = f"participant excluded: {theirs[who]}" if theirs[who] else ""
            if trial.interrupted and rules.interrupted_trials:
                reason = "interrupted"
            if trial.excluded:
                reason = BY_RESEARCHER.format(trial.excluded)
            key = who, group, trial.number, trial.task
            rows += [(*key, *own, why or reason) for *own, why in _rows(trial)]
            answered += [trial] * len(trial.responses)
    table = pd.DataFrame(rows, columns=list(_COLUMNS), dtype=object).astype(_COLUMNS)
    table["response"] = with_numbers(table[["response"]])["response"]
    table.insert(table.columns.get_loc("by"), "main_response", _main(table))  # type: ignore[arg-type]
    table.insert(len(table.columns) - 1, "response_included", table["response_reason"] == "")
    return with_variables(table, with_numbers(trial_variables(answered)), ["gaze"])


def _rows(trial: Trial) -> Iterator[tuple[Any, ...]]:
    """A response is named after its step, or else its kind. A later count corrects an earlier."""
    named: Counter[str] = Counter()
    counts = [each for each in trial.responses if each.kind == "count"]
    for response in trial.responses:
        name = response.name or response.kind
        corrected = response.kind == "count" and response is not counts[-1]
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
