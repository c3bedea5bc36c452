"""Tobii Pro Lab's data exports, with any choice of columns. Tobii Studio's build on them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from gazelab.analysis.readers import clocks
from gazelab.analysis.readers.assembly.assemble import Facts
from gazelab.analysis.readers.assembly.trial_times import from_column
from gazelab.analysis.readers.hints import US_PER_UNIT, Hints
from gazelab.analysis.readers.recording import Media
from gazelab.analysis.readers.rows import (
    RECT_LABELS,
    by_clock,
    complete,
    eyes_of,
    first,
    measured,
    place,
    trial_codes,
)
from gazelab.analysis.readers.tables import validity
from gazelab.analysis.readers.tables.cells import Wanted, number
from gazelab.analysis.readers.tables.headers import AXES
from gazelab.analysis.readers.tables.table import Table
from gazelab.analysis.readers.tables.table_format import Layout, Spellings, TableFormat
from gazelab.errors import GazelabError
from gazelab.session.info import DisplayArea
from gazelab.session.trials import Trial
from gazelab.tabular.layout import squash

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
}
_ABOUT_RECORDING = {
    "screen_width": ("Recording resolution width",),
    "screen_height": ("Recording resolution height",),
    "resolution": ("RecordingResolution",),
    "accuracy": ("Average validation accuracy", "Average validation accuracy (degrees)"),
    "sensor": ("Sensor",),
}
_STIMULUS_EVENT = re.compile(r"(\w*stimulus|image|movie|instruction)(start|end)", re.IGNORECASE)


def _of_eye(eye: str) -> Iterator[tuple[str, Spellings]]:
    """All but its gaze point, which `_points` picks from several."""
    yield f"{eye}_point_valid", Spellings(f"Validity {eye}", endings=_PX)
    names = f"Pupil diameter {eye}", f"Pupil {eye}"
    yield f"{eye}_pupil_mm", Spellings(*names, endings=("", "mm"), kind="float32")
    for axis in "xyz":
        names = f"Eye position {eye} {axis}", f"EyePos {eye} {axis}"
        yield f"{eye}_origin_{axis}_mm", Spellings(*names, endings=_MM, kind="float32")


_COLUMNS = {
    "time": Spellings(*_CLOCKS, "Timestamp", endings=("", "ms", "us", "s")),
    "device_time_us": Spellings(_CLOCKS[2], "MicroSecondTimestamp", endings=("", "us", "s")),
    "event": Spellings("Event", "StudioEvent", kind="tag"),
    **{name: Spellings(*names, endings=_PX) for name, names in _LABELS.items()},
    **{
        key: Spellings(*names, endings=_PX, kind="label") for key, names in _ABOUT_RECORDING.items()
    },
    **{name: spellings for eye in ("left", "right") for name, spellings in _of_eye(eye)},
}


class _Export(TableFormat):
    """Its gaze comes in several frames, between rows of events and of the mouse."""

    def find_columns(self, table: Table, hints: Hints) -> Wanted:
        wanted = super().find_columns(table, hints)
        if "stimulus" not in wanted:
            wanted["event_value"] = table.find("Event value", "StudioEventData"), "label"
        return wanted if any(map(hints.columns.get, AXES)) else wanted | _points(table)

    def layout(self, table: Table, hints: Hints) -> Layout:
        """The headers state the units, but for that of a bare timestamp."""
        layout = super().layout(table, hints)
        time_at, chosen = layout.wanted["time"][0] or 0, layout.roles.get("time")
        key = squash(table.header[time_at])
        if chosen and "timestamp" not in key:
            unit = chosen.unit
        elif layout.wanted["time"] == layout.wanted.get("device_time_us"):
            unit = "us"
        elif key.endswith("stamp"):
            unit = self.time_unit
        else:
            unit = "ms" if key.endswith("stampms") else "us"
        coordinates = None if "mcs" in squash(layout.x_header) else layout.coordinates
        if frame := _frame(layout.x_header):
            coordinates = "mm" if frame == "mm" else "px"
        return replace(layout, time_units={"time": unit}, coordinates=coordinates)

    def decode(self, rows: pd.DataFrame, layout: Layout, hints: Hints) -> pd.DataFrame:
        flags = rows.filter(regex="^(left|right)_point_valid$")
        # Studio's codes can come in an export in which no header shows that it is Studio's.
        if not self.lost_flags and (flags == 4).any(axis=None):
            validity.decode(rows, validity.lost_on_tobii_scale)
        rows["sampled"] = flags.notna().any(axis=1)
        rows["placed"] = rows[[f"{eye}_x" for eye in eyes_of(rows)]].notna().any(axis=1)
        if "participant" not in rows and (name := layout.table.stated().get("participant")):
            rows["participant"] = name
        return super().decode(rows, layout, hints)

    def describe(
        self, rows: pd.DataFrame, facts: Facts, layout: Layout, hints: Hints
    ) -> Iterator[tuple[pd.DataFrame, Facts]]:
        """Without Recording name, only the clock tells recordings apart."""
        return (_described(part, facts, layout, hints) for part in by_clock(rows))


PRO_LAB = _Export(
    "Tobii Pro Lab",
    signs=(
        "(recording|computer|eyetracker)timestamp.*",
        "(gazepoint|fixationpoint|eyemovementtype|participantname|gazeeventtype).*",
    ),
    unless="timestamp",
    columns=_COLUMNS,
    has_messages=False,
)
FORMATS = (PRO_LAB,)


def _points(table: Table) -> Wanted:
    """The best positions that were exported. Beside pixels, millimetres measure the screen."""
    for kind, frame, units in _FRAMES:
        found: Wanted = {}
        for eye, side in _SIDES.items():
            x, y = (
                table.find(*(f"{kind} point {n}{u}" for n in (side + a, a + side) for u in units))
                for a in "xy"
            )
            if x is not None and y is not None and len(found) < 4:
                found |= {f"{eye}_x": (x, "float32"), f"{eye}_y": (y, "float32")}
        if found:
            for eye, axis in product(("left", "right"), "xy" if frame == "px" else ""):
                in_mm = (f"Gaze point {eye} {axis}{unit}" for unit in _MM)
                found[f"{eye}_{axis}_mm"] = table.find(*in_mm), "float32"
            return found
    raise GazelabError(
        f"{table.where} has no gaze positions on the screen. Export it again with Gaze point X and "
        "Gaze point Y (in Tobii Studio: GazePointX (ADCSpx) and GazePointY (ADCSpx))."
    )


def _frame(x_header: str) -> str:
    """Empty for a column that is not one of the export's own."""
    key = re.sub("left|right", "", squash(x_header))
    for kind, frame, units in _FRAMES:
        if key in [squash(f"{kind} point x {each}") for each in units]:
            return frame
    return ""


def _described(
    rows: pd.DataFrame, facts: Facts, layout: Layout, hints: Hints
) -> tuple[pd.DataFrame, Facts]:
    """One clock's gaze, with its screen and its trials."""
    frame, title = _frame(layout.x_header), layout.table.stated()
    size = f"{first(rows, 'screen_width')} {first(rows, 'screen_height')}".strip()
    size = size or first(rows, "resolution") or title.get("recordingresolution", "")
    numbers = [round(float(n)) for n in re.findall(r"\d+(?:\.\d+)?", size.replace(",", "."))]
    screen_px = (numbers[0], numbers[1]) if len(numbers) == 2 else None
    accuracy_deg = number(first(rows, "accuracy"))
    rows, marks = _with_trials(rows)
    where = place(rows, facts.path)
    if (rows := _samples(rows)).empty:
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
    device = facts.device.model_copy(update={"model": "Tobii", "display_area": area})
    facts = replace(facts, time_unit=unit, geometry=geometry, device=device, marks=marks)
    return rows, replace(facts, accuracy_deg=accuracy_deg)


def _with_trials(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[float]]:
    """Number the trials by their events, which part two presentations of one image in a row."""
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
    # only a start between two presentations of the same one may split them.
    if "stimulus" in rows and "trial" not in rows:
        samples = rows[["time", "stimulus"]][rows["event"] == ""].sort_values("time", kind="stable")
        after = np.searchsorted(samples["time"], times[starts])
        shown = pd.factorize(samples["stimulus"])[0]
        inner = (after > 1) & (after < len(shown) - 1)
        again = times[starts][inner][shown[after[inner] - 2] == shown[after[inner] + 1]]
        rows = rows.assign(trial=np.searchsorted(again, rows["time"], "right"))
    return rows, times.tolist()


def _samples(rows: pd.DataFrame) -> pd.DataFrame:
    """The tracker's rows, without those of events and of the mouse."""
    if "sensor" in rows:
        kept = rows["sensor"].isin([s for s in rows["sensor"].unique() if "eye" in s.lower()])
    elif rows["sampled"].any():
        kept = rows["sampled"]
    elif "device_time_us" in rows:
        kept = rows["device_time_us"].notna()
    else:  # An empty row between two samples that follow each other is no lost sample.
        seen = rows["placed"]
        times = np.sort(rows["time"][seen].to_numpy())
        gaps = np.diff(times, prepend=-np.inf, append=np.inf)[np.searchsorted(times, rows["time"])]
        kept = seen | (gaps > 1.5 * clocks.typical_step(times))
        if "event" in rows:
            kept &= rows["event"] == ""
    return rows[kept]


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
