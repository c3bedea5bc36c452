"""The table that --trials names: which stimulus was shown when."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gazelab.analysis.readers import clocks
from gazelab.analysis.readers.assembly.trial_times import trial_of
from gazelab.analysis.readers.assembly.trial_variables import with_variables
from gazelab.analysis.readers.clocks import Microseconds
from gazelab.analysis.readers.hints import US_PER_UNIT
from gazelab.analysis.readers.recording import Media
from gazelab.analysis.readers.rows import RECT_LABELS, TRIAL_LABELS, VARIABLE
from gazelab.analysis.readers.tables import dates
from gazelab.analysis.readers.tables.cells import Wanted, kind_of
from gazelab.analysis.readers.tables.finding import open_tables
from gazelab.analysis.readers.tables.headers import Column, candidates, match_roles
from gazelab.analysis.readers.tables.table import Table, variable_columns
from gazelab.errors import GazelabError, listing, suggest
from gazelab.files import fold
from gazelab.session.trials import Trial

_ADVICE = "A table of trials needs onset_ms, offset_ms or duration_ms, and stimulus or trial."
_OF_IMAGE = re.compile(
    r"(?i)^(stim(ulus)?|image|img|picture|video|clip|movie)[\W_]*(?=onset|start|offset|end|dur)"
)
_SHORTEST_US = 100_000  # No fixation follows the first in less.


def read(
    path: Path,
    names: Mapping[str, str],
    gaze_unit: str | None,
    notes: list[str],
    variables: Sequence[str],
) -> list[Trial[Media]]:
    """The trials of the `participant` and `recording` in `names`, in order."""
    table = open_tables(path, _is_header, _ADVICE)[0]
    roles = _roles(table, ("time", "end", "duration", *names, *TRIAL_LABELS, *RECT_LABELS))
    times = ["time", "end" if "end" in roles else "duration"]
    labels = [name for name in (*names, *TRIAL_LABELS, *RECT_LABELS) if name in roles]
    cut: list[str] = []
    wanted: Wanted = {name: (roles[name].at, "number") for name in times}
    wanted |= {name: (roles[name].at, kind_of(name)) for name in labels}
    wanted |= variable_columns(table, variables, needed=False)
    dated = dates.as_text(table, wanted)
    rows = table.read(wanted, cut)
    notes += (f"{table.where}: {note}" for note in cut)
    rows = _own(
        rows[rows["stimulus" if "stimulus" in roles else "trial"] != ""], names, table.where
    )
    rows = dates.converted(rows, dated, table)
    if rows[times].isna().any(axis=None):
        raise GazelabError(f"{table.where} has a trial without its times. Fill them in.")
    usual = None if dated else roles["time"].unit or gaze_unit
    units = {name: "us" if name in dated else str(roles[name].unit or usual) for name in times}
    if not set(units.values()) <= US_PER_UNIT.keys():
        raise GazelabError(f"{table.where} does not state the unit of its times. {_ADVICE}")
    rows = rows.sort_values("time", kind="stable")
    onset_us, last_us = (clocks.to_us(rows[n].to_numpy(), units[n], table.where) for n in times)
    offset_us = _offsets(onset_us, last_us if "end" in roles else onset_us + last_us, table.where)
    logged = [name for name in rows.columns if name.startswith(VARIABLE)]
    return [
        with_variables(
            trial_of(row, onset, offset), {n.removeprefix(VARIABLE): row[n] for n in logged}
        )
        for row, onset, offset in zip(
            rows.to_dict("records"), onset_us.tolist(), offset_us.tolist(), strict=True
        )
    ]


def _roles(table: Table, needed: Sequence[str]) -> dict[str, Column]:
    found = candidates(_as_plain(table.header), {})
    for role in needed:
        if len(rivals := found.get(role, ())) > 1:
            raise GazelabError(
                f"{table.where}: the columns {listing(table.header[c.at] for c in rivals)} could "
                f"each be the {role}. Delete or rename all but one."
            )
    return {role: columns[0] for role, columns in found.items()}


def _as_plain(header: Sequence[str]) -> list[str]:
    """Here an image's onset is the onset, and a rival of any other column that may be."""
    return [_OF_IMAGE.sub("", name) for name in header]


def _is_header(header: Sequence[str]) -> bool:
    roles = match_roles(_as_plain(header), {}).keys()
    return all(roles & each for each in ({"time"}, {"end", "duration"}, {"stimulus", "trial"}))


def _own(rows: pd.DataFrame, names: Mapping[str, str], where: str) -> pd.DataFrame:
    if rows.empty:
        raise GazelabError(f"{where} names no stimulus. Fill them in.")
    for label, name in names.items():
        if name and label in rows:
            own = rows[[fold(each) == fold(name) for each in rows[label]]]
            if own.empty:
                raise GazelabError(
                    f"{where} has no trial of {label} {name}. {suggest(name, rows[label].unique())}"
                )
            rows = own
    return rows


def _offsets(onset_us: Microseconds, offset_us: Microseconds, where: str) -> Microseconds:
    """A planned duration can reach a little past the next onset, and ends there."""
    lasted_us = offset_us - onset_us
    if (lasted_us <= 0).any():
        raise GazelabError(f"{where} has a trial that ends before it begins. Correct it.")
    if lasted_us.max() < _SHORTEST_US:
        raise GazelabError(
            f"{where}: the longest trial lasts {lasted_us.max() / 1e6:g} s. Put the times' unit in "
            "their headers, as in onset_s and duration_s."
        )
    if (crowded := np.diff(onset_us) < 0.9 * lasted_us[:-1]).any():
        raise GazelabError(
            f"{where}: the trial at {onset_us[crowded.argmax()] / 1e6:g} s overlaps the next. "
            "Check the times' unit, and add a participant or recording column if there are several."
        )
    return np.append(np.minimum(offset_us[:-1], onset_us[1:]), offset_us[-1])
