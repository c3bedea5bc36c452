"""The Tobii SDK's gaze dictionaries as scripts dump them, as Titta names them, and as we do."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from gazelab.analysis.readers.assembly.assemble import Facts
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.rows import complete, measured
from gazelab.analysis.readers.tables.cells import CellKind, Wanted
from gazelab.analysis.readers.tables.table import Table
from gazelab.analysis.readers.tables.table_format import Layout, Spellings, TableFormat
from gazelab.session.gaze import EYES
from gazelab.session.info import DisplayArea
from gazelab.tabular.layout import squash

_VECTORS: dict[str, tuple[CellKind, tuple[str, ...]]] = {
    "{}": ("xy", ("gaze_point_on_display_area", "gaze_on_display_area")),
    "point_{}_mm": (
        "xyz",
        ("gaze_point_in_user_coordinate_system", "gaze_point_in_user_coordinates"),
    ),
    "origin_{}_mm": (
        "xyz",
        ("gaze_origin_in_user_coordinate_system", "gaze_origin_in_user_coordinates"),
    ),
}
_FLAGS = {"point_valid": "gaze_point", "origin_valid": "gaze_origin", "pupil_valid": "pupil"}


def _of_eye(eye: str) -> Iterator[tuple[str, Spellings]]:
    for ours, (axes, stems) in _VECTORS.items():
        for axis in axes:
            name = f"{eye}_{ours.format(axis)}"
            in_session = f"{name}_norm" if ours == "{}" else name
            yield name, Spellings(*(f"{eye}_{stem}_{axis}" for stem in stems), in_session)
    for ours, stem in _FLAGS.items():
        names = f"{eye}_{stem}_validity", f"{eye}_{stem}_valid", f"{eye}_{ours}"
        yield f"{eye}_{ours}", Spellings(*names)
    yield f"{eye}_pupil_mm", Spellings(f"{eye}_pupil_diameter", f"{eye}_pupil_mm")


COLUMNS = {
    "time": Spellings("system_time_stamp", "system_time_us", "device_time_stamp", "device_time_us"),
    "device_time_us": Spellings("device_time_stamp", "device_time_us"),
    **{name: spellings for eye in EYES for name, spellings in _of_eye(eye)},
}


class _SdkTable(TableFormat):
    def find_columns(self, table: Table, hints: Hints) -> Wanted:
        """A vector has a column for each axis, or else is a tuple in one cell."""
        wanted = super().find_columns(table, hints)
        for eye in EYES:
            for ours, (kind, stems) in _VECTORS.items():
                if f"{eye}_{ours.format('x')}" not in wanted:
                    wanted[f"{eye}_{ours}"] = table.find(f"{eye}_{stems[0]}"), kind
        return wanted

    def layout(self, table: Table, hints: Hints) -> Layout:
        """A point that a script added, such as the eyes' mean, is named like the SDK's own."""
        layout = super().layout(table, hints)
        as_shares = "ondisplayarea" in squash(layout.x_header)
        return replace(layout, coordinates="share") if as_shares else layout

    def describe(
        self, rows: pd.DataFrame, facts: Facts, layout: Layout, hints: Hints
    ) -> Iterator[tuple[pd.DataFrame, Facts]]:
        yield rows, with_screen(facts, rows)


_DUMP = _SdkTable(
    "Tobii SDK",
    signs=("(system|device)timestamp", ".*ondisplayarea.*"),
    columns=COLUMNS,
    time_unit=None,  # Scripts often divide the SDK's microseconds and keep the name.
    coordinates="share",
)
FORMATS = _DUMP, replace(_DUMP, signs=("systemtimeus", "(left|right|combined)xnorm"))


def with_screen(facts: Facts, rows: pd.DataFrame) -> Facts:
    """With the screen's size and distance, as one recording's rows tell them."""
    area = facts.device.display_area or _display_area(rows)
    device = facts.device.model_copy(update={"display_area": area})
    return replace(facts, geometry=measured(rows, area), device=device)


def _display_area(rows: pd.DataFrame) -> DisplayArea | None:
    """The screen's corners, from the same gaze points on the screen and in the tracker's space."""
    names = "x", "y", "point_x_mm", "point_y_mm", "point_z_mm"
    pairs = complete(rows, [[f"{eye}_{name}" for name in names] for eye in EYES])
    shares, points_mm = np.hsplit(pairs, [2])
    design = np.column_stack([np.ones(len(shares)), shares])
    if len(design) < 10:
        return None
    fit, _, rank, _ = np.linalg.lstsq(design, points_mm)
    if rank < 3 or np.abs(design @ fit - points_mm).max() > 1 or not np.cross(*fit[1:]).any():
        return None
    corner, right, down = fit
    return DisplayArea(
        top_left_mm=tuple(corner.round(2)),
        top_right_mm=tuple((corner + right).round(2)),
        bottom_left_mm=tuple((corner + down).round(2)),
    )
