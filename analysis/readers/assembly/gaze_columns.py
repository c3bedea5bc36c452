"""One clock's rows as the columns of a session's `gaze.tsv` or `fixations.tsv`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.readers import clocks
from gazelab.analysis.readers.assembly import lost_sample_codes
from gazelab.analysis.readers.clocks import Microseconds
from gazelab.analysis.readers.coordinates import to_shares
from gazelab.analysis.readers.rows import eyes_of, first
from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Screen
from gazelab.session.gaze import EYE_COLUMNS, EYES


@dataclass(frozen=True)
class RecordedGaze:
    columns: dict[str, NDArray[Any]]
    start_us: Microseconds
    """Of each row, also of the lost fixations that `columns` lacks."""
    end_us: Microseconds
    notes: list[str]


def samples_in(
    rows: pd.DataFrame,
    time_us: Microseconds,
    coordinates: str,
    screen: Screen,
    where: str,
    *,
    flags_loss: bool = False,
) -> RecordedGaze:
    points = {eye: point_of(rows, eye) for eye in eyes_of(rows)}
    shares = {eye: to_shares(*xy, coordinates, screen) for eye, xy in points.items()}
    by_mouse = first(rows, "source").casefold() == "mouse"
    notes = [] if by_mouse or flags_loss else _blank_resting(points, shares, time_us)
    columns = _sample_columns(rows, time_us, shares, where)
    start_us = columns["system_time_us"]
    end_us = start_us + max(1, round(clocks.typical_step(start_us)))
    return RecordedGaze(
        columns, start_us, end_us, notes + _if_all_lost(list(shares.values()), where)
    )


def fixations_in(
    rows: pd.DataFrame, time_us: Microseconds, coordinates: str, screen: Screen, where: str
) -> RecordedGaze:
    shares = [to_shares(*point_of(rows, eye), coordinates, screen) for eye in eyes_of(rows)]
    (x, y), duration_us = shares[0], rows["duration_us"].to_numpy(np.int64)
    columns: dict[str, NDArray[Any]] = {"onset_us": time_us, "duration_us": duration_us}
    columns |= {"x_px": (x * screen.width_px).round(6), "y_px": (y * screen.height_px).round(6)}
    columns = {name: values[np.isfinite(x)] for name, values in columns.items()}
    return RecordedGaze(columns, time_us, time_us + duration_us, _if_all_lost(shares, where))


def point_of(rows: pd.DataFrame, eye: str) -> tuple[Floats, Floats]:
    """Lost is NaN, whatever the tracker left in a sample that it flagged."""
    x, y = rows[f"{eye}_x"].to_numpy(), rows[f"{eye}_y"].to_numpy()
    lost = ~(np.isfinite(x) & np.isfinite(y))
    if f"{eye}_point_valid" in rows:
        lost |= rows[f"{eye}_point_valid"].to_numpy() == 0
    return np.where(lost, np.nan, x), np.where(lost, np.nan, y)


def _blank_resting(
    points: dict[str, tuple[Floats, Floats]],
    shares: dict[str, tuple[Floats, Floats]],
    time_us: Microseconds,
) -> list[str]:
    step_s, notes = clocks.typical_step(time_us[:5000]) / 1e6, []
    for eye, lost in lost_sample_codes.lost_samples(points, shares, step_s).items():
        x, y = (values[lost.argmax()] for values in points[eye])
        notes.append(f"Gaze that rests on one exact value, such as ({x:g}, {y:g}), counts as lost.")
        shares[eye] = np.where(lost, np.nan, shares[eye][0]), np.where(lost, np.nan, shares[eye][1])
    return notes[:1]


def _sample_columns(
    rows: pd.DataFrame,
    time_us: Microseconds,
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
        for name in (f"{eye}_{column}" for column in (*EYE_COLUMNS[2:], "pupil_au")):
            if name in rows and not name.endswith("point_valid"):
                columns[name] = rows[name].to_numpy()
    steps_us = np.diff(columns["system_time_us"])
    if np.count_nonzero(steps_us == 0) > max(3, len(steps_us) / 3):
        raise GazelabError(
            f"{where}: many rows have the same time. Check the times' unit, export them with more "
            "digits, give each eye its own columns, and tell recordings apart with a participant "
            "or trial column."
        )
    if (steps_us < 0).any():
        order = np.argsort(columns["system_time_us"], kind="stable")
        columns = {name: values[order] for name, values in columns.items()}
    return columns


def _if_all_lost(points: list[tuple[Floats, Floats]], where: str) -> list[str]:
    seen = any(np.isfinite(x).any() for x, _ in points)
    return [] if seen else [f"{where}: every sample is lost."]
