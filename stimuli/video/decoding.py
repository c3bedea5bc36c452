"""The frames of a video, read the one way that the display and the analysis share."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gazelab.errors import GazelabError
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.video.colours import Converter, PixelFormat
from gazelab.stimuli.video.container import open_video
from gazelab.stimuli.video.timing import IN_DECODING_ORDER, Index, pictures, read_index

if TYPE_CHECKING:
    from av.video.frame import VideoFrame

Numbered = Generator[tuple[int, "VideoFrame"], None, None]
_WORTH_A_JUMP = 16
"""Opening the file again costs about as much as decoding this many frames."""
_THREADS = 4
"""Each holds frames of its own. FFmpeg would take up to 16, and crowd out the session's loop."""
_MAY_HOLD = ("mpeg4", "vp8")
"""Codecs with packets that leave the picture as it is, and so give no frame."""


def read_frames(
    path: Path,
    *,
    size_px: tuple[int, int] | None = None,
    pixels: PixelFormat = "rgb24",
    start: int = 0,
) -> Generator[Pixels, None, None]:
    """Every frame from number `start` on: upright, in square pixels, or scaled to (width, height).

    Damage raises GazelabError when it is reached. Close the iterator to let go of the file early.
    """
    indices = range(start, read_index(path).timing.frames)
    return frames_at(path, indices, size_px=size_px, pixels=pixels)


def frames_at(
    path: Path,
    indices: Iterable[int],
    *,
    size_px: tuple[int, int] | None = None,
    pixels: PixelFormat = "rgb24",
) -> Generator[Pixels, None, None]:
    """The very frames that `read_frames` gives at these places. Rising order is the quickest."""
    index = read_index(path)
    convert = Converter(path, index.geometry, size_px, pixels)
    source, number, frame = None, -1, None
    try:
        for wanted in map(int, indices):
            if not 0 <= wanted < index.timing.frames:
                raise GazelabError(
                    f"{path} has no frame {wanted}. Its frames are 0 to {index.timing.frames - 1}."
                )
            if source is None or wanted < number or _can_jump(index, number, wanted):
                if source:
                    source.close()
                source, number = _from(path, index, wanted), -1
            while frame is None or number < wanted:
                number, frame = next(source)
            yield convert(frame)
    finally:
        if source:
            source.close()


def frame_of(path: Path, number: int, *, size_px: tuple[int, int] | None = None) -> Pixels:
    """One frame in RGB."""
    (frame,) = frames_at(path, [number], size_px=size_px)
    return frame


def decode_whole(path: Path) -> None:
    """Raise whatever `read_frames` would, but without making pixels of more than one frame."""
    index = read_index(path)
    convert = Converter(path, index.geometry, None, "rgb24")
    frame_of(path, 0)
    with closing(_decoded(path, index, None)) as frames:
        for _, frame in frames:
            convert.check(frame)


def _keys_before(index: Index, number: int) -> list[int]:
    """The stamps of the last key frames that lead to a frame, the nearest first."""
    if index.stamps is None:
        return []
    later = index.key_stamps[1:]
    return [
        int(key) for key in later[: np.searchsorted(later, index.stamps[number], "right")][:-3:-1]
    ]


def _can_jump(index: Index, number: int, wanted: int) -> bool:
    if index.stamps is None or wanted - number <= _WORTH_A_JUMP:
        return False
    return any(key > index.stamps[number + _WORTH_A_JUMP] for key in _keys_before(index, wanted))


def _from(path: Path, index: Index, wanted: int) -> Numbered:
    """Frames that begin no later than the wanted one. Some formats seek only roughly."""
    needed = max(0, wanted - index.interlaced)  # Deinterlacing looks at the frame before.
    for key in (*_keys_before(index, needed), None):
        with closing(_decoded(path, index, key)) as frames:
            first = next(frames, None)
            if first and first[0] <= needed:
                whole = chain([first], frames)
                yield from _deinterlaced(whole) if index.interlaced else whole
                return
    raise _damaged(path, index, wanted)


def _decoded(path: Path, index: Index, key: int | None) -> Numbered:
    """Each frame with its number, from a key frame or the start, with none left out."""
    import av

    with open_video(path) as (container, stream):
        decoder = stream.codec_context
        decoder.thread_type, decoder.thread_count = "AUTO", _THREADS
        # H.264's decoder marks damaged frames, and would stop at many a sound key frame if strict.
        decoder.options = {} if decoder.name == "h264" else {"err_detect": "crccheck+explode"}
        holds = decoder.name in _MAY_HOLD or index.interlaced  # A packet may be half a frame.
        if key is not None:
            container.seek(key, stream=stream)
        in_order = container.format.name in IN_DECODING_ORDER
        packets = pictures(container.demux(stream), stamped=not in_order)
        last, held = -1, None
        try:
            for packet in chain(packets, [None]):
                if packet is not None and in_order:
                    packet.pts = packet.dts
                for frame in decoder.decode(packet):
                    number = last + 1
                    if index.stamps is not None and frame.pts is not None:
                        number = int(np.searchsorted(index.stamps, frame.pts))
                    if held is None and key is not None:
                        last = number - 1
                    if frame.is_corrupt or (number > last + 1 and not (holds and held)):
                        raise _damaged(path, index, last + 1)
                    for each in range(last + 1, min(number + 1, index.timing.frames)):
                        yield each, held if held and each < number else frame
                    last, held = max(last, number), frame
            for each in range(last + 1, index.timing.frames) if held else ():
                if not (holds and held):
                    raise _damaged(path, index, each)
                yield each, held
        except av.FFmpegError as error:
            if held or key is None:
                raise _damaged(path, index, last + 1) from error
        except GeneratorExit:
            # Passing through `open_video`, it would form a cycle in Python 3.10, which keeps the
            # decoder's threads and frames until the garbage is next collected.
            return


def _deinterlaced(frames: Iterator[tuple[int, "VideoFrame"]]) -> Numbered:
    """One whole picture for each frame, at the time of its first field."""
    import av

    number, first = next(frames)
    graph = av.filter.Graph()
    source = graph.add_buffer(
        width=first.width, height=first.height, format=first.format, time_base=first.time_base
    )
    graph.link_nodes(
        source, graph.add("bwdif", "mode=send_frame:deint=interlaced"), graph.add("buffersink")
    )
    graph.configure()
    graph.vpush(first)
    for frame in chain((frame for _, frame in frames), [None]):
        graph.vpush(frame)
        yield number, graph.vpull()
        number += 1


def _damaged(path: Path, index: Index, number: int) -> GazelabError:
    number = min(number, index.timing.frames - 1)
    return GazelabError(
        f"{path} is damaged: it cannot be read at {index.timing.times_s[number]:g} s (frame "
        f"{number}). Copy it again, or save it anew as MP4 (H.264)."
    )
