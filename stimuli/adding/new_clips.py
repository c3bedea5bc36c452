"""What every source of clips writes. Frames pass through one at a time, however many there are."""

import shutil
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np
from frozendict import frozendict
from numpy.typing import NDArray

from gazelab.files import sha256
from gazelab.stimuli.adding.new_scenes import EVENT, RGB, in_scene
from gazelab.stimuli.frames import DSEC_STYLE, PALETTES, FrameStyle
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.scenes import Clip, SceneImage
from gazelab.stimuli.simulated_events import video_polarities
from gazelab.stimuli.video.encoding import Times, write_clip, write_palette_clip
from gazelab.stimuli.video.timing import Timing, read_timing

SOUND = frozendict(sound="not played")
"""In the provenance of a scene whose video has a sound track."""


def clip_entry(timing: Timing) -> Clip:
    return Clip(frames=timing.frames, duration_s=round(timing.duration_s, 6))


def copy_clip(folder: Path, name: str, source: Path) -> SceneImage:
    shutil.copyfile(source, path := folder / f"{name}_{RGB}{source.suffix.lower()}")
    return _listed(path)


def write_rgb_clip(
    folder: Path, name: str, frames: Iterable[Pixels], times_s: Times, duration_s: float
) -> SceneImage:
    write_clip(path := folder / f"{name}_{RGB}.mp4", frames, times_s, duration_s)
    return _listed(path)


def write_event_clip(
    folder: Path,
    name: str,
    polarities: Iterable[Pixels],
    times_s: Times,
    duration_s: float,
    style: FrameStyle,
    scene_shape: tuple[int, int],
    *,
    simulated: bool = False,
    sensor_px: NDArray[np.float32] | None = None,
) -> SceneImage:
    """Write what `last_polarity` gives for each frame, placed as by `write_event_image`."""
    frames = (in_scene(each, scene_shape, sensor_px) for each in polarities)
    path = folder / f"{name}_{EVENT}.mov"
    write_palette_clip(path, frames, PALETTES[style.palette], times_s, duration_s)
    return _listed(path).revised(simulated=simulated)


def write_simulated_event_clip(
    folder: Path,
    name: str,
    frames: Iterable[Pixels],
    times_s: Times,
    duration_s: float,
    style: FrameStyle = DSEC_STYLE,
) -> SceneImage:
    """The events that a camera would give for RGB frames, with a frame of events for each.

    Frames whose times are negative come before the clip, so that its first frame has events too.
    """
    times_s, first = np.asarray(times_s, np.float64), next(frames := iter(frames))
    skip = int(np.searchsorted(times_s, 0, "right")) - 1
    polarities = video_polarities(chain([first], frames), times_s, style.window_ms / 1000, skip)
    shown_s, shape = np.maximum(times_s[skip:], 0), (first.shape[0], first.shape[1])
    return write_event_clip(
        folder, name, polarities, shown_s, duration_s, style, shape, simulated=True
    )


def _listed(path: Path) -> SceneImage:
    return SceneImage(file=path.name, sha256=sha256(path), clip=clip_entry(read_timing(path)))
