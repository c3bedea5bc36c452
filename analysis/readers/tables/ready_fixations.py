"""Tables with a row for each fixation, in place of samples."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gazelab.analysis.readers import clocks
from gazelab.analysis.readers.assembly.assemble import IF_SAMPLES
from gazelab.analysis.readers.hints import US_PER_UNIT, Hints
from gazelab.analysis.readers.questions import ask
from gazelab.analysis.readers.rows import eyes_of, trial_codes
from gazelab.errors import GazelabError

_FIXATION_RANGE_US = 20e3, 10e6
_MIXED = {"time": "s", "duration": "ms"}


def fixation_rows(
    rows: pd.DataFrame, units: Mapping[str, str | None], hints: Hints, where: str, notes: list[str]
) -> pd.DataFrame:
    """The rows with `time` and `duration_us` in microseconds, and one point."""
    times = [name for name in ("time", "duration", "end") if name in rows][:2]
    rows = _whole(rows, times, where, notes)
    settled = _units(rows, {name: units[name] for name in times}, hints.time_unit, where, notes)
    in_us = {name: clocks.to_us(rows[name].to_numpy(), settled[name], where) for name in times}
    if "trial_onset" in rows:
        rows = rows.assign(trial_onset=rows["trial_onset"] * US_PER_UNIT[settled[times[0]]])
    if hints.time_unit and hints.time_unit not in {units[n] or hints.time_unit for n in times}:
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
    return _end_to_end(rows)


def _units(
    rows: pd.DataFrame,
    stated: Mapping[str, str | None],
    given: str | None,
    where: str,
    notes: list[str],
) -> dict[str, str]:
    """Each column's unit. Onsets in seconds beside durations in milliseconds are common."""
    units = {name: unit or given for name, unit in stated.items()}
    if {"time", "duration"} == units.keys() and units["duration"] in US_PER_UNIT:
        # Fixations follow each other closely, which fixes the ratio of the two units.
        steps = np.diff(rows["time"].to_numpy())
        lasted = rows["duration"].median()
        ratio = np.median(steps[steps > 0]) / lasted if (steps > 0).sum() > 1 and lasted > 0 else 1
        allowed = given in (None, "s", "ms") and stated["time"] in (None, "s")
        allowed &= stated["duration"] in (None, "ms") and units != _MIXED
        if allowed and 0.8 < ratio * 1000 < 10:
            notes.append("The onsets are taken as seconds, and the durations as milliseconds.")
            return _MIXED
    ask(
        clocks.unit_question(where, f"{name} column")
        for name, unit in units.items()
        if unit not in US_PER_UNIT
    )
    return {name: str(unit) for name, unit in units.items()}


def _whole(rows: pd.DataFrame, times: list[str], where: str, notes: list[str]) -> pd.DataFrame:
    """The fixations that have their times, each with one point for both eyes."""
    eyes = eyes_of(rows)
    valid = {eye: rows.get(f"{eye}_point_valid", pd.Series(1, rows.index)) != 0 for eye in eyes}
    point = {
        f"combined_{axis}": pd.concat(
            [rows[f"{eye}_{axis}"].where(valid[eye]) for eye in eyes], axis=1
        ).mean(axis=1)
        for axis in "xy"
    }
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
    return rows[whole]


def _end_to_end(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(code=trial_codes(rows))
    people = [key for key in ("participant", "recording") if key in rows]
    rows["code"] = rows.groupby([*people, "code"], observed=True, sort=False).ngroup()
    rows = rows.sort_values(["code", "order"] if "order" in rows else "code", kind="stable")
    durations = (
        rows.groupby(people, observed=True)["duration_us"] if people else rows["duration_us"]
    )
    return rows.assign(time=durations.cumsum() - rows["duration_us"])
