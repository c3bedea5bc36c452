"""A heatmap in colour over its image."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.maps.grids import fitted
from gazelab.stimuli.images import Pixels

PREVIEW_PX = 480
_OVERLAY_PX = 960
HEAT_OPACITY = 0.8
_FADE_IN = np.asarray(np.minimum(np.arange(256) / 100, 1) ** 0.7, np.float32)


def at_most(shape: tuple[int, ...], longest_px: int) -> tuple[int, int]:
    """A (height, width) of the same proportions, whose longer side is at most `longest_px`."""
    scale = min(longest_px / max(shape[:2]), 1)
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def shrunk(image: NDArray[Any], longest_px: int) -> NDArray[Any]:
    """The image with its longer side at most `longest_px`."""
    return fitted(image, at_most(image.shape, longest_px))


def backdrop(rgb: Pixels, longest_px: int = _OVERLAY_PX) -> Pixels:
    """A stimulus in muted grey, so that an event frame's red and blue are not read as heat."""
    grey = cv2.cvtColor(shrunk(rgb, longest_px), cv2.COLOR_RGB2GRAY)
    return np.asarray(
        cv2.cvtColor(cv2.convertScaleAbs(grey, alpha=0.7, beta=20), cv2.COLOR_GRAY2RGB)
    )


def heat_overlay(levels: NDArray[np.uint8], under: Pixels) -> Pixels:
    """A map from 0 to 255 over a `backdrop` of its size. Where it is low, the image shows."""
    opacity = cv2.LUT(levels, HEAT_OPACITY * _FADE_IN)
    return np.asarray(cv2.blendLinear(_coloured(levels), under, opacity, 1 - opacity))


def heat_palette() -> NDArray[np.uint8]:
    """Red, green, blue and alpha for each level. Laid on at `HEAT_OPACITY`, it is that overlay."""
    colours = _coloured(np.arange(256, dtype=np.uint8)[None])[0]
    return np.column_stack([colours, (255 * _FADE_IN).round()]).astype(np.uint8)


def _coloured(levels: NDArray[np.uint8]) -> NDArray[Any]:
    return cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
