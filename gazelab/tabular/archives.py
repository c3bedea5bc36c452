"""Workbooks and gzip files, turned into text within a limit on how far they expand."""

import csv
import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from gazelab.errors import GazelabError

MAX_EXPANDED_BYTES = 2_000_000_000
MAX_EXPANSION = 100
ALWAYS_ALLOWED_BYTES = 50_000_000
MAX_SHEET_CELLS = 60_000_000
_FILLED_CELL = re.compile(rb"""r=["']([A-Z]{1,9})(\d{1,12})["'][^>/]{0,200}>""")


def check_expansion(path: Path, expanded_bytes: int) -> None:
    """Refuse a compressed file that holds far more than any recording of its size."""
    if expanded_bytes > _limit_bytes(path):
        raise GazelabError(
            f"{path} expands past the limit of {_limit_bytes(path):,} bytes ({MAX_EXPANSION} times "
            f"its size, and {MAX_EXPANDED_BYTES:,} at most). Export the data as TSV instead."
        )


def _limit_bytes(path: Path) -> int:
    return min(MAX_EXPANDED_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * path.stat().st_size))


def gunzip(path: Path) -> bytes:
    content = io.BytesIO()
    content.writelines(unpacked(path, 1 << 24))
    return content.getvalue()


def unpacked(path: Path, block_bytes: int) -> Iterator[bytes]:
    """A file's content block by block, whether it is plain or gzip."""
    with path.open("rb") as file:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            yield from iter(lambda: file.read(block_bytes), b"")
            return
        try:
            with gzip.open(file) as content:
                while block := content.read(block_bytes):
                    check_expansion(path, content.tell())
                    yield block
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise GazelabError(
                f"{path} is cut short or damaged ({error}). Copy it again."
            ) from error


def sheets(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each sheet of an XLSX workbook by name, as comma-separated text."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            check_expansion(path, sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                _check_extent(path, archive, member)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            text = io.StringIO()
            with warnings.catch_warnings():  # Of a default for merged cells, which we never use.
                warnings.simplefilter("ignore", DeprecationWarning)
                rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            csv.writer(text).writerows(map(_as_typed, row) for row in rows)
            yield name, text.getvalue().encode()
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, CalamineError) as error:
        raise GazelabError(
            f"{path} cannot be read as an XLSX workbook ({error}). Export the data again, or "
            "unpack it if it is a ZIP archive."
        ) from error


def _as_typed(cell: object) -> object:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _check_extent(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    """A sheet is loaded as a full rectangle, so one stray far cell could fill the memory."""
    rows = columns = 0
    with archive.open(member) as file:
        while block := file.read(1 << 22):
            block += file.readline(256)
            cells = _FILLED_CELL.findall(block)
            for letters in {letters for letters, _ in cells}:
                number = sum((c - 64) * 26**place for place, c in enumerate(reversed(letters)))
                columns = max(columns, number)
            rows = max([rows, *map(int, {digits for _, digits in cells})])
    if rows * columns > MAX_SHEET_CELLS:
        raise GazelabError(
            f"{path} has a sheet of {rows:,} rows by {columns:,} columns, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Delete stray cells, or export the data as TSV."
        )
