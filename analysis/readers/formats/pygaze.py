"""The logs that PyGaze, and so OpenSesame, writes of a Tobii and of an EyeTribe."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from gazelab.analysis.readers.assembly.assemble import Facts
from gazelab.analysis.readers.coordinates import StatedScreen
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.tables.cells import number, numbers_in
from gazelab.analysis.readers.tables.table import Table
from gazelab.analysis.readers.tables.table_format import Layout, Spellings, TableFormat
from gazelab.analysis.readers.tables.validity import lost_on_tobii_scale
from gazelab.tabular.layout import squash

_SIDES = {"left": "Left", "right": "Right"}
_DEFAULT_SIZE_CM, _DEFAULT_DISTANCE_CM = [33.8, 27.1], [57.0]


@dataclass(frozen=True)
class _Log(TableFormat):
    """Reports of the screen and the calibration, and messages, on lines between the samples."""

    model: str = "Tobii"
    only_in_samples: str = "ValidityLeft"
    """A column that no other line fills."""
    message_at: tuple[int, int] | None = None
    """Where a message has its time and its text, if not under TimeStamp and Event."""

    def layout(self, table: Table, hints: Hints) -> Layout:
        filled = table.cell_pattern(table.find(self.only_in_samples) or 0)
        table, lines = table.apart(rf'(?!{filled}[^\s"{table.delimiter}])')
        places = self.message_at or (table.find("TimeStamp"), table.find("Event"))
        messages, reports = [], []
        for cells in lines:
            stamp, text = (
                dict(enumerate(cells)).get(-1 if at is None else at, "") for at in places
            )
            if (time := number(stamp)) is not None and text:
                messages.append((time, text))
            reports += [cell for cell in cells if ":" in cell and not cell.startswith("var ")]
        table = replace(table, title=(*table.title, *reports))
        return replace(super().layout(table, hints), messages=messages)

    def describe(
        self, rows: pd.DataFrame, facts: Facts, layout: Layout, hints: Hints
    ) -> Iterator[tuple[pd.DataFrame, Facts]]:
        stated = layout.table.stated()
        px, size_cm, distance_cm, error_px = (
            numbers_in(stated.get(name, ""))
            for name in (
                *("displayresolution", "displaysizeincm"),
                *("distancebetweenparticipantanddisplay", "accuracyinpixels"),
            )
        )
        size_mm, distance_mm = ([round(10 * n, 3) for n in cm] for cm in (size_cm, distance_cm))
        notes = facts.notes
        if size_cm == _DEFAULT_SIZE_CM:  # OpenSesame never changes it.
            size_mm, distance_mm = [], [] if distance_cm == _DEFAULT_DISTANCE_CM else distance_mm
            notes = (*notes, "The log's screen size is PyGaze's default, and is not used.")
        screen = StatedScreen.from_numbers(px, size_mm, distance_mm)
        device = facts.device.model_copy(update={"model": self.model})
        facts = replace(facts, geometry=screen, device=device, notes=notes)
        # After a second calibration, one figure would not hold for every trial.
        once = sum(squash(line).startswith("accuracyinpixels") for line in layout.table.title) == 1
        if once and len(error_px) == 4:
            facts = replace(
                facts, accuracy_px=(math.hypot(*error_px[:2]) + math.hypot(*error_px[2:])) / 2
            )
        yield rows, facts


_TOBII = _Log(
    "PyGaze log",
    signs=("timestamp", "event", "gazepointxleft", "validityleft", "pupilvalidityleft"),
    columns={
        "time": "TimeStamp",
        **{
            f"{eye}_{ours}": theirs + side
            for eye, side in _SIDES.items()
            for ours, theirs in (
                *(("x", "GazePointX"), ("y", "GazePointY"), ("point_valid", "Validity")),
                *(("pupil_mm", "PupilSize"), ("pupil_valid", "PupilValidity")),
            )
        },
    },
    time_unit="ms",
    coordinates="px",
)
FORMATS = (
    _TOBII,
    replace(_TOBII, signs=_TOBII.signs[:-1], unless="pupil.*", lost_flags=lost_on_tobii_scale),
    _Log(
        "PyGaze log",
        signs=("time", "state", "lrawx", "rrawx"),
        columns={
            "time": Spellings("time"),
            **{
                f"{eye}_{ours}": side[0] + theirs
                for eye, side in _SIDES.items()
                for ours, theirs in (("x", "rawx"), ("y", "rawy"), ("pupil_au", "psize"))
            },
        },
        time_unit="ms",
        coordinates="px",
        lost_points={eye: [(0, 0)] for eye in _SIDES},
        model="EyeTribe",
        only_in_samples="Rrawy",
        message_at=(2, 3),
    ),
)
