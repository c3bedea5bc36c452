"""From the rows that a format's reader found to recordings.

Readers give their rows these names: `time`; `EYE_x` and `EYE_y` in the coordinates that they state;
`duration_us` if the rows are fixations; any other column of `gaze.tsv`; and the labels
`participant`, `recording`, `group`, `source` and those in `showings`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.readers import clocks, resting, showings, trial_table
from gazelab.analysis.readers.hints import (
    COORDINATES,
    US_PER_UNIT,
    Geometry,
    Hints,
    settle_screen,
    to_shares,
)
from gazelab.analysis.readers.recording import Media, Recording, trial_span_us
from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Screen
from gazelab.session.gaze import EYE_COLUMNS, EYES
from gazelab.session.info import Device, DisplayArea, Source
from gazelab.session.trials import Trial

IF_SAMPLES = "If the rows are samples, give --column duration= --column end="


@dataclass(frozen=True)
class Facts:
    """What a file says besides its rows. Times are in the rows' unit."""

    path: Path
    format: str
    time_unit: str | None = None
    coordinates: str | None = None
    geometry: Geometry = field(default_factory=Geometry)
    device: Device = field(default_factory=lambda: Device(model="unknown"))
    marks: Sequence[float] = ()
    """When any stimulus began or ended."""
    messages: Sequence[tuple[float, str]] = ()
    trials: Sequence[Trial[Media]] = ()
    """Where the reader knows them better than its rows tell."""
    has_onsets: bool = True
    accuracy_deg: float | None = None
    notes: Sequence[str] = ()


def by_recording(rows: pd.DataFrame, where: str) -> Iterator[pd.DataFrame]:
    """The rows that have a time, for each participant and named recording."""
    if (timeless := rows["time"].isna()).any():
        rows = rows[~timeless]
    if rows.empty:
        raise GazelabError(f"{where} has no rows with gaze and a time. Export it again.")
    if "participant" in rows and (unnamed := rows["participant"] == "").any() and not unnamed.all():
        raise GazelabError(f"{where}: {unnamed.sum()} rows name no participant. Fill them in.")
    codes = showings.label_codes(rows, ("participant", "recording"))
    order = np.argsort(codes, kind="stable")
    for part in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        # Rows that lie together, as in any export, need no copy.
        yield (
            rows.iloc[part[0] : part[-1] + 1] if part[-1] - part[0] < len(part) else rows.iloc[part]
        )


def first(rows: pd.DataFrame, label: str) -> str:
    """A label that is the same throughout a recording; empty if there is none."""
    if label not in rows or rows.empty:
        return ""
    return str(rows[label].iat[0] or next(filter(None, rows[label].unique()), ""))


def place(rows: pd.DataFrame, path: Path) -> str:
    """The file and the recording in it, for messages."""
    names = first(rows, "participant"), first(rows, "recording")
    return f"{path} ({', '.join(filter(None, names))})" if any(names) else str(path)


def eyes_of(rows: pd.DataFrame) -> list[str]:
    """The eyes to keep: both if there are both, else the point that stands for both."""
    eyes = [eye for eye in EYES if f"{eye}_x" in rows and f"{eye}_y" in rows]
    return eyes[:2] if len(eyes) == 3 else ["combined"] if "combined" in eyes else eyes


def measured(rows: pd.DataFrame, area: DisplayArea | None) -> Geometry:
    """The screen's size, and the eyes' median distance from its plane."""
    if area is None:
        return Geometry()
    size_mm = round(area.size_mm[0], 1), round(area.size_mm[1], 1)
    origins = complete(rows, [[f"{eye}_origin_{axis}_mm" for axis in "xyz"] for eye in EYES])
    away_mm = area.from_corner_mm(origins[origins[:, 2] > 0])[:, 2]
    return Geometry(None, size_mm, round(float(np.median(away_mm))) if len(away_mm) else None)


def complete(rows: pd.DataFrame, groups: Sequence[Sequence[str]]) -> Floats:
    """Each group of columns that the rows have, one under the other, where none is lost.

    Of a long recording, rows spread over all of it are enough to measure a screen by.
    """
    some = slice(None, None, len(rows) // 5000 + 1)
    present = [group for group in groups if all(name in rows for name in group)]
    stacks = [np.array([rows[name].to_numpy()[some] for name in group], float) for group in present]
    values = np.hstack([np.empty((len(groups[0]), 0)), *stacks])
    return values.compress(np.isfinite(values.sum(axis=0)), axis=1).T


def assemble(rows: pd.DataFrame, facts: Facts, hints: Hints) -> list[Recording]:
    """One of `by_recording`'s parts as recordings: several if its clock starts again."""
    where = place(rows, facts.path)
    screen, notes = settle_screen(facts.geometry, hints, where)
    coordinates = hints.coordinates or facts.coordinates
    if coordinates is None:
        raise GazelabError(
            f"{where} does not state the unit and origin of its positions. Give --coordinates: "
            f"{', '.join(COORDINATES)}. Pixels from the screen's top-left corner are px."
        )
    facts = replace(facts, coordinates=coordinates, notes=(*facts.notes, *notes))
    parts = _fixation_clocks(rows, facts, where) if "duration_us" in rows else by_clock(rows)
    if len(parts) > 1 and clocks.wraps(rows["time"].to_numpy()):
        raise GazelabError(
            f"{where}: the time starts again each second, so it holds only the fractions. Choose "
            "a column with the whole time, with --column time=NAME."
        )
    if hints.trials and not facts.has_onsets:
        raise GazelabError(f"{where} has no onsets, so --trials cannot tell the times.")
    if hints.trials and len(parts) > 1:
        raise GazelabError(f"{where}: the clock starts again, so --trials cannot tell the times.")
    recordings = [_recording(part, facts, screen, hints, where) for part in parts]
    return [each for each in recordings if len(each.time_us)]


def by_clock(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """Samples in time order, apart wherever the clock starts again."""
    parts = clocks.split_clocks(rows["time"].to_numpy(), showings.trial_codes(rows))
    in_order = len(parts) == 1 and rows["time"].is_monotonic_increasing
    return [rows] if in_order else [rows.iloc[part] for part in parts]


def _fixation_clocks(rows: pd.DataFrame, facts: Facts, where: str) -> list[pd.DataFrame]:
    def overlaps(part: pd.DataFrame) -> bool:
        steps_us = np.diff(part["time"]) * US_PER_UNIT[facts.time_unit or "us"]
        return bool((steps_us < part["duration_us"].to_numpy()[:-1] / 2).any())

    codes = showings.trial_codes(rows)
    if not overlaps(whole := rows.sort_values("time", kind="stable")):
        return [whole]
    parts = [part.sort_values("time", kind="stable") for _, part in rows.groupby(codes)]
    if any(map(overlaps, parts)):
        raise GazelabError(
            f"{where}: fixations overlap in time. Keep one row for each fixation of one eye, and "
            f"add a trial column if an image was shown twice. {IF_SAMPLES}"
        )
    return parts


def _recording(
    rows: pd.DataFrame, facts: Facts, screen: Screen, hints: Hints, where: str
) -> Recording:
    time, notes = rows["time"].to_numpy(float), list(facts.notes)
    ready = "duration_us" in rows
    unit = facts.time_unit or hints.time_unit or "us"
    if not ready:
        unit = clocks.unit_of(time, hints.time_unit or facts.time_unit, where)
    time_us = clocks.to_us(time, unit, where)
    points = {eye: _point(rows, eye) for eye in eyes_of(rows)}
    shares = {eye: to_shares(*xy, str(facts.coordinates), screen) for eye, xy in points.items()}
    columns: dict[str, NDArray[Any]]
    if ready:
        x, y = next(iter(shares.values()))
        columns = {"onset_us": time_us, "duration_us": rows["duration_us"].to_numpy(np.int64)}
        columns |= {"x_px": (x * screen.width_px).round(6), "y_px": (y * screen.height_px).round(6)}
        end_us = time_us + columns["duration_us"]
        columns = {name: values[np.isfinite(x)] for name, values in columns.items()}
    else:
        if first(rows, "source").casefold() != "mouse":
            notes += _blank_resting(points, shares, time_us)
        columns = _sample_columns(rows, time_us, shares, where)
        time_us = np.sort(columns["system_time_us"])
        end_us = time_us + max(1, round(clocks.typical_step(time_us)))
    notes += _doubts(list(shares.values()), where)

    stated = first(rows, "participant")
    participant = stated or Path(facts.path.name.removesuffix(".gz")).stem
    shown: list[Trial[Media]] = []
    if hints.trials:
        names = {"participant": hints.participant or participant}
        names["recording"] = first(rows, "recording")
        # Ready fixations come here in microseconds, whatever their file's unit was.
        listed = trial_table.read(Path(hints.trials), names, hints.time_unit if ready else unit)
        shown = [t for t in listed if t.onset_us < end_us[-1] and time_us[0] < trial_span_us(t)[1]]
        if not shown:
            raise GazelabError(
                f"{hints.trials}: no trial lies within {where}, which runs from "
                f"{time_us[0] / 1e6:.3f} s to {end_us[-1] / 1e6:.3f} s. Use the same clock."
            )
        if outside := len(listed) - len(shown):
            notes.append(f"{where}: {outside} trials lie outside the recording, and are left out.")
    elif hints.image:
        shown = [showings.trial_of({"stimulus": hints.image}, int(time_us[0]), int(end_us[-1]))]
    elif facts.trials:
        shown = list(facts.trials)
    elif "stimulus" in rows:
        if ready and facts.has_onsets:
            notes.append(
                "Each trial is taken to begin with its first fixation, which then belongs to the "
                "cross and is left out of the maps. Give the images' onsets with --trials, or set "
                "analysis.keep_onset_fixation if the file holds no such fixations."
            )
        marks_us = np.sort(clocks.to_us(np.array(facts.marks), unit, where))
        shown = showings.from_column(rows, time_us, end_us, marks_us)
    elif facts.messages:
        messages = [(round(at * US_PER_UNIT[unit]), text) for at, text in facts.messages]
        shown = showings.from_messages(messages, hints, int(end_us[-1]))
    source = first(rows, "source").casefold()
    return Recording(
        where=where,
        format=facts.format,
        participant=participant,
        name=first(rows, "recording"),
        screen=screen,
        device=facts.device,
        columns=columns,
        trials=tuple(replace(each, accuracy_deg=facts.accuracy_deg) for each in shown),
        unnamed=not stated,
        in_image_px=facts.coordinates == "image-px",
        has_onsets=facts.has_onsets,
        source=source if source in get_args(Source) else "human",  # type: ignore[arg-type]
        group=first(rows, "group") or None,
        notes=tuple(notes),
    )


def _point(rows: pd.DataFrame, eye: str) -> tuple[Floats, Floats]:
    """Lost is NaN, whatever the tracker left in a sample that it flagged."""
    x, y = rows[f"{eye}_x"].to_numpy(), rows[f"{eye}_y"].to_numpy()
    lost = ~(np.isfinite(x) & np.isfinite(y))
    if f"{eye}_point_valid" in rows:
        lost |= rows[f"{eye}_point_valid"].to_numpy() == 0
    return np.where(lost, np.nan, x), np.where(lost, np.nan, y)


def _blank_resting(
    points: dict[str, tuple[Floats, Floats]],
    shares: dict[str, tuple[Floats, Floats]],
    time_us: NDArray[np.int64],
) -> list[str]:
    step_s, notes = clocks.typical_step(time_us[:5000]) / 1e6, []
    for eye, lost in resting.lost_samples(points, shares, step_s).items():
        x, y = (values[lost.argmax()] for values in points[eye])
        notes.append(f"Gaze that rests on one exact value, such as ({x:g}, {y:g}), counts as lost.")
        shares[eye] = np.where(lost, np.nan, shares[eye][0]), np.where(lost, np.nan, shares[eye][1])
    return notes[:1]


def _sample_columns(
    rows: pd.DataFrame,
    time_us: NDArray[np.int64],
    shares: dict[str, tuple[Floats, Floats]],
    where: str,
) -> dict[str, NDArray[Any]]:
    columns: dict[str, NDArray[Any]] = {"system_time_us": time_us}
    if "device_time_us" in rows and (device_us := rows["device_time_us"].to_numpy(float)).any():
        columns["system_time_us"] = clocks.refined(time_us, device_us)
        if np.all(np.abs(device_us) < 2**53):
            columns["device_time_us"] = device_us.astype(np.int64)
    for eye in EYES:
        if eye in shares:
            columns[f"{eye}_x_norm"], columns[f"{eye}_y_norm"] = shares[eye]
        for name in (f"{eye}_{column}" for column in EYE_COLUMNS[2:]):
            if name in rows and not name.endswith("point_valid"):
                columns[name] = rows[name].to_numpy()
    steps_us = np.diff(columns["system_time_us"])
    if np.count_nonzero(steps_us == 0) > max(3, len(steps_us) / 3):
        raise GazelabError(
            f"{where}: many rows have the same time. Export the times with more digits, give each "
            "eye its own columns, and tell recordings apart with a participant or trial column."
        )
    if (steps_us < 0).any():
        order = np.argsort(columns["system_time_us"], kind="stable")
        columns = {name: values[order] for name, values in columns.items()}
    return columns


def _doubts(points: list[tuple[Floats, Floats]], where: str) -> list[str]:
    seen = sum(np.count_nonzero(np.isfinite(x)) for x, _ in points)
    on_screen = sum(np.count_nonzero((x >= 0) & (x <= 1) & (y >= 0) & (y <= 1)) for x, y in points)
    in_corner = sum(np.count_nonzero((np.abs(x) < 0.002) & (np.abs(y) < 0.002)) for x, y in points)
    if not seen:
        return [f"{where}: every sample is lost."]
    if on_screen < seen / 2 or in_corner > seen / 2:
        return [
            f"{where}: most of the gaze is off the screen or in its corner. Check --coordinates "
            "and --screen-px."
        ]
    return []
