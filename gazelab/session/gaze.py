"""`gaze.tsv`: the samples, and the arrays that the analysis gets from them.

A recorded session has all of `COLUMNS`. An imported one has those that its source had, and calls
an eye `combined` where the source gave one point for both.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Indices, Screen
from gazelab.session.blocks import GrowingArray
from gazelab.session.columns import column_blocks, joined
from gazelab.session.events import EVENTS_FILE, read_events
from gazelab.session.info import DisplayArea
from gazelab.session.stretches import Stretch, bytes_of

GAZE_FILE = "gaze.tsv"
FIXATIONS_FILE = "fixations.tsv"
"""In place of `gaze.tsv` where the source had no samples: ready fixations, in screen pixels."""
EYES = ("left", "right", "combined")
EYE_COLUMNS = (
    *("x_norm", "y_norm", "point_x_mm", "point_y_mm", "point_z_mm", "point_valid"),
    *("origin_x_mm", "origin_y_mm", "origin_z_mm", "origin_valid", "pupil_mm", "pupil_valid"),
)
COLUMNS = (
    *("run", "system_time_us", "device_time_us"),
    *(f"{eye}_{column}" for eye in ("left", "right") for column in EYE_COLUMNS),
)
_POINT = "x_norm", "y_norm", "point_valid"
_ORIGIN = "origin_x_mm", "origin_y_mm", "origin_z_mm", "origin_valid"
PUPIL_SIZES = "pupil_mm", "pupil_au"
"""A session has one of them, as its device's `pupil_unit` says."""


@dataclass(frozen=True)
class Gaze:
    """Samples in time order, with NaN for lost."""

    time_s: Floats
    eyes_px: Mapping[str, Floats]
    """Screen positions, (samples, 2), for each of `EYES` that was recorded."""
    origins_mm: Mapping[str, Floats]
    """Eye positions where known, (samples, 3): right of, below and in front of the screen's
    top-left corner."""
    pupils: Mapping[str, Floats] = field(default_factory=dict)
    """Sizes in the device's `pupil_unit`, where they were recorded and asked for."""

    def between(self, start_s: float, end_s: float) -> "Gaze":
        """The samples from `start_s` up to, but not at, `end_s`."""
        span = slice(*self.time_s.searchsorted((start_s, end_s)).tolist())
        cut = ({eye: values[span] for eye, values in each.items()} for each in self._by_eye)
        return Gaze(self.time_s[span], *cut)

    def only(self, eyes: Collection[str] | None) -> "Gaze":
        """These eyes alone; None keeps all."""
        if eyes is None:
            return self
        kept = ({eye: each[eye] for eye in each if eye in eyes} for each in self._by_eye)
        return Gaze(self.time_s, *kept)

    @property
    def _by_eye(self) -> tuple[Mapping[str, Floats], ...]:
        return self.eyes_px, self.origins_mm, self.pupils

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
        return 100 * (1 - np.count_nonzero(self.valid) / expected)


def read_gaze(
    folder: Path,
    screen: Screen,
    area: DisplayArea | None = None,
    *,
    pupil: str | None = None,
    stretch: Stretch | None = None,
) -> dict[int, Gaze]:
    """A session's samples by run. Eye positions are read only if `area` can place them.

    Pupils are read only if `pupil` names their column, as a device's `pupil_column` does. With a
    `stretch`, only its samples are read, and the time that this takes does not grow with the file.
    """
    per_eye = _POINT + (_ORIGIN if area else ()) + ((pupil, "pupil_valid") if pupil else ())
    wanted = {f"{eye}_{name}" for eye in EYES for name in per_eye}
    areas = sittings_areas(folder) if area else {}
    runs: dict[int, _GrowingGaze] = defaultdict(_GrowingGaze)
    for block in _sample_blocks(folder / GAZE_FILE, wanted, stretch):
        for run, own in by_run(block, "system_time_us").items():
            runs[run].append(gaze_of(own, screen, areas.get(run, area)))
    return {run: runs[run].in_time_order() for run in sorted(runs)}


class _GrowingGaze:
    def __init__(self) -> None:
        self._time_s = GrowingArray()
        self._by_eye: list[dict[str, GrowingArray]] = [defaultdict(GrowingArray) for _ in range(3)]

    def append(self, gaze: Gaze) -> None:
        self._time_s.append(gaze.time_s)
        for grown, eyes in zip(self._by_eye, gaze._by_eye, strict=True):
            for eye, values in eyes.items():
                grown[eye].append(values)

    def in_time_order(self) -> Gaze:
        time_s = self._time_s.whole()
        by_eye = [{eye: grown.whole() for eye, grown in each.items()} for each in self._by_eye]
        if (order := _order_of(time_s)) is not None:
            for values in (time_s, *(values for each in by_eye for values in each.values())):
                values[:] = values[order]
        return Gaze(time_s, *by_eye)


def _order_of(times: Floats) -> "Indices | None":
    """None if they are in order."""
    return times.argsort(kind="stable") if (times[1:] < times[:-1]).any() else None


def read_samples(
    path: Path, wanted: Collection[str] = (), stretch: Stretch | None = None
) -> dict[str, Floats]:
    """`run`, `system_time_us` and the wanted columns of a gaze file; by default all of them.

    A flag that is asked for by name comes as true or false, which takes an eighth of the room.
    """
    return joined(_sample_blocks(path, wanted, stretch))


def _sample_blocks(
    path: Path, wanted: Collection[str], stretch: Stretch | None
) -> Iterator[dict[str, Floats]]:
    if not path.exists():
        raise GazelabError(f"{path} is missing. Copy the session again.")
    within = bytes_of(path, stretch) if stretch else None
    clocks = {"run", "system_time_us"}
    for block in column_blocks(path, {*clocks, *wanted} if wanted else None, within):
        if not clocks <= block.keys() and path.stat().st_size:
            raise GazelabError(f"{path} has lost its tab-separated header. Restore it from a copy.")
        if stretch and block:
            time_s = block["system_time_us"] / 1e6
            rows = (block["run"] == stretch.run) & (stretch.start_s <= time_s)
            rows &= time_s < stretch.end_s
            block = {name: values[rows] for name, values in block.items()}
        flags = (name for name in block if name.endswith("_valid") and wanted)
        yield block | {name: block[name] == 1 for name in flags}


def eyes_in(folder: Path) -> list[str]:
    """Those that a session's file has columns for."""
    header = next(column_blocks(folder / GAZE_FILE)) if (folder / GAZE_FILE).exists() else {}
    return [eye for eye in EYES if f"{eye}_x_norm" in header]


def samples_in(folder: Path) -> int:
    """About how many a session has, by the length of its file and of the first lines."""
    if not (path := folder / GAZE_FILE).exists():
        return 0
    with path.open("rb") as file:
        head = file.read(1 << 18)
    return path.stat().st_size * head.count(b"\n") // max(1, len(head))


def by_run(columns: Mapping[str, Floats], clock: str) -> dict[int, dict[str, Floats]]:
    """Each run's columns in the order of `clock`. Those in order already are not copied."""
    numbers, runs = columns.get("run", np.empty(0)), {}
    firsts = np.flatnonzero(numbers[1:] != numbers[:-1]) + 1
    for run in sorted({*map(int, numbers[:1]), *map(int, numbers[firsts])}):
        rows = np.flatnonzero(numbers == run)
        own = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
        if (order := _order_of(columns[clock][own])) is not None:
            own = rows[order]
        runs[run] = {name: values[own] for name, values in columns.items() if name != "run"}
    return runs


def gaze_of(columns: Mapping[str, NDArray[Any]], screen: Screen, area: DisplayArea | None) -> Gaze:
    """One run's columns as positions, NaN wherever they are flagged as lost."""

    def stacked(names: tuple[str, ...]) -> Iterator[tuple[str, Floats]]:
        for eye in EYES:
            *axes, flag = (f"{eye}_{name}" for name in names)
            if all(axis in columns for axis in axes):
                values = np.stack([columns[axis] for axis in axes], axis=1, dtype=float)
                lost = ~np.isfinite(sum(columns[axis] for axis in axes))
                values[lost | (columns.get(flag, 1) != 1)] = np.nan
                yield eye, values

    return Gaze(
        columns["system_time_us"] / 1e6,
        {eye: norm * (screen.width_px, screen.height_px) for eye, norm in stacked(_POINT)},
        {eye: area.from_corner_mm(mm) for eye, mm in stacked(_ORIGIN)} if area else {},
        # Some trackers write a lost pupil as 0 or -1, with no flag.
        {
            eye: np.where(size[:, 0] > 0, size[:, 0], np.nan)
            for column in PUPIL_SIZES
            for eye, size in stacked((column, "pupil_valid"))
        },
    )


def measured_rate_hz(time_s: Floats) -> float:
    """The rate of samples in time order, in which dropped ones do not count; 0 if there is none."""
    # The mean of the ordinary steps: with stamps in whole milliseconds the median is 2% off.
    steps_s = np.diff(time_s)
    if not steps_s.any():
        return 0
    return 1 / float(steps_s[steps_s <= 1.5 * np.median(steps_s[steps_s > 0]) + 1e-3].mean())


def steady_rate_hz(time_s: Floats) -> float | None:
    """The rate, if the samples keep so even a pace that neither loss nor batching can fake it."""
    steps_s = time_s[1:] - time_s[:-1]
    ordered_s, count = np.sort(steps_s), len(steps_s)
    if count < 8 or not (usual_s := (ordered_s[(count - 1) // 2] + ordered_s[count // 2]) / 2):
        return None
    even_s = steps_s[abs(steps_s - usual_s) < 0.3 * usual_s]
    steady = len(even_s) >= 0.75 * count and even_s.sum() >= steps_s.sum() / 4
    short_s = steps_s[steps_s < 1.5 * usual_s]
    return 1 / float(short_s.sum() / len(short_s)) if steady else None


def sittings_areas(folder: Path) -> dict[int, DisplayArea | None]:
    """A session can be resumed on a tracker that is mounted differently, or does not know how."""
    events = read_events(folder, "sitting_started") if (folder / EVENTS_FILE).exists() else []
    return {
        event["run"]: DisplayArea.model_validate(area) if (area := device["display_area"]) else None
        for event in events
        if "display_area" in (device := event.get("device", {}))
    }
