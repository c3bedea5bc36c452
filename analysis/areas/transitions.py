"""The moves of the gaze from one area to another in one presentation."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gazelab.geometry import Floats, Mask
from gazelab.stimuli.areas.regions import ELSEWHERE, Region


def count_transitions(
    regions: Sequence[Region], distances_px: Floats, hits: Mask, sizes: Sequence[float]
) -> Counter[tuple[str, str]]:
    """Each fixation has one area here: the nearest, and the smallest of those that it lies in."""
    single = [n for n in np.argsort(sizes, kind="stable") if not regions[n].combined]
    nearest = distances_px[single].argmin(0)
    path = (
        regions[single[n]].name if hit else ELSEWHERE
        for n, hit in zip(nearest, np.asarray(hits[single].any(0)), strict=True)
    )
    return Counter(step for step in pairwise(path) if step[0] != step[1])
