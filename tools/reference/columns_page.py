"""The page that lists every column of the result tables."""

from gazelab.analysis.results.columns import TABLES
from gazelab.analysis.results.columns.description import GAZE
from tools.reference.markdown import link, page, table

_INTRODUCTION = f"""\
# Result columns

This page lists every column of every table that gazelab writes to `results/`.
[Files](files.md#results) explains how the tables fit together.

An empty cell means that there is no value, which is not the same as 0. A share runs from 0 to 1,
and a percentage from 0 to 100. [Scene pixels and screen pixels](files.md#coordinates-and-time)
count from the top left. A part of a name in angle brackets, such as `<question>`, stands for a
name of your own. An interval has the level that `analysis.statistics.confidence` sets, unless
its column says otherwise.

Every table ends with the column `gaze`. {GAZE.meaning}"""


def columns_page() -> str:
    contents = ((link(f"`{n}.csv`", f"{n}.csv"), each.row) for n, each in TABLES.items())
    parts = [_INTRODUCTION, table(("Table", "Has a row for each"), contents)]
    for name, each in TABLES.items():
        parts += [f"## `{name}.csv`", f"It has a row for each {each.row}. {each.note}".strip()]
        rows = ((f"`{column}`", *about) for column, about in each.own.items())
        parts.append(table(("Column", "Unit", "Meaning"), rows))
    return page(parts)
