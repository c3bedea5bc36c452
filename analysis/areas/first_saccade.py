"""When the eyes first left the place where a presentation found them."""

import numpy as np

from gazelab.analysis.fixations.blinks_and_saccades import LONGEST_SACCADE_S
from gazelab.geometry import Floats

SMALLEST_DEG = 1.0
"""A smaller move only adjusts the gaze at the place where it is."""
_UNSEEN_S = 0.08
"""If the first fixation begins later than this, an answer to the image may have gone unseen."""


def first_saccade(
    onset_s: Floats, duration_s: Floats, moves_deg: Floats, saccades_s: "Floats | None"
) -> tuple[float, int] | None:
    """Its latency and the fixation that it led to, from one presentation's fixations.

    `moves_deg` lead from each fixation to the next. `saccades_s` are the onsets of the saccades,
    or None where only fixations were recorded. The answer is None if the eyes never moved, or
    first moved while they were not tracked.

    >>> onset_s, duration_s = np.array([0, 0.125, 0.3]), np.array([0.1, 0.125, 0.4])
    >>> first_saccade(onset_s, duration_s, np.array([0.3, 5.7]), None)
    (0.25, 2)
    """
    moves = np.flatnonzero(moves_deg >= SMALLEST_DEG)
    if not len(moves) or onset_s[0] > _UNSEEN_S:
        return None
    left_s, landing = float(onset_s[moves[0]] + duration_s[moves[0]]), int(moves[0]) + 1
    if saccades_s is None:
        return (left_s, landing) if onset_s[landing] - left_s <= LONGEST_SACCADE_S else None
    between_s = saccades_s[(saccades_s > onset_s[landing - 1]) & (saccades_s <= onset_s[landing])]
    return (float(between_s[0]), landing) if len(between_s) else None
