"""The rows of a table that have a time or a frame, gathered into a track for each thing."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from gazelab.analysis.annotations.annotation import Annotation
from gazelab.analysis.annotations.row_shapes import EDGES, RowReader, tags_in
from gazelab.analysis.annotations.tracks import ALWAYS, Track, Unit
from gazelab.analysis.readers.tables.cells import number
from gazelab.errors import GazelabError
from gazelab.geometry import Floats
from gazelab.stimuli.areas import plain_name
from gazelab.stimuli.areas.keyframes import Span, Spans

TIME_COLUMNS = {
    "time_s": ("time_s", "time_sec", "time_seconds", "seconds", "timestamp_s", "t_s", "clip_s"),
    "time_ms": ("time_ms", "time_msec", "milliseconds", "timestamp_ms", "t_ms", "ms"),
    "frame": tuple(f"frame{end}" for end in ("", "_id", "_number", "_no", "_nr", "_index", "_idx")),
    "time": ("time", "timestamp", "t"),
}
"""In the order in which they are preferred."""
TRACK_COLUMNS = {
    "track": ("track_id", "track", "tracker_id", "object_id", "obj_id", "id"),
    "visible": ("visible_s",),
}
_NUMBER = r"\d+(?:[.,]\d+)?|\.\d+"
_SPAN = re.compile(rf"[\[(]*\s*({_NUMBER})(?:\s*[-–]\s*|,\s+|\s+to\s+|\s+)({_NUMBER})\s*[\])]*")


def time_role(rows: pd.DataFrame) -> str | None:
    """Which of the `TIME_COLUMNS` gives the times."""
    filled = (role for role in TIME_COLUMNS if role in rows and has_time(rows, role).any())
    return next(filled, None)


def has_time(rows: pd.DataFrame, role: str) -> "pd.Series[bool]":
    return rows[role].notna() & (rows[role] != "")


def with_times(where: str, rows: pd.DataFrame, role: str) -> tuple[pd.DataFrame, Unit]:
    """With a column `at` of seconds or frames, which is NaN in rows without a time."""
    if role == "time":
        raise GazelabError(
            f"{where}: its column of times does not say their unit. Call it time_s or time_ms."
        )
    if role == "frame":
        texts = rows[role].astype(str)
        if len(odd := texts[~texts.str.fullmatch(r"(\d{1,9}([.,]0{1,2})?)?")]):
            raise GazelabError(f"{where}: {odd.iloc[0]!r:.40} is not the number of a frame.")
        times = texts.map({text: number(text) for text in texts.unique()}).astype(float)
    else:
        times = (rows[role] / (1000 if role == "time_ms" else 1)).round(6)
    if (times < 0).any():
        raise GazelabError(
            f"{where}: it has a time of {times.min():g} s. Count from the clip's first frame."
        )
    return rows.assign(at=times), "frames" if role == "frame" else "s"


def names_are_kinds(rows: pd.DataFrame) -> bool:
    """Some tracking tools call a thing's class its `name`, beside the class's number."""
    tracked = rows[(rows["track"] != "") & (rows["name"] != "")]
    if tracked.empty or not tracked["label"].astype(str).str.fullmatch(r"[\d.]*").all():
        return False
    shared = tracked.groupby(["scene", "name"], observed=True)["track"].nunique().gt(1).any()
    return bool(shared or (tracked["label"] != "").all())


def track_annotations(
    where: str, rows: pd.DataFrame, unit: Unit, reader: RowReader
) -> Iterator[Annotation]:
    """Each of these rows has a time `at`."""
    rows = _identified(where, rows).sort_values("at", kind="stable")
    with_id = rows[rows["name"] == ""].drop_duplicates(["thing", "at"])
    steps = with_id.groupby("thing")["at"].diff().dropna()
    if len(with_id) > 2 and steps.empty and with_id["at"].nunique() > 1:
        raise _untracked(where, "no id is in more than one frame")
    tool_step = float(steps.median()) if len(steps) else None
    for _, own in rows.groupby("thing"):
        name, label = own["name"].iloc[0], own["label"].mode().iloc[0]
        number = "" if name else own["track"].iloc[0]
        place = f"{where}, {name or f'track {number}':.60}"
        like, times, numbers = _shapes_by_time(place, own, unit, reader)
        spans_s = visible_spans(place, own["visible"].unique())
        track = Track(like, times, unit, numbers, spans_s, None if name else tool_step)
        confidence = own["confidence"].dropna() if "confidence" in own else ()
        yield Annotation(
            place,
            (),
            label,
            name,
            tags_in(",".join(own["tags"].unique())),
            float(np.median(confidence)) if len(confidence) else None,
            typed=True,
            track=track,
            number=number,
        )


def _identified(where: str, rows: pd.DataFrame) -> pd.DataFrame:
    """With a number `thing`, which rows of one name share, or else those of one track id."""
    rows = rows.astype(dict.fromkeys(("name", "label", "track", "tags", "visible"), object))
    ids = {text: re.sub(r"[.,]0+$", "", text) for text in rows["track"].unique()}
    rows["track"] = rows["track"].map(ids).mask(lambda track: track == "-1", "")
    nameless = (rows["name"] == "") & (rows["track"] == "")
    if (nameless & (rows["left"].notna() | (rows["points"] != ""))).any():
        raise _untracked(where, "a row with a time has neither a name nor a track id")
    rows = rows[~nameless]
    plain = rows["name"].map({name: plain_name(name) for name in rows["name"].unique()})
    keys = [plain, rows["track"].where(plain == "", "")]
    # A tool may change its mind on what a thing is, or else count each class by itself.
    if rows[plain == ""].groupby(["track", "at"])["label"].nunique().gt(1).any():
        keys.append(rows["label"].where(plain == "", ""))
    return rows.assign(thing=rows.groupby(keys, sort=False).ngroup())


def _untracked(where: str, found: str) -> GazelabError:
    return GazelabError(
        f"{where}: {found}, so nothing says which boxes are one thing. Give a column area or "
        "track_id, as a tracking tool does but a detector does not, and delete rows without one."
    )


def _shapes_by_time(
    where: str, rows: pd.DataFrame, unit: Unit, reader: RowReader
) -> tuple[list[Any], Floats, Floats]:
    def when(time: float) -> str:
        return f"in frame {time:.0f}" if unit == "frames" else f"at {time:g} s"

    left, top, right, bottom = rows[EDGES].to_numpy().T
    # Some tools give a thing that they have lost a box of no size.
    absent = (rows["points"] == "").to_numpy() & (
        np.isnan(left) | ((left == right) & (top == bottom))
    )
    by_time: dict[float, dict[tuple[str, tuple[float, ...]], Any]] = {t: {} for t in rows["at"]}
    for row in rows[~absent].to_dict("records"):
        by_time[row["at"]][reader.numbers(f"{where} {when(row['at'])}", row)] = row
    if not (present := [time for time, shapes in by_time.items() if shapes]):
        raise GazelabError(f"{where}: none of its rows has a shape. Complete or delete them.")
    forms = {t: [(kind, len(numbers)) for kind, numbers in by_time[t]] for t in present}
    if odd := [time for time in present if forms[time] != forms[present[0]]]:
        first, other = (
            " and ".join(
                f"a polygon of {count // 2} corners" if kind == "polygon" else f"one {kind}"
                for kind, count in forms[time]
            )
            for time in (present[0], odd[0])
        )
        raise GazelabError(
            f"{where}: it is {first} {when(present[0])}, but {other} {when(odd[0])}. Give it the "
            "same shapes with as many corners at every time, and two things two names or ids."
        )
    like = [shape for row in by_time[present[0]].values() for shape in reader.shapes(where, row)]
    nothing = [np.nan] * sum(count for _, count in forms[present[0]])
    numbers = [[n for _, own in shapes for n in own] or nothing for shapes in by_time.values()]
    return like, np.array(list(by_time)), np.array(numbers)


def visible_spans(where: str, cells: Any) -> tuple[Span, ...] | None:
    """What the cells of an area's rows in the column `visible_s` say, if anything.

    >>> visible_spans("", ["0 1,5; 2-3", ""]), visible_spans("", ["Always"])
    (((0.0, 1.5), (2.0, 3.0)), ())
    """
    parts = dict.fromkeys(p.strip().lower() for cell in cells for p in cell.split(";") if p.strip())
    if not parts or list(parts) == ["always"]:
        return ALWAYS if parts else None
    spans_s = set()
    for part in parts:
        if not (found := _SPAN.fullmatch(part)):
            raise GazelabError(
                f"{where}: {part!r:.60} is not a span of time. In the column visible_s, give "
                "seconds from and to, as in 0 1.5; 2 3 or else the word always."
            )
        spans_s.add(tuple(map(number, found.groups())))
    try:
        return TypeAdapter(Spans).validate_python(sorted(spans_s))
    except ValidationError as error:
        raise GazelabError(f"{where}, visible_s: {error.errors()[0]['ctx']['error']}") from error
