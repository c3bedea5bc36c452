"""Streaming a sitting to disk. The session queues, and a thread of its own writes."""

import os
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from gazelab.errors import GazelabError
from gazelab.geometry import Floats
from gazelab.session.events import EVENTS_FILE, event_line
from gazelab.session.frames import FRAME_COLUMNS, FRAMES_FILE
from gazelab.session.gaze import COLUMNS, GAZE_FILE

WRITE_EVERY_S = 0.04
"""What a kill can lose."""
SYNC_EVERY_S = 1.0
"""What a power cut can lose."""
_BLOCKS_AT_ONCE = 512
_TAIL_BYTES = 1 << 16
HEADER = "\t".join(COLUMNS) + "\n"


class UnsavedError(GazelabError):
    """The disk refused the end of a sitting. It is still in memory, and `retry` writes it."""

    def __init__(self, message: str, retry: Callable[[], None]) -> None:
        super().__init__(message)
        self.retry = retry


class _Appender:
    """A file that only grows. What the disk refuses stays in memory for the next try."""

    def __init__(self, path: Path, header: str = "") -> None:
        self._path, self._header, self.unwritten = path, header.encode(), bytearray()
        self.file: BinaryIO | None = None

    def open(self) -> BinaryIO:
        self.file = self._path.open("ab", buffering=0)
        if not self.file.tell():
            self.unwritten[:0] = self._header
        self._header = b""
        return self.file

    def write(self) -> None:
        """A file that was not opened is made when it first has something to hold."""
        while self.unwritten:
            file = self.file or self.open()
            del self.unwritten[: file.write(bytes(self.unwritten))]

    def close(self) -> None:
        file, self.file = self.file, None
        if file:
            file.close()


class Recorder:
    """Appends one sitting's samples, clip frames and events to a session's files."""

    def __init__(self, folder: Path, run: int, *, live: bool = True) -> None:
        """A sitting that is not `live` has a clock of its own, and so can wait for the disk."""
        self._live = live
        self.error: OSError | None = None
        """Why the last write failed, until one succeeds."""
        self._folder, self._run = folder, run
        self._gaze = _Appender(folder / GAZE_FILE, HEADER)
        self._frames = _Appender(folder / FRAMES_FILE, "\t".join(FRAME_COLUMNS) + "\n")
        self._events = _Appender(folder / EVENTS_FILE)
        self._files = self._gaze, self._frames, self._events
        self._gaze.open()
        self._events.open()
        self._flips: deque[tuple[int, ...]] = deque()
        self._blocks: deque[Floats] = deque()
        self._lines: deque[str] = deque()
        self._writing = threading.Lock()
        self._wake, self._closing = threading.Event(), threading.Event()
        # A sync can take a second, during which writes must go on: hence two threads.
        self._threads = [
            threading.Thread(target=work, daemon=True)
            for work in (self._keep_writing, self._keep_syncing)
        ]
        for thread in self._threads:
            thread.start()

    def samples(self, block: Floats) -> None:
        self._blocks.append(block)
        if not self._live and len(self._blocks) >= _BLOCKS_AT_ONCE:
            with self._writing:  # Or samples would pile up faster than they are written.
                self._wake.set()

    def frame(self, trial: int, presentation: int, time_us: int, frame: int, clip_us: int) -> None:
        self._flips.append((self._run, trial, presentation, time_us, frame, clip_us))

    def event(self, time_us: int, event: str, **fields: Any) -> None:
        self._lines.append(event_line(self._run, time_us, event, **fields))
        if self._live:
            self._wake.set()

    def save(self) -> None:
        """Return once all that is queued is on the disk, or raise."""
        self._write()
        if self.error:
            raise UnsavedError(
                f"{self._folder} cannot be written to ({self.error.strerror}). All that was "
                "written before is kept. Free some space, then go on with --resume.",
                self.close,
            )
        self._sync()

    def close(self) -> None:
        self._closing.set()
        self._wake.set()
        for thread in self._threads:
            thread.join()
        with ExitStack() as stack:
            for appender in self._files:
                stack.callback(appender.close)
            self.save()

    def _keep_writing(self) -> None:
        while not self._closing.is_set():
            self._wake.wait(WRITE_EVERY_S if self._live else None)
            self._wake.clear()
            self._write()

    def _keep_syncing(self) -> None:
        while not self._closing.wait(SYNC_EVERY_S):
            self._sync()

    def write(self) -> None:
        """Hand all that is queued to the system now. From then on no kill can lose it."""
        if self._live:  # A kill loses the whole of any other sitting.
            self._write()

    def _write(self) -> None:
        with self._writing:
            # Events are taken first and written last, so none is on disk before its samples.
            lines = [self._lines.popleft() for _ in range(len(self._lines))]
            flips = [self._flips.popleft() for _ in range(len(self._flips))]
            if blocks := [self._blocks.popleft() for _ in range(len(self._blocks))]:
                self._gaze.unwritten += _rows(self._run, np.concatenate(blocks))
            for flip in flips:
                self._frames.unwritten += "\t".join(map(str, flip)).encode() + b"\n"
            self._events.unwritten += "".join(lines).encode(errors="replace")
            error = None
            for appender in self._files:
                try:
                    appender.write()
                except OSError as failure:
                    error = failure
            self.error = error

    def _sync(self) -> None:
        for file in filter(None, (appender.file for appender in self._files)):
            with suppress(OSError):  # Some network drives cannot sync, yet can be written to.
                os.fsync(file.fileno())


def _rows(run: int, samples: Floats) -> bytes:
    # Trackers measure in 32-bit floats, so their shortest spelling loses nothing.
    whole = np.vstack([np.full(len(samples), run), samples[:, :2].T]).astype(np.int64, order="C")
    measured = samples[:, 2:].T.astype(np.float32, order="C")
    columns = [
        # Unlike pa.array, this does not import pandas in the middle of a session.
        pa.Array.from_buffers(kind, len(column), [None, pa.py_buffer(column)])
        for kind, table in ((pa.int64(), whole), (pa.float32(), measured))
        for column in table
    ]
    text = pa.BufferOutputStream()
    options = csv.WriteOptions(include_header=False, delimiter="\t")
    csv.write_csv(pa.Table.from_arrays(columns, COLUMNS), text, options)
    return bytes(text.getvalue())


def cut_torn_line(path: Path) -> str:
    """Cut off a last line that a crash left without its end, and give its text."""
    if not path.exists():
        return ""
    with path.open("rb") as file:
        start, tail = file.seek(0, os.SEEK_END), b""
        while start and b"\n" not in tail:
            start = file.seek(max(0, start - len(tail) - _TAIL_BYTES))
            tail = file.read()
    whole = tail.rfind(b"\n") + 1
    if whole < len(tail):
        os.truncate(path, start + whole)
    return tail[whole:].decode(errors="replace")
