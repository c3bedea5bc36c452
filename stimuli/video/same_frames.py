"""Whether two video files show the same."""

from contextlib import closing
from pathlib import Path

import numpy as np

from gazelab.stimuli.video.decoding import read_frames
from gazelab.stimuli.video.timing import read_timing


def have_same_frames(one: Path, other: Path) -> bool:
    """Pixel for pixel, and at the same times to a tenth of a millisecond."""
    mine, theirs = (np.append(t.times_s, t.duration_s) for t in map(read_timing, (one, other)))
    if len(mine) != len(theirs) or np.abs(mine - theirs).max() > 1e-4:
        return False
    with closing(read_frames(one)) as first, closing(read_frames(other)) as second:
        return all(map(np.array_equal, first, second))
