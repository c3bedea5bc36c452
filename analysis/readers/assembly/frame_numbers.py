"""The frames of clips, as other programs number them."""

from collections.abc import Sequence

import numpy as np

from gazelab.analysis.readers.clocks import Microseconds
from gazelab.analysis.readers.recording import Media, span_us
from gazelab.geometry import Floats
from gazelab.session.frames import ShownFrames
from gazelab.session.trials import Trial


def frame_log(time_us: Microseconds, numbers: Floats) -> ShownFrames:
    """One clip's numbers count from 1 if that is the lowest, and otherwise from 0."""
    frame = (numbers - (numbers.min() == 1)).astype(np.int64)
    return ShownFrames(time_us, frame, np.full(len(frame), np.nan))


def from_column(
    numbers: Floats, time_us: Microseconds, trials: Sequence[Trial[Media]]
) -> dict[str, ShownFrames]:
    """By stimulus, from each sample's frame. A frame came with the first sample that names it."""
    changes: dict[str, list[int]] = {}
    for shown in (shown for trial in trials for shown in trial.presentations):
        rows = np.arange(*np.searchsorted(time_us, span_us(shown)))
        rows = rows[(numbers[rows] >= 0) & (numbers[rows] < 1e9)]
        new = rows[np.diff(numbers[rows], prepend=-1) != 0]
        changes.setdefault(shown.stimulus.name, []).extend(new)
    return {name: frame_log(time_us[at], numbers[at]) for name, at in changes.items() if at}
