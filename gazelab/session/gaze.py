"""`gaze.tsv`: the samples, and the arrays that the analysis gets from them.

A recorded session has all of `COLUMNS`. An imported one has those that its source had, and calls
an eye `combined` where the source gave one point for both.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Screen
from gazelab.session.events import EVENTS_FILE, read_events
from gazelab.session.info import DisplayArea

GAZE_FILE = "gaze.tsv"
FIXATIONS_FILE = "fixations.tsv"
"""In place of `gaze.tsv` where the source had no samples: `FIXATION_COLUMNS`, in screen pixels."""
FIXATION_COLUMNS = ("run", "onset_us", "duration_us", "x_px", "y_px")
EYES = ("left", "right", "combined")
EYE_COLUMNS = (
    *("x_norm", "y_norm", "point_x_mm", "point_y_mm", "point_z_mm", "point_valid"),
    *("origin_x_mm", "origin_y_mm", "origin_z_mm", "origin_valid", "pupil_mm", "pupil_valid"),
)
COLUMNS = (
    *("run", "system_time_us", "device_time_us"),
    *(f"{eye}_{column}" for eye in ("left", "right") for column in EYE_COLUMNS),
)


@dataclass(frozen=True)
class Gaze:
    """Samples in time order, with NaN for lost."""

    time_s: Floats
    eyes_px: Mapping[str, Floats]
    """Screen positions, (samples, 2), for each of `EYES` that was recorded."""
    origins_mm: Mapping[str, Floats]
    """Eye positions where known, (samples, 3): right of, below and in front of the screen's
    top-left corner."""

    def between(self, start_s: float, end_s: float) -> "Gaze":
        """The samples from `start_s` up to, but not at, `end_s`."""
        span = slice(*np.searchsorted(self.time_s, (start_s, end_s)))
        return Gaze(
            self.time_s[span],
            {eye: values[span] for eye, values in self.eyes_px.items()},
            {eye: values[span] for eye, values in self.origins_mm.items()},
        )

    def only(self, eyes: Collection[str] | None) -> "Gaze":
        """These eyes alone; None keeps all."""
        kept = {eye: px for eye, px in self.eyes_px.items() if eyes is None or eye in eyes}
        return Gaze(self.time_s, kept, {e: mm for e, mm in self.origins_mm.items() if e in kept})

    @property
    def valid(self) -> NDArray[np.bool_]:
        """Where at least one eye has a position."""
        valid = np.zeros(len(self.time_s), bool)
        for px in self.eyes_px.values():
            valid |= np.isfinite(px[:, 0] + px[:, 1])
        return valid

    def loss_percent(self, duration_s: float, rate_hz: float) -> float:
        """Loss against the samples expected, which also shows those that never arrived."""
        # A window holds a whole number of samples, so a fraction of one is no loss.
        expected = max(len(self.time_s), int(duration_s * rate_hz), 1)
        return 100 * (1 - int(self.valid.sum()) / expected)


def read_columns(path: Path, wanted: Collection[str] | None = None) -> dict[str, Floats]:
    """Columns of one of a session's tables. Lines that a crash tore are left out."""
    content = path.read_bytes()
    if path.name == GAZE_FILE and b"\0" in content:  # What a power cut leaves. It counts as loss.
        *lines, _ = content.split(b"\n")
        content = b"".join(line + b"\n" for line in lines if b"\0" not in line)
    whole = memoryview(content)[: content.rfind(b"\n") + 1]
    header = content[: content.find(b"\n") + 1].decode("utf-8-sig", "replace").split()
    names = [name for name in header if wanted is None or name in wanted]
    if not names:
        return {}
    try:
        table = csv.read_csv(
            pa.py_buffer(whole),
            parse_options=csv.ParseOptions(delimiter="\t"),
            convert_options=csv.ConvertOptions(
                include_columns=names, column_types=dict.fromkeys(names, pa.float64())
            ),
        )
    except pa.ArrowException as error:
        raise GazelabError(f"{path} is damaged ({error}). Restore it from a copy.") from error
    return {name: table[name].to_numpy() for name in names}


def write_columns(path: Path, columns: Mapping[str, NDArray[Any]]) -> None:
    """Write a new table in one go, as an import does. Times in microseconds must be integers."""
    with path.open("xb") as file:
        file.write("\t".join(columns).encode() + b"\n")
        options = csv.WriteOptions(include_header=False, delimiter="\t")
        csv.write_csv(pa.table(dict(columns)), file, options)


def read_gaze(folder: Path, screen: Screen, area: DisplayArea | None = None) -> dict[int, Gaze]:
    """A session's samples by run. Eye positions are read only if `area` can place them."""
    path = folder / GAZE_FILE
    points = ("x_norm", "y_norm", "point_valid")
    origins = ("origin_x_mm", "origin_y_mm", "origin_z_mm", "origin_valid")
    per_eye = points + origins if area else points
    wanted = {"run", "system_time_us", *(f"{eye}_{name}" for eye in EYES for name in per_eye)}
    columns = read_columns(path, wanted)
    if path.stat().st_size and not {"run", "system_time_us"} <= columns.keys():
        raise GazelabError(f"{path} has lost its tab-separated header. Restore it from a copy.")

    def stacked(names: tuple[str, ...]) -> dict[str, Floats]:
        found = {}
        for eye in EYES:
            *axes, flag = (f"{eye}_{name}" for name in names)
            if all(axis in columns for axis in axes):
                values = np.column_stack([columns[axis] for axis in axes])
                lost = ~np.isfinite(sum(columns[axis] for axis in axes))
                values[lost | (columns.get(flag, 1) != 1)] = np.nan
                found[eye] = values
        return found

    eyes_px = {e: norm * (screen.width_px, screen.height_px) for e, norm in stacked(points).items()}
    origins_mm = stacked(origins)
    numbers = np.unique(columns.get("run", ())).astype(int).tolist()
    areas = _sittings_areas(folder) if area and max(numbers, default=1) > 1 else {}
    runs = {}
    for run in numbers:
        rows = np.flatnonzero(columns["run"] == run)
        rows = rows[np.argsort(columns["system_time_us"][rows], kind="stable")]
        own = areas.get(run, area)
        runs[run] = Gaze(
            columns["system_time_us"][rows] / 1e6,
            {eye: values[rows] for eye, values in eyes_px.items()},
            {eye: _from_corner(mm[rows], own) for eye, mm in origins_mm.items() if own},
        )
    return runs


def _sittings_areas(folder: Path) -> dict[int, DisplayArea]:
    """A session can be resumed on a tracker that is mounted differently."""
    events = read_events(folder) if (folder / EVENTS_FILE).exists() else []
    return {
        event["run"]: DisplayArea.model_validate(area)
        for event in events
        if event["event"] == "sitting_started"
        and (area := event.get("device", {}).get("display_area"))
    }


def _from_corner(origin_mm: Floats, area: DisplayArea) -> Floats:
    corner = np.array(area.top_left_mm)
    right, down = area.top_right_mm - corner, area.bottom_left_mm - corner
    axes = np.array([right, down, np.cross(right, down)])
    placed: Floats = (origin_mm - corner) @ (axes / np.linalg.norm(axes, axis=1)[:, None]).T
    placed[:, 2] = np.abs(placed[:, 2])  # Makers disagree on handedness; eyes are in front.
    return placed
