"""Reading a table's rows into columns, and naming whatever is wrong with them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from gazelab.analysis.readers.tables import cells, worded_rows
from gazelab.analysis.readers.tables.lines import MAX_LINE_BYTES, open_source, split_line
from gazelab.errors import GazelabError
from gazelab.session.blocks import Block, in_order, parse_block
from gazelab.tabular.layout import TOTALS, squash

SAID = "said"
_BLOCK_BYTES = 1 << 22
_Found = Mapping[str, tuple[int, cells.CellKind]]


@dataclass(frozen=True)
class DelimitedText:
    """Rows of cells under a header."""

    where: str
    source: Path | bytes = field(repr=False)
    header: tuple[str, ...]
    delimiter: str = "\t"
    title: tuple[str, ...] = ()
    """The lines above the header."""
    start: int = 0
    """The byte at which the rows begin."""
    first_rows: tuple[list[str], ...] = field(default=(), repr=False)

    def first_cells(self, at: int) -> list[str]:
        """The filled cells with which a column begins."""
        return [row[at] for row in self.first_rows if any(row[at : at + 1])]

    def read(
        self, wanted: cells.Wanted, notes: list[str], positions: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Columns by the caller's names, each from (position, kind). It adds to `notes`.

        Rows with words in place of all `positions` are messages. If there are any, they keep only
        their time, and a further column, `SAID`, has their words.
        """
        found = {name: (at, kind) for name, (at, kind) in wanted.items() if at is not None}
        types: dict[int, pa.DataType] = {}
        for at, kind in found.values():
            if types.setdefault(at, cells.arrow_type(kind)) != cells.arrow_type(kind):
                raise GazelabError(
                    f"{self.where}: {self.header[at]} cannot be both a number and a name. "
                    "Check --column."
                )
        gaze = [found[name][0] for name in positions if name in found]
        numbers = (at for at, kind in found.values() if kind in cells.NUMBERS)
        comma = any("," in text for at in numbers for text in self.first_cells(at))
        point = ["," if comma else "."]  # Emptied once a block turns out not to be tidy.

        def parse(offset: int, block: Block) -> dict[str, Any]:
            with suppress(pa.ArrowInvalid, cells.NotANumberError, UnicodeDecodeError):
                for decimal_point in point[:]:
                    return self._converted(self._arrow(block, found, decimal_point), found)
            point.clear()
            return self._parse(offset, block, found, gaze)

        parts = list(in_order(lambda each: parse(*each), self._blocks(notes)))
        if not parts:
            raise GazelabError(f"{self.where} has a header but no rows. Export it again.")
        if any(SAID in part for part in parts):
            for part in (part for part in parts if SAID not in part):
                rows = len(part[next(name for name in positions if name in part)])
                none = pa.nulls(rows, cells.arrow_type("label"))
                part |= cells.convert(SAID, none, "label", "")
        names = list(parts[0])
        joined = in_order(cells.join, ([part.pop(name) for part in parts] for name in names))
        columns = dict(zip(names, joined, strict=True))
        for name, (at, kind) in found.items():
            if kind in cells.NUMBERS and cells.has_grouped_digits(columns[name]):
                raise GazelabError(
                    f"{self.where}, column {self.header[at]}: numbers from 1000 up seem to have a "
                    "thousands separator, as in 1,234 or 1.234. Save them without one."
                )
        return pd.DataFrame(columns, copy=False)

    def _blocks(self, notes: list[str]) -> Iterator[tuple[int, Block]]:
        """The rows in blocks of whole lines, each with the byte at which it begins."""
        with open_source(self.source) as file:
            offset = file.seek(self.start)
            while size := file.readinto(block := bytearray(_BLOCK_BYTES)):
                if size == _BLOCK_BYTES:
                    del block[self._last_line_end(block) :]
                else:
                    rest = self._trimmed(block[:size], notes)
                    yield from [(offset, rest)] if rest else []
                    return
                yield offset, block
                offset = file.seek(offset + len(block))

    def _trimmed(self, block: Block, notes: list[str]) -> Block:
        """The last block, without a torn line or a spreadsheet's totals at its end."""
        filled = block.rstrip()
        start = max(filled.rfind(b"\n"), filled.rfind(b"\r")) + 1
        last = split_line(block[start:].decode(errors="replace").rstrip("\r\n"), self.delimiter)
        if not filled:
            return block
        if last and squash(last[0]) in TOTALS:
            notes.append(f"The last line, {last[0]}, is left out.")
        elif len(last) < len(self.header) and not re.search(rb"[\r\n]", block[start:]):
            notes.append("The last line is cut short, and is left out.")
        else:
            return block
        return block[:start]

    def _last_line_end(self, block: Block) -> int:
        end = len(block)
        while (end := max(at := block.rfind(b"\n", 0, end), block.rfind(b"\r", at + 1, end))) >= 0:
            if self.delimiter == "\t" or block.count(b'"', 0, end) % 2 == 0:
                return end + 1
            if len(block) - end > MAX_LINE_BYTES // 16:
                break
        raise GazelabError(
            f"{self.where} has an unclosed quote, or a line of more than {_BLOCK_BYTES:,} bytes. "
            "Export it again."
        )

    def _parse(
        self, offset: int, block: Block, wanted: _Found, gaze: Sequence[int]
    ) -> dict[str, Any]:
        """As text first, so that whatever is odd in it can be mended or named."""
        even = block
        try:
            table = self._arrow(even, wanted)
        except pa.ArrowInvalid:
            try:
                table = self._arrow(even := self._evened(offset, block, gaze), wanted)
            except (pa.ArrowInvalid, csv.Error) as error:
                problem = f"cannot be read ({error}). Export it again."
                if "UTF8" in str(error):
                    problem = "is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8) or XLSX."
                raise GazelabError(f"{self.where} {problem}") from error
        try:
            try:
                return self._converted(table, wanted)
            except cells.NotANumberError:  # Only now, so that files without messages pay nothing.
                if not gaze:
                    raise
                places = [wanted["time"][0] if "time" in wanted else gaze[0], *gaze]
                time, *positions = (table[str(at)].combine_chunks() for at in places)
                found = cells.are_messages(time, positions, [self.header[at] for at in places])
                every = {str(at): (at, "remark") for at in range(len(self.header))}
                whole = self._arrow(even, cast(_Found, every))
                table, said = worded_rows.emptied(table, whole, found, wanted)
                columns = self._converted(table, wanted) | cells.convert(SAID, said, "label", "")
                xs = (values for name, values in columns.items() if name.endswith("_x"))
                if offset == self.start and all(pd.isna(values).all() for values in xs):
                    raise  # The words are not among the gaze, but all that there is.
                return columns
        except cells.NotANumberError as error:
            lines, at = block.decode(errors="replace").splitlines(), error.at
            rows = (split_line(line, self.delimiter)[at : at + 1] for line in lines)
            row = next((n for n, cell in enumerate(rows) if cell == [error.text.strip()]), 0)
            raise GazelabError(
                f"{self.where}, line {self._line_at(offset) + row}, column {self.header[at]}: "
                f"found {error.text!r:.40}, which is not a number. Correct it, or leave the "
                "cell empty if the value was lost. Numbers take no unit or thousands separator."
            ) from None

    def _converted(self, table: pa.Table, wanted: _Found) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for name, (at, kind) in wanted.items():
            try:
                column = table.column(str(at))
                column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
                columns |= cells.convert(name, column, kind, self.header[at])
            except cells.NotANumberError as error:
                raise cells.NotANumberError(error.text, at) from None
        return columns

    def _arrow(self, block: Block, wanted: _Found, decimal_point: str = "") -> pa.Table:
        """Given the decimal point, Arrow reads the numbers itself, and fails on any odd one."""
        tidy = bool(decimal_point)
        types = {str(at): cells.arrow_type(kind, tidy=tidy) for at, kind in wanted.values()}
        layout = arrow_csv.ParseOptions(
            delimiter=self.delimiter, quote_char=self._quotes(block) and '"'
        )
        names = [str(at) for at in range(len(self.header))]
        parse = partial(parse_block, block, names, types, layout)
        if tidy:
            return parse(null_values=["", *cells.ABSENT], decimal_point=decimal_point)
        return parse(null_values=[""], strings_can_be_null=True)

    def _quotes(self, block: Block) -> bool:
        """Whether quotes enclose cells. Tobii leaves a quote that was typed as a key unescaped."""
        if self.delimiter != "\t" or b'"' not in block:
            return True
        return block.count(b'"') % 2 == 0 and not re.search(rb'\t"[\t\r\n]', block)

    def _evened(self, offset: int, block: Block, gaze: Sequence[int]) -> bytes:
        """The block without comments, and with the empty cells at each row's end made up."""
        width, even = len(self.header), io.StringIO()
        dialect: dict[str, Any] = {"delimiter": self.delimiter}
        if not self._quotes(block):
            dialect |= {"quoting": csv.QUOTE_NONE, "quotechar": None}
        text = io.StringIO(block.decode(errors="surrogateescape"), newline="")
        reader = csv.reader(text, skipinitialspace=True, **dialect)
        writer = csv.writer(even, **dialect)
        for row in reader:
            if row and row[0].startswith("#") and len(row) != width:
                continue
            if len(row) > width and any(map(str.strip, row)) and not _is_message(row, gaze):
                raise GazelabError(
                    f"{self.where}, line {self._line_at(offset) + reader.line_num - 1} has "
                    f"{len(row)} cells, and the header {width}. Put quotes around cells that hold "
                    f"the separator {self.delimiter!r}, or save the table with tabs."
                )
            if any(row[width:]):
                row[width - 1] = self.delimiter.join(row[width - 1 :])
            writer.writerow((row + [""] * width)[:width])
        return even.getvalue().encode(errors="surrogateescape")

    def _line_at(self, offset: int) -> int:
        with open_source(self.source) as file:
            sizes = (min(_BLOCK_BYTES, offset - at) for at in range(0, offset, _BLOCK_BYTES))
            return 1 + sum(max(b.count(b"\n"), b.count(b"\r")) for b in map(file.read, sizes))


def _is_message(row: Sequence[str], gaze: Sequence[int]) -> bool:
    """Whether a row with too many cells is a message whose text holds the separator."""
    texts = [row[at] for at in gaze]
    worded = any(text[:1].isalpha() and not cells.is_lost(text) for text in texts)
    tagged = any(re.fullmatch(cells.MESSAGE_TAG, text.lower()) for text in row[:3] if gaze)
    return tagged or (worded and all(cells.number(text) is None for text in texts))
