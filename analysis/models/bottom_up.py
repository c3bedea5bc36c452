"""Models that need no training: Itti-Koch saliency and the centre bias."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gazelab.analysis.models.maps import Map, Shape, resized

# Pyramid level n has 1 / 2**n of the image's width. The levels before the first centre go unused.
CENTRES = (2, 3, 4)
SURROUND_STEPS = (3, 4)
ANGLES_DEG = (0, 45, 90, 135)
WEIGHTS = {"intensity": 0.3, "colour": 0.3, "orientation": 0.2}
FAINTEST = 1e-4  # Far under one grey level, and far over rounding errors.


def centre_bias(shape: Shape) -> Map:
    """A Gaussian on the image's centre, whose sigmas are a quarter of its height and width."""
    rows, columns = (np.exp(-8 * ((np.arange(n) + 0.5) / n - 0.5) ** 2) for n in shape)
    return np.outer(rows.astype(np.float32), columns.astype(np.float32))


def itti_koch(rgb: ArrayLike) -> Map:
    """Bottom-up saliency, after Itti, Koch and Niebur (1998), IEEE TPAMI 20(11).

    `rgb` is (height, width, 3) or grey (height, width): integers from 0 to 255, or floats from 0
    to 1. The map has the image's size and values from 0 to 1. A flat image gives all zeros.

    >>> image = np.full((240, 320, 3), 128, np.uint8)
    >>> image[50:70, 230:250] = 255, 0, 0
    >>> row, column = np.unravel_index(itti_koch(image).argmax(), (240, 320))
    >>> bool(50 <= row < 70 and 230 <= column < 250)
    True
    """
    pixels = np.asarray(rgb)
    return resized(coarse_itti_koch(pixels), pixels.shape[:2])


def coarse_itti_koch(rgb: ArrayLike) -> Map:
    """The saliency map at the finest scale that the model looks at, a quarter of the image's."""
    red, green, blue = cv2.split(_halved(_halved(_unit_rgb(np.asarray(rgb)))))
    intensity = _pyramid((red + green + blue) / 3)
    brightest = np.maximum(np.maximum(red, green), blue)
    # Hue cannot be seen in the dark, where dividing by the brightness would only amplify noise.
    gain = (brightest > brightest.max() / 10) / np.maximum(brightest, FAINTEST)
    opponents = (red - green) * gain, (blue - np.minimum(red, green)) * gain
    channels = {
        "intensity": _conspicuity(intensity),
        "colour": sum(_conspicuity(_pyramid(pair)) for pair in opponents),
        "orientation": sum(
            _promoted(_conspicuity([_oriented(level, angle) for level in intensity]))
            for angle in ANGLES_DEG
        ),
    }
    saliency = sum(WEIGHTS[name] * values for name, values in channels.items())
    return _unit_range(saliency)


def _unit_rgb(pixels):
    return pixels.astype(np.float32) / 255


def _halved(values):
    shape = (values.shape[0] + 1) // 2, (values.shape[1] + 1) // 2
    return resized(cv2.GaussianBlur(values, (3, 3), 0), shape)


def _pyramid(finest):
    levels = [finest]
    for _ in range(CENTRES[0], CENTRES[-1] + SURROUND_STEPS[-1]):
        levels.append(_halved(levels[-1]))
    return levels


def _oriented(level, angle):
    kernel = cv2.getGaborKernel((9, 9), 1.5, np.radians(angle), 3.8, 1, 0, cv2.CV_32F)
    return np.abs(cv2.filter2D(level, -1, kernel - kernel.mean()))


def _conspicuity(levels):
    total = 0
    for at, centre in enumerate(levels[: len(CENTRES)]):
        both = sum(
            _promoted(cv2.absdiff(centre, resized(levels[at + step], centre.shape)))
            for step in SURROUND_STEPS
        )
        total = total + resized(both, levels[0].shape)
    return total


def _unit_range(values):
    low, high = values.min(), values.max()
    return (values - low) / (high - low) if high - low > FAINTEST else np.zeros_like(values)


def _promoted(values):
    values = _unit_range(values)
    peaks = values[(values == cv2.dilate(values, np.ones((3, 3)))) & (values > 0.1) & (values < 1)]
    return values * (1 - (peaks.mean() if peaks.size else 0)) ** 2
