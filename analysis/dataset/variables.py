"""The variables of trials as columns, beside gazelab's own."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache

import pandas as pd

from gazelab.analysis.dataset.trial_tables import TRIAL_KEY
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.folder import Session
from gazelab.session.trials import Trial
from gazelab.study import Study

RENAMED = "variable_"
"""Goes before the name of a variable if one of gazelab's columns has that name."""
# With a zero in front, or with more digits than a float holds, it is somebody's code.
_NUMBER = r"[+-]?((0|[1-9][0-9]{0,14})(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?"


def variable_table(
    study: Study, sessions: Sequence[Session], trials: pd.DataFrame, participants: pd.DataFrame
) -> pd.DataFrame:
    """For each presentation: its key, its scene, the answers, and its trial's variables as text."""
    own = trial_variables(trial for session in sessions for trial, _ in session.presentations)
    answers = participants.set_index("participant").filter(regex="^answer_")
    known = trials[[*TRIAL_KEY, "presentation_name", "image_simulated"]]
    known = known.join(answers, on="participant")
    known["scene_source"] = [study.scenes[name].source for name in trials["scene"]]
    known["subset"] = _subsets(study.protocol, trials)
    if "subset" in own:
        known["subset"] = own.pop("subset").fillna(known["subset"])
    return with_variables(known, own)


def trial_variables(trials: Iterable[Trial]) -> pd.DataFrame:
    """A row for each trial. An empty cell is missing."""
    rows = [{name: text for name, text in trial.variables.items() if text} for trial in trials]
    return pd.DataFrame(rows, index=range(len(rows))).drop(columns="task", errors="ignore")


def with_variables(
    table: pd.DataFrame, variables: pd.DataFrame, taken: Collection[str] = ()
) -> pd.DataFrame:
    """A table with these columns too. One with a name that it has, or that is `taken`, is renamed.

    One that only repeats the table's key, as a `scene` mostly does, is left out.
    """
    columns = {}
    for name in variables.columns:
        given = variables[name].dropna()
        if name in TRIAL_KEY and name in table and given.eq(table[name][given.index]).all():
            continue
        free = name
        while free in table or free in taken or (free != name and free in variables):
            free = RENAMED + free
        columns[free] = variables[name]
    return table.join(pd.DataFrame(columns, index=table.index))


def with_numbers(texts: pd.DataFrame) -> pd.DataFrame:
    """A column is turned into numbers if all its cells are, and no two become the same.

    >>> with_numbers(pd.DataFrame({"size": ["4", None], "code": ["07", "8"]})).values.tolist()
    [[4.0, '07'], [nan, '8']]
    """
    columns = {}
    for name, column in texts.items():
        distinct = column.dropna().drop_duplicates().astype(str)
        numeric = distinct.str.fullmatch(_NUMBER).all() and distinct.astype(float).is_unique
        columns[name] = column.astype(float) if numeric else column
    return pd.DataFrame(columns, index=texts.index)


def _subsets(protocol: Protocol, trials: pd.DataFrame) -> list[str | None]:
    """The subsets that hold each presentation's image; of several, those of its group's task."""

    @cache
    def holding(group: str, task: str, scene: str, modality: str) -> str | None:
        subsets = protocol.subsets.items()
        names = [
            name for name, each in subsets if each.modality == modality and scene in each.scenes
        ]
        blocks = protocol.groups[group].tasks if group in protocol.groups else ()
        given = {name for block in blocks if block.task == task for name in block.subsets}
        return ", ".join([name for name in names if name in given] or names) or None

    return [holding(*row) for row in trials[["group", "task", "scene", "modality"]].to_numpy()]
