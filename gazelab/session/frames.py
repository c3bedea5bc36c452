"""`frames.tsv`: which frame of each clip every flip of the screen showed.

A row is one flip of one clip. `presentation` counts a trial's presentations from 1, `frame` counts
a clip's frames from 0, and `clip_us` is that frame's own time in the clip. A frame stays on show
until the next row's `time_us`, and the last one until its presentation's offset.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazelab.errors import GazelabError
from gazelab.geometry import Floats
from gazelab.session.columns import read_columns, write_columns
from gazelab.session.folder import Session
from gazelab.session.trials import Presentation

if TYPE_CHECKING:
    from gazelab.stimuli.video.timing import Timing

FRAMES_FILE = "frames.tsv"
"""Only a session that showed a clip has it."""
FRAME_COLUMNS = "run", "trial", "presentation", "time_us", "frame", "clip_us"


@dataclass(frozen=True, eq=False)
class ShownFrames:
    """One presentation of a clip, with a value for each flip. It has at least one."""

    time_us: NDArray[np.int64]
    frame: NDArray[np.int64]
    clip_s: Floats

    @classmethod
    def on_schedule(cls, timing: "Timing", onset_us: int) -> "ShownFrames":
        """For a presentation without a log: each frame is taken to have come at its own time."""
        clip_s = np.asarray(timing.times_s, float)
        time_us = onset_us + np.rint(clip_s * 1e6).astype(np.int64)
        return cls(time_us, np.arange(len(clip_s), dtype=np.int64), clip_s)

    def index_at(self, time_us: ArrayLike) -> NDArray[np.intp]:
        """The place in these arrays of the flip that was on show. Before the first, it is 0."""
        return np.asarray(np.maximum(np.searchsorted(self.time_us, time_us, "right") - 1, 0))


def read_shown_frames(folder: Path) -> dict[tuple[int, int], ShownFrames]:
    """A session's log by (trial, presentation). It is empty if the session has none."""
    path = folder / FRAMES_FILE
    if not path.exists():
        return {}
    columns = read_columns(path, FRAME_COLUMNS)
    if len(columns) < len(FRAME_COLUMNS):
        # A kill can leave the file empty, or with a part of its header.
        if "\t".join(FRAME_COLUMNS).encode().startswith(path.read_bytes()):
            return {}
        raise GazelabError(f"{path} has lost its tab-separated header. Restore it from a copy.")
    run, trial, place, time_us, frame, clip_us = (
        columns[name].astype(np.int64) for name in FRAME_COLUMNS
    )
    order = np.lexsort((time_us, place, trial, run))
    starts = np.flatnonzero(np.diff(np.stack([run, trial, place])[:, order]).any(axis=0)) + 1
    # A trial whose onset a kill kept from the disk is run again, and its later rows then count.
    return {
        (int(trial[rows[0]]), int(place[rows[0]])): ShownFrames(
            time_us[rows], frame[rows], clip_us[rows] / 1e6
        )
        for rows in np.split(order, starts)
        if len(rows)
    }


def session_log(session: Session) -> dict[tuple[int, int], ShownFrames]:
    """Like `read_shown_frames`, without the presentations that have lost some of their rows.

    A power cut or a full disk can take them, and a frame would then seem to have stayed.
    """
    log = read_shown_frames(session.folder)
    for key, shown in () if session.info.imported else _played(session):
        # Ctrl-C can fall between the last flip and its row.
        if key in log and (log[key].time_us >= shown.onset_us).sum() < (shown.frames or 1) - 1:
            del log[key]
    return log


def frames_unknown(session: Session) -> set[tuple[int, int]]:
    """The (trial, presentation) of each clip that has lost its log, and did not play on time.

    One that did showed each frame within a refresh of its own time, and needs no log.
    """
    faulty = {
        key
        for key, shown in _played(session)
        if shown.late_frames or (shown.playback and shown.playback.faulty_percent)
    }
    return faulty - session_log(session).keys() if faulty else faulty


def _played(session: Session) -> Iterator[tuple[tuple[int, int], Presentation]]:
    for trial in session.trials:
        for place, shown in enumerate(trial.presentations, 1):
            if shown.playback:
                yield (trial.number, place), shown


def write_shown_frames(folder: Path, shown: Iterable[tuple[int, int, int, ShownFrames]]) -> None:
    """Write a new log in one go, as an import does, from (run, trial, presentation, frames)."""
    blocks = [
        np.broadcast_arrays(*place, each.time_us, each.frame, np.rint(each.clip_s * 1e6))
        for *place, each in shown
    ]
    if blocks:
        columns = (np.concatenate(parts).astype(np.int64) for parts in zip(*blocks, strict=True))
        write_columns(folder / FRAMES_FILE, dict(zip(FRAME_COLUMNS, columns, strict=True)))
