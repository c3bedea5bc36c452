"""The study's sessions, each read again only when its files have changed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path

from flask import Response, abort

from gazelab.errors import GazelabError
from gazelab.session.events import EVENTS_FILE
from gazelab.session.folder import Session
from gazelab.session.gaze import GAZE_FILE
from gazelab.session.info import SessionInfo, read_info
from gazelab.session.quality import SampledFigures, sampled_figures
from gazelab.study import Study

_reading = threading.Lock()
_figures: dict[Path, tuple[object, SampledFigures]] = {}


def open_session(folder: Path) -> Session:
    return _session(folder, read_info(folder).model_dump_json(), _stamp(folder / EVENTS_FILE))


@lru_cache(8)
def _session(folder: Path, info: str, stamp: object) -> Session:
    return Session(folder, SessionInfo.model_validate_json(info))


def readable_sessions(study: Study) -> list[Session]:
    """The Study page tells of those that are not."""
    sessions = []
    for folder in study.session_folders():
        with suppress(GazelabError):
            sessions.append(Session.open(folder))
    return sessions


def sound_sessions(study: Study) -> list[Session]:
    """Those whose events and samples can be read too."""
    sessions = []
    for session in readable_sessions(study):
        with suppress(GazelabError, OSError):
            figures_of(session)
            sessions.append(session)
    return sessions


def figures_of(session: Session) -> SampledFigures:
    """The first time it takes all of a session's samples, so ask within `reading_all`."""
    stamps = tuple(_stamp(session.folder / name) for name in (GAZE_FILE, EVENTS_FILE))
    if _figures.get(session.folder, (None,))[0] != stamps:
        # Its events may be older than the stamps, if it is being recorded.
        _figures[session.folder] = stamps, sampled_figures(open_session(session.folder))
    return _figures[session.folder][1]


@contextmanager
def reading_all() -> Iterator[None]:
    """Let one request at a time read whole sessions, and tell the others to ask again.

    If they waited here they would hold every thread, and no trial could be opened meanwhile.
    """
    if not _reading.acquire(blocking=False):
        abort(Response(status=HTTPStatus.ACCEPTED))
    try:
        yield
    finally:
        _reading.release()


def _stamp(path: Path) -> tuple[int, ...]:
    if not path.exists():
        return ()
    found = path.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns
