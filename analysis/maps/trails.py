"""The gaze on clips in short pieces, so that pursuit leaves a trail on a map and not one blob."""

import numpy as np
import pandas as pd

from gazelab.analysis.dataset import Dataset
from gazelab.geometry import Floats, on_image

PIECE_S = 0.05
"""Pursuit at 20 degrees a second moves one usual sigma in this time, which still blurs evenly."""
_COLUMNS = {"row": int, "look": int} | dict.fromkeys(
    ("clip_s", "duration_s", "x_px", "y_px", "until_s"), float
)


def clip_trails(dataset: Dataset) -> pd.DataFrame:
    """A row for each piece of a fixation or a pursuit that the maps of clips take.

    `row` is that of `trials`, and `until_s` is how far the clip ran there.
    """
    wanted = dataset.trials["included"].to_numpy() & dataset.is_clip
    pieces = [_pieces(dataset, row) for row in np.flatnonzero(wanted).tolist()]
    table = np.concatenate([np.empty((0, len(_COLUMNS))), *pieces])
    return pd.DataFrame(table, columns=list(_COLUMNS)).astype(_COLUMNS)


def _pieces(dataset: Dataset, row: int) -> Floats:
    """The `_COLUMNS` of one presentation."""
    scene, modality = (str(dataset.trials[name].iloc[row]) for name in ("scene", "modality"))
    gaze, timing = dataset.clip_gaze(row), dataset.study.timing(scene, modality)
    if timing is None or not len(gaze.time_s):
        return np.empty((0, len(_COLUMNS)))
    # A ready fixation on a frame that stays for long is one sample, and is divided.
    parts = np.ceil(gaze.duration_s / PIECE_S - 1e-6).clip(1).astype(int)
    sample = np.arange(len(parts)).repeat(parts)
    duration_s = (gaze.duration_s / parts)[sample]
    place = np.arange(len(sample)) - (parts.cumsum() - parts)[sample]
    time_s, frame = gaze.time_s[sample] + (place + 0.5) * duration_s, gaze.frame[sample]
    # Clip time runs on within a frame, but stands still while a late one is awaited.
    begun_s = gaze.frames.time_s[gaze.frames.index_at(gaze.time_s)][sample]
    within_s, lasts_s = time_s - begun_s, timing.durations_s[frame]
    clip_s = gaze.clip_s[sample] + np.minimum(within_s, lasts_s - 1e-6)
    is_over = (frame == timing.frames - 1) & (within_s > lasts_s)  # Its last frame is held.

    x_px, y_px, look = gaze.x_px[sample], gaze.y_px[sample], gaze.look[sample]
    kept = (look >= 0) & ~is_over & on_image(x_px, y_px, dataset.study.scenes[scene].shape)
    if not dataset.study.protocol.analysis.keep_onset_fixation:
        kept &= ~gaze.in_onset_fixation[sample]
    # The eyes move on while the clip stalls, so the wait is cut into pieces too.
    steps = np.floor(np.array([clip_s, (within_s - lasts_s).clip(0)]) / PIECE_S)
    begins = np.diff(np.vstack([look, steps])[:, kept], prepend=-1).any(0)
    piece = begins.cumsum() - 1
    total_s = np.bincount(piece, duration_s[kept])
    middle_s, x, y = (
        np.bincount(piece, (duration_s * each)[kept]) / total_s for each in (clip_s, x_px, y_px)
    )
    until_s = np.nanmax(clip_s + duration_s / 2)
    columns = row, look[kept][begins], middle_s, total_s, x, y, until_s
    return np.column_stack(np.broadcast_arrays(*columns))
