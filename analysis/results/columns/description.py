"""How a table and its columns are described."""

from collections.abc import Mapping
from typing import NamedTuple

from frozendict import frozendict

TEXT, YES_OR_NO, COUNT, ORDINAL = "text", "true or false", "count", "number from 1"
SECONDS, DEGREES, PERCENT, SHARE = "seconds", "degrees", "percent", "share"
SCENE_PX, SCREEN_PX, PROBABILITY = "scene pixels", "screen pixels", "probability"
NO_UNIT = "no unit"


class Column(NamedTuple):
    unit: str
    meaning: str


Columns = Mapping[str, Column]
"""By name. A part in angle brackets, like `answer_<question>`, is a name of the user's."""
GAZE = Column(TEXT, "It says where the gaze came from: `human`, `simulated` or `mouse`.")


class Table(NamedTuple):
    row: str
    """What it has a row for."""
    own: Columns
    note: str = ""
    borrowed: Columns = frozendict()
    """Columns that another table describes, as the note says."""

    @property
    def columns(self) -> Columns:
        return {**self.borrowed, **self.own, "gaze": GAZE}


def some(columns: Columns, *names: str) -> Columns:
    return {name: columns[name] for name in names}
