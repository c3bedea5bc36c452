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
from gazelab.protocols.schema.protocol import Cell
from gazelab.session.event_fields import is_sound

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
    calibration_concerns: tuple[str, ...] = ()
    """What was wrong with the calibration in force, if the operator accepted a poor one."""
    stated_rate_hz: float | None = None
    """The rate that the tracker last reported in this sitting."""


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
        if not is_sound(event):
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

    - `sitting_started` and `rate_changed`: the rate
    - `calibration_accepted`: `eyes`, `accuracy_deg`, and `reason` if it was poor
    - `onset`: `trial` (from 1), `task`, `scene`, `modality`, `rect` and optionally `drift_deg`
    - `offset`: `trial` and optionally `interrupted`, `frames`, `late_frames`
    - `response`: `trial`, `count`
    """
    trials: dict[int, Trial] = {}
    calibration: Event = {}
    attempt: Event = {}
    rates_hz: dict[int, float | None] = {}
    for event in events:
        match event["event"]:
            case "sitting_started":
                rates_hz[event["run"]] = event.get("device", {}).get("rate_hz")
            case "rate_changed":
                rates_hz[event["run"]] = event["rate_hz"]
            case "calibration_attempt":
                attempt = event
            case "calibration_accepted":
                calibration = {**event, "concerns": _concerns(event, attempt)}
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
                    calibration_concerns=calibration.get("concerns", ()),
                    stated_rate_hz=rates_hz.get(event["run"]),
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


def _concerns(accepted: Event, attempt: Event) -> tuple[str, ...]:
    """Only a poor calibration is accepted with a reason, and only the latest attempt can be."""
    if accepted.get("reason") is None:
        return tuple(accepted.get("concerns", ()))
    # An attempt's own concerns are about both eyes, whichever were chosen.
    unused = tuple(f"{eye} eye" for eye in {"left", "right"} - {*(accepted.get("eyes") or ())})
    listed = accepted.get("concerns", attempt.get("concerns", ()))
    return tuple(each for each in listed if not each.startswith(unused)) or ("past the limits",)
