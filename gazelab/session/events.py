"""`events.jsonl`: what was shown and answered, one JSON object to a line.

Every event has `run`, `time_us` and `event`. `time_us` is on the clock of the gaze file's
`system_time_us`. That clock can restart when a session is resumed, so `run` counts the sittings
and times compare only within one.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gazelab.errors import GazelabError
from gazelab.geometry import Rect
from gazelab.protocols.protocol import Cell

EVENTS_FILE = "events.jsonl"
Event = Mapping[str, Any]


@dataclass(frozen=True)
class Trial:
    """One image as it was really shown. Without an offset, the program died during it."""

    number: int
    run: int
    cell: Cell
    rect: Rect
    onset_us: int
    offset_us: int | None = None
    interrupted: bool = True
    eyes: tuple[str, ...] | None = None
    """The eyes to analyse, if the operator went on with only one."""
    accuracy_deg: float | None = None
    """Of the calibration in force."""
    drift_deg: float | None = None
    frames: int | None = None
    late_frames: int | None = None
    response: int | None = None


def event_line(run: int, time_us: int, event: str, **fields: Any) -> str:
    """An event as a line of the file. What is unknown is None: JSON has no NaN."""
    record = {"run": run, "time_us": time_us, "event": event, **fields}
    return json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n"


def read_events(folder: Path) -> list[Event]:
    """Every whole line, but for a last one that a crash tore.

    A power cut can also leave zero bytes, with its sitting's last moments after them. Those are
    left out too, since they may speak of an onset that was lost.
    """
    path = folder / EVENTS_FILE
    events: list[Event] = []
    hole = 0
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1], 1):
        if b"\0" in line and events:
            hole = hole or number
        if not line.strip() or (hole and b"\0" in line):
            continue
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            event = None
        if not isinstance(event, dict) or not {"run", "time_us", "event"} <= event.keys():
            raise _damaged(path, number)
        if hole and event["run"] == events[-1]["run"]:
            if event["event"] == "sitting_ended":  # So it was no power cut.
                raise _damaged(path, hole)
            continue
        hole = 0
        events.append(event)
    return events


def _damaged(path: Path, line: int) -> GazelabError:
    return GazelabError(f"{path}, line {line} is damaged. Restore the file from a copy.")


def trials_of(events: Iterable[Event]) -> list[Trial]:
    """The trials that began, from these events:

    - `calibration_accepted`: `eyes`, `accuracy_deg`
    - `onset`: `trial` (from 1), `task`, `scene`, `modality`, `rect` and optionally `drift_deg`
    - `offset`: `trial` and optionally `interrupted`, `frames`, `late_frames`
    - `response`: `trial`, `count`
    """
    trials: dict[int, Trial] = {}
    calibration: Event = {}
    for event in events:
        match event["event"]:
            case "calibration_accepted":
                calibration = event
            case "onset":
                trials[event["trial"]] = Trial(
                    number=event["trial"],
                    run=event["run"],
                    cell=Cell(event["scene"], event["modality"], event["task"]),
                    rect=Rect(**event["rect"]),
                    onset_us=event["time_us"],
                    eyes=tuple(calibration.get("eyes") or ()) or None,
                    accuracy_deg=calibration.get("accuracy_deg"),
                    drift_deg=event.get("drift_deg"),
                )
            case "offset":
                trials[event["trial"]] = replace(
                    trials[event["trial"]],
                    offset_us=event["time_us"],
                    interrupted=event.get("interrupted", False),
                    frames=event.get("frames"),
                    late_frames=event.get("late_frames"),
                )
            case "response":
                trials[event["trial"]] = replace(trials[event["trial"]], response=event["count"])
    return list(trials.values())
