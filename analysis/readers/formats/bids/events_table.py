"""A BIDS recording's trials, from its `events.tsv`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, get_args

from frozendict import frozendict

from gazelab.analysis.readers.assembly.trial_times import rect_of
from gazelab.analysis.readers.formats.bids.sidecars import inherited, rows_in, says_yes, sidecar_of
from gazelab.analysis.readers.recording import MEDIA_SUFFIXES, SCREEN, Media, span_us
from gazelab.analysis.readers.rows import RECT_LABELS
from gazelab.analysis.readers.tables.cells import number
from gazelab.errors import GazelabError
from gazelab.files import inside
from gazelab.protocols.schema.values import spelling
from gazelab.session.trials import (
    Person,
    Playback,
    Presentation,
    Response,
    ResponseKind,
    StepOnset,
    Trial,
)

EXCLUDED = "Excluded in the BIDS dataset"
"""In place of a reason, which is free text and so is not exported."""
VARIABLE = "variable_"
"""What the column of a trial's variable begins with. Its `LongName` is the variable's name."""
_STEP = re.compile(r"(\w+):(-?\d+\.\d{6})\b")


def read_events(
    root: Path, name: Path, zero_us: int
) -> tuple[tuple[Trial[Media], ...], tuple[tuple[int, int], ...]]:
    """The trials and the markers. Without our `event_type`, each row with an image is a trial."""
    task = next((part[5:] for part in name.name.split("_") if part.startswith("task-")), "")
    sidecar = sidecar_of(root, name, "events")
    variables = {"task": "task"} | {
        about.get("LongName", column): spelling(column)
        for column, about in sidecar.items()
        if column.startswith(VARIABLE)
    }
    trials, markers = [], []
    for path in inherited(root, name, "events.tsv")[-1:]:
        by_trial: dict[object, list[_Event]] = defaultdict(list)
        for at, cells in enumerate(rows_in(path, "onset")):
            row = {"task": task} | {key: _unguarded(cell) for key, cell in cells.items()}
            if "GazeSource" not in sidecar or "event_type" not in row:
                if "stim_file" in row:
                    by_trial[at].append(_Event.of(row, "presentation", path, zero_us))
            elif (event := _Event.of(row, row["event_type"], path, zero_us)).kind == "marker":
                markers.append((event.time_us, int(row["marker"])))
            else:
                by_trial[row["trial"]].append(event)
        trials += [_trial(root, path, events, variables) for events in by_trial.values()]
    return tuple(sorted(trials, key=lambda trial: trial.onset_us)), tuple(markers)


class _Event(NamedTuple):
    kind: str
    time_us: int
    row: dict[str, Any]

    @classmethod
    def of(cls, row: dict[str, Any], kind: str, path: Path, zero_us: int) -> "_Event":
        onset_s, duration_s = number(row.get("onset")), number(row.get("duration"))
        if onset_s is None or (kind == "presentation" and (duration_s is None or duration_s < 0)):
            what = row.get("stim_file", f"a {kind}")
            raise GazelabError(f"{path}: {what} has no onset or no duration.")
        return cls(kind, zero_us + round(onset_s * 1e6), row)


def _unguarded(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def _trial(
    root: Path, path: Path, events: Sequence[_Event], variables: Mapping[str, str]
) -> Trial[Media]:
    def of(kind: str) -> list[_Event]:
        return [event for event in events if event.kind == kind]

    if not (shown := tuple(_presentation(root, event) for event in of("presentation"))):
        raise GazelabError(
            f"{path}: trial {events[0].row['trial']} has no row of the event_type presentation. "
            "Put it back, or delete the trial's other rows."
        )
    _, onset_us, row = of("presentation")[0]
    steps = [StepOnset(own["kind"], at_us, own.get("name", "")) for _, at_us, own in of("step")]
    for kind, after_s in _STEP.findall(row.get("steps", "")):
        steps.append(StepOnset(kind, onset_us + round(float(after_s) * 1e6)))
    return Trial(
        shown,
        frozendict({key: row[column] for key, column in variables.items() if row.get(column)}),
        (*map(_response, of("response")), *_count(row, shown[0])),
        eyes=tuple(row.get("eyes", "").split()) or None,
        accuracy_deg=number(row.get("accuracy")),
        calibration_concerns=tuple(filter(None, row.get("calibration_concerns", "").split("; "))),
        practice="event_type" in row and says_yes(row, "practice"),
        steps=tuple(steps),
        excluded=EXCLUDED if says_yes(row, "excluded") else None,
    )


def _presentation(root: Path, event: _Event) -> Presentation[Media]:
    _, onset_us, row = event
    media = replace(SCREEN, rect=rect_of([row.get(f"image_{edge}") for edge in RECT_LABELS]))
    if row.get("scene") != SCREEN.scene:
        file = inside(root / "stimuli", name := row["stim_file"])
        is_image = file.is_file() and file.name.lower().endswith(MEDIA_SUFFIXES)
        image = row.get("scene"), row.get("modality")
        media = Media(name, media.rect, *image, file if is_image else None)
    counts = (_whole(row, f"clip_{name}") or 0 for name in ("frames", "dropped", "delayed"))
    return Presentation(
        media,
        onset_us,
        offset_us=onset_us + round((number(row["duration"]) or 0) * 1e6),
        interrupted=says_yes(row, "interrupted"),
        drift_deg=number(row.get("drift")),
        frames=_whole(row, "frames_shown"),
        late_frames=_whole(row, "frames_late"),
        name=row.get("name", "") if row.get("event_type") == "presentation" else "",
        longest_s=number(row.get("longest_duration")),
        playback=Playback(*counts) if "clip_frames" in row else None,
    )


def _response(event: _Event) -> Response:
    _, time_us, row = event
    if (kind := row["kind"]) not in get_args(ResponseKind):
        raise ValueError(f"a response is of the kind {kind}")
    value, rt_s = row.get("response"), number(row.get("response_time"))
    x_px, y_px = number(row.get("click_x_px")), number(row.get("click_y_px"))
    return Response(
        kind,
        _as_number(value) if value and kind in ("count", "rating") else value,
        time_us,
        _person(row.get("response_by")),
        row.get("name", ""),
        None if rt_s is None else round(rt_s * 1e6),
        bool(number(row["correct"]) or says_yes(row, "correct")) if "correct" in row else None,
        None if x_px is None or y_px is None else (x_px, y_px),
    )


def _as_number(cell: str) -> Any:
    """What is no whole number is kept, so that the import can refuse it."""
    value = number(cell)
    return cell if value is None else int(value) if value.is_integer() else value


def _person(cell: str | None) -> Person:
    return "participant" if cell == "participant" else "operator"


def _whole(row: dict[str, Any], column: str) -> int | None:
    value = number(row.get(column))
    return int(value) if value is not None and 0 <= value <= 1e9 else None


def _count(row: dict[str, Any], shown: Presentation[Media]) -> tuple[Response, ...]:
    """`count_by` alone says that none was given. A count without a time came at the offset."""
    count, after_s = number(row.get("count")), number(row.get("count_time"))
    if count is None and "count_by" not in row:
        return ()
    onset_us, offset_us = span_us(shown)
    time_us = offset_us if after_s is None else onset_us + round(after_s * 1e6)
    value = None if count is None else _as_number(row["count"])
    return (Response("count", value, time_us, _person(row.get("count_by"))),)
