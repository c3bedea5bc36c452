"""Which of a table's points are the gaze, and which of their values are well-known codes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gazelab.analysis.readers.coordinates import to_shares
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.questions import OptionsNeededError, Question
from gazelab.analysis.readers.rows import complete
from gazelab.analysis.readers.tables import headers
from gazelab.analysis.readers.tables.cells import Wanted
from gazelab.analysis.readers.tables.headers import AXES, PREFIXES, Column, match_roles
from gazelab.analysis.readers.tables.table import Table
from gazelab.errors import GazelabError, listing
from gazelab.geometry import Floats, Mask, Screen
from gazelab.session.info import PupilUnit

_FROM_A_CORNER = ("px", "share", "mm", "image-px", "px-from-bottom", "share-from-bottom")
_APART_DEG = 2
"""Two points that lie further apart than this are not the same gaze."""


def eyes_in(roles: Mapping[str, Column]) -> list[str]:
    return [eye for eye, prefix in PREFIXES.items() if {f"{prefix}x", f"{prefix}y"} <= roles.keys()]


def columns_of(roles: Mapping[str, Column]) -> Wanted:
    wanted: Wanted = {}
    for eye in eyes_in(roles):
        wanted |= {f"{eye}_{axis}": (roles[PREFIXES[eye] + axis].at, "number") for axis in "xy"}
    return wanted


def pupils_of(
    table: Table, roles: Mapping[str, Column], hints: Hints, notes: list[str]
) -> tuple[Wanted, PupilUnit]:
    """The pupil's columns, if their unit is known, and that unit."""
    found = {eye: roles[f"{p}pupil"] for eye, p in PREFIXES.items() if f"{p}pupil" in roles}
    if len(found) == 3:
        del found["combined"]
    names = [table.header[column.at] for column in found.values()]
    unit = hints.pupil_unit
    if not unit and all("area" in name.casefold() for name in names):
        unit = "area_au"
    elif not unit and all(c.unit == "mm" or (c.named and not c.unit) for c in found.values()):
        unit = "mm"
    if not found or not unit:
        if found:
            notes.append(
                f"The pupil in {listing(names)} has no known unit, and is left out. Give "
                "--pupil-unit mm, diameter_au or area_au to keep it."
            )
        return {}, "mm"
    column = "pupil_mm" if unit == "mm" else "pupil_au"
    return {f"{eye}_{column}": (each.at, "number") for eye, each in found.items()}, unit


def check_complete(table: Table, roles: Mapping[str, Column]) -> None:
    halves = [r for r in AXES if r in roles and roles[r].named]
    missing = [r for half in halves for r in (half[:-1] + "x", half[:-1] + "y") if r not in roles]
    if missing or not eyes_in(roles):
        words = [word for role in missing or "xy" for word in ("--column", f"{role}=NAME")]
        text = f"{table.where}: the gaze needs both an x and a y. Give {' '.join(words)}."
        raise OptionsNeededError(Question(text, tuple(words)))
    for prefix in (PREFIXES[eye] for eye in eyes_in(roles)):
        if (at := roles[f"{prefix}x"].at) == roles[f"{prefix}y"].at:
            raise GazelabError(f"--column: {table.header[at]} cannot be both the x and the y.")


def passed_over(table: Table, roles: Mapping[str, Column], hints: Hints) -> list[str]:
    """Notes on points that are not read. One eye is never just guessed beside another point."""
    eyes, header = eyes_in(roles), table.header
    if any(map(hints.columns.get, AXES)):
        guessed, used = match_roles(header, {}), {column.at for column in roles.values()}
        others = [header[guessed[r].at] for r in AXES if r in guessed and guessed[r].at not in used]
        return [f"--column names the gaze, so {listing(others)} are not read."] if others else []
    if eyes in (["left"], ["right"]) and (others := headers.possible_points(header)):
        raise _question(table, [header[roles[f"{eyes[0]}_x"].at]], others)
    return []


def _question(table: Table, eyes: list[str], others: list[str]) -> GazelabError:
    sides = ("x",) if len(eyes) == 1 else ("left_x", "right_x")
    chosen = dict(zip(sides, eyes, strict=True))
    options = " ".join(f'--column "{role}={name}"' for role, name in chosen.items())
    text = (
        f"{table.where}: the gaze could be in {' and '.join(eyes)}, or in {listing(others)}. "
        f'Choose with {options}, or with --column "x={others[0]}". The y columns follow.'
    )
    return OptionsNeededError(Question(text, ("--column", "x=NAME"), {"columns": chosen}))


def blank_codes(
    rows: pd.DataFrame, coordinates: str | None, screen: Screen, notes: list[str]
) -> None:
    """Trackers write lost gaze as (0, 0), (-1, -1), minus the screen's size or a huge number."""

    def blank(eye: str, lost: Mask) -> None:
        if lost.any():
            x, y = (rows[f"{eye}_{axis}"].to_numpy() for axis in "xy")
            at = lost.argmax()
            notes.append(f"Positions such as ({x[at]:g}, {y[at]:g}) count as lost.")
            rows[f"{eye}_x"], rows[f"{eye}_y"] = np.where(lost, np.nan, (x, y))

    eyes = [eye for eye in PREFIXES if f"{eye}_x" in rows]
    for eye in eyes:
        x, y = (rows[f"{eye}_{axis}"].to_numpy() for axis in "xy")
        lost = (np.abs(x) >= 9999) & (np.abs(y) >= 9999)
        lost |= (x == -screen.width_px) & (y == -screen.height_px)
        same = np.flatnonzero(x == y)
        lost[same] |= np.isin(x[same], (0, -1, -999) if coordinates in _FROM_A_CORNER else -999)
        blank(eye, lost)
    if coordinates and coordinates not in _FROM_A_CORNER and {"left", "right"} <= set(eyes):
        # From the centre, (0, 0) is a place to look at, but not while the other eye is elsewhere.
        both = rows[["left_x", "left_y", "right_x", "right_y"]].to_numpy()
        for eye, (x, y) in (("left", both.T[:2]), ("right", both.T[2:])):
            at_zero = (x == 0) & (y == 0)
            left, right = np.hsplit(both[at_zero], 2)
            at_zero[at_zero] = _apart_deg(left, right, coordinates, screen) > 2 * _APART_DEG
            blank(eye, at_zero)


def one_gaze(
    rows: pd.DataFrame,
    roles: Mapping[str, Column],
    table: Table,
    coordinates: str,
    screen: Screen,
    notes: list[str],
) -> pd.DataFrame:
    """The rows, once it is clear that a point for both eyes and those of each are the same gaze."""
    *eyes, last = eyes_in(roles)
    if last != "combined" or not eyes:
        return rows
    own = [f"{eye}_{axis}" for eye in eyes for axis in "xy"]
    if roles["x"].named and not all(roles[f"{eye}_x"].named for eye in eyes):
        return rows.drop(columns=own)
    values = complete(rows, [["combined_x", "combined_y", *own]])
    mean = values[:, 2:].reshape(len(values), len(eyes), 2).mean(axis=1)
    apart_deg = _apart_deg(values[:, :2], mean, coordinates, screen)
    if not len(values):  # One of them is empty.
        empty = [eye for eye in (*eyes, last) if rows[f"{eye}_x"].isna().all()][: len(eyes)]
        return rows.drop(columns=[f"{eye}_{axis}" for eye in empty for axis in "xy"])
    # Each eye is off, but their mean hardly.
    if np.median(apart_deg) < _APART_DEG / len(eyes) ** 2:
        return rows
    both, names = table.header[roles["x"].at], [table.header[roles[f"{e}_x"].at] for e in eyes]
    if not headers.is_binocular(both):
        raise _question(table, names, [both])
    notes.append(f"The gaze is taken from {both}. That in {' and '.join(names)} lies elsewhere.")
    return rows.drop(columns=own)


def _apart_deg(one: Floats, other: Floats, coordinates: str, screen: Screen) -> Floats:
    here, there = (to_shares(each[:, 0], each[:, 1], coordinates, screen) for each in (one, other))
    across, down = np.subtract(here, there)
    apart_mm = np.hypot(across * screen.width_mm, down * screen.height_mm)
    apart_deg: Floats = np.degrees(apart_mm / screen.distance_mm)
    return apart_deg
