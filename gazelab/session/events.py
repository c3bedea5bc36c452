"""`events.jsonl`: what was shown and answered, one JSON object to a line.

Every event has `run`, `time_us` and `event`. `time_us` is on the clock of the gaze file's
`system_time_us`. That clock can restart when a session is resumed, so `run` counts the sittings
and times compare only within one.
"""

import json
from codecs import BOM_UTF8
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from gazelab.errors import GazelabError
from gazelab.session.event_fields import is_sound

EVENTS_FILE = "events.jsonl"
Event = Mapping[str, Any]


def event_line(run: int, time_us: int, event: str, **fields: Any) -> str:
    """An event as a line of the file. What is unknown is None: JSON has no NaN."""
    record = {"run": run, "time_us": time_us, "event": event, **fields}
    return json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n"


def read_events(folder: Path, kind: str = "") -> list[Event]:
    """Every whole line, or only those of one kind, but for a last one that a crash tore.

    A power cut can also leave zero bytes, with its sitting's last moments after them. Those are
    left out too, since they may speak of an onset that was lost.
    """
    path = folder / EVENTS_FILE
    events: list[Event] = []
    content, hole, named = path.read_bytes().removeprefix(BOM_UTF8), 0, kind.encode()
    for number, line in enumerate(content.split(b"\n")[:-1], 1):
        if b"\0" in line and events:
            hole = hole or number
        if not line.strip() or named not in line or (hole and b"\0" in line):
            continue
        try:
            event = from_json(line)
        except ValueError:
            event = None
        if not is_sound(event):
            raise _damaged(path, number)
        if hole and event["run"] == events[-1]["run"]:
            if event["event"] == "sitting_ended":  # So it was no power cut.
                raise _damaged(path, hole)
            continue
        hole = 0
        events.append(event)
    return [event for event in events if event["event"] == kind] if kind else events


def _damaged(path: Path, line: int) -> GazelabError:
    return GazelabError(f"{path}, line {line} is damaged. Restore the file from a copy.")
