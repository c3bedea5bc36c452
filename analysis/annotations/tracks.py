"""A thing's shapes at some times or frames, and the moving area that they make in a clip."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Mask
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.keyframes import TIE_S, Span, check_within_clip
from gazelab.stimuli.areas.shapes import AreaShape
from gazelab.stimuli.areas.tracks import keyframes_from, needed_keyframes, track_spans
from gazelab.stimuli.video.timing import Timing

Unit = Literal["s", "frames"]
ALWAYS: tuple[Span, ...] = ()
_LONGEST_STEP_S = 0.25
"""Rows that lie farther apart are keyframes, and not what a tracking tool found."""
_FEWEST_STEPS, _EVEN_SHARE = 10, 0.8
_NEAR_FRAMES = 0.35
_MOST_ROWS_IN_FRAME = 10


@dataclass(frozen=True, eq=False)
class Track:
    like: Sequence[AreaShape]
    """Its shapes at one of the times."""
    times: Floats
    """They rise."""
    unit: Unit
    numbers: Floats
    """For each time, those of one shape after another's. NaN where the thing is not there."""
    visible_s: tuple[Span, ...] | None = None
    """If the table states it."""
    tool_step: float | None = None
    """If it has a track id: the usual step from row to row among all such in its scene."""


def first_frame_of(lowest: float, ends_clip: bool, stated: int | None) -> int:
    """Whether a table counts frames from 0 or from 1. `ends_clip`: one has the clip's length."""
    if stated == 1 and lowest == 0:
        raise GazelabError("it has a frame 0, so its frames cannot count from 1.")
    if stated is None and lowest > 0 and not ends_clip:
        raise GazelabError(
            "its frames could count from 0 or from 1. Say what the clip's first frame is called, "
            "with --first-frame 0 or --first-frame 1."
        )
    return int(lowest > 0) if stated is None else stated


def moving_area(
    track: Track,
    timings: Sequence[Timing],
    first_frame: int,
    factors: tuple[float, float],
    tolerance_px: float,
) -> tuple[Area, bool]:
    """The area in a scene with these clips, and whether its rows are a tool's frame by frame.

    `factors` lead from the track's pixels to the scene's. A shared area may have no clip.
    """
    clock = _Clock(track, timings, first_frame)
    step = _tools_step(track, clock)
    if step and track.unit == "s" and (frames := _nearest_frames(track.times, timings)) is not None:
        # Times are rounded, and a span must begin and end with the very frames that were meant.
        track = replace(track, times=frames, unit="frames")
        clock, step = _Clock(track, timings, 0), max(1, round(step * timings[0].rate_hz))
    there = ~np.isnan(track.numbers[:, 0])
    times, numbers = track.times[there], track.numbers[there]
    numbers = numbers * np.resize(factors, numbers.shape[1])
    if track.visible_s is not None:
        spans_s = track.visible_s
    elif step:
        spans_s = clock.spans_s(track_spans(times, times + step, np.inf))
    else:
        spans_s = _from_first_to_last(track.times, there, clock)
    if spans_s and spans_s[0][0] < TIE_S and spans_s[0][1] > clock.end_s - TIE_S:
        spans_s = track.visible_s or ALWAYS
    if step:
        keyframes = needed_keyframes(clock.seconds(times), numbers, track.like, tolerance_px)
    else:
        keyframes = keyframes_from(clock.seconds(times), numbers, track.like)
    area = Area(keyframes=keyframes, visible_s=spans_s or None)
    return area, bool(step)


class _Clock:
    """From a track's times to those of its clip."""

    def __init__(self, track: Track, timings: Sequence[Timing], first_frame: int) -> None:
        timing = max(timings, key=lambda each: each.duration_s, default=None)
        self._timing, self._first = timing, first_frame if track.unit == "frames" else None
        self.end_s = timing.duration_s if timing else np.inf
        if track.unit == "frames":
            _check_frames(track.times[-1] - first_frame, timings, first_frame)
        elif timing:
            last_s = max(track.times[-1], np.max(track.visible_s or 0))
            first_s = (
                0 if track.visible_s is not None else track.times[~np.isnan(track.numbers[:, 0])][0]
            )
            check_within_clip(first_s, last_s, timing.duration_s, timing.frames)
            step_s = np.median(np.diff(track.times)) if len(track.times) > 1 else np.inf
            if step_s * timing.rate_hz < 1 / _MOST_ROWS_IN_FRAME:
                raise GazelabError(
                    f"its rows are {step_s:.2g} s apart, far less than a frame. If they are "
                    "seconds, call their column time_s. Write no thousands separator."
                )

    def seconds(self, times: Floats) -> Floats:
        if self._first is None or self._timing is None:
            return times
        starts_s = np.r_[self._timing.times_s, self.end_s]
        return np.interp(times - self._first, np.arange(len(starts_s)), starts_s)

    def spans_s(self, spans: Sequence[Span]) -> tuple[Span, ...]:
        edges_s = np.minimum(self.seconds(np.array(spans)), self.end_s).round(6)
        return tuple((start, end) for start, end in edges_s.tolist() if start < end)

    def frame_after(self, time: float) -> float:
        """When the frame on show at this time ends."""
        if self._first is not None:
            return time + 1
        if self._timing is None:
            return time + 2 * TIE_S
        following = self._timing.frame_at(time + TIE_S) + 1
        return float(np.r_[self._timing.times_s, self.end_s][following])

    def length_s(self, step: float) -> float:
        return step / self._timing.rate_hz if self._timing and self._first is not None else step


def _check_frames(last: float, timings: Sequence[Timing], first_frame: int) -> None:
    if not timings:
        raise GazelabError("frames belong to one clip. Name its scene, or give a column time_s.")
    if not _have_same_frames(timings):
        raise GazelabError(
            "the scene's clips have different frames, so a frame's number is no one time. Give a "
            "column time_s instead."
        )
    if last >= timings[0].frames:
        raise GazelabError(
            f"it is in frame {last + first_frame:.0f}, but the clip's last frame is "
            f"{timings[0].frames - 1 + first_frame}. Track the clip in the study's stimuli "
            "folder, which may be a part of your video."
        )


def _have_same_frames(timings: Sequence[Timing]) -> bool:
    first, *others = (timing.times_s for timing in timings)
    return all(len(each) == len(first) and np.abs(each - first).max() <= TIE_S for each in others)


def _nearest_frames(times_s: Floats, timings: Sequence[Timing]) -> "Floats | None":
    """None unless each time is plainly that of another frame."""
    if not (timings and _have_same_frames(timings)):
        return None
    timing = timings[0]
    frames = np.interp(times_s, timing.times_s, np.arange(timing.frames)).round().astype(np.intp)
    near = np.abs(times_s - timing.times_s[frames]) <= _NEAR_FRAMES / timing.rate_hz
    return frames.astype(float) if near.all() and np.diff(frames).all() else None


def _tools_step(track: Track, clock: _Clock) -> float | None:
    """The step from row to row, if a missing row means that the thing was not there."""
    step, steps = track.tool_step, np.diff(track.times)
    if step is None and track.visible_s is None and len(steps) >= _FEWEST_STEPS:
        usual = float(np.median(steps))
        step = usual if np.mean(np.abs(steps / usual - 1) < 0.5) >= _EVEN_SHARE else None
    return step if step and clock.length_s(step) <= _LONGEST_STEP_S + TIE_S else None


def _from_first_to_last(times: Floats, there: Mask, clock: _Clock) -> tuple[Span, ...]:
    """A row without a shape hides it until the next with one. A lone row lasts to the end."""
    if len(times) == 1:
        return ALWAYS if np.isinf(clock.end_s) else clock.spans_s([(times[0], np.inf)])
    edges = np.flatnonzero(np.diff(np.r_[False, there, False]))
    return clock.spans_s(np.r_[times, clock.frame_after(times[-1])][edges].reshape(-1, 2).tolist())
