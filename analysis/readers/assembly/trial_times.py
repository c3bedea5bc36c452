"""When each stimulus was on the screen, from the columns of a table."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from frozendict import frozendict

from gazelab.analysis.readers.assembly.trial_variables import with_variables
from gazelab.analysis.readers.clocks import Microseconds
from gazelab.analysis.readers.recording import SCREEN, Media
from gazelab.analysis.readers.rows import (
    RECT_LABELS,
    TRIAL_LABELS,
    VARIABLE,
    label_codes,
    trial_codes,
)
from gazelab.analysis.readers.tables.cells import is_lost, number
from gazelab.errors import GazelabError
from gazelab.geometry import Rect
from gazelab.session.trials import Presentation, Trial


def from_column(
    rows: pd.DataFrame, start_us: Microseconds, end_us: Microseconds, marks_us: Microseconds
) -> list[Trial[Media]]:
    """A trial for each stretch of rows with one stimulus, widened to the marks around it.

    Without a column of stimuli, each stretch that has a `trial` is a trial without an image.
    """
    edges = [0, *(np.flatnonzero(np.diff(trial_codes(rows))) + 1), len(rows)]
    names = [name for name in (*TRIAL_LABELS, *RECT_LABELS) if name in rows]
    labels = [
        dict(zip(names, cells, strict=True))
        for cells in zip(*(rows[name].array.take(edges[:-1]) for name in names), strict=True)
    ]
    stated_us = rows["trial_onset"].to_numpy(float) if "trial_onset" in rows else None
    variables, trials = _variables(rows, edges), []
    for n, ((first, stop), label) in enumerate(zip(pairwise(edges), labels, strict=True)):
        onset_us, offset_us = int(start_us[first]), int(end_us[stop - 1])
        earlier_us = start_us[first - 1] if first else -np.inf
        later_us = start_us[stop] if stop < len(rows) else np.inf
        before = marks_us[(earlier_us <= marks_us) & (marks_us <= onset_us)]
        after = marks_us[(start_us[stop - 1] <= marks_us) & (marks_us <= later_us)]
        onset_us = int(before[-1]) if len(before) else onset_us
        offset_us = int(after[0] if len(after) else min(offset_us, later_us))
        if stated_us is not None and earlier_us <= stated_us[first] < onset_us:
            onset_us = round(stated_us[first])
        if label.get("stimulus", label.get("trial")) and offset_us > onset_us:
            logged = {name: values[n] for name, values in variables.items()}
            trials.append(with_variables(trial_of(label, onset_us, offset_us), logged))
    return trials


def changing_variables(rows: pd.DataFrame) -> list[str]:
    """The columns of variables that have several values within a trial, and so describe none."""
    if not (names := [name for name in rows.columns if name.startswith(VARIABLE)]):
        return []
    trial, changing = np.append(0, np.cumsum(np.diff(trial_codes(rows)) != 0)), []
    for name in names:
        filled = (rows[name] != "").to_numpy()
        values = label_codes(rows, [name])[filled]
        if ((np.diff(values) != 0) & (np.diff(trial[filled]) == 0)).any():
            changing.append(name)
    return changing


def _variables(rows: pd.DataFrame, edges: Sequence[int]) -> dict[str, list[str]]:
    """Each trial's value of the variables."""
    found: dict[str, list[str]] = {}
    if names := [name for name in rows.columns if name.startswith(VARIABLE)]:
        trial, changing = (
            np.repeat(np.arange(len(edges) - 1), np.diff(edges)),
            changing_variables(rows),
        )
        for name in (name for name in names if name not in changing):
            filled = (rows[name] != "").to_numpy()
            firsts = rows[name][filled].groupby(trial[filled]).first().to_dict()
            found[name.removeprefix(VARIABLE)] = [firsts.get(n, "") for n in range(len(edges) - 1)]
    return found


def trial_of(
    label: Mapping[Any, Any], onset_us: int, offset_us: int, *, interrupted: bool = False
) -> Trial[Media]:
    """A trial of one presentation, from a row's `TRIAL_LABELS` and `RECT_LABELS`."""
    rect = rect_of([label.get(name) for name in RECT_LABELS])
    media = Media(label.get("stimulus") or "", rect, modality=label.get("modality") or None)
    variables = frozendict({"task": label["task"]} if label.get("task") else {})
    return Trial(
        (Presentation(media if media.name else SCREEN, onset_us, offset_us, interrupted),),
        variables,
    )


def rect_of(cells: Sequence[object]) -> Rect | None:
    """The rectangle of four cells: left, top, width and height."""
    if wrong := [cell for cell in cells if number(cell) is None and not is_lost(cell)]:
        raise GazelabError(
            f"Found {wrong[0]!r:.40} as an image's position or size, which is not a number. "
            "Correct it."
        )
    if grouped := [cell for cell in cells[2:] if re.fullmatch(r"[1-9][.,]\d{3}", str(cell))]:
        raise GazelabError(
            f"Found {grouped[0]} as an image's size in pixels. Save it with no thousands separator."
        )
    values = [value for value in map(number, cells) if value is not None]
    return Rect(*values) if len(values) == 4 and min(values[2:]) > 0 else None
