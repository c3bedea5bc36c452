"""The visits to an area in a clip, from its distance to each sample of fixation and pursuit.

Gaze that trembles across an edge enters an area many times in a second, so single samples decide
only the dwell. A glance is a part of one look that stays at the area. It counts if enough of it
lies inside, and glances that follow each other are one visit.
"""

from typing import NamedTuple

import numpy as np

from gazelab.analysis.dataset.clip_gaze import ClipGaze
from gazelab.geometry import Floats, Indices, Mask

BRIEF_S = 0.1
"""Less than this inside an area is no look at it, and less than this away ends no visit."""
LEEWAY_DEG = 0.5
"""Gaze is away from an area only when it is this far beyond the margin."""
ROUNDING_S = 1e-5
CLIP_METHODS = (
    "In clips, each sample of a fixation or a pursuit was set against the areas of the frame that "
    f"was on show. A look at an area needed {1000 * BRIEF_S:g} ms inside it, or half of a shorter "
    "fixation or pursuit. A visit ended with a fixation or pursuit elsewhere, or after "
    f"{1000 * BRIEF_S:g} ms more than {LEEWAY_DEG:g}° beyond the margin. An area that never "
    "appeared gave missing values."
)


class Looking(NamedTuple):
    """The samples of a presentation that lie in fixations and pursuits."""

    time_s: Floats
    duration_s: Floats
    x_px: Floats
    y_px: Floats
    look: Indices
    on_show: Indices
    """The place of each one's frame among those that were on show."""
    before_s: Floats
    """How long the earlier ones lasted together."""
    look_s: Floats
    """How long each one's whole look lasts."""

    @classmethod
    def of(cls, gaze: ClipGaze) -> "Looking":
        at = gaze.look >= 0
        time_s, duration_s, look = gaze.time_s[at], gaze.duration_s[at], gaze.look[at]
        return cls(
            *(time_s, duration_s, gaze.x_px[at], gaze.y_px[at], look),
            on_show=gaze.frames.index_at(time_s),
            before_s=duration_s.cumsum() - duration_s,
            look_s=gaze.looks.duration_s[look],
        )

    def only(self, at: "slice | Indices") -> "Looking":
        return Looking._make(values[at] for values in self)


def enough_s(look_s: Floats, visible_s: float = np.inf) -> Floats:
    """How much of looks of these lengths must lie in an area."""
    return np.asarray(np.minimum(min(BRIEF_S, visible_s / 2), look_s / 2) - ROUNDING_S)


def find_visits(
    looking: Looking, distance_px: Floats, margin_px: float, leeway_px: float, visible_s: float
) -> tuple[Indices, Indices]:
    """The samples that lie in the area during its visits, and the number of each one's visit."""
    at = np.flatnonzero(distance_px <= margin_px + leeway_px)
    near, inside = looking.only(at), distance_px[at] <= margin_px
    begins = _parted(near, looks_apart=1)
    glance = begins.cumsum() - 1
    inside_s = np.bincount(glance, inside * near.duration_s)
    counts = ((inside_s > 0) & (inside_s >= enough_s(near.look_s[begins], visible_s)))[glance]
    visit = _parted(near.only(np.flatnonzero(counts)), looks_apart=2).cumsum() - 1
    return at[counts & inside], visit[inside[counts]]


def _parted(near: Looking, looks_apart: int) -> Mask:
    """Which samples follow a time away from the area, or so many looks after the one before."""
    away_s = np.diff(near.before_s) - near.duration_s[:-1]
    parted = (away_s >= BRIEF_S - ROUNDING_S) | (np.diff(near.look) >= looks_apart)
    return np.asarray(np.r_[True, parted][: len(near.look)])
