"""Data exports of Tobii Pro Lab, and of Tobii Studio 2 and 3, with any choice of columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazelab.analysis.readers import clocks, plain, points, validity
from gazelab.analysis.readers.assemble import (
    Facts,
    assemble,
    by_clock,
    by_recording,
    complete,
    eyes_of,
    first,
    measured,
    place,
)
from gazelab.analysis.readers.cells import Kind, number
from gazelab.analysis.readers.headers import AXES
from gazelab.analysis.readers.hints import US_PER_UNIT, Hints
from gazelab.analysis.readers.recording import Media, Recording
from gazelab.analysis.readers.showings import RECT_LABELS, from_column, kind_of, trial_codes
from gazelab.analysis.readers.table import Table, squash
from gazelab.errors import GazelabError
from gazelab.session.info import Device, DisplayArea
from gazelab.session.trials import Trial

# Each version spells the screen's frame its own way, or not at all.
_PX, _MM = ("", "DACSpx", "RCSpx", "ADCSpx", "px"), ("DACSmm", "RCSmm", "ADCSmm")
_SIDES = {"left": "left", "right": "right", "combined": ""}
_FRAMES = (
    ("Gaze", "px", _PX),
    ("Gaze", "mm", _MM[:2]),
    ("Gaze", "media", ("MCSnorm",)),
    ("Fixation", "fixation px", _PX),
    ("Fixation", "fixation media", ("MCSnorm",)),
)
_CLOCKS = ("Recording timestamp", "Computer timestamp", "Eyetracker timestamp")
_LABELS = {
    "participant": ("Participant name",),
    "recording": ("Recording name",),
    "stimulus": ("Presented Media name", "MediaName", "StimuliName", "Presented Stimulus name"),
    "left_px": ("Presented Media position X", "MediaPosX"),
    "top_px": ("Presented Media position Y", "MediaPosY"),
    "width_px": ("Presented Media width", "MediaWidth"),
    "height_px": ("Presented Media height", "MediaHeight"),
    "screen_width": ("Recording resolution width",),
    "screen_height": ("Recording resolution height",),
    "resolution": ("RecordingResolution",),
    "accuracy": ("Average validation accuracy", "Average validation accuracy (degrees)"),
    "sensor": ("Sensor",),
    "event": ("Event", "StudioEvent"),
}
_STIMULUS_EVENT = re.compile(r"(\w*stimulus|image|movie|instruction)(start|end)", re.IGNORECASE)


def recognises(header: Sequence[str], hints: Hints) -> bool:
    keys = [squash(name) for name in header]
    if "timestamp" in keys:  # Studio 2
        return bool({"stimuliname", "datetimestamp", "camxleft"} & set(keys))
    timed = any(key.startswith(tuple(map(squash, _CLOCKS))) for key in keys)
    own = ("gazepoint", "fixationpoint", "eyemovementtype", "participantname", "gazeeventtype")
    return timed and any(key.startswith(own) for key in keys)


def read(path: Path, table: Table, hints: Hints) -> list[Recording]:
    def find(*names: str, units: Sequence[str] = _PX) -> int | None:
        return table.find(*(name + unit for name in names for unit in units))

    own = {role: find(*names) for role, names in _LABELS.items() if role not in hints.columns}
    own = {role: at for role, at in own.items() if at is not None}
    # Columns that the user added count too. Studio's SceneName, though, is no stimulus.
    known = own.keys() | ({"stimulus"} if _is_studio(table) else set())
    named = dict.fromkeys(known & set(plain.LABELS), "") | dict(hints.columns)
    wanted = plain.labels_of(table, replace(hints, columns=named))
    wanted |= {role: (at, kind_of(role)) for role, at in own.items()}
    if "stimulus" not in wanted:
        wanted["event_value"] = find("Event value", "StudioEventData"), "label"
    time_at = find(*_CLOCKS, "Timestamp", units=("", "ms", "us", "s"))
    wanted["time"] = time_at, "number"
    device_at = find(_CLOCKS[2], "MicroSecondTimestamp", units=("", "us", "s"))
    wanted["device_time_us"] = device_at, "number"
    frame = "px"
    if not any(map(hints.columns.get, AXES)):
        found, frame = _points(table)
        wanted |= found
    for eye in ("left", "right"):
        wanted[f"{eye}_point_valid"] = find(f"Validity {eye}"), "flag"
        wanted[f"{eye}_pupil_mm"] = (
            find(f"Pupil diameter {eye}", f"Pupil {eye}", units=("", "mm")),
            "float32",
        )
        for axis in "xyz":
            names = f"Eye position {eye} {axis}", f"EyePos {eye} {axis}"
            wanted[f"{eye}_origin_{axis}_mm"] = find(*names, units=_MM), "float32"
        for axis in "xy" if frame == "px" else "":
            wanted[f"{eye}_{axis}_mm"] = find(f"Gaze point {eye} {axis}", units=_MM), "float32"
    chosen = points.choose(wanted, table, hints)
    coordinates: str | None = "mm" if frame == "mm" else "px"
    if x := points.chosen_x(chosen):
        frame, coordinates = _chosen_frame(table.header[x.at], x.unit)
    if (time_at := wanted["time"][0]) is None:
        raise GazelabError(f"{table.where} has no times. Export it with Recording timestamp.")
    rows = table.read(wanted)

    header = table.header[time_at]
    unit = "ms" if squash(header).endswith(("stampms", "stamp")) else "us"
    studio = _is_studio(table)
    stated = studio or not squash(header).endswith("stamp")
    time_unit = "us" if time_at == device_at else unit if stated else None
    if "time" in chosen and "timestamp" not in squash(header):
        time_unit = chosen["time"].unit if chosen["time"].unit in US_PER_UNIT else None
    notes = rows.attrs.pop("notes")
    _decode_validity(rows, studio)
    rows["sampled"] = rows.filter(regex="^(left|right)_point_valid$").notna().any(axis=1)
    validity.flag(rows, chosen, table, notes)
    name = "Tobii Studio" if studio else "Tobii Pro Lab"
    facts = Facts(path, name, time_unit, coordinates, notes=notes)
    title = _title(table)
    if "participant" not in rows and title.get("participant"):
        rows["participant"] = title["participant"]
    recordings = []
    for part in by_recording(rows, table.where):
        for on_one_clock in by_clock(part):  # Without Recording name, only the clock tells.
            recordings += _recordings(on_one_clock, facts, hints, frame, title)
    return recordings


def _is_studio(table: Table) -> bool:
    keys = [squash(name) for name in table.header]
    return "timestamp" in keys or any("adcs" in key or key.startswith("studio") for key in keys)


def _title(table: Table) -> dict[str, str]:
    """Studio 2 writes lines of `Name: value` above the header."""
    pairs = (line.partition(":") for line in table.title)
    return {squash(key): value.strip(f' "{table.delimiter}') for key, _, value in pairs}


def _points(table: Table) -> tuple[dict[str, tuple[int | None, Kind]], str]:
    """The best positions that were exported, and their frame."""
    for kind, frame, units in _FRAMES:
        found: dict[str, tuple[int | None, Kind]] = {}
        for eye, side in _SIDES.items():
            x, y = (
                table.find(*(f"{kind} point {n}{u}" for n in (side + a, a + side) for u in units))
                for a in "xy"
            )
            if x is not None and y is not None and len(found) < 4:
                found |= {f"{eye}_x": (x, "float32"), f"{eye}_y": (y, "float32")}
        if found:
            return found, frame
    raise GazelabError(
        f"{table.where} has no gaze positions on the screen. Export it again with Gaze point X and "
        "Gaze point Y (in Tobii Studio: GazePointX (ADCSpx) and GazePointY (ADCSpx))."
    )


def _chosen_frame(header: str, unit: str | None) -> tuple[str, str | None]:
    """The frame and the coordinates of a column that the user named."""
    key = re.sub("left|right", "", squash(header))
    for kind, frame, units in _FRAMES:
        if key in [squash(f"{kind} point x {each}") for each in units]:
            return frame, "mm" if frame == "mm" else "px"
    return "other", unit if unit in ("px", "share") and "mcs" not in key else None


def _decode_validity(rows: pd.DataFrame, studio: bool) -> None:
    """Studio's codes become flags, also where no header shows that the export is Studio's."""
    flags = list(rows.filter(regex="_point_valid$").columns)
    if not studio and not any((rows[flag] == 4).any() for flag in flags):
        return
    for flag in flags:
        codes = rows[flag].to_numpy()
        lost = validity.lost_on_tobii_scale(codes)
        rows[flag] = np.where(np.isnan(codes), codes, ~lost)
        measures = list(rows.filter(regex=flag.replace("point_valid", r"\w+_mm$")).columns)
        rows.loc[lost, measures] = np.nan


def _recordings(
    rows: pd.DataFrame, facts: Facts, hints: Hints, frame: str, title: dict[str, str]
) -> list[Recording]:
    size = f"{first(rows, 'screen_width')} {first(rows, 'screen_height')}".strip()
    size = size or first(rows, "resolution") or title.get("recordingresolution", "")
    numbers = [round(float(n)) for n in re.findall(r"\d+(?:\.\d+)?", size.replace(",", "."))]
    screen_px = (numbers[0], numbers[1]) if len(numbers) == 2 else None
    accuracy_deg = number(first(rows, "accuracy"))
    rows, marks = _with_trials(rows)
    where = place(rows, facts.path)
    if (rows := _samples(rows, facts.format == "Tobii Studio")).empty:
        raise GazelabError(f"{where} has no gaze samples. Export it with gaze, or leave it out.")
    if frame.endswith("media"):
        rows = _media_to_screen(rows, str(facts.path))
    area = _display_area(rows, screen_px or hints.screen_px)
    geometry = replace(measured(rows, area), screen_px=screen_px)
    depths = complete(rows, [["left_origin_z_mm"], ["right_origin_z_mm"]])
    if geometry.distance_mm is None and (depths > 0).any():
        geometry = replace(geometry, distance_mm=round(float(np.median(depths[depths > 0]))))
    unit = hints.time_unit or facts.time_unit
    if unit is None:  # Pro Lab 1.x writes either unit under the same header.
        unit = "us" if clocks.typical_step(rows["time"].to_numpy()) > 200 else "ms"
    if frame.startswith("fixation"):
        facts = replace(facts, trials=_trials(rows, unit, str(facts.path)))
        rows = _fixations(rows, unit, str(facts.path))
    device = Device(model="Tobii", display_area=area)
    facts = replace(facts, time_unit=unit, geometry=geometry, device=device, marks=marks)
    return assemble(rows, replace(facts, accuracy_deg=accuracy_deg), hints)


def _with_trials(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[float]]:
    """Number the trials by their events, which part two showings of one image in a row."""
    if "event" not in rows:
        return rows, []
    matches = {name: _STIMULUS_EVENT.fullmatch(name) for name in rows["event"].unique()}
    events = rows[rows["event"].isin([name for name, match in matches.items() if match])]
    if events.empty:
        return rows, []
    # At one time, the end of a stimulus comes before the start of the next.
    starts = events["event"].astype(str).str.lower().str.endswith("start").to_numpy(bool)
    order = np.lexsort((starts, events["time"]))
    events, starts = events.iloc[order], starts[order]
    times = events["time"].to_numpy()
    if "event_value" in rows:
        names = np.array(["", *np.where(starts, events["event_value"].astype(str), "")])
        rows = rows.assign(stimulus=names[np.searchsorted(times, rows["time"], "right")])
    # A sample stamped with the very time of an event may still bear the earlier stimulus, so
    # only a start between two showings of the same one may split them.
    if "stimulus" in rows and "trial" not in rows:
        samples = rows[["time", "stimulus"]][rows["event"] == ""].sort_values("time", kind="stable")
        after = np.searchsorted(samples["time"], times[starts])
        shown = pd.factorize(samples["stimulus"])[0]
        inner = (after > 1) & (after < len(shown) - 1)
        again = times[starts][inner][shown[after[inner] - 2] == shown[after[inner] + 1]]
        rows = rows.assign(trial=np.searchsorted(again, rows["time"], "right"))
    return rows, times.tolist()


def _samples(rows: pd.DataFrame, studio: bool) -> pd.DataFrame:
    """The tracker's rows, without those of events and of the mouse."""
    if "sensor" in rows:
        kept = rows["sensor"].isin([s for s in rows["sensor"].unique() if "eye" in s.lower()])
    elif rows["sampled"].any():
        kept = rows["sampled"]
    elif "device_time_us" in rows:
        kept = rows["device_time_us"].notna()
    else:  # An empty row between two samples that follow each other is no lost sample.
        seen = rows[[f"{eye}_x" for eye in eyes_of(rows)]].notna().any(axis=1)
        times = np.sort(rows["time"][seen].to_numpy())
        gaps = np.diff(times, prepend=-np.inf, append=np.inf)[np.searchsorted(times, rows["time"])]
        kept = seen | (gaps > 1.5 * clocks.typical_step(times))
        if "event" in rows:
            kept &= rows["event"] == ""
    rows = rows[kept]
    if studio and "combined_x" in rows:
        lost = (rows["combined_x"] == 0) & (rows["combined_y"] == 0)
        rows = rows.assign(**{f"combined_{a}": rows[f"combined_{a}"].mask(lost) for a in "xy"})
    return rows


def _media_to_screen(rows: pd.DataFrame, where: str) -> pd.DataFrame:
    if not set(RECT_LABELS) <= set(rows):
        raise GazelabError(
            f"{where} gives positions within the media (MCS), but not where the media lay. Export "
            "it again with Gaze point X and Y, or with Presented Media position, width and height."
        )
    left, top, width, height = (
        np.array([number(text) for text in rows[name].cat.categories], float)[rows[name].cat.codes]
        for name in RECT_LABELS
    )
    moved = {f"{eye}_x": left + width * rows[f"{eye}_x"] for eye in eyes_of(rows)}
    moved |= {f"{eye}_y": top + height * rows[f"{eye}_y"] for eye in eyes_of(rows)}
    return rows.assign(**moved)


def _display_area(rows: pd.DataFrame, screen_px: tuple[int, int] | None) -> DisplayArea | None:
    """The screen's corners, from the same gaze points in pixels and in millimetres."""
    edges_mm = []
    for axis, size_px in zip("xy", screen_px or (), strict=False):
        names = [[f"{eye}_{axis}", f"{eye}_{axis}_mm"] for eye in ("left", "right")]
        px, mm = complete(rows, names).T
        if len(px) < 10 or px.std() < 5 or not mm.std():
            return None
        mm_per_px = np.mean((px - px.mean()) * mm) / px.var()
        near_mm = float(mm.mean() - mm_per_px * px.mean())
        edges_mm.append((round(near_mm, 1), round(near_mm + float(mm_per_px) * size_px, 1)))
    if not edges_mm:
        return None
    (left, right), (top, bottom) = edges_mm
    return DisplayArea(
        top_left_mm=(left, top, 0), top_right_mm=(right, top, 0), bottom_left_mm=(left, bottom, 0)
    )


def _trials(rows: pd.DataFrame, unit: str, where: str) -> list[Trial[Media]]:
    """The trials by their samples, since an image's onset lies within a fixation or between two."""
    if "stimulus" not in rows or rows.empty:
        return []
    # An event's row has the fixation's point, but no stimulus.
    codes = pd.Series(trial_codes(rows), rows.index)
    rows = rows[
        (rows["stimulus"] != "") | (codes.shift() != codes.shift(-1)) | (codes.shift() == codes)
    ]
    time_us = clocks.to_us(rows["time"].to_numpy(), unit, where)
    return from_column(rows, time_us, time_us + round(clocks.typical_step(time_us)), time_us[:0])


def _fixations(rows: pd.DataFrame, unit: str, where: str) -> pd.DataFrame:
    """Pro Lab's own fixations, whose point is repeated on each of their samples."""
    step = clocks.typical_step(rows["time"].to_numpy())
    point = rows[[f"{eyes_of(rows)[0]}_{axis}" for axis in "xy"]]
    fixation = (point != point.shift()).any(axis=1).cumsum()
    lasts = rows["time"].groupby(fixation).transform("max") - rows["time"] + step
    rows = rows.assign(duration_us=(lasts * US_PER_UNIT[unit]).round())
    firsts = ~fixation.duplicated() & point.notna().all(axis=1)
    if firsts.any() and lasts[firsts].median() < 1.5 * step:
        raise GazelabError(
            f"{where} has only fixation points, and a new one for each sample, as the Raw filter "
            "gives. Export it again with Gaze point X and Gaze point Y."
        )
    return rows[firsts]
