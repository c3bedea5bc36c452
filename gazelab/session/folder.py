"""One session's folder."""

import math
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gazelab.errors import GazelabError
from gazelab.files import draft_name, move, write_whole
from gazelab.protocols.load import load_protocol
from gazelab.protocols.schedule import planned_trials
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import NO_IMAGE, ImageId
from gazelab.protocols.trial_tables import Tables, as_stored, read_stored
from gazelab.session.events import EVENTS_FILE, Event, read_events
from gazelab.session.info import SessionInfo, read_info, write_info
from gazelab.session.trial_events import trials_of
from gazelab.session.trials import Presentation, Trial
from gazelab.store.locks import locked

PROTOCOL_FILE = "protocol.yaml"
TABLES_FILE = "trial_tables.json"


class _AsRun(NamedTuple):
    protocol: Protocol
    trials_by_group: dict[str, int]
    """Counted when first asked for."""


class EventSummary(NamedTuple):
    """What a session keeps of its events. All of them would take several times the room."""

    trials: list[Trial]
    counts: Counter[str]
    """By kind."""
    incidents: list[Event]
    """Those that bear on the session's quality, and that no trial tells of."""


_INCIDENTS = "closing_validation", "marker_fault", "rate_changed"
_protocols: dict[tuple[bytes, bytes], _AsRun] = {}


@dataclass(frozen=True)
class Session:
    """A session on disk. Its larger files are read when first asked for."""

    folder: Path
    info: SessionInfo

    @classmethod
    def open(cls, folder: Path) -> "Session":
        return cls(folder, read_info(folder))

    @cached_property
    def events(self) -> list[Event]:
        """With their angles as they are on the corrected screen, if it has been corrected."""
        return self._read_events()

    def _read_events(self) -> list[Event]:
        events, then = read_events(self.folder), self.info.recorded_screen
        return _scaled(events, then.px_per_deg / self.info.screen.px_per_deg) if then else events

    @cached_property
    def summary(self) -> EventSummary:
        """Of `events` if those were asked for, since a session that is being recorded grows."""
        events = self.events if "events" in vars(self) else self._read_events()
        try:
            trials = trials_of(events)
        except (KeyError, TypeError) as error:
            raise GazelabError(
                f"{self.folder / EVENTS_FILE} is incomplete ({error!r}). Restore it from a copy."
            ) from error
        incidents = [each for each in events if each["event"] in _INCIDENTS or "notice" in each]
        return EventSummary(trials, Counter(each["event"] for each in events), incidents)

    @cached_property
    def trials(self) -> list[Trial]:
        trials = self.summary.trials
        if not self.info.imported and self.protocol.tasks:
            unknown = {self.info.group} - {*self.protocol.groups}
            if unknown := unknown or {t.task for t in trials} - {*self.protocol.tasks}:
                raise GazelabError(
                    f"{self.folder}: its group or task {unknown.pop()!r} is not in the protocol "
                    "beside it. Restore the session from a copy."
                )
        why = self.info.excluded_trials
        return [replace(t, excluded=why[t.number]) if t.number in why else t for t in trials]

    def trial(self, number: int) -> Trial:
        for trial in self.trials:
            if trial.number == number:
                return trial
        known = [trial.number for trial in self.trials]
        others = f"Theirs run from {min(known)} to {max(known)}." if known else "They have none."
        raise GazelabError(f"Participant {self.info.participant} has no trial {number}. {others}")

    def end_us(self, trial: Trial, shown: Presentation, last_sample_us: float) -> int:
        """A presentation's offset. One that a crash cut short ends with its run's last sample."""
        if shown.offset_us is not None:
            return shown.offset_us
        task = self.protocol.tasks.get(trial.task)
        longest_s = shown.longest_s or (task and task.duration_s) or math.inf
        return round(max(shown.onset_us, min(shown.onset_us + longest_s * 1e6, last_sample_us)))

    @cached_property
    def main_trials(self) -> list[Trial]:
        """Those that count in the results: all but the practice."""
        return [trial for trial in self.trials if not trial.practice]

    @cached_property
    def presentations(self) -> list[tuple[Trial, Presentation]]:
        """Those of the main trials."""
        return [(trial, shown) for trial in self.main_trials for shown in trial.presentations]

    @cached_property
    def images_shown(self) -> list[ImageId]:
        """In practice too."""
        shown = (each.stimulus.image for trial in self.trials for each in trial.presentations)
        return [image for image in dict.fromkeys(shown) if image != NO_IMAGE]

    @property
    def protocol(self) -> Protocol:
        """The protocol as it was run, with its tables of trials."""
        return self._as_run.protocol

    @property
    def trials_planned(self) -> int:
        """How many the protocol has for this participant's group."""
        protocol, counts = self._as_run
        if (group := self.info.group) not in counts:
            counts[group] = sum(1 for _ in planned_trials(protocol, group))
        return counts[group]

    @cached_property
    def _as_run(self) -> _AsRun:
        path, tables = self.folder / PROTOCOL_FILE, self.folder / TABLES_FILE
        content = path.read_bytes(), tables.read_bytes() if tables.exists() else b""
        if content not in _protocols:  # A study's sessions mostly hold the same one.
            protocol = load_protocol(path, tables=read_stored(tables) if content[1] else {})
            _protocols[content] = _AsRun(protocol, {})
        return _protocols[content]


def _scaled(value: Any, factor: float, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _scaled(each, factor, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_scaled(each, factor, key) for each in value]
    return value * factor if key.endswith("_deg") and isinstance(value, int | float) else value


@contextmanager
def new_session(
    sessions: Path, info: SessionInfo, protocol_file: Path, tables: Tables | None = None
) -> Iterator[Path]:
    """Yield a draft folder to add files to. It appears under `sessions` whole, or not at all.

    `tables` are the protocol's as they were loaded. Without them they are read anew.
    """
    tables = load_protocol(protocol_file).tables if tables is None else tables
    parent = sessions / draft_name()
    with locked(parent):  # Or another command would take it for the leftover of a kill.
        try:
            (draft := parent / info.participant).mkdir(parents=True)
            shutil.copyfile(protocol_file, draft / PROTOCOL_FILE)
            if tables:
                write_whole(draft / TABLES_FILE, as_stored(tables))
            write_info(draft, info)
            (draft / EVENTS_FILE).touch()
            yield draft
            target = sessions / info.participant
            if target.exists():
                raise GazelabError(f"{target} exists already. Use another id.")
            move(draft, target)
        finally:
            shutil.rmtree(parent, ignore_errors=True)
