"""A table's title and header, and the columns that they name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from gazelab.analysis.readers.rows import VARIABLE
from gazelab.analysis.readers.tables import cells
from gazelab.analysis.readers.tables.lines import open_source, split_line
from gazelab.analysis.readers.tables.parsing import DelimitedText
from gazelab.errors import GazelabError, suggest
from gazelab.tabular.layout import squash


@dataclass(frozen=True)
class Table(DelimitedText):
    """A table whose header has been found, and whose rows have not been read."""

    def stated(self) -> dict[str, str]:
        """The title's lines of `Name: value`, by the letters and digits of their names."""
        pairs = (line.partition(":") for line in self.title)
        return {squash(key): value.strip(f' "{self.delimiter}') for key, _, value in pairs}

    def cell_pattern(self, at: int) -> str:
        """A pattern for the start of a line, up to the text of its cell in this column."""
        between = re.escape(self.delimiter)
        return rf'(?:[^{between}\n]*{between}){{{at}}}[ "]*'

    def apart(self, lines: str) -> tuple["Table", list[list[str]]]:
        """The table without the lines that begin with this pattern, and the cells of those."""
        with open_source(self.source) as file:
            head, text = file.read(self.start), file.read()
        taken: list[list[str]] = []

        def take(found: re.Match[bytes]) -> bytes:
            taken.append(split_line(found[0].decode(errors="replace").rstrip("\r"), self.delimiter))
            return b""  # The empty line keeps the numbers of the others.

        text = text if b"\n" in text else text.replace(b"\r", b"\n")
        pattern = re.compile(rf"^(?:{lines}).+".encode(), re.MULTILINE | re.IGNORECASE)
        text = pattern.sub(take, text)
        filled = islice(re.finditer(rb"[^\r\n]+", text), len(self.first_rows))
        first = (split_line(line[0].decode(errors="replace"), self.delimiter) for line in filled)
        return replace(self, source=head + text, first_rows=tuple(first)), taken

    def find(self, *names: str) -> int | None:
        """The first of these columns that the table has, in any spelling."""
        keys = [squash(name) for name in self.header]
        for key in map(squash, names):
            if keys.count(key) > 1:
                raise GazelabError(
                    f"{self.where} has two columns named {self.header[keys.index(key)]}. "
                    "Delete or rename one of them."
                )
            if key in keys:
                return keys.index(key)
        return None


def variable_columns(table: Table, names: Sequence[str], *, needed: bool) -> cells.Wanted:
    """The columns of these names and any called condition, as variables of the trials."""
    places = {name: table.find(name) for name in ("condition", *names)}
    for name in (name for name in names if needed and places[name] is None):
        raise GazelabError(f"{table.where} has no column {name}. {suggest(name, table.header)}")
    return {VARIABLE + table.header[at]: (at, "tag") for at in places.values() if at is not None}
