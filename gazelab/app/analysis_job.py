"""The analysis in a process of its own, so that the pages stay quick and it can be stopped."""

import multiprocessing
import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from gazelab.errors import GazelabError, explained
from gazelab.session.info import Source
from gazelab.store.change import recover


@dataclass(frozen=True)
class JobState:
    state: Literal["idle", "running", "done", "failed", "stopped"] = "idle"
    step: str = ""
    done: int = 0
    total: int = 0
    messages: tuple[str, ...] = ()
    """The results' notes, or why there are no results."""


_DIED = (
    "The analysis ended unexpectedly, perhaps for lack of memory. The terminal that runs gazelab "
    "may say more. The last results are unchanged."
)


class AnalysisJob:
    """At most one analysis at a time, and how far it has got."""

    def __init__(self, folder: Path) -> None:
        self.now = JobState()
        self._folder = folder
        self._starting = threading.Lock()
        self._running: tuple[Any, threading.Thread] | None = None
        self._stopped = False

    def start(self, gaze: Source | None) -> None:
        with self._starting:
            if self.now.state == "running":
                raise GazelabError("The analysis is running already.")
            context = multiprocessing.get_context("spawn")
            reader, writer = context.Pipe(duplex=False)
            process = context.Process(target=_analyse, args=(self._folder, gaze, writer))
            with writer:
                process.start()
            self.now, self._stopped = JobState("running", "Starting"), False
            follower = threading.Thread(target=self._follow, args=(process, reader))
            self._running = process, follower
            follower.start()

    def stop(self) -> None:
        """The last results stay, since a study is changed all at once or not at all."""
        with self._starting:
            if self._running:
                self._stopped = True
                self._running[0].terminate()
                self._running[1].join()

    def _follow(self, process: Any, reader: Any) -> None:
        with reader, suppress(EOFError, OSError):
            while (last := reader.recv()).state == "running":
                self.now = last
            process.join()
            self.now = last
            return
        process.join()
        with suppress(GazelabError, OSError):  # Or else the next command clears up.
            recover(self._folder)
        self.now = JobState("stopped") if self._stopped else JobState("failed", messages=(_DIED,))


def _analyse(folder: Path, gaze: Source | None, writer: Any) -> None:
    def progress(step: str, done: int, total: int) -> None:
        writer.send(JobState("running", step, done, total))

    if hasattr(os, "nice"):
        os.nice(5)  # A recording that starts meanwhile comes first.
    with suppress(KeyboardInterrupt, BrokenPipeError):  # The server has gone.
        from gazelab.analysis import analyze

        try:
            notes = analyze(folder, gaze=gaze, progress=progress).notes
            writer.send(JobState("done", messages=tuple(notes)))
        except (GazelabError, OSError) as error:
            writer.send(JobState("failed", messages=tuple(explained(error).splitlines())))
