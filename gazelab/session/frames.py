"""`frames.tsv`: which frame of each clip every flip of the screen showed.

A row is one flip of one clip. `presentation` counts a trial's presentations from 1, `frame` counts
a clip's frames from 0, and `clip_us` is that frame's own time in the clip. A frame stays on show
until the next row's `time_us`, and the last one until its presentation's offset.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazelab.errors import GazelabError
from gazelab.geometry import Floats
from gazelab.session.columns import read_columns, write_columns
from gazelab.session.folder import Session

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
    """Like `read_shown_frames`, but it refuses a log that has lost flips that were recorded.

    Without them, gaze would be laid on frames that were perhaps not on show.
    """
    log, path = read_shown_frames(session.folder), session.folder / FRAMES_FILE
    # A power cut can take the last rows of a sitting, which then has no end either.
    ended = {event["run"] for event in session.events if event["event"] == "sitting_ended"}
    for trial in () if session.info.imported else session.trials:
        for place, shown in enumerate(trial.presentations, 1):
            if shown.playback and not path.exists():
                raise GazelabError(f"{path} is missing. Copy the session again.")
            flips = len(logged.frame) if (logged := log.get((trial.number, place))) else 0
            if shown.playback and trial.run in ended and flips < (shown.frames or 1):
                raise GazelabError(
                    f"{path} is damaged (rows of trial {trial.number} are missing). Restore it "
                    "from a copy."
                )
    return log


def write_shown_frames(folder: Path, shown: Iterable[tuple[int, int, int, ShownFrames]]) -> None:
    """Write a new log in one go, as an import does, from (run, trial, presentation, frames)."""
    blocks = [
        np.broadcast_arrays(*place, each.time_us, each.frame, np.rint(each.clip_s * 1e6))
        for *place, each in shown
    ]
    if blocks:
        columns = (np.concatenate(parts).astype(np.int64) for parts in zip(*blocks, strict=True))
        write_columns(folder / FRAMES_FILE, dict(zip(FRAME_COLUMNS, columns, strict=True)))
