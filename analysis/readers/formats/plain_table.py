"""Plain tables of samples or of fixations, whose columns are matched by name or by --column."""

from collections.abc import Mapping, Sequence

import pandas as pd

from gazelab.analysis.readers.coordinates import StatedScreen, settle_screen
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.questions import OptionsNeededError, Question
from gazelab.analysis.readers.tables import headers, points, validity
from gazelab.analysis.readers.tables.cells import number
from gazelab.analysis.readers.tables.headers import (
    AXES,
    PREFIXES,
    Column,
    match_roles,
    settle_roles,
)
from gazelab.analysis.readers.tables.table import Table
from gazelab.analysis.readers.tables.table_format import (
    TIMES,
    Layout,
    TableFormat,
    frame_column,
    labels_of,
)
from gazelab.errors import listing
from gazelab.tabular.layout import squash


class _PlainTable(TableFormat):
    """It declares nothing, so its columns, units and codes are all worked out."""

    def recognises(self, header: Sequence[str], hints: Hints) -> bool:
        """Also where --column is wrong or incomplete, so that reading can say how."""
        roles = match_roles(header, hints.columns)
        if any(roles[role].named for role in AXES if role in roles):
            return True
        return any(
            points.eyes_in(each) and {"time", "duration"} & each.keys()
            for each in (roles, match_roles(header, {}))
        )

    def layout(self, table: Table, hints: Hints) -> Layout:
        roles = _roles(table, hints)
        ready = "duration" in roles or "end" in roles
        notes = points.passed_over(table, roles, hints)
        times = [role for role in (TIMES if ready else ("time",)) if role in roles]
        wanted = labels_of(table, hints.columns) | points.columns_of(roles) | frame_column(roles)
        wanted |= validity.columns_of(roles) | {role: (roles[role].at, "number") for role in times}
        name = f"{self.name} of {'fixations' if ready else 'samples'}"
        units = {role: roles[role].unit for role in times}
        pupils, pupil_unit = points.pupils_of(table, {} if ready else roles, hints, notes)
        coordinates = _coordinates(table, roles)
        return Layout(name, table, wanted | pupils, roles, units, coordinates, notes, pupil_unit)

    def decode(self, rows: pd.DataFrame, layout: Layout, hints: Hints) -> pd.DataFrame:
        screen, _ = settle_screen(StatedScreen(), hints, layout.table.where)
        coordinates = hints.coordinates or layout.coordinates
        points.blank_codes(rows, coordinates, screen, layout.notes)
        rows = super().decode(rows, layout, hints)
        if coordinates is None:
            return rows
        return points.one_gaze(rows, layout.roles, layout.table, coordinates, screen, layout.notes)


FORMATS = (_PlainTable("table"),)


def _roles(table: Table, hints: Hints) -> dict[str, Column]:
    """The columns by role, once nothing that the reading needs is missing or in doubt."""
    roles = settle_roles(table.header, hints.columns, table.where)
    points.check_complete(table, roles)
    if not {"time", "duration"} & roles.keys():
        text = (
            f"{table.where} has no column that gazelab knows as the time. Give --column time=NAME, "
            f"with one of {listing(table.header)}."
        )
        choice = {"columns": {"time": rising[0]}} if (rising := _rising(table, roles)) else {}
        raise OptionsNeededError(Question(text, ("--column", "time=NAME"), choice))
    if not {"time", "end"} & (roles.keys() | hints.columns.keys()) and (
        onsets := headers.possible_onsets(table.header)
    ):
        text = (
            f"{table.where}: {listing(onsets)} may say when each fixation began. Give "
            f'--column "time={onsets[0]}" if so, or if the fixations have no onsets --column time='
        )
        choice = {"columns": {"time": onsets[0]}}
        raise OptionsNeededError(Question(text, ("--column", "time=NAME"), choice))
    if "duration" in roles or "end" in roles:  # Here "blink" means one before or after.
        return {r: column for r, column in roles.items() if column.named or "lost" not in r}
    return roles


def _rising(table: Table, roles: Mapping[str, Column]) -> list[str]:
    """The columns without a role whose first numbers rise, as times do."""
    taken = {column.at for column in roles.values()}
    firsts = {n: table.first_cells(at) for at, n in enumerate(table.header) if at not in taken}
    numbers = {name: pd.Series(map(number, cells), dtype=float) for name, cells in firsts.items()}
    return [n for n, each in numbers.items() if each.is_monotonic_increasing and each.nunique() > 1]


def _coordinates(table: Table, roles: Mapping[str, Column]) -> str | None:
    """What the headers state, if they agree."""
    eyes = points.eyes_in(roles)
    units = {roles[PREFIXES[eye] + axis].unit for eye in eyes for axis in "xy"}
    if "on_surface" not in roles:
        return units.pop() if units in ({"px"}, {"share"}) else None
    # Pixels beside a surface are a camera's or an image's. Pupil Player's surfaces have y upwards.
    upwards = squash(table.header[roles["on_surface"].at]) == "onsurf"
    return None if units != {"share"} else "share-from-bottom" if upwards else "share"
