"""A table that somebody typed, read whole and as text."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gazelab.errors import GazelabError, ProblemsError
from gazelab.tabular.archives import sheets
from gazelab.tabular.layout import DELIMITERS, MAX_TITLE_LINES, TOTALS, squash

MAX_BYTES = 20_000_000
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPING_SPACE = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3})")
Row = tuple[int, tuple[str, ...]]
"""A row's number as a spreadsheet shows it, and its cells."""


class SmallTable(NamedTuple):
    header: tuple[str, ...]
    rows: tuple[Row, ...]
    """None is empty, and each has a cell for every name in the header."""


class _Reading(NamedTuple):
    """One way to read a file: a sheet or a delimiter, and a row as the header."""

    fit: tuple[int, bool, int]
    text: str
    delimiter: str
    header_row: int


def read_table(path: Path, expected: Collection[str] = ()) -> SmallTable:
    """A CSV, TSV or XLSX table. Its header is the row with the most of the `expected` names.

    Decimal commas become points in the columns that hold only numbers. A row of totals is
    left out.
    """
    names = {*map(squash, expected)}
    readings = [each for text in _texts(path) for each in _readings(*text, names)]
    if not readings:
        raise GazelabError(f"{path} is empty. Give it a row of column names, and rows below it.")
    _, text, delimiter, header_row = max(readings, key=lambda reading: reading.fit)
    try:
        (_, header), *rows = (row for row in _rows(text, delimiter) if row[0] >= header_row)
    except csv.Error as error:
        raise GazelabError(
            f"{path} cannot be read ({error}). Close every quote, or save it as XLSX."
        ) from error
    # Joined tables repeat their header.
    rows = [row for row in rows if row[1] != header or len(header) == 1]
    named = [at for at, name in enumerate(header) if name]
    if problems := list(_unnamed(path, header, rows)):
        raise ProblemsError(problems)
    typed = [[(cells[at:] or ("",))[0] for _, cells in rows] for at in named]
    columns = _with_points(path, [header[at] for at in named], typed, delimiter)
    if columns and _ends_in_totals(columns):
        rows, columns = rows[:-1], [column[:-1] for column in columns]
    numbered = zip((number for number, _ in rows), zip(*columns, strict=True), strict=True)
    return SmallTable(tuple(header[at] for at in named), tuple(r for r in numbered if any(r[1])))


def _texts(path: Path) -> list[tuple[str, str]]:
    """The file's text, or that of each sheet, with the delimiters that it may have."""
    if path.stat().st_size > MAX_BYTES:
        raise GazelabError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    content = path.read_bytes()
    if content.startswith(b"PK\x03\x04"):
        return [(text.decode(), ",") for _, text in sheets(path)]
    try:
        if b"\0" not in content:
            return [(content.decode("utf-8-sig"), DELIMITERS)]
    except UnicodeDecodeError:
        pass
    raise GazelabError(
        f"{path} is not UTF-8 text. Save it as UTF-8 text (in Excel: CSV UTF-8) or as XLSX."
    )


def _rows(text: str, delimiter: str, *, strict: bool = True) -> Iterator[Row]:
    """The rows that hold something, without the empty cells at their ends."""
    lines = io.StringIO(re.sub(r'" +(?=[,;\t|\r\n])', '"', text), newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    for number, row in enumerate(reader, 1):
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, tuple(cells)


def _readings(text: str, delimiters: str, expected: set[str]) -> Iterator[_Reading]:
    head = "\n".join(text[: csv.field_size_limit()].splitlines()[:MAX_TITLE_LINES])
    for delimiter in delimiters:
        rows = list(_rows(head, delimiter, strict=False))
        widest = max((len(cells) for _, cells in rows), default=0)
        for number, cells in rows:
            names = {*map(squash, cells)}
            fit = len(names & expected), len(cells) == widest > 1, -number
            yield _Reading(fit, text, delimiter, number)


def _unnamed(path: Path, header: Sequence[str], rows: Sequence[Row]) -> Iterator[str]:
    for number, cells in rows:
        for at, cell in enumerate(cells):
            # R and pandas put row numbers first, under no name.
            if cell and not any(header[at : at + 1]) and (at or not cell.isdecimal()):
                yield (
                    f"{path}, row {number}: {cell!r:.40} stands in a column with no name. Name the "
                    "column, or put quotes around a cell that holds the separator."
                )
                break


def _with_points(
    path: Path, names: Sequence[str], columns: Sequence[list[str]], delimiter: str
) -> list[list[str]]:
    """The columns, with numbers written in one way where a column holds nothing else."""
    plain = ([_GROUPING_SPACE.sub("", cell).replace("−", "-") for cell in each] for each in columns)
    numbers = {at: each for at, each in enumerate(plain) if _are_numbers(each)}
    commas = [cell for each in numbers.values() for cell in each if "," in cell]
    decimal_commas = commas and (delimiter == ";" or not all(map(_GROUPED.fullmatch, commas)))
    for at, cells in numbers.items():
        for cell in filter(_GROUPED.fullmatch, cells):
            if ("." if decimal_commas else ",") in cell:
                raise GazelabError(
                    f"{path}, column {names[at]}: {cell} can be read in two ways. Write numbers "
                    "with a decimal point, and with no thousands separator."
                )
    return [
        [cell.replace(",", ".") for cell in numbers[at]] if at in numbers else each
        for at, each in enumerate(columns)
    ]


def _are_numbers(cells: Sequence[str]) -> bool:
    return all(_NUMBER.fullmatch(cell) for cell in cells if cell)


def _ends_in_totals(columns: Sequence[list[str]]) -> bool:
    """The word alone could be a stimulus, so a column must also add up."""
    if len(columns[0]) < 3 or squash(columns[0][-1]) not in TOTALS:
        return False
    for *cells, last in (each for each in columns if each[-1] and _are_numbers(each)):
        values = [float(cell) for cell in cells if cell]
        if len({*values}) > 1 and any(
            math.isclose(float(last), sum(values) / n, rel_tol=1e-3) for n in (1, len(values))
        ):
            return True
    return False
