"""The stretches of clip time that each get a map."""

import math
from itertools import pairwise
from typing import NamedTuple

from gazelab.stimuli.scenes import Scene


class Window(NamedTuple):
    """From `start_s` up to `end_s`, counted from a clip's first frame."""

    start_s: float
    end_s: float

    @property
    def middle_s(self) -> float:
        """Whatever ends before this, be it a trial or a clip, has no part in the window."""
        return (self.start_s + self.end_s) / 2


WHOLE = Window(0, math.inf)
"""The one window of a still image."""


def windows_of(duration_s: float, window_s: float) -> list[Window]:
    """A rest of less than half a window joins the one before it.

    >>> [tuple(window) for window in windows_of(2.2, 1.0)]
    [(0.0, 1.0), (1.0, 2.2)]
    """
    count = max(1, math.floor(duration_s / window_s + 0.5))
    edges_s = [*(round(n * window_s, 6) for n in range(count)), round(duration_s, 6)]
    return [Window(*edges) for edges in pairwise(edges_s)]


def scene_windows(scene: Scene, window_s: float) -> list[Window]:
    """Those of the scene's longest clip, which all its clips share. A still scene has none."""
    lengths_s = [image.clip.duration_s for image in scene.images.values() if image.clip]
    return windows_of(max(lengths_s), window_s) if lengths_s else []
