"""Itti-Koch saliency, a bottom-up model that needs no training."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import islice, product
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.maps.grids import fitted
from gazelab.analysis.maps.windows import WHOLE, Window
from gazelab.analysis.models.model_cache import packed
from gazelab.analysis.models.model_maps import MapFacts, ModelMap, ModelOutput, mean_map, resized
from gazelab.analysis.models.motion_channels import change_energies
from gazelab.analysis.models.request import MapOfScene, ModelRequest
from gazelab.errors import ArgumentError
from gazelab.geometry import Floats
from gazelab.stimuli.images import Pixels

# Pyramid level n is 1 / 2**n of the image's width. Centres are levels 2, 3 and 4, and a centre's
# surrounds lie 3 and 4 levels above it. The pyramids here begin at level 2.
CENTRES = 3
SURROUND_STEPS = (3, 4)
INTENSITY_WEIGHT, COLOUR_WEIGHT, ORIENTATION_WEIGHT = 0.3, 0.3, 0.2
FLICKER_WEIGHT, MOTION_WEIGHT = 0.3, 0.3
STEP_RATE_HZ = 12
"""The frames of a clip between which flicker and motion are taken."""
STEPS_EACH = 6
"""So many steps share one frame's intensity, colour and orientation."""
DARK = 8 / 255
"""Below this brightness hue is mostly noise, and fades."""
FAINTEST = 1e-5
"""A range of values under this is rounding error, which normalising would blow up."""
_BINOMIAL = np.array([1, 4, 6, 4, 1], np.float32) / 16
_HALF_BINOMIAL = np.array([1, 6, 1], np.float32) / 8  # The same blur, in pixels twice as wide.
_GABOR_PX = np.arange(-4.0, 5)
_ENVELOPE = np.exp(-(_GABOR_PX**2) / (2 * 1.15**2))
_PHASES = 2 * np.pi * _GABOR_PX / 3.75


def label(request: ModelRequest) -> str:
    return "Itti-Koch"


def prepare(request: ModelRequest) -> MapOfScene:
    def compute(scene: str, window: Window) -> ModelOutput:
        if window == WHOLE:
            values = coarse_itti_koch(next(request.pictures(scene, window, 0)), request.grid(scene))
        else:
            values = _of_window(request, scene, window)
        reason = None if values.any() else "Itti-Koch finds no contrast in this image."
        return MapFacts(reason=reason), packed(values)

    def answer(scene: str, window: Window) -> ModelMap:
        shape = request.shape(scene)
        when = (window, request.window_s) if window != WHOLE else None
        key = digest("itti-koch", request.image(scene).sha256, shape, request.grid(scene), when)
        return request.cached_map(scene, key, partial(compute, scene, window))

    return answer


def _of_window(request: ModelRequest, scene: str, window: Window) -> Map:
    """The mean saliency of a window's parts, in an eighth of the grid's height and width."""
    numbers = request.frame_numbers(scene, window, STEP_RATE_HZ)
    # The step into the window is its own, so that what appears at its very start is not missed.
    earlier = Window(window.start_s - request.window_s, window.start_s)
    before = request.frame_numbers(scene, earlier, STEP_RATE_HZ)[-1]
    finest = _half(_half(request.grid(scene)))
    frames = request.frames(scene, [before, *numbers], finest)

    def parts() -> Iterator[Map]:
        last = next(frames)
        for own in np.array_split(numbers, max(1, round(len(numbers) / STEPS_EACH))):
            part = [last, *islice(frames, len(own))]
            last = part[-1]
            yield moving_itti_koch(part)

    return mean_map(parts(), _half(finest))


def moving_itti_koch(frames: Sequence[Pixels]) -> Map:
    """With flicker and motion, after Itti, Dhavale and Pighin (2003).

    The frames have the size of the finest centres, and the map half of their height and width.
    """
    still = _still_channels(*_planes(frames[len(frames) // 2]))
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) / np.float32(255) for frame in frames)
    flicker, *motions = map(_moving_conspicuity, change_energies(list(map(_halved, greys))))
    return _unit_range(
        _halved(still) + FLICKER_WEIGHT * flicker + MOTION_WEIGHT * _sum(motions) / 2
    )


def _moving_conspicuity(energy: Map) -> Map:
    return _conspicuity(_pyramid(energy)) if energy.any() else energy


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
    return resized(coarse_itti_koch(pixels, pixels.shape), pixels.shape[:2])


def coarse_itti_koch(pixels: NDArray[Any], shape: tuple[int, ...]) -> Map:
    """The saliency of an image that is seen at `shape`, in a quarter of that height and width."""
    return _unit_range(_still_channels(*_finest_centres(pixels, shape[:2])))


def _still_channels(red: Map, green: Map, blue: Map) -> Map:
    intensity = _pyramid(0.299 * red + 0.587 * green + 0.114 * blue)
    brightness = np.maximum(np.maximum(red, green), np.maximum(blue, DARK))
    opponents = (red - green) / brightness, (blue - np.minimum(red, green)) / brightness

    colour = _sum(_conspicuity(_pyramid(pair), by_sign=True) for pair in opponents) / 2
    orientation = np.zeros_like(red)
    for levels in zip(*map(_oriented, intensity), strict=True):
        _add_promoted(orientation, _conspicuity(levels), reach_px=2)
    return np.asarray(
        INTENSITY_WEIGHT * _conspicuity(intensity)
        + COLOUR_WEIGHT * colour
        + ORIENTATION_WEIGHT * orientation
    )


def _finest_centres(pixels: NDArray[Any], shape: tuple[int, ...]) -> Iterator[Map]:
    """Red, green and blue at a quarter of `shape`, without first enlarging a small image to it."""
    if pixels.shape[:2] == shape:
        return (_halved(_halved(plane)) for plane in _planes(pixels))
    planes = _planes(fitted(pixels, _half(shape)))
    return (_halved(plane, np.convolve(_BINOMIAL, _HALF_BINOMIAL)) for plane in planes)


def _planes(pixels: NDArray[Any]) -> Iterator[Map]:
    """Red, green and blue from 0 to 1, one at a time because an image can be large."""
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)) or not pixels.size:
        raise ArgumentError(
            "itti_koch needs an image of (height, width, 3) or (height, width), but got the shape "
            f"{pixels.shape}."
        )
    white = 255 if pixels.dtype.kind in "iu" else 1
    if pixels.dtype.kind not in "biuf" or not 0 <= pixels.min() <= pixels.max() <= white + 1e-3:
        raise ArgumentError(
            "itti_koch needs integers from 0 to 255 or floats from 0 to 1, but the image, of type "
            f"{pixels.dtype}, holds other values. Scale it."
        )
    for channel in range(3):
        plane = pixels if pixels.ndim == 2 else pixels[..., channel]
        yield np.multiply(plane, 1 / white, dtype=np.float32)


def _halved(values: Map, kernel: NDArray[Any] = _BINOMIAL) -> Map:
    blurred = cv2.sepFilter2D(values, -1, kernel, kernel, borderType=cv2.BORDER_REFLECT)
    # Keeping every other pixel instead would shift each level against the finer ones.
    return resized(blurred, _half(values.shape))


def _half(shape: tuple[int, ...]) -> tuple[int, int]:
    return (shape[0] + 1) // 2, (shape[1] + 1) // 2


def _pyramid(finest: ArrayLike) -> list[Map]:
    levels = [np.asarray(finest, np.float32)]
    while len(levels) < CENTRES + max(SURROUND_STEPS):
        levels.append(_halved(levels[-1]))
    return levels


def _oriented(level: Map) -> list[Map]:
    """Even Gabor filters at 0, 45, 90 and 135 degrees, which give nothing for a uniform patch.

    Each is a sum of columns times rows, since cos(x + y) = cos x cos y - sin x sin y.
    """

    def filtered(across: Floats, down: Floats) -> Any:
        return cv2.sepFilter2D(level, -1, across, down, borderType=cv2.BORDER_REFLECT)

    straight, even, odd = _ENVELOPE * [
        np.cos(_PHASES),
        np.cos(_PHASES / 2**0.5),
        np.sin(_PHASES / 2**0.5),
    ]
    straight -= _ENVELOPE * (straight.sum() / _ENVELOPE.sum())
    uniform = _ENVELOPE * (even.sum() / _ENVELOPE.sum())
    both, lean = filtered(even, even) - filtered(uniform, uniform), filtered(odd, odd)
    return [filtered(straight, _ENVELOPE), both - lean, filtered(_ENVELOPE, straight), both + lean]


def _conspicuity(levels: Sequence[Map], *, by_sign: bool = False) -> Map:
    """The sum of a feature's six normalised centre-surround contrasts."""
    totals = [np.zeros_like(level) for level in levels[:CENTRES]]
    for (centre, total), step in product(enumerate(totals), SURROUND_STEPS):
        difference = resized(levels[centre + step], total.shape) - levels[centre]
        if not by_sign:
            _add_promoted(total, np.abs(difference, out=difference))
            continue
        # One red item among green ones differs from its surround as much as they do. It stands
        # out only if "redder than around" and "greener than around" each compete on their own.
        low, high = cv2.minMaxLoc(difference)[:2]
        above: Any = cv2.threshold(difference, 0, 0, cv2.THRESH_TOZERO)[1]
        for half, peak in ((above, high), (above - difference, -low)):
            _add_promoted(total, half, weight=peak / max(high, -low, FAINTEST))
    return _sum(totals[:1] + [resized(total, levels[0].shape) for total in totals[1:]])


def _add_promoted(total: Map, values: Map, *, weight: float = 1, reach_px: int = 8) -> None:
    """Itti's N(.): a map with one strong peak is kept, and one with many is suppressed."""
    low, high = cv2.minMaxLoc(values)[:2]
    if high - low <= FAINTEST:
        return
    # A neighbourhood as large as a small map would make its only peak every pixel's rival.
    window = [2 * min(reach_px, side // 4) + 1 for side in values.shape]
    mean_local_peak = (cv2.mean(cv2.dilate(values, np.ones(window, np.uint8)))[0] - low) / (
        high - low
    )
    gain = weight * (1 - mean_local_peak) ** 2 / (high - low)
    cv2.addWeighted(total, 1, values, gain, -gain * low, dst=total)


def _unit_range(values: Map) -> Map:
    low, high = values.min(), values.max()
    return (values - low) / (high - low) if high - low > FAINTEST else np.zeros_like(values)


def _sum(maps: Iterable[Map]) -> Map:
    return reduce(np.add, maps)
