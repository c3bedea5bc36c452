"""Street scenes, drawn from a seed."""

import numpy as np

from gazelab.stimuli.images import Pixels
from gazelab.stimuli.scenes import Box

SHAPE = (1080, 1440)


def street(number: int, earlier_s: float) -> tuple[Pixels, Pixels, tuple[Box, ...]]:
    """A street a moment ago and now, and its vehicles now."""
    rng = np.random.default_rng(number)
    now = np.full((*SHAPE, 3), 110, np.uint8)
    now[:500] = 150, 190, 235
    boxes = []
    for slot in rng.permutation(5)[: 1 + number % 5]:
        left, top, width = 30 + 280 * slot, rng.integers(480, 750), rng.integers(90, 250)
        now[top : top + width * 3 // 4, left : left + width] = rng.integers(0, 90, 3)
        boxes.append(Box(left_px=left, top_px=top, width_px=width, height_px=width * 3 // 4))
    return np.roll(now, round(160 * earlier_s), (0, 1)), now, tuple(boxes)
