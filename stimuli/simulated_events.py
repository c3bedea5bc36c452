"""Events that an ideal event camera would give between two pictures."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from gazelab.geometry import Floats, Indices
from gazelab.stimuli.clips import EventClip, stretch_grid
from gazelab.stimuli.images import Pixels

CONTRAST = 0.15
"""The step in log brightness that makes one event."""
NOISE_SHARE = 0.002
"""The share of pixels that fire once by chance."""
SENSOR_PIXELS = 640 * 480
_LOG = np.log(np.arange(256, dtype=np.float32) + 16)  # The offset keeps shadows from crackling.


def sensor_view(rgb: Pixels) -> Pixels:
    """The grey picture on a sensor with about as many pixels as DSEC's."""
    height, width = rgb.shape[:2]
    scale = min(1.0, (SENSOR_PIXELS / (height * width)) ** 0.5)
    size = max(2, round(width * scale)), max(2, round(height * scale))
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)


def events_between(
    before: Pixels, after: Pixels, *, window_us: int, scene_shape: tuple[int, int]
) -> EventClip:
    """Events while log brightness goes evenly from one sensor view to the other."""
    height, width = before.shape
    rng = np.random.default_rng(int(after.sum()))  # The same pictures give the same events.
    change, changed, head_start = _changes(before, after, rng)
    steps = np.abs(change[changed])
    counts = (steps + head_start).astype(np.intp)
    which = np.repeat(np.arange(len(changed)), counts)
    nth = np.arange(len(which)) - (np.cumsum(counts) - counts)[which] + 1
    noisy = rng.integers(change.size, size=round(NOISE_SHARE * change.size))

    pixel = np.concatenate([changed[which], noisy])
    share = np.concatenate([(nth - head_start[which]) / steps[which], rng.random(len(noisy))])
    on = np.concatenate([change[changed][which] > 0, rng.random(len(noisy)) < 0.5])
    t_us = (share * (window_us - 1)).astype(np.min_scalar_type(window_us))
    order = np.argsort(t_us, kind="stable")
    y, x = np.divmod(pixel[order], width)
    grid = stretch_grid((height, width), scene_shape)
    p = on[order].astype(np.uint8)
    return EventClip(x, y, t_us[order].astype(np.int64), p, (height, width), window_us, grid)


def _changes(
    before: Pixels, after: Pixels, rng: np.random.Generator
) -> tuple[NDArray[np.float32], Indices, Floats]:
    """Each pixel's change in thresholds, those that may fire, and how near to it they began."""
    change: NDArray[np.float32] = (_LOG.take(after) - _LOG.take(before)).ravel() / CONTRAST
    # A pixel is anywhere between two thresholds at first, so faint edges fire here and there.
    changed = np.flatnonzero(np.abs(change) > 0.25)
    return change, changed, rng.uniform(0, 0.75, len(changed))


def _polarity_between(before: Pixels, after: Pixels, rng: np.random.Generator) -> Pixels:
    """The frame that `events_between` would give, without the work of timing every event."""
    change, changed, head_start = _changes(before, after, rng)
    polarity = np.zeros(change.size, np.uint8)
    noisy = rng.integers(change.size, size=round(NOISE_SHARE * change.size))
    polarity[noisy] = rng.integers(1, 3, len(noisy))
    fired = changed[np.abs(change[changed]) + head_start >= 1]
    polarity[fired] = 1 + (change[fired] > 0)
    return polarity.reshape(after.shape)


def briefest_s(times_s: Floats) -> float:
    """For how long the briefest of a video's frames is shown."""
    return float(np.diff(times_s).min(initial=1e9))


def whole_window_s(times_s: Floats, window_s: float) -> float:
    """A window as a whole number of frames, since events are simulated between two of them."""
    frame_s = briefest_s(times_s)
    return frame_s * max(1, round(round(window_s / frame_s, 6)))


def window_starts(times_s: Floats, window_s: float) -> Indices:
    """For each frame of a video, the one at which its window begins. -1 is before the first.

    >>> window_starts(np.arange(4) / 40, 0.05)
    array([-1, -1,  0,  1])
    """
    back_s = whole_window_s(times_s, window_s) - briefest_s(times_s) / 2
    return np.searchsorted(times_s, times_s - back_s, "right") - 1


def video_polarities(
    frames: Iterable[Pixels], times_s: Floats, window_s: float, skip: int = 0
) -> Iterator[Pixels]:
    """What `last_polarity` gives for the window that ends at each RGB frame but the first few.

    Frames that have no whole window before them get the first one that there is.
    """
    held: dict[int, Pixels] = {}
    starts, done = window_starts(times_s, window_s), skip
    first_whole = min(np.count_nonzero(starts < 0), len(starts) - 1)
    for end, (start, rgb) in enumerate(zip(starts.clip(0).tolist(), frames, strict=True)):
        held = {n: view for n, view in held.items() if n >= start} | {end: sensor_view(rgb)}
        while end >= max(done, first_whole):
            # Noise must differ from frame to frame even while the picture stands still.
            rng = np.random.default_rng([done, int(held[end].sum())])
            yield _polarity_between(held[start], held[end], rng)
            done += 1


def frame_events(before: Pixels, after: Pixels, window_us: int) -> EventClip:
    """Events between two RGB pictures of one scene."""
    views, shape = map(sensor_view, (before, after)), (after.shape[0], after.shape[1])
    return events_between(*views, window_us=window_us, scene_shape=shape)


def photo_events(rgb: Pixels, window_us: int) -> EventClip:
    """Events from a camera that drives gently into a still picture and ends on it."""
    after = sensor_view(rgb)
    height, width = after.shape
    seconds = min(window_us / 1e6, 1)
    zoom = 1 - 0.05 * seconds
    # The sway outruns the zoom, or some point of the picture would stand still and give nothing.
    shift = (1 - zoom) * np.array([width, height]) / 2 + seconds * np.array([24, 18])
    motion = np.column_stack([np.eye(2) * zoom, shift])
    before = cv2.warpAffine(after, motion, (width, height), borderMode=cv2.BORDER_REPLICATE)
    shape = rgb.shape[0], rgb.shape[1]
    return events_between(
        np.asarray(before, np.uint8), after, window_us=window_us, scene_shape=shape
    )
