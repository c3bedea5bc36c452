"""The moves of the gaze from one area to another on one display."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gazelab.geometry import Floats
from gazelab.stimuli.areas.regions import ELSEWHERE, Region

_WHOLE_IMAGE_DEG = 1000
"""Added to the distance from a whole image, which only takes what is in no other area."""


class Claims(NamedTuple):
    """The one area of a presentation that each fixation belongs to, and how far it lies from it."""

    areas: list[str]
    distances_deg: Floats
    """Infinite for a fixation in no area."""


def claims(
    regions: Sequence[Region], distances_deg: Floats, sizes: Sequence[float], prefix: str
) -> Claims:
    """The nearest area, and the smallest of those that a fixation lies in.

    Distances past the margin are infinite. `prefix` tells one image's areas from another's.
    """
    single = [n for n in np.argsort(sizes, kind="stable") if not regions[n].combined]
    names = [prefix * (not regions[n].whole_image) + regions[n].name for n in single]
    ranked = distances_deg[single] + [[_WHOLE_IMAGE_DEG * regions[n].whole_image] for n in single]
    return Claims([names[n] for n in ranked.argmin(0)], ranked.min(0))


def count_transitions(display: Sequence[Claims]) -> Counter[tuple[str, str]]:
    """Each fixation goes to the presentation that has the nearest claim on it."""
    distances_deg = np.array([each.distances_deg for each in display])
    nearest = zip(distances_deg.argmin(0), np.isfinite(distances_deg).any(0), strict=True)
    path = (display[n].areas[at] if hit else ELSEWHERE for at, (n, hit) in enumerate(nearest))
    return Counter(step for step in pairwise(path) if step[0] != step[1])
