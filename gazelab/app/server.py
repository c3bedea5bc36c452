"""The web application, and the server that offers it to this computer alone."""

import logging
import mimetypes
import socket
import threading
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any

from flask import Flask
from jinja2 import StrictUndefined
from waitress import wasyncore
from waitress.server import create_server

from gazelab.app import clips, shell
from gazelab.app.analysis_job import AnalysisJob
from gazelab.app.frame_readers import FrameReaders
from gazelab.app.guards import LOOPBACK, Guard
from gazelab.app.pages import areas, review, study
from gazelab.app.served import ServedStudy
from gazelab.errors import GazelabError

BLUEPRINTS = shell.blueprint, clips.blueprint, study.blueprint, areas.blueprint, review.blueprint
_MOST_BODY_BYTES = 1 << 24


def create_app(folder: Path) -> Flask:
    """The pages without their guard."""
    # Windows' registry may call a script plain text, which a browser then refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = Flask("gazelab.app")
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions["study"] = ServedStudy(folder)
    app.extensions["analysis"] = AnalysisJob(folder)
    app.extensions["frames"] = FrameReaders()
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    return app


class Server:
    """Serves a study on the loopback address, in threads of its own, within a `with` block."""

    def __init__(self, folder: Path, port: int = 0) -> None:
        try:
            listening = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise GazelabError(
                f"Port {port} is taken or not allowed. Choose another, or leave --port out."
            ) from error
        self.port: int = listening.getsockname()[1]
        self.app = create_app(folder)
        self._guard = Guard(self.app)
        self._sockets: dict[int, Any] = {}
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A page asks for much at once.
        self._server: Any = create_server(
            self._guard,
            self._sockets,
            sockets=[listening],
            threads=6,
            ident="gazelab",
            max_request_body_size=_MOST_BODY_BYTES,
        )
        self._thread = threading.Thread(target=self._server.run, daemon=True)

    @property
    def address(self) -> str:
        """With the secret that every request needs."""
        return f"http://{LOOPBACK}:{self.port}/{self._guard.secret}/"

    def one_time_address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/{self._guard.ticket()}"

    def wait(self) -> None:
        """Until Ctrl+C, which on Windows does not interrupt a wait without a time limit."""
        while self._thread.is_alive():
            self._thread.join(0.5)

    def __enter__(self) -> "Server":
        with suppress(GazelabError, OSError):  # The pages show it.
            self.app.extensions["study"].open()
        self._thread.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self._server.task_dispatcher.shutdown()  # A change that is under way is finished.
        self.app.extensions["analysis"].stop()
        self.app.extensions["frames"].close()
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._sockets))
        self._thread.join()
