"""Finding the header in delimited text as programs and people save it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from gazelab.analysis.readers.tables.lines import MAX_LINE_BYTES, open_source, split_line
from gazelab.analysis.readers.tables.table import Table
from gazelab.errors import GazelabError
from gazelab.tabular.archives import gunzip, sheets
from gazelab.tabular.layout import DELIMITERS, MAX_TITLE_LINES

Recognises = Callable[[Sequence[str]], bool]


def open_tables(path: Path, recognises: Recognises, advice: str) -> list[Table]:
    """The tables that a text file, a gzip file or a workbook's sheets hold."""
    with path.open("rb") as file:
        magic = file.read(4)
    sources: dict[str, Path | bytes] = {str(path): path}
    if magic.startswith(b"PK\x03\x04"):
        sources = {f"{path}, sheet {name}": text for name, text in sheets(path)}
    elif magic.startswith(b"\x1f\x8b"):
        sources = {str(path): gunzip(path)}
    tables = [_located(where, source, recognises) for where, source in sources.items()]
    if not any(tables):
        lines = (line for source in sources.values() for line in _head(source) if line.strip())
        if (first := next(lines, None)) is None:
            raise GazelabError(f"{path} is empty. Export it again.")
        raise GazelabError(
            f"{path} has no header that gazelab knows. It begins with "
            f"{first.decode('utf-8-sig', 'replace').strip()[:150]!r}. {advice}"
        )
    return [table for table in tables if table]


def _located(where: str, source: Path | bytes, recognises: Recognises) -> Table | None:
    raw = _head(source)
    if any(b"\0" in line for line in raw[:3]):
        raise GazelabError(
            f"{where} is not UTF-8 text: it is UTF-16 or a binary format. Save it as UTF-8 text "
            "(in Excel: CSV UTF-8) or as XLSX."
        )
    lines = [line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in raw]
    for number, line in enumerate(lines[:MAX_TITLE_LINES]):
        # Spaces part cells only where nothing else does, since headers hold them too.
        for delimiter in [each for each in DELIMITERS if each in line] or " ":
            if delimiter in line and recognises(header := split_line(line, delimiter)):
                start, title = sum(map(len, raw[: number + 1])), tuple(lines[:number])
                table = Table(where, source, tuple(header), delimiter, title, start)
                rows = [split_line(row, delimiter) for row in lines[number + 1 :][:20] if row]
                return _with_unnamed_column(replace(table, first_rows=tuple(rows)), rows)
    return None


def _with_unnamed_column(table: Table, rows: list[list[str]]) -> Table:
    """R puts row numbers first without a header, and some loggers end rows with a separator."""
    if rows and all(len(row) == len(table.header) + 1 for row in rows):
        if [row[0] for row in rows] == [str(n + 1) for n in range(len(rows))] and rows[0][-1]:
            return replace(table, header=("", *table.header))
        if not any(row[-1] for row in rows):
            return replace(table, header=(*table.header, ""))
    return table


def _head(source: Path | bytes) -> list[bytes]:
    with open_source(source) as file:
        return file.read(MAX_LINE_BYTES).splitlines(keepends=True)[: MAX_TITLE_LINES + 20]
