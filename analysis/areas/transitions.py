"""The moves of the gaze from one area to another on one display."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.geometry import Floats, Indices
from gazelab.stimuli.areas.regions import ELSEWHERE, Region

_WHOLE_IMAGE_DEG = 1000
"""Added to the distance from a whole image, which only takes what is in no other area."""


class Claims(NamedTuple):
    """The one area of a presentation that each fixation belongs to, and how far it lies from it."""

    row: Indices
    """Of each one's presentation in `trials`."""
    place: Indices
    """Among the fixations of that presentation."""
    area: NDArray[Any]
    distance_deg: Floats
    """Infinite for a fixation in no area."""


def claims(
    regions: Sequence[Region], distances_deg: Floats, sizes: Floats, prefix: str
) -> tuple[NDArray[Any], Floats]:
    """The nearest area and its distance, and the smallest of those that a fixation lies in.

    There is a row for each region and a column for each fixation, and distances past the margin are
    infinite. `prefix` tells one image's areas from another's.
    """
    single = [n for n, region in enumerate(regions) if not region.combined]
    names = [prefix * (not regions[n].whole_image) + regions[n].name for n in single]
    ranked = distances_deg[single] + [[_WHOLE_IMAGE_DEG * regions[n].whole_image] for n in single]
    nearest_deg = ranked.min(0)
    smallest = np.where(ranked == nearest_deg, sizes[single], np.inf).argmin(0)
    return np.array(names, object)[smallest], nearest_deg


def count_transitions(claimed: Sequence[Claims], displays: Indices) -> pd.DataFrame:
    """`from_area`, `to_area` and `count`, under the first row that has claims in each display.

    Each fixation goes to the presentation that has the nearest claim on it. `displays` numbers
    the display of each row of `trials`.
    """
    none = Claims(*(np.empty(0, kind) for kind in (np.intp, np.intp, object, float)))
    row, place, area, distance_deg = map(np.concatenate, zip(none, *claimed, strict=True))
    first = np.full(len(displays), len(displays))
    np.minimum.at(first, displays[row], row)
    display = first[displays[row]]
    order = np.lexsort((row, distance_deg, place, display))
    order = order[(np.diff([display[order], place[order]], prepend=-1) != 0).any(0)]
    display, path = display[order], np.where(np.isinf(distance_deg), ELSEWHERE, area)[order]
    steps = pd.DataFrame({"row": display[1:], "from_area": path[:-1], "to_area": path[1:]})
    steps = steps[(display[:-1] == display[1:]) & (path[:-1] != path[1:])]
    counts = steps.groupby(list(steps), sort=False).size()
    return pd.DataFrame({"count": counts}).reset_index(["from_area", "to_area"])
