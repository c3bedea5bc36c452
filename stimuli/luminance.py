"""How much light pixels give, by the sRGB standard. Black is 0 and the screen's white is 1."""

import numpy as np
from PIL import Image

from gazelab.stimuli.images import Pixels

_LEVELS = np.arange(256) / 255
GREY_LUMINANCE = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
"""Of each grey level."""
_OF_PRIMARIES = np.array([0.2126, 0.7152, 0.0722])


def relative_luminance(pixels: Pixels) -> float:
    """The mean over an sRGB image.

    >>> round(relative_luminance(np.full((2, 2, 3), 128, np.uint8)), 4)
    0.2159
    """
    counts = np.reshape(Image.fromarray(pixels).histogram(), (3, 256))
    return float(_OF_PRIMARIES @ (counts @ GREY_LUMINANCE / counts.sum(axis=1)))
