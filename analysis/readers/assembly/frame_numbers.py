"""The frames of clips, as other programs number them."""

from collections.abc import Mapping, Sequence

import numpy as np

from gazelab.analysis.readers.clocks import Microseconds
from gazelab.analysis.readers.recording import Media, span_us
from gazelab.geometry import Floats
from gazelab.session.frames import ShownFrames
from gazelab.session.trials import Trial


def frame_logs(
    logged: Mapping[str, tuple[Microseconds, Floats]], usual_first: int = 0
) -> dict[str, ShownFrames]:
    """From each clip's times and numbers. All count from the lowest number, if that is 0 or 1."""
    lowest = min((numbers.min() for _, numbers in logged.values()), default=0)
    first = lowest if lowest in (0, 1) else usual_first
    return {
        name: ShownFrames(time_us, (numbers - first).astype(np.int64), numbers * np.nan)
        for name, (time_us, numbers) in logged.items()
    }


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
    return frame_logs({name: (time_us[at], numbers[at]) for name, at in changes.items() if at})
