"""Plain tables with a row for each sample or for each fixation."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gazelab.analysis.readers import clocks
from gazelab.analysis.readers.assemble import Facts, assemble, by_recording, eyes_of
from gazelab.analysis.readers.cells import Kind
from gazelab.analysis.readers.headers import Column, match_roles
from gazelab.analysis.readers.hints import US_PER_UNIT, Hints
from gazelab.analysis.readers.recording import Recording
from gazelab.analysis.readers.showings import RECT_LABELS, TRIAL_LABELS, kind_of, trial_codes
from gazelab.analysis.readers.table import Table
from gazelab.errors import GazelabError, listing

LABELS = ("participant", "recording", "group", "source", *TRIAL_LABELS, *RECT_LABELS)
_PREFIXES = {"left": "left_", "right": "right_", "combined": ""}
_FIXATION_RANGE_US = 20e3, 10e6


def recognises(header: Sequence[str], hints: Hints) -> bool:
    roles = match_roles(header, hints.columns).keys()
    has_point = any({f"{prefix}x", f"{prefix}y"} <= roles for prefix in _PREFIXES.values())
    return has_point and bool({"time", "duration"} & roles)


def labels_of(table: Table, hints: Hints) -> dict[str, tuple[int | None, Kind]]:
    """The columns that say whose gaze it is and on what, which any table may have been given."""
    others = {role: "" for role in match_roles(table.header, {}) if role not in LABELS}
    roles = match_roles(table.header, others | dict(hints.columns), table.where)
    return {role: (roles[role].at, kind_of(role)) for role in LABELS if role in roles}


def read(path: Path, table: Table, hints: Hints) -> list[Recording]:
    roles = match_roles(table.header, hints.columns, table.where)
    wanted = labels_of(table, hints)
    wanted |= {
        r: (roles[r].at, "number") for r in ("time", "end", "duration", "order") if r in roles
    }
    units = set()
    for eye, prefix in _PREFIXES.items():
        if {f"{prefix}x", f"{prefix}y"} <= roles.keys():
            for axis in "xy":
                wanted[f"{eye}_{axis}"] = roles[prefix + axis].at, "number"
                units.add(roles[prefix + axis].unit)
            if flag := roles.get(f"{prefix}valid", roles.get("valid")):
                wanted[f"{eye}_point_valid"] = flag.at, "flag"
            if (pupil := roles.get(f"{prefix}pupil")) and pupil.unit == "mm":
                wanted[f"{eye}_pupil_mm"] = pupil.at, "number"
    rows = table.read(wanted)
    notes = rows.attrs.pop("notes")
    coordinates = units.pop() if len(units) == 1 and units <= {"px", "share"} else None
    _blank_lost(rows, hints.coordinates or coordinates, table.where, notes)
    time_unit = hints.time_unit or (roles["time"].unit if "time" in roles else None)
    if time_unit not in US_PER_UNIT:
        time_unit = None
    ready, has_onsets = "duration" in rows or "end" in rows, "time" in rows
    if ready:
        rows, time_unit = _fixations(rows, roles, hints, table.where, notes), "us"
    elif timeless := (rows["time"].isna() & rows[f"{eyes_of(rows)[0]}_x"].notna()).sum():
        notes.append(f"{table.where}: {timeless} samples have no time, and are left out.")
    name = "table of fixations" if ready else "table of samples"
    facts = Facts(path, name, time_unit, coordinates, has_onsets=has_onsets, notes=notes)
    return [r for part in by_recording(rows, table.where) for r in assemble(part, facts, hints)]


def _blank_lost(rows: pd.DataFrame, coordinates: str | None, where: str, notes: list[str]) -> None:
    """Trackers write lost samples as (0, 0), (-1, -1) or a huge number."""
    for eye in eyes_of(rows):
        x, y, flag = rows[f"{eye}_x"], rows[f"{eye}_y"], rows.get(f"{eye}_point_valid")
        if flag is not None and len(codes := flag[~flag.isin([0, 1]) & flag.notna()].unique()):
            raise GazelabError(
                f"{where}: a validity column holds {listing(f'{c:g}' for c in codes)}. Use 1 for "
                "valid and 0 for lost, or leave the lost positions empty."
            )
        lost = (x.abs() >= 9999) & (y.abs() >= 9999)
        if coordinates in ("px", "share", "image-px"):
            lost |= (x == y) & x.isin([0, -1, -999])
        if lost.any():
            notes.append(
                f"Positions such as ({x[lost].iloc[0]:g}, {y[lost].iloc[0]:g}) count as lost."
            )
            rows.loc[lost, [f"{eye}_x", f"{eye}_y"]] = np.nan


def _fixations(
    rows: pd.DataFrame, roles: Mapping[str, Column], hints: Hints, where: str, notes: list[str]
) -> pd.DataFrame:
    """The rows with `time` and `duration_us` in microseconds, and one point."""
    eyes = eyes_of(rows)
    point = {f"combined_{a}": rows[[f"{eye}_{a}" for eye in eyes]].mean(axis=1) for a in "xy"}
    times = [name for name in ("time", "duration" if "duration" in rows else "end") if name in rows]
    rows = rows.drop(columns=[f"{eye}_{axis}" for eye in eyes for axis in "xy"]).assign(**point)
    present = rows[[*times, *point]].notna()
    if partial := (present.any(axis=1) & ~present.all(axis=1)).sum():
        notes.append(f"{where}: {partial} fixations lack a time or a position, and are left out.")
    rows = rows[present.all(axis=1)]
    if rows.empty:
        raise GazelabError(f"{where} has no fixation with a position and a duration.")
    in_us = {}
    for name in times:
        if (unit := roles[name].unit or hints.time_unit) not in US_PER_UNIT:
            raise GazelabError(
                f"{where} does not state the unit of its {name} column. Give --time-unit "
                f"({', '.join(US_PER_UNIT)})."
            )
        in_us[name] = clocks.to_us(rows[name].to_numpy(), str(unit), where)
    duration_us = in_us["duration"] if "duration" in in_us else in_us["end"] - in_us["time"]
    shortest_us, longest_us = _FIXATION_RANGE_US
    if duration_us.min() < 0 or not shortest_us <= np.median(duration_us) <= longest_us:
        raise GazelabError(
            f"{where}: the fixations last from {duration_us.min() / 1e6:g} s to "
            f"{duration_us.max() / 1e6:g} s, which cannot be. Check the unit of the durations. "
            "If the rows are samples, give --column duration="
        )
    rows = rows.assign(duration_us=duration_us)
    if "stimulus" in rows and (unseen := (rows["stimulus"] == "").sum()):
        notes.append(f"{where}: {unseen} fixations name no stimulus, and belong to no trial.")
    if "time" in in_us:
        return rows.assign(time=in_us["time"])
    notes.append(
        "The fixations have no onsets, so each begins when the one before it ends, and none is "
        "left out as under way at the image's onset."
    )
    rows = rows.assign(code=trial_codes(rows))
    people = [key for key in ("participant", "recording") if key in rows]
    rows["code"] = rows.groupby([*people, "code"], observed=True, sort=False).ngroup()
    rows = rows.sort_values(["code", "order"] if "order" in rows else "code", kind="stable")
    durations = (
        rows.groupby(people, observed=True)["duration_us"] if people else rows["duration_us"]
    )
    return rows.assign(time=durations.cumsum() - rows["duration_us"])
