"""Tables of trials: a row is a trial, and each column a variable."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from frozendict import frozendict
from pydantic import TypeAdapter, ValidationError

from gazelab.errors import GazelabError, ProblemsError
from gazelab.files import inside
from gazelab.protocols.schema.procedure import MAX_TRIALS
from gazelab.protocols.variables import PRACTICE, variable_name
from gazelab.tabular.small_table import read_table

_YES, _NO = ("yes", "y", "true", "1", "1.0", "x"), ("no", "n", "false", "0", "0.0", "")


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it. 0 for a trial that comes from no table."""
    cells: Mapping[str, str]
    practice: bool = False


Tables = Mapping[str, tuple[Row, ...]]
"""By the path that the protocol gives."""
SCENE_IDS = "(scene ids)"
"""A table that is no file. Its one row has the id of each scene that was named in another way."""


def read_trials(folder: Path, name: str, needed: Collection[str]) -> tuple[Row, ...]:
    """A table in a study's folder, whose header is found by the `needed` variables."""
    if not (path := inside(folder, name)).is_file():
        raise GazelabError(f"there is no table {path}. Save it there, or correct this name.")
    table, names, problems = read_table(path, needed), [], []
    for typed in table.header:
        try:
            names.append(variable_name(typed))
        except ValueError as error:
            problems.append(f"{path}, column {typed}: {error}")
    problems += (
        f"{path} has {count} columns named {name}. Delete or rename all but one."
        for name, count in Counter(names).items()
        if count > 1
    )
    if not 0 < len(table.rows) <= MAX_TRIALS:
        problems.append(f"{path} has {len(table.rows):,} trials. Give it 1 to {MAX_TRIALS:,}.")
    if problems:
        raise ProblemsError(problems)
    rows = []
    for number, cells in table.rows:
        named = dict(zip(names, cells, strict=True))
        if (practice := named.pop(PRACTICE, "").lower()) not in _YES + _NO:
            problems.append(
                f"{path}, row {number}: {PRACTICE} is {practice!r:.40}. Write yes or no."
            )
        rows.append(Row(number, frozendict(named), practice in _YES))
    if problems:
        raise ProblemsError(problems)
    return tuple(rows)


def as_stored(tables: Tables) -> str:
    """The tables as they were read, so that no later way of reading them changes a session."""
    plain = {
        name: [row._asdict() | {"cells": dict(row.cells)} for row in rows]
        for name, rows in tables.items()
    }
    return json.dumps(plain, ensure_ascii=False, indent=1) + "\n"


def read_stored(path: Path) -> Tables:
    try:
        tables = TypeAdapter(Tables).validate_json(path.read_bytes())
    except ValidationError as error:
        raise GazelabError(f"{path} is damaged. Restore the session from a copy.") from error
    return {
        name: tuple(row._replace(cells=frozendict(row.cells)) for row in rows)
        for name, rows in tables.items()
    }
