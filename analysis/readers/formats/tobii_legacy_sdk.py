"""Tables of the samples of Tobii's older kits: the TET API, and the Analytics SDK 3."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from gazelab.analysis.readers.assembly.assemble import Facts
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.rows import complete
from gazelab.analysis.readers.tables.cells import Wanted
from gazelab.analysis.readers.tables.table import Table
from gazelab.analysis.readers.tables.table_format import Layout, Spellings, TableFormat
from gazelab.analysis.readers.tables.validity import lost_on_either_scale


def _of_eye(eye: str) -> dict[str, Spellings]:
    """The last names are those of E-Prime 3."""
    return {
        **{
            f"{eye}_{axis}": Spellings(
                *(f"{axis}_gazepos_{eye}eye", f"{eye}GazePoint2D{axis}"),
                *(f"{eye}EyeGazePoint2D{axis}", f"GazePointPositionDisplay{axis}{eye}Eye"),
            )
            for axis in "xy"
        },
        f"{eye}_point_valid": Spellings(
            f"validity_{eye}eye",
            f"{eye}Validity",
            f"{eye}EyeValidity",
            f"GazePointValidity{eye}Eye",
        ),
        f"{eye}_pupil_mm": Spellings(
            *(f"diameter_pupil_{eye}eye", f"{eye}PupilDiameter"),
            *(f"{eye}EyePupilDiameter", f"PupilDiameter{eye}Eye"),
        ),
        f"{eye}_distance_mm": Spellings(f"distance_{eye}eye", f"{eye}EyePosition3DZ"),
    }


class LegacyTable(TableFormat):
    def find_columns(self, table: Table, hints: Hints) -> Wanted:
        wanted = super().find_columns(table, hints)
        for eye in (eye for eye in ("left", "right") if f"{eye}_x" not in wanted):
            wanted[f"{eye}_{{}}"] = table.find(f"{eye}GazePoint2D"), "xy"  # A tuple in one cell.
        at = wanted.get("time", (None,))[0]
        if at is not None and at == table.find("timestamp_sec") and "time" not in hints.columns:
            wanted["fraction_us"] = table.find("timestamp_microsec"), "number"
        return wanted

    def decode(self, rows: pd.DataFrame, layout: Layout, hints: Hints) -> pd.DataFrame:
        if "fraction_us" in rows:
            rows["time"] += rows["fraction_us"] / 1e6
        return super().decode(rows, layout, hints)

    def describe(
        self, rows: pd.DataFrame, facts: Facts, layout: Layout, hints: Hints
    ) -> Iterator[tuple[pd.DataFrame, Facts]]:
        facts = replace(facts, device=facts.device.model_copy(update={"model": "Tobii"}))
        away_mm = complete(rows, [["left_distance_mm"], ["right_distance_mm"]])
        # It is measured from the tracker, so a distance from the screen that was typed is better.
        if hints.distance_mm is None and len(away_mm := away_mm[away_mm > 200]):
            geometry = replace(facts.geometry, distance_mm=round(float(np.median(away_mm))))
            note = "The distance is the eyes' from the tracker. --distance-mm replaces it."
            facts = replace(facts, geometry=geometry, notes=(*facts.notes, note))
        yield rows, facts


GAZE_SIGN = "xgazepos(left|right)eye|(left|right)(eye)?gazepoint2dx?|gazepointpositiondisplayx.*"
LEGACY = LegacyTable(
    "Tobii's older SDK",
    signs=(GAZE_SIGN,),
    columns={
        "time": Spellings("Timestamp", "TETTime", "timestamp_sec", "time"),
        **_of_eye("left"),
        **_of_eye("right"),
    },
    coordinates="share",
    lost_flags=lost_on_either_scale,
    lost_points={eye: [(-1, -1)] for eye in ("left", "right")},
)
FORMATS = (LEGACY,)
