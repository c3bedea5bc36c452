"""Small clips for tests, and a study of them."""

import numpy as np

from gazelab.files import sha256
from gazelab.protocols.templates import template_text
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.scenes import Clip, Scene, SceneImage, write_scenes
from gazelab.stimuli.video.encoding import write_clip
from gazelab.stimuli.video.timing import read_timing
from gazelab.study import Study

BITS = 16


def numbered_frame(number, size=(160, 120)):
    """A frame of 16 upright bars, white for each set bit of the number, the lowest on the left."""
    width, height = size
    row = 255 * (number >> (np.arange(width) * BITS // width) & 1).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(row[None, :, None], (height, width, 3)))


def number_in(frame):
    """The number of a `numbered_frame`, at whatever size it is now."""
    height, width = frame.shape[:2]
    bars = frame[height // 2, ((np.arange(BITS) + 0.5) * width / BITS).astype(int)]
    return int((bars.reshape(BITS, -1)[:, 0] > 127) @ (1 << np.arange(BITS)))


def numbered_clip(path, frames=12, rate_hz=25, size=(160, 120), times_s=None):
    """Write numbered frames at a steady rate or at `times_s`. The last lasts 1 / `rate_hz`."""
    times_s = np.arange(frames) / rate_hz if times_s is None else times_s
    pictures = (numbered_frame(number, size) for number in range(len(times_s)))
    write_clip(path, pictures, times_s, times_s[-1] + 1 / rate_hz)
    return path


def dot_px(time_s, duration_s=1.0, size=(160, 120)):
    """The centre of `dot_clip`'s dot, which crosses the middle from 10% to 90% of the width."""
    return size[0] * (0.1 + 0.8 * time_s / duration_s), size[1] / 2 + 0 * time_s


def dot_clip(path, duration_s=1.0, rate_hz=25, size=(160, 120), background=(90, 90, 90)):
    """Write a red dot, with a radius of a twelfth of the height, that moves as `dot_px` says."""
    times_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    y, x = np.mgrid[: size[1], : size[0]] + 0.5

    def picture(time_s):
        x_px, y_px = dot_px(time_s, duration_s, size)
        inside = np.hypot(x - x_px, y - y_px) <= size[1] / 12
        return np.where(inside[..., None], (255, 0, 0), background).astype(np.uint8)

    write_clip(path, map(picture, times_s), times_s, len(times_s) / rate_hz)
    return path


def clip_image(path):
    """The entry of a clip that lies in a study's stimuli folder."""
    timing = read_timing(path)
    clip = Clip(frames=timing.frames, duration_s=timing.duration_s)
    return SceneImage(file=path.name, sha256=sha256(path), clip=clip)


def make_clip_study(folder, write=dot_clip, template="paper", edit=None, areas=None):
    """A template's study on 20 scenes, s01 to s20, whose `rgb` and `event` are the same clip.

    `write(path)` makes the clip, every scene gets `areas`, and `edit` changes the protocol.
    """
    (folder / "stimuli").mkdir(parents=True)
    (folder / "protocol.yaml").write_text(template_text(template), encoding="utf-8")
    write(path := folder / "stimuli" / "clip.mp4")
    (height, width), image = read_timing(path).shape, clip_image(path)
    images = {"rgb": image, "event": image}
    scene = Scene(source="test", width_px=width, height_px=height, images=images, areas=areas or {})
    write_scenes(folder / "stimuli", {f"s{number:02}": scene for number in range(1, 21)})
    if edit:
        with editing(folder / "protocol.yaml") as protocol:
            edit(protocol)
    return Study.open(folder)
