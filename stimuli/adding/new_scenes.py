"""What every source of scenes writes."""

from bisect import bisect_left
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
from frozendict import frozendict
from numpy.typing import NDArray
from PIL import Image

from gazelab.files import sha256
from gazelab.protocols.schema.values import DEFAULT_MODALITY
from gazelab.stimuli.clips import EventClip
from gazelab.stimuli.frames import FrameStyle, last_polarity, save_frame
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.scenes import Scene, SceneImage

RGB, EVENT = DEFAULT_MODALITY, "event"
"""The modalities that gazelab's own sources write."""


def new_scene(
    source: str,
    shape: tuple[int, int],
    images: Mapping[str, SceneImage],
    provenance: Mapping[str, str] = frozendict(),
) -> Scene:
    height, width = shape
    return Scene(
        source=source, width_px=width, height_px=height, images=images, provenance=provenance
    )


def write_rgb_image(folder: Path, name: str, rgb: Pixels) -> SceneImage:
    Image.fromarray(rgb).save(path := folder / f"{name}_{RGB}.png", compress_level=1)
    return SceneImage(file=path.name, sha256=sha256(path))


def write_event_image(
    folder: Path,
    name: str,
    clip: EventClip,
    style: FrameStyle,
    scene_shape: tuple[int, int],
    *,
    simulated: bool = False,
    sensor_px: NDArray[np.float32] | None = None,
) -> SceneImage:
    """Write a clip and the frame of its last window.

    `sensor_px` holds the sensor's (x, y) for each pixel of the scene. Without it the sensor's
    picture fills the scene.
    """
    first = bisect_left(clip.t_us, clip.end_us - style.window_us)
    frame = last_polarity(clip.x[first:], clip.y[first:], clip.p[first:], clip.sensor_shape)
    frame = in_scene(frame, scene_shape, sensor_px)
    save_frame(path := folder / f"{name}_{EVENT}.png", frame, style.palette)
    clip.save(events := path.with_suffix(".npz"))
    return SceneImage(file=path.name, sha256=sha256(path), simulated=simulated, events=events.name)


def in_scene(
    polarity: Pixels, scene_shape: tuple[int, int], sensor_px: NDArray[np.float32] | None
) -> Pixels:
    """A sensor's frame in the pixels of a scene."""
    if sensor_px is None:
        frame = cv2.resize(polarity, scene_shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    else:
        frame = cv2.remap(polarity, sensor_px[..., 0], sensor_px[..., 1], cv2.INTER_NEAREST)
    return np.asarray(frame, np.uint8)
