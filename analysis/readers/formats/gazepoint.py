"""Gazepoint Analysis' exports of all gaze and of fixations, and logs of the Open Gaze API."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from gazelab.analysis.readers.assembly.assemble import Facts
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.rows import trial_codes
from gazelab.analysis.readers.tables.cells import Wanted, number
from gazelab.analysis.readers.tables.table import Table
from gazelab.analysis.readers.tables.table_format import Layout, Spellings, TableFormat, messages_in
from gazelab.tabular.layout import squash

_MEDIA = {"stimulus": "MEDIA_NAME", "trial": "MEDIA_ID"}
_CLOCK = r"time(\d*|insecs)"  # An export's header holds the date: TIME(2026/03/01 14:05:09.250).
_TICKS = r"timetickf(\d{4,12})"


def _of_eye(eye: str, side: str) -> dict[str, str | Spellings]:
    return {
        **{f"{eye}_{axis}": f"{side}POG{axis}" for axis in "xy"},
        f"{eye}_point_valid": f"{side}POGV",
        f"{eye}_pupil_mm": Spellings(f"{side}PMM", f"{side}PUPILD"),
        f"{eye}_pupil_au": f"{side}PD",
        f"{eye}_pupil_valid": Spellings(f"{side}PMMV", f"{side}PUPILV", f"{side}PV"),
    }


_FIXATIONS = TableFormat(
    "Gazepoint fixations",
    columns={
        **_MEDIA,
        "time": "FPOGS",
        "duration": "FPOGD",
        "combined_x": "FPOGX",
        "combined_y": "FPOGY",
        "combined_point_valid": "FPOGV",
    },
    time_unit="s",
    coordinates="share",
)


class _Gazepoint(TableFormat):
    """Both exports have one header, so only their rows tell them apart."""

    def find_columns(self, table: Table, hints: Hints) -> Wanted:
        wanted = super().find_columns(table, hints)
        if "left_x" in wanted and "right_x" in wanted:  # The best point is then their mean.
            wanted = {name: each for name, each in wanted.items() if "combined" not in name}
        clock = _column(table, _CLOCK)
        return wanted if clock is None else wanted | {"time": (clock, "number")}

    def layout(self, table: Table, hints: Hints) -> Layout:
        if _has_fixation_rows(table):
            layout = _FIXATIONS.layout(table, hints)
        else:
            layout = super().layout(table, hints)
        clock, ticks = _column(table, _CLOCK), _column(table, _TICKS)
        if "time" not in hints.columns and clock is not None and ticks is not None:
            layout.wanted.update(media_s=(clock, "number"), ticks=(ticks, "number"))
        for eye, side in (("left", "L"), ("right", "R")):
            flag, found = layout.wanted.get(f"{eye}_pupil_valid"), table.find(f"{side}PV")
            if flag and found not in (None, flag[0]):
                layout.wanted[f"{eye}_pupil_found"] = found, "flag"
        return layout

    def decode(self, rows: pd.DataFrame, layout: Layout, hints: Hints) -> pd.DataFrame:
        header = layout.table.header
        for name in rows.filter(regex="_pupil_mm$").columns:
            if squash(header[layout.wanted[name][0] or 0]).endswith("pupild"):
                rows[name] *= 1000  # From metres.
        for name in rows.filter(regex="_pupil_found$").columns:
            # LPUPILV may stay 1 while the camera finds no pupil, and the size is then stale.
            flag = name.replace("found", "valid")
            rows[flag] = rows[flag].mask(rows.pop(name) == 0, 0)
        if "ticks" in rows and "time" in rows:
            per_s = int(re.sub(r"\D", "", header[layout.wanted["ticks"][0] or 0])) or 1
            rows = _on_one_clock(rows, rows["ticks"] / per_s)
        return super().decode(rows, layout, hints)

    def describe(
        self, rows: pd.DataFrame, facts: Facts, layout: Layout, hints: Hints
    ) -> Iterator[tuple[pd.DataFrame, Facts]]:
        sent = messages_in(rows, "user") if "user" in rows else []
        messages = [(at, text) for at, text in sent if text not in ("0", "USER")]
        device = facts.device.model_copy(update={"model": "Gazepoint"})
        yield rows, replace(facts, messages=messages, device=device)


FORMATS = (
    _Gazepoint(
        "Gazepoint samples",
        signs=(_CLOCK, "[bflr]pogx"),
        columns={
            **_MEDIA,
            "time": "TIME",
            "user": Spellings("USER", kind="remark"),
            **_of_eye("left", "L"),
            **_of_eye("right", "R"),
            **{f"combined_{axis}": f"BPOG{axis}" for axis in "xy"},
            "combined_point_valid": "BPOGV",
        },
        time_unit="s",
        coordinates="share",
    ),
)


def _column(table: Table, pattern: str) -> int | None:
    keys = map(squash, table.header)
    return next((at for at, key in enumerate(keys) if re.fullmatch(pattern, key)), None)


def _has_fixation_rows(table: Table) -> bool:
    """Among samples, a fixation's number repeats. In the other export, each row has its own."""
    if (at := table.find("FPOGID")) is None or table.find("MEDIA_NAME", "MEDIA_ID") is None:
        return False
    numbers = [n for n in map(number, table.first_cells(at)) if n is not None]
    # The numbers start again with each stimulus, so one may repeat among fixations too.
    return sum(one == other for one, other in pairwise(numbers)) < len(numbers) / 3


def _on_one_clock(rows: pd.DataFrame, ticks_s: "pd.Series[float]") -> pd.DataFrame:
    """An export's TIME starts again with each stimulus, and the computer's ticks run on."""
    codes = pd.Series(trial_codes(rows), rows.index)
    showing = ((codes.diff() != 0) | (rows["media_s"].diff() < 0)).cumsum()
    zero_s = (ticks_s - rows["media_s"]).groupby(showing).transform("median")
    if not (ticks_s > 0).any():
        return rows
    zero_s -= zero_s.min()
    rows = rows.assign(time=rows["time"] + zero_s)
    return rows.assign(trial_onset=zero_s) if "duration" in rows else rows
