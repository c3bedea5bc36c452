"""The study behind the pages, as it is on the disk at each request."""

import threading
from pathlib import Path
from typing import TypeVar

from flask import current_app, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import BadRequest

from gazelab.errors import GazelabError, listing
from gazelab.session.folder import PROTOCOL_FILE
from gazelab.stimuli.scenes import SCENES_FILE
from gazelab.study import Study
from gazelab.study.status import sessions_in_use

Asked = TypeVar("Asked", bound=BaseModel)


class ServedStudy:
    """Opens a study again whenever one of its files has changed. It holds no lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._opening = threading.Lock()
        self._last: tuple[Study, list[bytes | None]] | None = None
        self._tables: tuple[str, ...] = ()

    def open(self) -> Study:
        with self._opening:
            names = PROTOCOL_FILE, f"stimuli/{SCENES_FILE}", *self._tables
            paths = (self.folder / name for name in names)
            contents = [path.read_bytes() if path.is_file() else None for path in paths]
            if self._last is None or self._last[1] != contents:
                self._last = Study.open(self.folder, check_images=False), contents
                self._tables = tuple(self._last[0].protocol.tables)
            return self._last[0]


def served() -> ServedStudy:
    found: ServedStudy = current_app.extensions["study"]
    return found


def current_study() -> Study:
    """Raises with the study's mistakes, if it has any now."""
    return served().open()


def idle_study(work: str) -> Study:
    """For work that keeps the computer busy."""
    if in_use := sessions_in_use(study := current_study()):
        raise GazelabError(
            f"The session of {listing(in_use)} is in use. {work} could make a recording miss "
            "frames, so try again when that has ended."
        )
    return study


def asked(model: type[Asked]) -> Asked:
    """A request's JSON body or, for a GET, its query."""
    try:
        return model.model_validate(
            request.args.to_dict() if request.method == "GET" else request.json
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise BadRequest(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
