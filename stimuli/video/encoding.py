"""Writing frames into a video file, each at its own time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray

from gazelab.stimuli.images import Pixels
from gazelab.stimuli.video.colours import BT709, EXACT_CHROMA
from gazelab.stimuli.video.geometry import PADDED

Quality = Literal["small", "good", "lossless"]
Times = Sequence[float] | NDArray[np.float64]
_OPTIONS: dict[Quality, dict[str, str]] = {
    "small": {"crf": "30", "preset": "superfast"},
    "good": {"crf": "17", "preset": "veryfast"},
    "lossless": {"crf": "0", "preset": "ultrafast"},
}
_TICK_S = Fraction(1, 120_000)
"""A frame is a whole number of these at 24, 25, 30, 50 and 60 Hz, and at NTSC's rates."""
_LIMITED, _FULL = 1, 2


def write_clip(
    target: Path | IO[bytes],
    frames: Iterable[Pixels],
    times_s: Times,
    duration_s: float,
    quality: Quality = "good",
    *,
    max_bits_per_s: int | None = None,
) -> None:
    """Write RGB frames of one size as H.264 in MP4. They are taken one at a time.

    Browsers play `small`, which is for previews, and `good`. There an odd width or height gains
    a pixel, which `read_frames` takes off again. `lossless` gives back every pixel exactly, but
    few players show it. `max_bits_per_s` gives up quality to keep the size within that rate over
    the clip's length and one second more.
    """
    import av

    (height, width, _), frames = _of_one_shape(frames)
    exact = quality == "lossless"
    below, beside = (0, 0) if exact else (height % 2, width % 2)
    codec = "libx264rgb" if exact else "libx264"
    with _track(target, "mp4", codec, times_s, duration_s) as (stream, write):
        if below or beside:
            stream.container.metadata["comment"] = PADDED.format(width, height)
            frames = (np.pad(each, ((0, below), (0, beside), (0, 0)), "edge") for each in frames)
        encoder = stream.codec_context
        encoder.width, encoder.height = width + beside, height + below
        encoder.pix_fmt = "rgb24" if exact else "yuv420p"
        encoder.colorspace, encoder.color_range = (0, _FULL) if exact else (BT709, _LIMITED)
        encoder.color_primaries = encoder.color_trc = BT709
        # Without B-frames, MP4 keeps each frame's length. Frequent key frames make seeking quick.
        encoder.max_b_frames = 0
        encoder.gop_size = max(12, round(encoder.framerate * (5 if quality == "small" else 1)))
        # Otherwise, on some processors, the same frames give other bytes from one call to the next.
        options = {**_OPTIONS[quality], "x264-params": "cpu-independent=1"}
        if max_bits_per_s:
            options |= dict.fromkeys(("maxrate", "bufsize"), str(max(1000, max_bits_per_s)))
        encoder.options = options
        reformatter = av.video.reformatter.VideoReformatter()

        def stored(pixels: Pixels) -> av.VideoFrame:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            if exact:
                return frame
            return reformatter.reformat(
                frame,
                format="yuv420p",
                dst_colorspace=BT709,
                dst_color_range=_LIMITED,
                interpolation=EXACT_CHROMA,
                threads=1,
            )

        write(map(stored, frames))


def write_palette_clip(
    path: Path,
    frames: Iterable[Pixels],
    palette: Sequence[tuple[int, int, int]],
    times_s: Times,
    duration_s: float,
) -> None:
    """Write frames whose values are places in a palette, without loss, as PNG pictures in MOV.

    H.264 smears the lone red and blue pixels of event frames, and yet needs more bytes for them.
    """
    import av

    (height, width), frames = _of_one_shape(frames)
    argb = np.full((256, 4), 255, np.uint8)
    argb[: len(palette), 1:] = palette
    with _track(path, "mov", "png", times_s, duration_s) as (stream, write):
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = width, height, "pal8"
        encoder.options = {"compression_level": "4", "pred": "none"}
        pairs: Iterator[Any] = ((each, argb) for each in frames)
        write(av.VideoFrame.from_ndarray(pair, "pal8") for pair in pairs)


def _of_one_shape(frames: Iterable[Pixels]) -> tuple[tuple[int, ...], Iterator[Pixels]]:
    """FFmpeg would scale a frame of another size without a word."""
    first = next(rest := iter(frames))

    def checked(frame: Pixels) -> Pixels:
        if frame.shape != first.shape:
            raise ValueError(f"A frame has the shape {frame.shape}, and the first {first.shape}.")
        return frame

    return first.shape, map(checked, chain([first], rest))


@contextmanager
def _track(
    target: Path | IO[bytes], form: str, codec: str, times_s: Times, duration_s: float
) -> Iterator[tuple[Any, Callable[[Iterable[Any]], None]]]:
    """A new file's video track, to be set up, and a function that writes all of its frames."""
    import av

    changes_s = np.append(times_s, duration_s)
    ticks = np.rint(changes_s / float(_TICK_S)).astype(np.int64)
    if len(ticks) < 2 or ticks[0] or np.diff(changes_s).min() <= 0:
        raise ValueError("The frames' times must rise from 0, and stay below the duration.")
    least = np.arange(len(ticks))
    ticks = np.maximum.accumulate(ticks - least) + least  # Every frame gets a tick of its own.
    lengths = dict(zip(ticks.tolist(), np.diff(ticks).tolist(), strict=False))
    options = {"movie_timescale": str(_TICK_S.denominator)}
    where: Any = target
    if isinstance(target, Path):
        where, options["movflags"] = f"file:{target.absolute()}", "+faststart"
    with av.open(where, "w", format=form, container_options=options) as container:
        rate_hz = 1 / (_TICK_S * int(np.median(np.diff(ticks))))
        stream: Any = container.add_stream(codec, rate=rate_hz)
        stream.time_base = stream.codec_context.time_base = _TICK_S
        # What x264 writes depends on its number of threads.
        stream.codec_context.thread_count, stream.codec_context.thread_type = 2, "FRAME"

        def mux(frame: Any) -> None:
            for packet in stream.encode(frame):
                packet.duration = lengths[packet.pts]
                container.mux(packet)

        def write(frames: Iterable[Any]) -> None:
            for tick, frame in zip(lengths, frames, strict=True):
                frame.pts, frame.time_base = tick, _TICK_S
                mux(frame)
            mux(None)

        yield stream, write
