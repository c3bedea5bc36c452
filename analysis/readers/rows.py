"""The rows that a reader finds, under the names that all formats share.

These are `time`; `EYE_x` and `EYE_y` in the coordinates that the reader states; `duration_us` if
the rows are fixations; any other column of `gaze.tsv`; the `LABELS`; `trial_onset`, where fixations
state it; the `frame` of a clip; and each variable of the trials after `VARIABLE`.
An EYE is `left`, `right` or `combined`.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from gazelab.analysis.readers import clocks
from gazelab.analysis.readers.coordinates import StatedScreen
from gazelab.errors import GazelabError
from gazelab.files import fold
from gazelab.geometry import Floats
from gazelab.session.gaze import EYES
from gazelab.session.info import DisplayArea

TRIAL_LABELS = ("stimulus", "trial", "task", "modality")
RECT_LABELS = ("left_px", "top_px", "width_px", "height_px")
VARIABLE = "variable:"
LABELS = ("participant", "recording", "group", "source", *TRIAL_LABELS, *RECT_LABELS)


def trial_codes(rows: pd.DataFrame) -> clocks.RowCodes:
    """A number for each row that is the same wherever all that names a trial is the same."""
    return label_codes(rows, TRIAL_LABELS)


def recording_codes(rows: pd.DataFrame) -> clocks.RowCodes:
    return label_codes(rows, ("participant", "recording"))


def label_codes(rows: pd.DataFrame, names: Sequence[str]) -> clocks.RowCodes:
    """They count up in the order in which they first occur."""
    labels = [pd.Categorical(rows[name].array) for name in names if name in rows]
    # Labels come in long stretches, so only the first row of each is looked at.
    changes = np.zeros(len(rows), bool)
    changes[:1] = True
    for each in labels:
        changes[1:] |= each.codes[1:] != each.codes[:-1]
    firsts = np.flatnonzero(changes)
    codes = np.zeros(len(firsts), np.int64)
    for each in labels:
        # Another letter case, or an accent that is typed apart, makes no new label.
        spellings = np.array([*(fold(str(text)) for text in each.categories), ""], object)
        same = pd.factorize(spellings)[0]
        codes = pd.factorize(codes * len(spellings) + same[each.codes[firsts]])[0]
    return np.repeat(codes, np.diff(firsts, append=len(rows)))


def by_clock(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """Samples in time order, apart wherever the clock starts again."""
    parts = clocks.split_clocks(rows["time"].to_numpy(), trial_codes(rows))
    in_order = len(parts) == 1 and rows["time"].is_monotonic_increasing
    return [rows] if in_order else [rows.iloc[part] for part in parts]


def by_recording(rows: pd.DataFrame, where: str) -> Iterator[pd.DataFrame]:
    """The rows that have a time, for each participant and named recording."""
    if (timeless := rows["time"].isna()).any():
        rows = rows[~timeless]
    if rows.empty:
        raise GazelabError(f"{where} has no rows with gaze and a time. Export it again.")
    if "participant" in rows and (unnamed := rows["participant"] == "").any() and not unnamed.all():
        raise GazelabError(f"{where}: {unnamed.sum()} rows name no participant. Fill them in.")
    codes = recording_codes(rows)
    if (codes[1:] < codes[:-1]).any():  # Rows that lie together, as in any export, need no copy.
        order = np.argsort(codes, kind="stable")
        rows, codes = rows.iloc[order], codes[order]
    for start, stop in pairwise(codes.searchsorted(np.arange(codes[-1] + 2))):
        yield rows.iloc[start:stop]


def first(rows: pd.DataFrame, label: str) -> str:
    """A label that is the same throughout a recording; empty if there is none."""
    if label not in rows or rows.empty:
        return ""
    return str(rows[label].iat[0] or next(filter(None, rows[label].unique()), ""))


def place(rows: pd.DataFrame, path: Path) -> str:
    """The file and the recording in it, for messages."""
    names = first(rows, "participant"), first(rows, "recording")
    return f"{path} ({', '.join(filter(None, names))})" if any(names) else str(path)


def eyes_of(rows: pd.DataFrame) -> list[str]:
    """The eyes to keep: both if there are both, else the point that stands for both."""
    eyes = [eye for eye in EYES if f"{eye}_x" in rows and f"{eye}_y" in rows]
    return eyes[:2] if len(eyes) == 3 else ["combined"] if "combined" in eyes else eyes


def measured(rows: pd.DataFrame, area: DisplayArea | None) -> StatedScreen:
    """The screen's size, and the eyes' median distance from its plane."""
    if area is None:
        return StatedScreen()
    size_mm = round(area.size_mm[0], 1), round(area.size_mm[1], 1)
    origins = complete(rows, [[f"{eye}_origin_{axis}_mm" for axis in "xyz"] for eye in EYES])
    away_mm = area.from_corner_mm(origins[origins[:, 2] > 0])[:, 2]
    return StatedScreen(None, size_mm, round(float(np.median(away_mm))) if len(away_mm) else None)


def complete(rows: pd.DataFrame, groups: Sequence[Sequence[str]]) -> Floats:
    """Each group of columns that the rows have, one under the other, where none is lost.

    Of a long recording, rows spread over all of it are enough to measure a screen by.
    """
    some = slice(None, None, len(rows) // 5000 + 1)
    present = [group for group in groups if all(name in rows for name in group)]
    stacks = [np.array([rows[name].to_numpy()[some] for name in group], float) for group in present]
    values = np.hstack([np.empty((len(groups[0]), 0)), *stacks])
    return values.compress(np.isfinite(values.sum(axis=0)), axis=1).T
