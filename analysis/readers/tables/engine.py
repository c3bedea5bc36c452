"""The reader of all table formats."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gazelab.analysis.readers.assembly.assemble import Facts, assemble
from gazelab.analysis.readers.hints import US_PER_UNIT, Hints
from gazelab.analysis.readers.recording import Recording
from gazelab.analysis.readers.rows import by_recording, eyes_of
from gazelab.analysis.readers.tables import dates, messages, points
from gazelab.analysis.readers.tables.finding import open_tables
from gazelab.analysis.readers.tables.ready_fixations import fixation_rows
from gazelab.analysis.readers.tables.table import variable_columns
from gazelab.analysis.readers.tables.table_format import Layout, TableFormat
from gazelab.session.blocks import in_order
from gazelab.session.info import Device

_ADVICE = (
    "A plain table needs the columns time_ms, x_px and y_px, or for fixations duration_ms, x_px "
    "and y_px. Name other headers with --column, as in --column x=GazeH."
)


class TableReader:
    """Reads each of a file's tables as the first of `formats` that knows its header."""

    def __init__(self, *formats: TableFormat) -> None:
        self.formats = formats

    def recognises(self, path: Path) -> bool:
        """Any file, since only unpacking it can tell. `read` says what else it turned out to be."""
        return not path.is_dir()

    def read(self, path: Path, hints: Hints) -> list[Recording]:
        def knowing(header: Sequence[str]) -> Iterator[TableFormat]:
            return (each for each in self.formats if each.recognises(header, hints))

        recordings: list[Recording] = []
        for table in open_tables(path, lambda header: any(knowing(header)), _ADVICE):
            table_format = next(knowing(table.header))
            recordings += _recordings(path, table_format, table_format.layout(table, hints), hints)
        return recordings


def _recordings(
    path: Path, table_format: TableFormat, layout: Layout, hints: Hints
) -> Iterator[Recording]:
    where, notes = layout.table.where, layout.notes
    ready = "duration" in layout.wanted or "end" in layout.wanted
    wanted = layout.wanted | variable_columns(
        layout.table, hints.variables, needed=not hints.trials
    )
    dated = dates.as_text(layout.table, wanted)
    said = messages.NO_MESSAGES
    if table_format.has_messages:
        rows, said = messages.gaze_rows(layout.table, wanted, dated, notes, ready=ready)
    else:
        rows = dates.converted(layout.table.read(wanted, notes), dated, layout.table)
    units = {**layout.time_units, **dict.fromkeys(dated, "us")}
    if "time" in dated and not ready and hints.time_unit:
        notes.append("--time-unit is not used for dates and times of day.")
        hints = replace(hints, time_unit=None)
    if not eyes_of(rows):
        points.check_complete(layout.table, {})
    rows = table_format.decode(rows, layout, hints)
    has_onsets, unit = "time" in rows or "end" in rows, units.get("time")
    if ready:
        rows, unit = fixation_rows(rows, units, hints, where, notes), "us"
    elif timeless := (rows["time"].isna() & rows[f"{eyes_of(rows)[0]}_x"].notna()).sum():
        notes.append(f"{where}: {timeless} samples have no time, and are left out.")
    unit = unit if unit in US_PER_UNIT else None
    facts = Facts(path, layout.format, unit, layout.coordinates, has_onsets=has_onsets, notes=notes)
    device = Device(model="unknown", pupil_unit=layout.pupil_unit)
    facts = replace(facts, device=device, messages=layout.messages, read_from=layout.read_from)

    def assembled(own: pd.DataFrame) -> list[Recording]:
        sent = said.loc[said["row"].isin(own.index), ["time", "text"]] if len(said) else said
        told = replace(facts, messages=(*facts.messages, *sent.itertuples(False, None)))
        described = table_format.describe(own, told, layout, hints)
        return [each for part, known in described for each in assemble(part, known, hints)]

    for recordings in in_order(assembled, by_recording(rows, where)):
        yield from recordings
