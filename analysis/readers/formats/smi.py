"""SMI's samples as the IDF Converter writes them, and BeGaze's raw data and event statistics."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from gazelab.analysis.readers.assembly.assemble import Facts
from gazelab.analysis.readers.assembly.trial_messages import IMAGE_FILE
from gazelab.analysis.readers.coordinates import StatedScreen
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.rows import recording_codes, trial_codes
from gazelab.analysis.readers.tables.cells import Wanted, number, numbers_in
from gazelab.analysis.readers.tables.table import Table
from gazelab.analysis.readers.tables.table_format import Layout, Spellings, TableFormat
from gazelab.tabular.layout import squash

_LOST = {eye: [(0, 0)] for eye in ("left", "right", "combined")}
_MESSAGE = re.compile(r"(?i)#\s*Message:\s*(.+)")
_LABELS = {"participant": "Participant", "stimulus": "Stimulus", "trial": "Trial"}


class _Converted(TableFormat):
    """Lines of `## Name: value` stand above the header, and messages between the samples."""

    def layout(self, table: Table, hints: Hints) -> Layout:
        table, lines = table.apart(table.cell_pattern(table.find("Type") or 0) + r"MSG\b")
        at = table.find("Time") or 0
        messages = [
            (time, found[1])
            for cells in lines
            if (time := number(cells[at] if at < len(cells) else "")) is not None
            for found in filter(None, map(_MESSAGE.fullmatch, cells))
        ]
        return replace(super().layout(table, hints), messages=messages)

    def describe(
        self, rows: pd.DataFrame, facts: Facts, layout: Layout, hints: Hints
    ) -> Iterator[tuple[pd.DataFrame, Facts]]:
        stated = layout.table.stated()
        if "participant" not in rows and stated.get("subject"):
            rows = rows.assign(participant=stated["subject"])
        # Experiment Center announces each image with a message that is just its name.
        shown = sorted(m for m in facts.messages if re.fullmatch(rf"[^:=]+{IMAGE_FILE}", m[1]))
        times = [time for time, _ in shown]
        if "stimulus" not in rows and shown and all(" " not in name for _, name in shown):
            names = np.array(["", *(name for _, name in shown)])
            rows = rows.assign(stimulus=names[np.searchsorted(times, rows["time"], "right")])
        screen = StatedScreen.from_numbers(
            *(numbers_in(stated.get(name, "")) for name in _GEOMETRY)
        )
        device = facts.device.model_copy(update={"model": "SMI"})
        yield rows, replace(facts, geometry=screen, device=device, marks=times)


_GEOMETRY = "calibrationarea", "stimulusdimensionmm", "headdistancemm"


def _converted_eye(eye: str, side: str) -> dict[str, str | Spellings]:
    return {
        **{f"{eye}_{axis}": f"{side} POR {axis} [px]" for axis in "xy"},
        f"{eye}_pupil_mm": Spellings(f"{side} Mapped Diameter [mm]", f"{side} Pupil Diameter [mm]"),
        f"{eye}_pupil_au": Spellings(f"{side} Dia [px]", f"{side} Dia X [px]"),
    }


class _RawData(TableFormat):
    def find_columns(self, table: Table, hints: Hints) -> Wanted:
        """Beside the binocular point, one eye's own may be uncalibrated."""
        wanted = super().find_columns(table, hints)
        if "combined_x" not in wanted:
            return wanted
        return {n: each for n, each in wanted.items() if not re.fullmatch("(left|right)_[xy]", n)}

    def decode(self, rows: pd.DataFrame, layout: Layout, hints: Hints) -> pd.DataFrame:
        for eye in _LOST:
            if f"{eye}_event" in rows:
                rows = rows[~_is(rows[f"{eye}_event"], "separator")].copy()
                blinks = _is(rows[f"{eye}_event"], "blink")
                rows.loc[blinks, rows.filter(regex=f"^{eye}_(x|y|pupil_..)$").columns] = np.nan
        if "kind" in rows:  # The others are separators, annotations, keys and the mouse.
            rows = rows[_is(rows["kind"], "eye")].copy()
        return super().decode(rows, layout, hints)


def _raw_eye(eye: str, side: str) -> dict[str, str | Spellings]:
    return {
        **{f"{eye}_{axis}": f"Point of Regard {side} {axis} [px]" for axis in "xy"},
        f"{eye}_pupil_mm": f"Pupil Diameter {side} [mm]",
        f"{eye}_pupil_au": f"Pupil Size {side} X [px]",
        f"{eye}_event": Spellings(f"Category {side}", kind="tag"),
    }


class _Events(TableFormat):
    """A row for each event of each eye, timed from the start of its trial."""

    def decode(self, rows: pd.DataFrame, layout: Layout, hints: Hints) -> pd.DataFrame:
        rows = rows[rows["combined_x"].notna()]  # Saccades and blinks have no such position.
        if "eye" in rows and rows["eye"].nunique() > 1:
            rows = _of_one_eye(rows)
            layout.notes.append("Of two eyes' fixations, those of the one with more time are read.")
        if "time" in rows and "time" not in hints.columns:
            zero_ms = rows["zero_ms"] if "zero_ms" in rows else _end_to_end(rows)
            rows = rows.assign(time=rows["time"] + zero_ms, trial_onset=zero_ms)
        return super().decode(rows.copy(), layout, hints)


def _is(labels: "pd.Series[str]", word: str) -> "pd.Series[bool]":
    return labels.isin([text for text in labels.cat.categories if squash(text) == word])


def _of_one_eye(rows: pd.DataFrame) -> pd.DataFrame:
    who = recording_codes(rows)
    lasted = rows["duration"].groupby([who, rows["eye"].cat.codes]).sum().unstack(fill_value=0)
    kept: pd.DataFrame = rows[
        rows["eye"].cat.codes == lasted.idxmax(axis=1).reindex(who).to_numpy()
    ]
    return kept


def _end_to_end(rows: pd.DataFrame) -> "pd.Series[float]":
    """When each trial begins, on a clock that has room for the longest of them."""
    trials = pd.Series(trial_codes(rows), rows.index).groupby(recording_codes(rows))
    room_ms = 1000 * (np.ceil((rows["time"] + rows["duration"]).max() / 1000) + 1)
    zero_ms: pd.Series[float] = trials.transform(lambda own: pd.factorize(own)[0]) * room_ms
    return zero_ms


FORMATS = (
    _Converted(
        "SMI samples",
        signs=("time", "type", "[lrb]porxpx"),
        columns={
            "time": "Time",
            **_LABELS,
            **_converted_eye("left", "L"),
            **_converted_eye("right", "R"),
            **_converted_eye("combined", "B"),
        },
        time_unit="us",
        coordinates="px",
        lost_points=_LOST,
    ),
    _RawData(
        "SMI BeGaze raw data",
        signs=("recordingtimems", "pointofregard.*xpx", "category.*"),
        columns={
            "time": "RecordingTime [ms]",
            "kind": Spellings("Category Group", kind="tag"),
            **_LABELS,
            **_raw_eye("left", "Left"),
            **_raw_eye("right", "Right"),
            **_raw_eye("combined", "Binocular"),
        },
        time_unit="ms",
        coordinates="px",
        lost_points=_LOST,
    ),
    _Events(
        "SMI BeGaze fixations",
        signs=(
            *("eventstarttrialtimems", "eventdurationms"),
            *(f"(fixation|visualintake)position{axis}px" for axis in "xy"),
        ),
        columns={
            "time": "Event Start Trial Time [ms]",
            "duration": "Event Duration [ms]",
            "zero_ms": "Trial Start Raw Time [ms]",
            "eye": Spellings("Eye L/R", kind="tag"),
            **_LABELS,
            **{
                f"combined_{axis}": Spellings(
                    f"Fixation Position {axis} [px]", f"Visual Intake Position {axis} [px]"
                )
                for axis in "xy"
            },
        },
        time_unit="ms",
        coordinates="px",
    ),
)
