"""Stimuli and maps at the size at which they are shown."""

from base64 import b64encode
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.maps.overlay import shrunk
from gazelab.analysis.results.drawn_map import DrawnMap
from gazelab.stimuli.images import Pixels


def small_map(drawn: DrawnMap, longest_px: int) -> tuple[Pixels, Pixels]:
    """A map's small heatmap up to 255, and its binary map as 0 and 1."""
    return drawn.preview(), shrunk(drawn.binary(), longest_px).view(np.uint8)


def jpeg(pixels: Pixels, quality: int) -> NDArray[Any]:
    """The file's bytes, from RGB or grey."""
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]


def mask_png(mask: Pixels) -> NDArray[Any]:
    return cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_BILEVEL, 1])[1]


def data_url(media_type: str, content: Any) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
