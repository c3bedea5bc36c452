"""Pupil Labs' gaze and fixations, once they are mapped to a surface or to a reference image.

Pupil Player counts a surface from its bottom-left corner, and Pupil Cloud from its top-left one.
Neon Player began with Pupil Player's headers and corner. Where it writes Pupil Cloud's headers, it
also turns y over, so the header tells which way y runs.
"""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from gazelab.analysis.readers.assembly.assemble import Facts
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.tables.table_format import Layout, Spellings, TableFormat
from gazelab.analysis.readers.tables.validity import LEAST_CONFIDENCE


class _Mapped(TableFormat):
    def describe(
        self, rows: pd.DataFrame, facts: Facts, layout: Layout, hints: Hints
    ) -> Iterator[tuple[pd.DataFrame, Facts]]:
        notes = [*facts.notes, "Gaze off the surface counts as lost."]
        if facts.coordinates != "image-px":
            notes.append("The surface is taken to be the whole screen, with its top at the top.")
        device = facts.device.model_copy(update={"model": "Pupil Labs"})
        yield rows, replace(facts, device=device, notes=notes)


class _Player(_Mapped):
    """It writes a row for each frame of the scene camera that a fixation or a sample touches."""

    def decode(self, rows: pd.DataFrame, layout: Layout, hints: Hints) -> pd.DataFrame:
        same = list(rows.filter(["participant", "recording", "time"]).columns)
        if "duration" in rows and "time" in rows:
            measured = list(rows.filter(regex="^combined_").columns)
            rows[measured] = rows.groupby(same, observed=True)[measured].transform("median")
        rows = rows.drop_duplicates([*same, *rows.filter(regex="_x$").columns]).copy()
        if "certainty" in rows and "combined_x" in rows and "confidence" not in hints.columns:
            rows["combined_x"] = rows["combined_x"].mask(rows["certainty"] < LEAST_CONFIDENCE)
            layout.notes.append(f"Gaze with a confidence under {LEAST_CONFIDENCE} counts as lost.")
        return super().decode(rows, layout, hints)


class _Cloud(_Mapped):
    def decode(self, rows: pd.DataFrame, layout: Layout, hints: Hints) -> pd.DataFrame:
        if "blink" in rows and "combined_x" in rows:
            rows["combined_x"] = rows["combined_x"].mask(rows["blink"] >= 0)
        return super().decode(rows, layout, hints)


def _player(name: str, sign: str, columns: dict[str, str]) -> TableFormat:
    return _Player(
        f"Pupil Player {name}",
        signs=(sign, "onsu?rf", "xnorm|normposx"),
        columns={
            **columns,
            **{f"combined_{a}": Spellings(f"{a}_norm", f"norm_pos_{a}") for a in "xy"},
            "combined_point_valid": Spellings("on_surf", "on_srf"),
        },
        time_unit="s",
        duration_unit="ms",
        coordinates="share-from-bottom",
    )


def _cloud(place: str, unit: str, coordinates: str) -> Iterator[TableFormat]:
    key = place.replace(" ", "")
    fixations = {"time": "start timestamp [ns]", "end": "end timestamp [ns]"}
    for name, kind, point, columns in (
        ("gaze", "gaze", f"gaze position {place}", {"time": "timestamp [ns]", "blink": "blink id"}),
        ("fixations", "fixation", "fixation", {**fixations, "duration": "duration [ms]"}),
    ):
        yield _Cloud(
            f"Pupil Labs {name} {place}",
            signs=(f"{kind}detected{key}", ".*timestampns", f"{point}x{unit}".replace(" ", "")),
            columns={
                **columns,
                **{f"combined_{axis}": f"{point} {axis} [{unit}]" for axis in "xy"},
                "combined_point_valid": f"{kind} detected {place}",
                "recording": "recording id",
                "trial": "section id",
            },
            time_unit="ns",
            duration_unit="ms",
            coordinates=coordinates,
        )


FORMATS = (
    _player("gaze", "gazetimestamp", {"time": "gaze_timestamp", "certainty": "confidence"}),
    _player(
        "fixations",
        "starttimestamp",
        {"time": "start_timestamp", "duration": "duration"},
    ),
    *_cloud("on surface", "normalized", "share"),
    *_cloud("in reference image", "px", "image-px"),
)
