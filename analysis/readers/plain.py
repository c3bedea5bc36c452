"""Plain tables with a row for each sample or for each fixation."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gazelab.analysis.readers import clocks, headers, messages, points, validity
from gazelab.analysis.readers.assemble import IF_SAMPLES, Facts, assemble, by_recording, eyes_of
from gazelab.analysis.readers.cells import Wanted
from gazelab.analysis.readers.headers import AXES, PREFIXES, Column, match_roles, settle_roles
from gazelab.analysis.readers.hints import US_PER_UNIT, Geometry, Hints, settle_screen
from gazelab.analysis.readers.recording import Recording
from gazelab.analysis.readers.showings import RECT_LABELS, TRIAL_LABELS, kind_of, trial_codes
from gazelab.analysis.readers.table import Table, squash
from gazelab.errors import GazelabError, listing

LABELS = ("participant", "recording", "group", "source", *TRIAL_LABELS, *RECT_LABELS)
_FIXATION_RANGE_US = 20e3, 10e6


def recognises(header: Sequence[str], hints: Hints) -> bool:
    """Also where --column is wrong or incomplete, so that reading can say how."""
    roles = match_roles(header, hints.columns)
    if any(roles[role].named for role in AXES if role in roles):
        return True
    return any(
        points.eyes_in(each) and {"time", "duration"} & each.keys()
        for each in (roles, match_roles(header, {}))
    )


def labels_of(table: Table, hints: Hints) -> Wanted:
    """The columns that say whose gaze it is and on what, which any table may have been given."""
    roles = settle_roles(table.header, hints.columns, table.where, LABELS)
    return {role: (column.at, kind_of(role)) for role, column in roles.items()}


def read(path: Path, table: Table, hints: Hints) -> list[Recording]:
    roles, where = _roles(table, hints), table.where
    ready = "duration" in roles or "end" in roles
    notes = points.passed_over(table, roles, hints)
    times = ("time", "end", "duration", "order") if ready else ("time",)
    wanted = labels_of(table, hints) | points.columns_of(roles) | validity.columns_of(roles)
    wanted |= {role: (roles[role].at, "number") for role in times if role in roles}
    rows = messages.read_rows(table, wanted, notes)
    rows = (messages.only_fixations if ready else messages.without_messages)(rows, where, notes)
    screen, _ = settle_screen(Geometry(), hints, where)
    coordinates = hints.coordinates or _coordinates(table, roles)
    points.blank_codes(rows, coordinates, screen, notes)
    validity.flag(rows, roles, table, notes)
    if coordinates:
        rows = points.one_gaze(rows, roles, table, coordinates, screen, notes)
    time_unit = hints.time_unit or (roles["time"].unit if "time" in roles else None)
    if time_unit not in US_PER_UNIT:
        time_unit = None
    has_onsets = "time" in rows or "end" in rows
    if ready:
        rows, time_unit = _fixations(rows, roles, hints, where, notes), "us"
    elif timeless := (rows["time"].isna() & rows[f"{eyes_of(rows)[0]}_x"].notna()).sum():
        notes.append(f"{where}: {timeless} samples have no time, and are left out.")
    name = "table of fixations" if ready else "table of samples"
    facts = Facts(path, name, time_unit, coordinates, has_onsets=has_onsets, notes=notes)
    return [r for part in by_recording(rows, where) for r in assemble(part, facts, hints)]


def _roles(table: Table, hints: Hints) -> dict[str, Column]:
    """The columns by role, once nothing that the reading needs is missing or in doubt."""
    roles = settle_roles(table.header, hints.columns, table.where)
    points.check_complete(table, roles)
    if not {"time", "duration"} & roles.keys():
        raise GazelabError(
            f"{table.where} has no column that gazelab knows as the time. Give --column time=NAME, "
            f"with one of {listing(table.header)}."
        )
    if not {"time", "end"} & (roles.keys() | hints.columns.keys()) and (
        onsets := headers.possible_onsets(table.header)
    ):
        raise GazelabError(
            f"{table.where}: {listing(onsets)} may say when each fixation began. Give "
            f'--column "time={onsets[0]}" if so, or if the fixations have no onsets --column time='
        )
    if "duration" in roles or "end" in roles:  # Here "blink" means one before or after.
        return {r: column for r, column in roles.items() if column.named or "lost" not in r}
    return roles


def _coordinates(table: Table, roles: Mapping[str, Column]) -> str | None:
    """What the headers state, if they agree."""
    eyes = points.eyes_in(roles)
    units = {roles[PREFIXES[eye] + axis].unit for eye in eyes for axis in "xy"}
    if "on_surface" not in roles:
        return units.pop() if units in ({"px"}, {"share"}) else None
    # Pixels beside a surface are a camera's or an image's. Pupil Player's surfaces have y upwards.
    upwards = squash(table.header[roles["on_surface"].at]) == "onsurf"
    return None if units != {"share"} else "share-from-bottom" if upwards else "share"


def _fixations(
    rows: pd.DataFrame, roles: Mapping[str, Column], hints: Hints, where: str, notes: list[str]
) -> pd.DataFrame:
    """The rows with `time` and `duration_us` in microseconds, and one point."""
    eyes = eyes_of(rows)
    valid = {eye: rows.get(f"{eye}_point_valid", pd.Series(1, rows.index)) != 0 for eye in eyes}
    point = {
        f"combined_{axis}": pd.concat(
            [rows[f"{eye}_{axis}"].where(valid[eye]) for eye in eyes], axis=1
        ).mean(axis=1)
        for axis in "xy"
    }
    times = [name for name in ("time", "duration", "end") if name in rows][:2]
    rows = rows.drop(columns=rows.filter(regex="^(left|right|combined)_(x|y|point_valid)$").columns)
    rows = rows.assign(**point)
    # Flagged fixations stay for now, without a position: they too say when a trial began.
    flagged = ~pd.concat(valid, axis=1).any(axis=1)
    present = rows[[*times, *point]].notna()
    whole = present[times].all(axis=1) & (flagged | present.all(axis=1))
    if partial := (present.any(axis=1) & ~whole).sum():
        notes.append(f"{where}: {partial} fixations lack a time or a position, and are left out.")
    if unwanted := (whole & flagged).sum():
        notes.append(f"{where}: invalid or off-surface fixations are left out: {unwanted}.")
    if not (whole & ~flagged).any():
        raise GazelabError(f"{where} has no valid fixation with a position and a duration.")
    rows = rows[whole]
    in_us = {}
    for name in times:
        if (unit := roles[name].unit or hints.time_unit) not in US_PER_UNIT:
            raise GazelabError(
                f"{where} does not state the unit of its {name} column. Give --time-unit "
                f"({', '.join(US_PER_UNIT)})."
            )
        in_us[name] = clocks.to_us(rows[name].to_numpy(), str(unit), where)
    if hints.time_unit and hints.time_unit not in {roles[n].unit or hints.time_unit for n in times}:
        notes.append(f"--time-unit {hints.time_unit} is not used where the headers state the unit.")
    duration_us = in_us["duration"] if "duration" in in_us else in_us["end"] - in_us["time"]
    shortest_us, longest_us = _FIXATION_RANGE_US
    if duration_us.min() < 0 or not shortest_us <= np.median(duration_us) <= longest_us:
        raise GazelabError(
            f"{where}: the fixations last from {duration_us.min() / 1e6:g} s to "
            f"{duration_us.max() / 1e6:g} s, which cannot be. Check the unit of the durations. "
            f"{IF_SAMPLES}"
        )
    rows = rows.assign(duration_us=duration_us)
    if "stimulus" in rows and (unseen := (rows["stimulus"] == "").sum()):
        notes.append(f"{where}: {unseen} fixations name no stimulus, and belong to no trial.")
    if "time" in in_us:
        return rows.assign(time=in_us["time"])
    if "end" in in_us:
        return rows.assign(time=in_us["end"] - duration_us)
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
