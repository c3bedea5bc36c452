"""Writing frames as H.264 in MP4, each at its own time."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray

from gazelab.stimuli.images import Pixels
from gazelab.stimuli.video.colours import BT709
from gazelab.stimuli.video.geometry import PADDED

Quality = Literal["small", "good", "lossless"]
_CRF: dict[Quality, int] = {"small": 28, "good": 17, "lossless": 0}
_TICK_S = Fraction(1, 120_000)
"""A frame is a whole number of these at 24, 25, 30, 50 and 60 Hz, and at NTSC's rates."""
_LIMITED, _FULL = 1, 2


def write_clip(
    target: Path | IO[bytes],
    frames: Iterable[Pixels],
    times_s: Sequence[float] | NDArray[np.float64],
    duration_s: float,
    quality: Quality = "good",
    *,
    max_bits_per_s: int | None = None,
) -> None:
    """Write RGB frames of one size, which start at `times_s`. They are taken one at a time.

    Browsers play `small`, which is for previews, and `good`. There an odd width or height gains
    a pixel, which `read_frames` takes off again. `lossless` gives back every pixel exactly, as
    event frames need, but few players show it. `max_bits_per_s` gives up quality to keep the size
    within that rate over the clip's length and one second more.
    """
    import av

    ticks = np.rint(np.append(times_s, duration_s) / float(_TICK_S)).astype(np.int64)
    if len(ticks) < 2 or ticks[0] or np.diff(ticks).min() <= 0:
        raise ValueError("The frames' times must rise from 0, and stay below the duration.")
    lengths = dict(zip(ticks.tolist(), np.diff(ticks).tolist(), strict=False))
    first = next(frames := iter(frames))
    height, width = first.shape[:2]
    exact = quality == "lossless"
    padding = (0, 0 if exact else height % 2), (0, 0 if exact else width % 2), (0, 0)
    to_file = isinstance(target, Path)
    options = {"movflags": "+faststart"} if to_file else {}
    where: Any = f"file:{target.absolute()}" if isinstance(target, Path) else target
    with av.open(where, "w", format="mp4", container_options=options) as container:
        rate_hz = 1 / (_TICK_S * int(np.median(np.diff(ticks))))
        stream: Any = container.add_stream("libx264rgb" if exact else "libx264", rate=rate_hz)
        stream.width, stream.height = width + padding[1][1], height + padding[0][1]
        if is_padded := (stream.width, stream.height) != (width, height):
            container.metadata["comment"] = PADDED.format(width, height)
        encoder = stream.codec_context
        stream.time_base = encoder.time_base = _TICK_S
        encoder.pix_fmt = "rgb24" if exact else "yuv420p"
        encoder.colorspace, encoder.color_range = (0, _FULL) if exact else (BT709, _LIMITED)
        encoder.color_primaries = encoder.color_trc = BT709
        # Without B-frames, MP4 keeps each frame's length. A set number of threads makes the same
        # file on every computer, and frequent key frames make seeking quick.
        encoder.max_b_frames, encoder.thread_count, encoder.thread_type = 0, 2, "FRAME"
        encoder.gop_size = max(12, round(rate_hz * (5 if quality == "small" else 1)))
        encoder.options = {
            "crf": str(_CRF[quality]),
            "preset": "ultrafast" if exact else "veryfast",
        }
        if max_bits_per_s:
            encoder.options |= dict.fromkeys(("maxrate", "bufsize"), str(max(1000, max_bits_per_s)))
        reformatter = av.video.reformatter.VideoReformatter()

        def write(frame: "av.VideoFrame | None") -> None:
            for packet in stream.encode(frame):
                packet.duration = lengths[packet.pts]
                container.mux(packet)

        for tick, pixels in zip(lengths, chain([first], frames), strict=True):
            if pixels.shape != (height, width, 3):
                raise ValueError(f"A frame has the shape {pixels.shape}, not {height, width, 3}.")
            padded = np.pad(pixels, padding, "edge") if is_padded else np.ascontiguousarray(pixels)
            frame = av.VideoFrame.from_ndarray(padded, "rgb24")
            if not exact:
                frame = reformatter.reformat(
                    frame,
                    format="yuv420p",
                    dst_colorspace=BT709,
                    dst_color_range=_LIMITED,
                    threads=1,
                )
            frame.pts, frame.time_base = tick, _TICK_S
            write(frame)
        write(None)
