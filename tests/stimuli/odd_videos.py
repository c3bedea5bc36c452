"""Video files as cameras and editors save them, written without gazelab's encoder."""

from fractions import Fraction

import av
import numpy as np

from tests.videos import numbered_frame

SIZE = 96, 64


def numbered(count):
    return [av.VideoFrame.from_ndarray(numbered_frame(n, SIZE), "rgb24") for n in range(count)]


def write_video(
    path,
    frames,
    codec="libx264",
    *,
    rate=25,
    times_ms=None,
    pix_fmt="yuv420p",
    options=None,
    muxing=None,
    prepare=None,
    sound=False,
    **settings,
):
    """`settings` are the encoder's, and `prepare(stream)` may set more."""
    tick = Fraction(1, 1000) if times_ms is not None else 1 / Fraction(rate)
    with av.open(f"file:{path}", "w", container_options=muxing or {}) as container:
        stream = container.add_stream(codec, rate=rate, options=options or {})
        settings |= {"width": frames[0].width, "height": frames[0].height, "pix_fmt": pix_fmt}
        for name, value in {"time_base": tick, "thread_count": 1, **settings}.items():
            setattr(stream.codec_context, name, value)
        if prepare:
            prepare(stream)
        if sound:
            track = container.add_stream("aac", rate=8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 16000), "f4"), "fltp", "mono")
            silence.rate, silence.pts = 8000, 0
            container.mux([*track.encode(silence), *track.encode(None)])
        for number, frame in enumerate(frames):
            frame.pts, frame.time_base = number if times_ms is None else times_ms[number], tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def remux(source, path, *, shift_s=0, drop=0):
    """The same packets, later or earlier, or without the first few, as after a quick cut."""
    with av.open(source) as old, av.open(path, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in [each for each in old.demux(video=0) if each.size][drop:]:
            shift = round(shift_s / packet.time_base)
            packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
            new.mux(packet)
    return path


def flat_frame(rgb, weights, *, full=False, bits=8, size=SIZE, pix_fmt=None):
    """One colour in Y'CbCr by the formulas of ITU-R BT.601 and BT.709, given Kr and Kb."""
    (red, green, blue), (of_red, of_blue) = np.divide(rgb, 255), weights
    luma = of_red * red + (1 - of_red - of_blue) * green + of_blue * blue
    chroma = np.array([(blue - luma) / (1 - of_blue), (red - luma) / (1 - of_red)]) / 2
    codes = [255 * luma, *128 + 255 * chroma] if full else [16 + 219 * luma, *128 + 224 * chroma]
    frame = av.VideoFrame(*size, pix_fmt or ("yuv420p" if bits == 8 else "yuv420p10le"))
    for plane, code in zip(frame.planes, codes, strict=True):
        kind = np.dtype("u1" if bits == 8 else "<u2")
        value = min(round(code * 2 ** (bits - 8)), 2**bits - 1)
        plane.update(np.full(plane.buffer_size // kind.itemsize, value, kind).tobytes())
    return frame
