"""Rows that are no samples, or no fixations, although their table is one of those."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from gazelab.analysis.readers import bursts, clocks
from gazelab.analysis.readers.tables import dates
from gazelab.analysis.readers.tables.cells import MESSAGE_TAG, Wanted
from gazelab.analysis.readers.tables.headers import remark_columns
from gazelab.analysis.readers.tables.parsing import SAID
from gazelab.analysis.readers.tables.table import Table
from gazelab.geometry import Floats, Mask

_LOSS = re.compile(r"(?i)blink|lost|loss|missing|invalid|(eyes ?)?not ?found|unclassified|noise|-")
_NO_FIXATION = re.compile(r"(?i)e?sacc?(ade)?s?|e?blinks?|(smooth.?)?pursuit|pso|msg|message")
_NO_MESSAGE = re.compile(
    rf"(?i)0?|samples?|smp|gaze|e?fix(ation)?s?|visual.?intake|{_LOSS.pattern[4:]}|"
    rf"{_NO_FIXATION.pattern[4:]}|{MESSAGE_TAG}"
)
NO_MESSAGES = pd.DataFrame(columns=["time", "text", "row"])
"""Each message's `row` is the label of the sample beside it, which tells whose message it is."""


def gaze_rows(
    table: Table, wanted: Wanted, dated: Mapping[str, int], notes: list[str], *, ready: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table's samples or its ready fixations, and the messages that are among its samples."""
    taken = {at for at, _ in wanted.values()}
    remarks: Wanted = {
        f"remark_{at}": (at, "remark") for at in remark_columns(table.header) if at not in taken
    }
    positions = [name for name in wanted if re.fullmatch(r"[a-z]+_(x|y|\{\})", name)]
    rows = dates.converted(table.read(wanted | remarks, notes, positions), dated, table)
    said = NO_MESSAGES if ready else _messages(rows)
    if SAID in rows:
        worded = rows.pop(SAID) != ""
        notes.append(
            f"{table.where}: rows with words in place of gaze are left out: {worded.sum()}."
        )
        rows = rows[~worded].copy()
    rows = (_only_fixations if ready else _without_messages)(rows, table.where, notes)
    return rows, _beside_samples(said, rows)


def _messages(rows: pd.DataFrame) -> pd.DataFrame:
    """The words in place of gaze, and those of a column of remarks wherever they change."""
    found = []
    for name in (name for name in rows.columns if name == SAID or name.startswith("remark_")):
        texts, codes = rows[name].cat.categories, rows[name].cat.codes.to_numpy()
        meant = np.array([not _NO_MESSAGE.fullmatch(text[:99]) for text in texts], bool)
        new = meant[codes] & ((np.diff(codes, prepend=-1) != 0) | (name == SAID))
        own = rows.loc[new & rows["time"].notna().to_numpy(), ["time", name]]
        found += [pd.DataFrame({"time": own["time"], "text": own[name].astype(str)})] * any(new)
    return pd.concat(found).sort_index(kind="stable") if found else NO_MESSAGES


def _beside_samples(said: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """A message belongs with the row before it or the one after, whichever is nearer in time."""
    if said.empty or (times := rows["time"].dropna()).empty:
        return NO_MESSAGES
    after = np.searchsorted(times.index, said.index)
    around = np.clip([after, after - 1], 0, len(times) - 1)
    nearer = np.abs(times.to_numpy()[around] - said["time"].to_numpy()).argmin(axis=0)
    return said.assign(row=times.index[np.choose(nearer, around)])


def _without_messages(rows: pd.DataFrame, where: str, notes: list[str]) -> pd.DataFrame:
    """The samples. A row without gaze is a lost one, unless its text or its time says otherwise."""
    blank = np.ones(len(rows), bool)
    for name in rows.columns:
        if re.fullmatch(r"[a-z]+_[xy]|(.*_)?valid", name):
            cells = rows[name]
            blank &= (cells == "" if cells.dtype == "category" else cells.isna()).to_numpy()
    remarks = [name for name in rows.columns if name.startswith("remark_")]
    time = rows["time"].to_numpy()
    found: Mask = np.zeros(len(rows), bool)
    if blank.any() and (step := _step(time[~blank])):
        if not bursts.burst_step(np.sort(time[~blank][:5000])):  # Their stamps tell no order.
            found = _between_samples(time, blank, step)
        for name in remarks:
            found |= _has_message(rows[name], time, blank, step)
    for name in remarks:
        del rows[name]
    if not found.any():
        return rows
    notes.append(f"{where}: rows that are messages, not samples, are left out: {found.sum()}.")
    return rows[~found]


def _step(time: Floats) -> float:
    """The interval of samples. Only the first stretch is used, as later clocks may overlap it."""
    time = time[:5000]
    steps = np.diff(time)
    in_order = np.count_nonzero(steps > 0) > 0.75 * len(steps)
    return float(np.median(steps[steps > 0])) if in_order else clocks.typical_step(time)


def _between_samples(time: Floats, blank: Mask, step: float) -> Mask:
    """Blank rows between two samples that follow each other, where none can have been lost."""
    found, places, filled = np.zeros_like(blank), np.flatnonzero(blank), np.flatnonzero(~blank)
    later = np.searchsorted(filled, places).clip(1, len(filled) - 1)
    before, after = time[filled[later - 1]], time[filled[later]]
    between = (before <= time[places]) & (time[places] <= after) & (after - before < 1.25 * step)
    # If most intervals hold such a row, the tracker is faster, and every other sample is lost.
    if len(np.unique(later[between])) < len(filled) / 3:
        found[places] = between
    return found


def _has_message(remarks: "pd.Series[str]", time: Floats, blank: Mask, step: float) -> Mask:
    """Blank rows with a text that no sample has, and that does not last from sample to sample."""
    texts, codes = remarks.cat.categories, remarks.cat.codes.to_numpy()
    own = np.array([bool(text) and not _LOSS.fullmatch(text) for text in texts])
    own[codes[~blank]] = False
    tagged = np.array([bool(re.fullmatch(MESSAGE_TAG, text.lower())) for text in texts])
    lasts = (codes[1:] == codes[:-1]) & (np.abs(np.diff(time) - step) < step / 2)
    lasting = np.append(lasts, False) | np.append(False, lasts)
    found: Mask = blank & (tagged[codes] | own[codes] & ~lasting)
    return found


def _only_fixations(rows: pd.DataFrame, where: str, notes: list[str]) -> pd.DataFrame:
    """A table of eye movements without its saccades and blinks."""
    for name in [name for name in rows.columns if name.startswith("remark_")]:
        others = [text for text in rows[name].cat.categories if _NO_FIXATION.fullmatch(text)]
        # A column that never says "fixation" is about something else, such as a saccade task.
        if any(re.match(r"(?i)e?fix|visual.?intake", text) for text in rows[name].cat.categories):
            if (found := rows[name].isin(others)).any():
                notes.append(f"{where}: rows that are not fixations are left out: {found.sum()}.")
            rows = rows[~found]
    return rows
