"""A table that is worded once, for the page and for LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Cell(NamedTuple):
    text: str
    below: str = ""
    """In smaller print, such as a spread or an interval."""


@dataclass(frozen=True)
class TextTable:
    title: str
    headings: Sequence[str]
    """Those of numbers start with "#"."""
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()

    @property
    def word_headings(self) -> list[str]:
        return [heading for heading in self.headings if not heading.startswith("#")]


def text_table(
    title: str, rows: Sequence[dict[str, Cell | str]], notes: Sequence[str] = ()
) -> TextTable:
    """From each row's cells by heading. A heading that only some rows have is empty in the rest."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    cells = ((row.get(heading, "") for heading in headings) for row in rows)
    return TextTable(
        title,
        headings,
        [[Cell(each) if isinstance(each, str) else each for each in row] for row in cells],
        list(filter(None, notes)),
    )
