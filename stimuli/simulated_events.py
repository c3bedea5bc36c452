"""Events that an ideal event camera would give between two pictures."""

import cv2
import numpy as np
from numpy.typing import NDArray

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
    change: NDArray[np.float32] = (_LOG.take(after) - _LOG.take(before)).ravel() / CONTRAST
    # A pixel is anywhere between two thresholds at first, so faint edges fire here and there.
    changed = np.flatnonzero(np.abs(change) > 0.25)
    steps = np.abs(change[changed])
    head_start = rng.uniform(0, 0.75, len(changed))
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
