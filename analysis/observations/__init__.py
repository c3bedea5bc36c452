"""One table for a mixed model: each presentation and area, with all that is known of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from gazelab.analysis.dataset import Dataset
from gazelab.analysis.dataset.responses import RESPONSE_COLUMNS, TRIAL
from gazelab.analysis.dataset.trial_tables import TRIAL_ID, TRIAL_KEY
from gazelab.analysis.dataset.variables import trial_variables, with_numbers, with_variables
from gazelab.analysis.observations.levels import CLIP_LEVELS, GAZE_MEASURES, KEYS, LEVELS, Level
from gazelab.protocols.schema.conditions import is_of_participant
from gazelab.protocols.schema.pupil import PUPIL_COLUMNS
from gazelab.protocols.schema.steps import KINDS
from gazelab.session.trials import ResponseKind

_OF_RESPONSE = ["response", "rt_s", "correct"]
_FIRSTS: tuple[Level, ...] = "presentation", "display", "trial"


@dataclass(frozen=True, eq=False)
class Observations:
    table: pd.DataFrame
    levels: Mapping[str, Level]
    """For each column, the unit of which it has one value. The rows of one unit repeat it."""


def observe(dataset: Dataset, areas: pd.DataFrame) -> Observations:
    """A row for each included presentation and area, or one without an area if it has none.

    A presentation whose gaze is excluded keeps a row without measures of gaze, if its trial's
    response stands.
    """
    responses = _by_trial(dataset.responses[dataset.responses["response_included"]])
    table = dataset.trials.drop(columns=["response", "gaze"])
    table = table.join(dataset.pupil[list(PUPIL_COLUMNS)])
    levels: dict[str, Level] = LEVELS | dict.fromkeys(PUPIL_COLUMNS, "display")
    levels["image_luminance"] = "presentation"
    if dataset.is_clip.any():
        levels |= CLIP_LEVELS
    for name in table.columns.intersection([*GAZE_MEASURES, *PUPIL_COLUMNS]):
        table[name] = table[name].where(table["included"])
    table = table.join(responses, on=TRIAL)
    answers = dataset.variables.columns.intersection(dataset.participants.columns)
    described = dataset.variables[["subset", "scene_source", *answers.difference(TRIAL_KEY, False)]]
    of_area = [name for name in areas.columns if name not in dataset.trials]
    levels |= {name: "participant" for name in described.columns if is_of_participant(name)}
    levels |= dict.fromkeys([*of_area, *(f"first_of_{level}" for level in _FIRSTS)], "area")
    levels["first_saccade_s"] = "display"  # Wherever it went, it left at one time.

    own = trial_variables(t for session in dataset.read_sessions for t, _ in session.presentations)
    own = own.drop(columns="subset", errors="ignore")
    # Ids stay text, so that one that only repeats the key is known for that.
    own = own.assign(**with_numbers(own.drop(columns=TRIAL_KEY, errors="ignore")))
    table = with_variables(table.join(described), own, [*levels, *RESPONSE_COLUMNS])
    table = table[table["included"] | table.set_index(TRIAL).index.isin(responses.index)]
    flags = [name for name in of_area if pd.api.types.is_bool_dtype(areas[name])]
    rows = table[TRIAL_ID].assign(row=np.arange(len(table)))
    rows = rows.merge(areas[[*TRIAL_ID, *of_area]], "left", TRIAL_ID)
    rows = rows.astype(dict.fromkeys(flags, "boolean"))
    row = rows["row"].to_numpy()
    opens = np.diff(row, prepend=-1) > 0
    firsts = {
        f"first_of_{level}": opens & ~table.duplicated(list(KEYS[level])).to_numpy()[row]
        for level in _FIRSTS
    }
    # Column by column, since a large study's table would be slow and costly to copy as a whole.
    columns = {
        name: rows[name] if name in of_area else table[name].take(row).set_axis(rows.index)
        for name in dict.fromkeys([*TRIAL_KEY, *of_area, *responses.columns, *table.columns])
    }
    table = pd.DataFrame({**columns, **firsts, "gaze": dataset.gaze}, copy=False)
    return Observations(table, {name: levels.get(name, "trial") for name in table.columns})


def named_apart(names: Collection[str]) -> set[str]:
    """The responses that get columns of their own: not an only one that is named by its kind."""
    return {*names} if len(names) > 1 else {*names} - {*KINDS, *get_args(ResponseKind)}


def _by_trial(responses: pd.DataFrame) -> pd.DataFrame:
    """Each trial's main response and, if there are several or it has a name, each by its name."""
    indexed = responses.set_index(TRIAL)
    parts = [_typed(indexed[indexed["main_response"]])]
    apart = named_apart(responses["response_name"].unique())
    for name, own in indexed.groupby("response_name", sort=False):
        if name in apart:
            parts.append(_typed(own).add_prefix(f"{name!s}_"))
    return pd.concat([part.reindex(indexed.index.unique()) for part in parts], axis=1)


def _typed(responses: pd.DataFrame) -> pd.DataFrame:
    """Ratings are numbers again, once they are apart from the keys."""
    return responses[_OF_RESPONSE].assign(**with_numbers(responses[["response"]]))
