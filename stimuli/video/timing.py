"""When each frame of a video is shown. This reads the file's packets, and decodes only one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError
from gazelab.stimuli.video.container import SAVE_AS, open_video
from gazelab.stimuli.video.geometry import Geometry, read_geometry

if TYPE_CHECKING:
    from av.video.stream import VideoStream

MAX_FRAMES = 1_000_000
IN_DECODING_ORDER = ("avi", "asf")
"""These formats stamp packets in the order of decoding, in which B-frames are not shown."""
_NO_SEEKING = ("gif", "mpeg")
"""A GIF's frames rest on all before them, and FFmpeg guesses at most stamps of an .mpg file."""
_ROUNDING_S = 1e-6
"""Logs hold whole microseconds, so a frame's own time may come back this much too early."""


@dataclass(frozen=True, eq=False)
class Timing:
    times_s: NDArray[np.float64]
    """Each frame's start, rising from 0."""
    duration_s: float
    shape: tuple[int, int]
    """The (height, width) of the upright picture, in square pixels."""
    has_sound: bool = False

    @property
    def frames(self) -> int:
        return len(self.times_s)

    @property
    def rate_hz(self) -> float:
        """The mean rate."""
        return self.frames / self.duration_s

    @property
    def durations_s(self) -> NDArray[np.float64]:
        return np.diff(self.times_s, append=self.duration_s)

    @property
    def is_steady(self) -> bool:
        return bool(np.ptp(self.durations_s) < 0.02 / self.rate_hz)

    @overload
    def frame_at(self, time_s: float) -> int: ...
    @overload
    def frame_at(self, time_s: NDArray[Any]) -> NDArray[np.intp]: ...
    def frame_at(self, time_s: Any) -> Any:
        """The frame on show at a time. Before the start it is the first, after the end the last.

        >>> Timing(np.array([0, 0.04, 0.1]), 0.2, (2, 2)).frame_at(np.array([-1, 0.04, 0.09, 9]))
        array([0, 1, 1, 2])
        """
        found = np.searchsorted(self.times_s[1:], time_s + _ROUNDING_S, "right")
        return found if np.ndim(found) else int(found)


@dataclass(frozen=True, eq=False)
class Index:
    """What the decoder needs to find a frame."""

    timing: Timing
    geometry: Geometry
    stamps: NDArray[np.int64] | None
    """Each frame's stamp in the file. Without stamps, frames are counted from the start."""
    key_stamps: NDArray[np.int64]
    """Those of the frames at which decoding can begin."""
    interlaced: bool


def read_timing(path: Path) -> Timing:
    return read_index(path).timing


def read_index(path: Path) -> Index:
    state = path.stat() if path.is_file() else None
    return _read_index(path, state and (state.st_ino, state.st_size, state.st_ctime_ns))


def pictures(packets: Iterable[Any], *, stamped: bool = True) -> Iterator[Any]:
    """The packets from the first key frame on, but for those that rest on frames before it."""
    key = None
    for packet in packets:
        if not packet.size or (key is None and not packet.is_keyframe):
            continue
        key = packet if key is None else key
        if not stamped or None in (key.pts, packet.pts) or packet.pts >= key.pts:
            yield packet


@lru_cache(maxsize=256)
def _read_index(path: Path, _state: object) -> Index:
    with open_video(path) as (container, stream):
        decoder, first, rows, keys = stream.codec_context, None, [], []
        in_order = container.format.name in IN_DECODING_ORDER
        for packet in pictures(container.demux(stream), stamped=not in_order):
            first = first or next(iter(decoder.decode(packet)), None)
            stamp = packet.dts if in_order else packet.pts
            if packet.is_keyframe and stamp is not None:
                keys.append(stamp)
            if not packet.is_discard:  # An edit list keeps it only for others to rest on.
                rows.append((stamp, packet.duration or 0))
            if len(rows) > MAX_FRAMES:
                raise GazelabError(
                    f"{path} has more than the limit of {MAX_FRAMES:,} frames. Shorten it."
                )
        if not rows or not (first := first or next(iter(decoder.decode(None)), None)):
            raise GazelabError(f"{path} cannot be read as a video: it has no frame. {SAVE_AS}")
        geometry = read_geometry(path, stream, first)
        stamps, distinct = None, {stamp for stamp, _ in rows}
        guessed = container.format.name == "mpeg" and len(distinct) < len(rows)
        if None not in distinct and not guessed:
            stamps = np.unique([stamp for stamp, _ in rows])
            times_s, duration_s = _times_s(stream, stamps, max(rows)[1])
        elif rate_hz := stream.guessed_rate:
            times_s, duration_s = _steady_s(len(rows), rate_hz)
        else:
            raise GazelabError(f"{path} does not say when its frames are shown. {SAVE_AS}")
        times_s.flags.writeable = False
        timing = Timing(times_s, duration_s, geometry.shape, bool(container.streams.audio))
        if (in_order and decoder.has_b_frames) or container.format.name in _NO_SEEKING:
            stamps = None
        return Index(timing, geometry, stamps, np.unique(keys), bool(first.interlaced_frame))


def _steady_s(frames: int, rate_hz: Fraction) -> tuple[NDArray[np.float64], float]:
    return np.arange(frames) * rate_hz.denominator / rate_hz.numerator, float(frames / rate_hz)


def _times_s(
    stream: "VideoStream", stamps: NDArray[np.int64], last_ticks: int
) -> tuple[NDArray[np.float64], float]:
    """The frames' starts, and the end of the last."""
    tick_s, ticks = stream.time_base or Fraction(1), stamps - stamps[0]
    usual_ticks = float(np.median(np.diff(ticks))) if len(ticks) > 1 else float(0.04 / tick_s)
    last_s = float(tick_s) * (last_ticks or usual_ticks)
    if stream.codec_context.has_b_frames and "mp4" in stream.container.format.name:
        # Its packets' durations are in the order of decoding, but the track says when it ends.
        left_ticks = (stream.duration or 0) - int(ticks[-1])
        last_s = float(tick_s) * (left_ticks if left_ticks > 0 else usual_ticks)
    times_s = ticks * float(tick_s.numerator) / tick_s.denominator
    for rate_hz in filter(None, (stream.guessed_rate, stream.average_rate)):
        # Matroska rounds to milliseconds, which would make a steady 60 Hz look uneven.
        steady_s, end_s = _steady_s(len(ticks), rate_hz)
        slack_s = min(1.001 * tick_s, 0.001001, 0.25 / rate_hz)
        if np.abs(times_s - steady_s).max() <= slack_s:
            held = abs(last_s - 1 / rate_hz) > slack_s
            return steady_s, float(steady_s[-1] + last_s) if held else end_s
    return times_s, float(times_s[-1] + last_s)
