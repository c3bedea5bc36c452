"""The JSON files and small tables that describe a BIDS recording."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from gazelab.analysis.readers.tables.finding import open_tables
from gazelab.analysis.readers.tables.table import Table
from gazelab.errors import GazelabError
from gazelab.protocols.schema.values import spelling


def inherited(root: Path, file: Path, ending: str) -> list[Path]:
    """The files that apply to this one, from the most general to the most particular."""
    entities = set(file.name.partition(".")[0].split("_"))
    folders = [folder for folder in reversed(file.parents) if folder.is_relative_to(root)]
    found = (sorted(f.glob(f"*{ending}"), key=lambda p: len(p.name)) for f in folders)
    return [p for paths in found for p in paths if set(p.name.split("_")[:-1]) <= entities]


def sidecar_of(root: Path, file: Path, suffix: str) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for path in inherited(root, file, f"{suffix}.json"):
        try:
            merged |= json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise GazelabError(f"{path} is not valid JSON ({error}). Correct it.") from error
    return merged


def table_in(path: Path, needs: str) -> Table:
    """With the columns in BIDS's spelling, except that participants' answers keep their own."""
    advice = f"BIDS asks for {needs}."
    table = open_tables(path, lambda header: needs in map(spelling, header), advice)[0]
    kept = needs == "participant_id" and needs in table.header
    return table if kept else replace(table, header=tuple(map(spelling, table.header)))


def rows_in(path: Path, needs: str) -> list[dict[Any, Any]]:
    """A small table's rows as text, without the cells that are n/a."""
    lines = path.read_bytes().strip().splitlines() if path.is_file() else []
    if len(lines) < 2 or lines[0].decode("utf-8-sig", "replace").strip() == needs:
        return []  # It has no rows, or no other column.
    table = table_in(path, needs)
    rows = table.read({name: (at, "label") for at, name in enumerate(table.header)}, [])
    kept = (
        {k: v for k, v in row.items() if v not in ("", "n/a")} for row in rows.to_dict("records")
    )
    return [row for row in kept if row.keys() & {needs, "stim_file", "event_type"}]


def says_yes(row: dict[str, str], column: str) -> bool:
    return row.get(column, "").casefold() in ("yes", "true", "1")
