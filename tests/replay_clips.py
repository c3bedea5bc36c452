"""A study whose viewers follow a dot, in a clip whose frames carry their numbers at the top."""

from fractions import Fraction

import av
import numpy as np

from gazelab.stimuli.video.encoding import write_clip
from tests.analysis.clip_trials import (
    LENGTH_S,
    RATE_HZ,
    SIZE,
    add_viewing,
    clip_study,
    clip_trial,
    dot_area,
    flips,
)
from tests.videos import BITS, dot_px, numbered_frame

STALL_S = 1.58, 1.84
"""P2's screen stands still meanwhile."""
LAG_S = 0.2
"""P2's clip then runs this much behind the time since its onset, from the stall on."""
FRAMES = LENGTH_S * RATE_HZ


def dot_at(frame):
    """From the picture's corner."""
    return dot_px(frame / RATE_HZ, LENGTH_S)


def picture(frame):
    y, x = np.mgrid[: SIZE[1], : SIZE[0]] + 0.5
    inside = np.hypot(x - dot_at(frame)[0], y - dot_at(frame)[1]) <= 5
    pixels = np.where(inside[..., None], (255, 0, 0), 90).astype(np.uint8)
    pixels[:30] = numbered_frame(frame, SIZE)[:30]
    return pixels


def frame_number(row):
    """From one channel along a row of the numbered strip, however it has been dimmed."""
    bars = np.asarray(row, float)[((np.arange(BITS) + 0.5) * len(row) / BITS).astype(int)]
    return int((bars > 110) @ (1 << np.arange(BITS)))


def as_h264(path):
    write_clip(path, map(picture, range(FRAMES)), np.arange(FRAMES) / RATE_HZ, LENGTH_S)


def as_mpeg2(path):
    """No browser plays it, and most of its frames rest on later ones."""
    with av.open(str(path), "w", format="matroska") as container:
        stream = container.add_stream("mpeg2video", RATE_HZ, {"bf": "2", "g": "30", "b": "2M"})
        stream.codec_context.width, stream.codec_context.height = SIZE
        for number in range(FRAMES):
            frame = av.VideoFrame.from_ndarray(picture(number), "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, RATE_HZ)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def late_log(number):
    *place, shown = flips(number, STALL_S)
    lagging = shown.frame - round(LAG_S * RATE_HZ) * (shown.clip_s > STALL_S[0])
    return *place, type(shown)(shown.time_us, lagging, lagging / RATE_HZ)


def followed_study(folder, scenes=1, write=as_h264, **info):
    """P1 sees every frame on time, and P2's clip stalls. Both keep their eyes on the dot."""

    def edit(protocol):
        protocol["comparisons"], protocol["contrasts"], protocol["effects"] = {}, {}, {}
        protocol["models"] = {}
        protocol["analysis"]["statistics"]["resamples"] = 0

    def on_dot(late):
        def gaze(number, time_s):
            clip_s = time_s - late * np.clip(time_s - STALL_S[0] - 0.06, 0, LAG_S) - 0.5 / RATE_HZ
            return np.subtract(dot_px(clip_s.clip(0, LENGTH_S), LENGTH_S), 0.5)

        return gaze

    study = clip_study(folder, {"dot": dot_area()}, edit, write)
    numbers = range(1, scenes + 1)
    trials = [clip_trial(number, f"s{number:02}") for number in numbers]
    add_viewing(study, "P1", trials, on_dot(False), map(flips, numbers), **info)
    add_viewing(study, "P2", trials, on_dot(True), map(late_log, numbers), **info)
    return study
