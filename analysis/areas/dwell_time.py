"""How long, how often and how soon each area was looked at in one presentation."""

from typing import Any

import numpy as np

from gazelab.geometry import Floats, Mask

MEASURES = (
    "dwell_s",
    "dwell_percent",
    "area_fixations",
    "first_fixation_s",
    "started_inside",
    "visits",
)


def dwell_measures(
    hits: Mask, onset_s: Floats, duration_s: Floats, opening: Mask
) -> tuple[Any, ...]:
    """The `MEASURES` of each area. `hits` has a row for each area, and a column for each fixation.

    `opening` says which fixation was under way at the onset.

    >>> hits, opening = np.array([[True, False, True]]), np.array([True, False, False])
    >>> found = dwell_measures(hits, np.array([0.0, 1, 3]), np.array([1.0, 2, 1]), opening)
    >>> [measure.item() for measure in found]
    [2.0, 50.0, 2, 0.0, True, 2]
    """
    dwell_s = hits @ duration_s
    first_s = np.where(hits, onset_s, np.inf).min(1, initial=np.inf)
    first_s[~hits.any(1)] = np.nan
    visits = (np.diff(hits.astype(int), prepend=0) == 1).sum(1)
    percent = 100 * dwell_s / (duration_s.sum() or np.nan)
    return dwell_s, percent, hits.sum(1), first_s, (hits & opening).any(1), visits
