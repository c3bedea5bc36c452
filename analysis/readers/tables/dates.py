"""Times that are written as dates or as times of day."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.types import union_categoricals
from pyarrow import compute

from gazelab.analysis.readers.rows import recording_codes
from gazelab.analysis.readers.tables.cells import Wanted, is_lost
from gazelab.analysis.readers.tables.table import Table
from gazelab.errors import GazelabError
from gazelab.geometry import Floats

_DAY_US = 86_400e6
_STAMP = (
    r"(?i)^(?:(?P<date>.*?\w)[ ,T_]+)?(?P<hours>[0-2]?\d):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-6]\d(?:[.,]\d+)?)(?::(?P<milliseconds>\d{1,3}))?)?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|(?P<zone_hours>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?$"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_REMEDY = "Write it as in 2026-03-01 14:05:09.250, or as a number."


def as_text(table: Table, wanted: Wanted) -> dict[str, int]:
    """The columns of times that hold no numbers. `wanted` is changed to read them as text."""
    places = {name: wanted[name][0] for name in ("time", "end") if name in wanted}
    dated: dict[str, int] = {
        name: at
        for name, at in places.items()
        if at is not None and any(re.fullmatch(_STAMP, text[:99]) for text in table.first_cells(at))
    }
    wanted |= {name: (at, "label") for name, at in dated.items()}
    return dated


def converted(rows: pd.DataFrame, dated: Mapping[str, int], table: Table) -> pd.DataFrame:
    """The rows with those columns in microseconds, all on one clock."""
    if not dated:
        return rows
    cells = pd.Series(union_categoricals([rows[name] for name in dated]))
    cells = cells.mask(cells.isin([table.header[at] for at in dated.values()]))  # Of joined files.
    time_us = _microseconds(cells, np.tile(recording_codes(rows), len(dated)), table.where)
    return rows.assign(**dict(zip(dated, np.split(time_us, len(dated)), strict=True)))


def _microseconds(cells: "pd.Series[str]", people: NDArray[Any], where: str) -> Floats:
    """From 1970 for dates, and from the first midnight for times of day. Empty cells are NaN.

    `people` has a code for each row. Only times that share one need to be on one clock.
    """
    texts = cells.cat.categories.append(pd.Index([""]))
    codes = cells.cat.codes.to_numpy(np.int64) % len(texts)
    parts = compute.extract_regex(pa.array(texts.tolist(), pa.string()), _STAMP)
    unread = parts.is_null().to_numpy(zero_copy_only=False)
    for text in texts[unread & (np.bincount(codes, minlength=len(texts)) > 0)]:
        if not is_lost(text):
            raise GazelabError(f"{where}: found {text!r:.40} among the times. {_REMEDY}")
    fields = {
        f.name: part.fill_null("") for f, part in zip(parts.type, parts.flatten(), strict=True)
    }
    of_day_us = np.where(unread, np.nan, _of_day_us(fields))[codes]
    date_codes, dates = pd.factorize(fields["date"].to_numpy(zero_copy_only=False))
    date_codes, timed = date_codes[codes], np.isfinite(of_day_us)
    if not any(dates[np.unique(date_codes[timed])]):
        return _over_midnight(of_day_us, people)
    readings = [
        of_day_us + _DAY_US * np.array([_day(text, day_first) for text in dates])[date_codes]
        for day_first in (True, False)
    ]
    possible = [each for each in readings if np.isfinite(each[timed]).all()]
    if not possible:
        wrong = texts[codes[timed & np.isnan(readings[0])][0]]
        raise GazelabError(f"{where}: found {wrong!r:.40}, whose date cannot be read. {_REMEDY}")
    return _unambiguous(possible, people, [*filter(None, dates)], where)


def _of_day_us(fields: dict[str, pa.Array]) -> Floats:
    def number(name: str) -> Floats:
        text = compute.replace_substring_regex(fields[name], r"^\+?$|^\+", "0")
        values: Floats = compute.replace_substring(text, ",", ".").cast(pa.float64()).to_numpy()
        return values

    half = compute.utf8_lower(fields["half"]).to_numpy(zero_copy_only=False)
    hours = np.where(half == "", number("hours"), number("hours") % 12 + 12 * (half == "pm"))
    zone_minutes = 60 * number("zone_hours") + np.copysign(
        number("zone_minutes"), number("zone_hours")
    )
    seconds = 60 * (60 * hours + number("minutes") - zone_minutes) + number("seconds")
    of_day_us: Floats = np.round(1e6 * seconds + 1e3 * number("milliseconds"))
    return of_day_us


def _day(text: str, day_first: bool) -> float:
    """Days since 1970, or NaN if the text is no date in this order."""
    if elapsed := re.fullmatch(r"(\d{1,5}) days?", text):  # As pandas writes a duration.
        return int(elapsed[1])
    numbers = re.findall(r"\d+", text[:40])
    named = [str(n) for n, month in enumerate(_MONTHS, 1) if month in text.casefold()]
    if len(numbers) + len(named) != 3 or len(named) > 1:
        return np.nan
    if len(numbers[0]) == 4:
        year, month, day = numbers[:1] + named + numbers[1:]
    elif named:
        month, day, year = named + numbers
    elif day_first or "." in text:
        day, month, year = numbers
    else:
        month, day, year = numbers
    try:
        found = date(int(year) + 2000 * (len(year) == 2), int(month), int(day))
    except (ValueError, OverflowError):
        return np.nan
    return (found - date(1970, 1, 1)).days


def _unambiguous(
    readings: list[Floats], people: NDArray[Any], dates: list[str], where: str
) -> Floats:
    """The order of day and month matters only where one person's times have several dates."""
    if not (pd.Series(readings[0] - readings[-1]).groupby(people).nunique() > 1).any():
        return readings[0]
    for reading in readings:  # A recording that runs over midnight has no gap of a month.
        times = pd.Series(reading).groupby(people)
        if not (times.max() - times.min() > _DAY_US).any():
            return reading
    raise GazelabError(
        f"{where}: {dates[0]} and {dates[-1]} could begin with the day or with the month, which "
        "changes the time between them. Write the dates as in 2026-03-01."
    )


def _over_midnight(of_day_us: Floats, people: NDArray[Any]) -> Floats:
    """Each person's times begin after the longest stretch of the day that holds none."""
    for rows in pd.Series(of_day_us).groupby(people).indices.values():
        times = np.unique(of_day_us[rows][np.isfinite(of_day_us[rows])])
        if len(times) > 1 and np.diff(times).max() > times[0] + _DAY_US - times[-1]:
            of_day_us[rows] += _DAY_US * (of_day_us[rows] <= times[np.diff(times).argmax()])
    return of_day_us
