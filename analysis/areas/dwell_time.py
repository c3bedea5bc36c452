"""How long, how often and how soon each area was looked at in a presentation."""

from typing import Any

import numpy as np

from gazelab.geometry import Floats, Mask

DWELL_MEASURES = (
    "looked",
    "dwell_s",
    "dwell_percent",
    "area_fixations",
    "first_fixation_s",
    "first_visit_s",
    "started_inside",
    "visits",
    "revisits",
)
MEASURES = *DWELL_MEASURES, "first_saccade_s", "first_saccade_to_area"
CLIP_MEASURES = (
    "visible_s",
    "appeared_s",
    "visible_dwell_percent",
    "appearance_to_look_s",
    "appeared_inside",
)
"""Only a study that showed a clip has these."""
NEED_A_LOOK = "first_fixation_s", "first_visit_s", "appearance_to_look_s"
"""These are missing exactly where `looked` is false: never having looked is not a time of zero."""
NO_LATENCY_IF = {"first_fixation_s": "started_inside", "appearance_to_look_s": "appeared_inside"}
"""Each time is about 0 where the other measure is true, though the eyes did not move."""


def dwell_measures(
    hits: Mask, onset_s: Floats, duration_s: Floats, opening: Mask
) -> tuple[Any, ...]:
    """The `DWELL_MEASURES`. `hits` has a row for each area, and a column for each fixation.

    `opening` says which fixation was under way at the onset. For several presentations at once,
    all have an axis of those before that of the fixations, and a filler has no hit and no duration.

    >>> hits, opening = np.array([[True, False, True]]), np.array([True, False, False])
    >>> found = dwell_measures(hits, np.array([0.0, 1, 3]), np.array([1.0, 2, 1]), opening)
    >>> [measure.item() for measure in found]
    [True, 2.0, 50.0, 2, 0.0, 1.0, True, 2, 1]
    """
    looked, inside_s = hits.any(-1), hits * duration_s
    dwell_s, total_s = inside_s.sum(-1), duration_s.sum(-1)
    entries = hits.copy()
    entries[..., 1:] &= ~hits[..., :-1]
    first_s = np.where(hits, onset_s, np.inf).min(-1, initial=np.inf)
    first_visit_s = (inside_s * (entries.cumsum(-1) == 1)).sum(-1)
    first_s[~looked] = first_visit_s[~looked] = np.nan
    percent = 100 * dwell_s / np.where(total_s, total_s, np.nan)
    visits, inside = entries.sum(-1), (hits & opening).any(-1)
    return (
        looked,
        dwell_s,
        percent,
        hits.sum(-1),
        first_s,
        first_visit_s,
        inside,
        visits,
        visits - looked,
    )
