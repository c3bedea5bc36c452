"""The frames of clips, as other programs number them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gazelab.analysis.readers.clocks import Microseconds
from gazelab.analysis.readers.recording import Media, span_us
from gazelab.geometry import Floats, Indices
from gazelab.session.frames import ShownFrames
from gazelab.session.trials import Presentation, Trial
from gazelab.stimuli.images import SUFFIXES as IMAGE_SUFFIXES

SLACK_US = 250_000
"""A player may take this much longer than its clip to start and to stop."""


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
        rows = _numbered(numbers, time_us, shown)
        new = rows[np.diff(numbers[rows], prepend=-1) != 0]
        changes.setdefault(shown.stimulus.name, []).extend(new)
    return frame_logs({name: (time_us[at], numbers[at]) for name, at in changes.items() if at})


def while_numbered(numbers: Floats, time_us: Microseconds, trial: Trial[Media]) -> Trial[Media]:
    """The trial without the time before its clip's first frame and after its last."""

    def trimmed(shown: Presentation[Media]) -> Presentation[Media]:
        still = shown.stimulus.is_screen or shown.stimulus.name.lower().endswith(IMAGE_SUFFIXES)
        if still or len(at_us := time_us[_numbered(numbers, time_us, shown)]) < 2:
            return shown
        onset_us, offset_us = span_us(shown)
        first_us, end_us = int(at_us[0]), int(at_us[-1] + np.median(np.diff(at_us)))
        return replace(
            shown,
            onset_us=first_us if first_us > onset_us + SLACK_US else onset_us,
            offset_us=end_us if end_us < offset_us - SLACK_US else offset_us,
        )

    return replace(trial, presentations=tuple(map(trimmed, trial.presentations)))


def _numbered(numbers: Floats, time_us: Microseconds, shown: Presentation[Media]) -> Indices:
    """A presentation's samples that name a frame."""
    rows: Indices = np.arange(*np.searchsorted(time_us, span_us(shown)))
    return rows[(numbers[rows] >= 0) & (numbers[rows] < 1e9)]
