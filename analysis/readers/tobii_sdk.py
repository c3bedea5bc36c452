"""The Tobii SDK's gaze dictionaries as scripts dump them, as Titta names them, and as we do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazelab.analysis.readers import messages, plain, points, validity
from gazelab.analysis.readers.assemble import (
    Facts,
    assemble,
    by_recording,
    complete,
    eyes_of,
    measured,
)
from gazelab.analysis.readers.cells import Kind
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.recording import Recording
from gazelab.analysis.readers.table import Table, squash
from gazelab.errors import GazelabError
from gazelab.session.gaze import EYES
from gazelab.session.info import DisplayArea

_VECTORS: dict[str, tuple[Kind, tuple[str, ...]]] = {
    "{}": ("xy", ("gaze_point_on_display_area", "gaze_on_display_area")),
    "point_{}_mm": (
        "xyz",
        ("gaze_point_in_user_coordinate_system", "gaze_point_in_user_coordinates"),
    ),
    "origin_{}_mm": (
        "xyz",
        ("gaze_origin_in_user_coordinate_system", "gaze_origin_in_user_coordinates"),
    ),
}
_FLAGS = {"point_valid": "gaze_point", "origin_valid": "gaze_origin", "pupil_valid": "pupil"}


def spellings() -> Iterator[tuple[str, Kind, list[str]]]:
    """Each column that holds one value, with the names that it goes by."""
    yield "time", "number", ["system_time_stamp", "system_time_us"]
    yield "device_time_us", "number", ["device_time_stamp", "device_time_us"]
    for eye in EYES:
        for ours, (axes, stems) in _VECTORS.items():
            for axis in axes:
                name = f"{eye}_{ours.format(axis)}"
                in_session = f"{name}_norm" if ours == "{}" else name
                yield name, "number", [*(f"{eye}_{stem}_{axis}" for stem in stems), in_session]
        for ours, stem in _FLAGS.items():
            names = [f"{eye}_{stem}_validity", f"{eye}_{stem}_valid", f"{eye}_{ours}"]
            yield f"{eye}_{ours}", "flag", names
        yield f"{eye}_pupil_mm", "number", [f"{eye}_pupil_diameter", f"{eye}_pupil_mm"]


def recognises(header: Sequence[str], hints: Hints) -> bool:
    keys = [squash(name) for name in header]
    ours = "systemtimeus" in keys and any(f"{eye}xnorm" in keys for eye in EYES)
    stamped = "systemtimestamp" in keys or "devicetimestamp" in keys
    return ours or (stamped and any("ondisplayarea" in key for key in keys))


def read(path: Path, table: Table, hints: Hints) -> list[Recording]:
    wanted = plain.labels_of(table, hints)
    wanted |= {name: (table.find(*names), kind) for name, kind, names in spellings()}
    for eye in EYES:
        for ours, (kind, stems) in _VECTORS.items():
            if wanted[f"{eye}_{ours.format('x')}"][0] is None:
                wanted[f"{eye}_{ours}"] = table.find(f"{eye}_{stems[0]}"), kind
    if wanted["time"][0] is None:
        wanted["time"] = wanted["device_time_us"]
    chosen = points.choose(wanted, table, hints)
    notes: list[str] = []
    rows = messages.read_rows(table, wanted, notes)
    rows = messages.without_messages(rows, table.where, notes)
    validity.flag(rows, chosen, table, notes)
    coordinates: str | None = "share"
    if (x := points.chosen_x(chosen)) and "ondisplayarea" not in squash(table.header[x.at]):
        coordinates = x.unit if x.unit in ("px", "share") else None
    # Scripts often divide the SDK's microseconds and keep the name, so the rate tells the unit.
    facts = Facts(path, "Tobii SDK", None, coordinates, notes=notes)
    return recordings(rows, facts, hints)


def recordings(rows: pd.DataFrame, facts: Facts, hints: Hints) -> list[Recording]:
    """Recordings from rows with the names that `spellings` gives."""
    if not eyes_of(rows):
        raise GazelabError(f"{facts.path} lacks x or y of gaze_point_on_display_area.")
    found = []
    for part in by_recording(rows, str(facts.path)):
        area = facts.device.display_area or _display_area(part)
        device = facts.device.model_copy(update={"display_area": area})
        found += assemble(part, replace(facts, geometry=measured(part, area), device=device), hints)
    return found


def _display_area(rows: pd.DataFrame) -> DisplayArea | None:
    """The screen's corners, from the same gaze points on the screen and in the tracker's space."""
    names = "x", "y", "point_x_mm", "point_y_mm", "point_z_mm"
    pairs = complete(rows, [[f"{eye}_{name}" for name in names] for eye in EYES])
    shares, points_mm = np.hsplit(pairs, [2])
    design = np.column_stack([np.ones(len(shares)), shares])
    if len(design) < 10:
        return None
    fit, _, rank, _ = np.linalg.lstsq(design, points_mm)
    if rank < 3 or np.abs(design @ fit - points_mm).max() > 1 or not np.cross(*fit[1:]).any():
        return None
    corner, right, down = fit
    return DisplayArea(
        top_left_mm=tuple(corner.round(2)),
        top_right_mm=tuple((corner + right).round(2)),
        bottom_left_mm=tuple((corner + down).round(2)),
    )
