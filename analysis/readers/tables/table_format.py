"""How a table format is declared: its columns, units and codes, and hooks for all else."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.readers.assembly.assemble import Facts
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.rows import LABELS
from gazelab.analysis.readers.tables import points, validity
from gazelab.analysis.readers.tables.cells import CellKind, Wanted, kind_of
from gazelab.analysis.readers.tables.headers import AXES, PREFIXES, Column, settle_roles
from gazelab.analysis.readers.tables.table import Table
from gazelab.errors import GazelabError
from gazelab.geometry import Mask
from gazelab.session.gaze import PUPIL_SIZES
from gazelab.session.info import PupilUnit
from gazelab.tabular.layout import squash

TIMES = "time", "end", "duration", "order"
"""The columns that place a row in time. With an end or a duration, the rows are fixations."""
_CHIEF_COLUMNS = {
    "Time from": "time|end|duration",
    "Gaze from": r"(left|right|combined)_(x|y|\{\})",
    "Loss from": r"((left|right|combined)_)?(point_valid|valid|lost)|on_surface|confidence",
    "Pupil from": r"\w+_pupil_(mm|au)",
    "Trials from": "stimulus|trial",
    "Frames from": "frame",
}


class Spellings:
    """The headers that one column goes by, the best first. Each may end in any of `endings`."""

    def __init__(
        self, *names: str, endings: Sequence[str] = ("",), kind: CellKind | None = None
    ) -> None:
        self.names = [name + ending for name in names for ending in endings]
        self.kind = kind


@dataclass(frozen=True)
class Layout:
    """What a format makes of one table's header."""

    format: str
    table: Table
    wanted: Wanted
    roles: Mapping[str, Column]
    """The columns that were chosen with --column, or matched by their names."""
    time_units: Mapping[str, str | None]
    coordinates: str | None
    notes: list[str] = field(default_factory=list)
    pupil_unit: PupilUnit = "mm"
    messages: Sequence[tuple[float, str]] = ()
    """Those on lines of their own, with their times in the unit of the rows'."""

    @property
    def read_from(self) -> dict[str, str]:
        """The headers of the chief columns, by what they hold."""
        found = {
            title: [
                self.table.header[at]
                for name, (at, _) in self.wanted.items()
                if at is not None and re.fullmatch(names, name)
            ]
            for title, names in _CHIEF_COLUMNS.items()
        }
        return {title: ", ".join(headers) for title, headers in found.items() if headers}

    @property
    def x_header(self) -> str:
        """That of a gaze point's x."""
        names = (name for eye in PREFIXES for name in (f"{eye}_x", f"{eye}_{{}}"))
        places = (self.wanted[name][0] for name in names if name in self.wanted)
        return next(self.table.header[at] for at in places if at is not None)


@dataclass(frozen=True)
class TableFormat:
    """One program's tables. A subclass overrides a method only for what cannot be declared."""

    name: str
    signs: Sequence[str] = ()
    """Patterns that each match one of its headers, as lower-case letters and digits alone."""
    unless: str | None = None
    """Such a pattern that matches none of them."""
    columns: Mapping[str, str | Spellings] = field(default_factory=dict)
    """The headers, under the names of `readers.rows` and `TIMES`. A file need not have them all."""
    never_guessed: Sequence[str] = ()
    """Any other of the `LABELS` that is not found is matched by name, as in a plain table."""
    time_unit: str | None = None
    """None leaves it to the sampling rate."""
    duration_unit: str | None = None
    """Where it is not the `time_unit`."""
    pupil_unit: PupilUnit = "diameter_au"
    """That of `EYE_pupil_au`, which is read only where there is no `EYE_pupil_mm`."""
    coordinates: str | None = None
    lost_flags: Callable[[NDArray[np.float32]], Mask] | None = None
    """Which codes in an `EYE_point_valid` mean lost, if that is not simply 0."""
    lost_points: Mapping[str, Sequence[tuple[float, float]]] = field(default_factory=dict)
    """For each eye, the positions that mean lost."""
    has_messages: bool = True
    """Whether rows that are no gaze are to be found, and left out, as in a plain table."""

    def recognises(self, header: Sequence[str], hints: Hints) -> bool:
        ready = {"duration", "end"}
        if any(map(hints.columns.get, ready)) and not ready & self.columns.keys():
            return False  # The user says that the rows are fixations, and this format's are not.
        keys = [squash(name) for name in header]

        def has(pattern: str) -> bool:
            return any(map(re.compile(pattern).fullmatch, keys))

        return all(map(has, self.signs)) and not (self.unless and has(self.unless))

    def find_columns(self, table: Table, hints: Hints) -> Wanted:
        """Where the declared columns are, and the labels that the user added."""
        own: Wanted = {}
        for name, declared in self.columns.items():
            if name not in LABELS or name not in hints.columns:
                spellings = _spellings(declared)
                usual = (
                    kind_of(name) if name in LABELS else "flag" if "_valid" in name else "number"
                )
                if (at := table.find(*spellings.names)) is not None:
                    own[name] = at, spellings.kind or usual
        settled = {*own, *self.never_guessed} & {*LABELS}
        return labels_of(table, dict.fromkeys(settled, "") | dict(hints.columns)) | own

    def layout(self, table: Table, hints: Hints) -> Layout:
        """The columns to read and their units, with those of --column in place of its own."""
        wanted = self.find_columns(table, hints)
        own = {at for at, _ in wanted.values()}
        roles = _choose(wanted, table, hints)
        if not {"time", "duration"} & wanted.keys():
            usual = _spellings(self.columns.get("time") or self.columns["duration"]).names[0]
            raise GazelabError(f"{table.where} has no times. Export it with {usual}.")
        # A column that the user brings in has no unit but that in its name.
        others = {role: column.unit for role, column in roles.items() if column.at not in own}
        units = {name: self.time_unit and others.get(name, self.time_unit) for name in TIMES}
        if self.duration_unit and "duration" not in others:
            units["duration"] = self.duration_unit
        coordinates = self.coordinates
        if x := next((role for role in AXES if role in others), None):
            coordinates = others[x] if others[x] in ("px", "share") else None
        notes: list[str] = []
        pupil_unit = self._keep_one_pupil(wanted, table, roles, hints, notes)
        return Layout(self.name, table, wanted, roles, units, coordinates, notes, pupil_unit)

    def _keep_one_pupil(
        self,
        wanted: Wanted,
        table: Table,
        roles: Mapping[str, Column],
        hints: Hints,
        notes: list[str],
    ) -> PupilUnit:
        """A recording's pupils have one unit: the chosen columns', else millimetres if it can."""
        chosen, unit = points.pupils_of(table, roles, hints, notes)
        if not chosen:
            present = [name for name, (at, _) in wanted.items() if at is not None]
            in_mm = any(name.endswith("_pupil_mm") for name in present)
            unit = self.pupil_unit if not in_mm and any("_pupil_au" in n for n in present) else "mm"
        for name in [n for n in wanted if n.endswith("_pupil_au" if unit == "mm" else "_pupil_mm")]:
            del wanted[name]
        wanted |= chosen
        return unit

    def decode(self, rows: pd.DataFrame, layout: Layout, hints: Hints) -> pd.DataFrame:
        """The rows, with whatever their codes say is lost marked as such."""
        if self.lost_flags:
            validity.decode(rows, self.lost_flags)
        validity.flag(rows, layout.roles, layout.table, layout.notes)
        for eye, codes in self.lost_points.items():
            if f"{eye}_x" in rows and f"{eye}_y" in rows:
                x, y = rows[f"{eye}_x"], rows[f"{eye}_y"]
                lost = np.any([(x == code_x) & (y == code_y) for code_x, code_y in codes], axis=0)
                rows[f"{eye}_x"], rows[f"{eye}_y"] = x.mask(lost), y.mask(lost)
        return rows

    def describe(
        self, rows: pd.DataFrame, facts: Facts, layout: Layout, hints: Hints
    ) -> Iterator[tuple[pd.DataFrame, Facts]]:
        """One recording's rows, whole or in parts, with what they tell of its screen and trials."""
        yield rows, facts


def messages_in(rows: pd.DataFrame, name: str) -> list[tuple[float, str]]:
    """A column's text wherever it changes, as messages."""
    changes = rows[(rows[name] != rows[name].shift()) & (rows[name] != "")]
    return list(zip(changes["time"].tolist(), changes[name].tolist(), strict=True))


def _spellings(declared: str | Spellings) -> Spellings:
    return Spellings(declared) if isinstance(declared, str) else declared


def labels_of(table: Table, named: Mapping[str, str]) -> Wanted:
    """The columns that say whose gaze it is and on what, which any table may have been given."""
    roles = settle_roles(table.header, named, table.where, LABELS)
    return {role: (column.at, kind_of(role)) for role, column in roles.items()}


def frame_column(roles: Mapping[str, Column]) -> Wanted:
    return {"frame": (roles["frame"].at, "number")} if "frame" in roles else {}


def _choose(wanted: Wanted, table: Table, hints: Hints) -> dict[str, Column]:
    """Put what --column says in place of a known format's own columns, and give those roles."""
    given = {role for role in AXES if hints.columns.get(role)}
    needed = {*hints.columns, *(role[:-1] + axis for role in given for axis in "xy")}
    roles = settle_roles(table.header, hints.columns, table.where, needed)
    if given:
        points.check_complete(table, roles)
    for eye, prefix in PREFIXES.items():
        # A point in millimetres tells the screen's size only beside the format's own point.
        if given or {f"{prefix}x", f"{prefix}y"} & hints.columns.keys():
            for name in [
                n for n in wanted if re.fullmatch(rf"{eye}_(point_)?([xyz]|{{}})(_mm)?", n)
            ]:
                del wanted[name]
        if "" in (hints.columns.get("valid"), hints.columns.get(f"{prefix}valid")):
            wanted.pop(f"{eye}_point_valid", None)
        if f"{prefix}pupil" in hints.columns:
            for column in PUPIL_SIZES:
                wanted.pop(f"{eye}_{column}", None)
    flags = {side: wanted.get(f"{side}_point_valid", (None, "flag")) for side in ("left", "right")}
    for eye in points.eyes_in(roles):  # A point's flag follows it.
        key = squash(table.header[roles[PREFIXES[eye] + "x"].at])
        wanted |= {f"{eye}_point_valid": flags[side] for side in flags if side in key}
    if "frame" in hints.columns:
        wanted.pop("frame", None)
    wanted |= points.columns_of(roles) | validity.columns_of(roles) | frame_column(roles)
    for role in TIMES:
        if role in roles and (role == "time" or role in wanted):
            wanted[role] = roles[role].at, "number"
        elif role != "time" and role in hints.columns:
            wanted.pop(role, None)
    if not any(re.fullmatch(r"[a-z]+_(x|\{\})", n) and wanted[n][0] is not None for n in wanted):
        points.check_complete(table, {})
    return roles
