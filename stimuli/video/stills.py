"""Scenes from ordinary video, with events simulated from the change between two frames."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError
from gazelab.files import to_id
from gazelab.progress import Progress, silent, tracked
from gazelab.stimuli.adding.new_scenes import (
    EVENT,
    RGB,
    new_scene,
    write_event_image,
    write_rgb_image,
)
from gazelab.stimuli.adding.source_files import by_scene, check_count, find_files, spread
from gazelab.stimuli.frames import DSEC_STYLE, MAX_WINDOW_MS, FrameStyle
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.scenes import Scene
from gazelab.stimuli.simulated_events import frame_events

SUFFIXES = (".mp4", ".mov", ".avi", ".mkv", ".m4v", ".webm")
_WORTH_A_JUMP = 30


def video_scenes(
    folder: Path,
    sources: Sequence[Path],
    *,
    count: int = 20,
    at_s: Sequence[float] = (),
    style: FrameStyle = DSEC_STYLE,
    progress: Progress = silent,
) -> dict[str, Scene]:
    """The frames at the times `at_s` of each video, or else up to `count` spread over them all.

    The window becomes a whole number of frames, and is recorded as that.
    """
    paths = by_scene(find_files(sources, SUFFIXES))
    videos = [
        _Video(name, path, style.window_ms / 1000)
        for name, path in tracked(paths.items(), "Timing frames", len(paths), progress)
    ]
    if at_s:
        picks = [sorted({video.frame_at(time_s) for time_s in at_s}) for video in videos]
    else:
        picks = spread(count, [video.usable for video in videos])
    check_count(total := sum(map(len, picks)))
    windows = (
        (video, *window)
        for video, indices in zip(videos, picks, strict=True)
        for window in video.windows(indices)
    )
    scenes = {}
    for video, index, window_s, before, rgb in tracked(windows, "Reading video", total, progress):
        name, shape = to_id(f"{video.name}_{index:06}"), (rgb.shape[0], rgb.shape[1])
        # A screen recording has no frame for as long as nothing moves.
        own = replace(style, window_ms=min(1000 * window_s, MAX_WINDOW_MS))
        clip = frame_events(before, rgb, own.window_us)
        images = {
            RGB: write_rgb_image(folder, name, rgb),
            EVENT: write_event_image(folder, name, clip, own, shape, simulated=True),
        }
        made = own.provenance(frame=index, events="simulated from two video frames")
        scenes[name] = new_scene(video.path.name, shape, images, made)
    return scenes


class _Video:
    """A file's frames by their own times, since phones and screen recorders vary their rate."""

    def __init__(self, name: str, path: Path, window_s: float) -> None:
        self.name, self.path = name, path
        self.times_s, self.seekable = self._timing()
        steps_s = np.diff(self.times_s)
        self.frame_s = float(steps_s[steps_s > 0].min(initial=1e9))
        """For how long the briefest frame is shown."""
        self.window_s = self.frame_s * max(1, round(round(window_s / self.frame_s, 6)))
        first = np.searchsorted(self.times_s, self.window_s - self.frame_s / 2)
        self.usable = range(first, len(self.times_s))
        if not self.usable:
            raise GazelabError(
                f"{path} lasts {1000 * self.times_s[-1]:g} ms, less than the window. Give a "
                "smaller --window-ms."
            )

    def _timing(self) -> tuple[NDArray[np.float64], bool]:
        """Each frame's time, and whether OpenCV can jump to a frame. It assumes a steady rate."""
        with self._opened() as capture:
            rate_hz = capture.get(cv2.CAP_PROP_FPS)
            capture.set(cv2.CAP_PROP_FORMAT, -1)  # Packets are not decoded, so this is quick.
            stamps_s = np.sort(_stamps_s(capture))
        if rate_hz > 0 and len(stamps_s):
            steady_s = np.arange(len(stamps_s)) / rate_hz
            steady = np.abs(stamps_s - stamps_s[0] - steady_s).max() < 0.25 / rate_hz
            # A clip that was trimmed or cut short has more packets than frames.
            with self._opened() as capture:
                capture.set(cv2.CAP_PROP_POS_FRAMES, len(stamps_s) - 1)
                if steady and len(_stamps_s(capture)) == 1:
                    return steady_s, True
            with self._opened() as capture:
                if len(stamps_s := _stamps_s(capture)):
                    times_s = np.maximum.accumulate(stamps_s - stamps_s[0])
                    return (steady_s[: len(times_s)] if steady else times_s), False
        raise GazelabError(f"{self.path} cannot be read as a video. Save it as MP4 (H.264).")

    def _shown_at(self, time_s: float) -> int:
        return int(np.searchsorted(self.times_s, time_s + self.frame_s / 2, "right")) - 1

    def frame_at(self, time_s: float) -> int:
        index = self._shown_at(time_s)
        if index not in self.usable or not time_s < self.times_s[-1] + self.frame_s / 2:
            raise GazelabError(
                f"{self.path} has no scene at {time_s:g} s. Give a time from "
                f"{self.times_s[self.usable[0]]:g} to {self.times_s[-1]:g} s."
            )
        return index

    def windows(self, indices: Sequence[int]) -> Iterator[tuple[int, float, Pixels, Pixels]]:
        """Each of these rising frames, with its window's length and the pictures at both ends."""
        starts = {n: max(0, self._shown_at(self.times_s[n] - self.window_s)) for n in indices}
        held: dict[int, Pixels] = {}
        for index, rgb in self._frames(sorted({*starts, *starts.values()})):
            held[index] = rgb
            if (start := starts.get(index)) is not None:
                yield index, float(self.times_s[index] - self.times_s[start]), held[start], rgb
                held = {later: frame for later, frame in held.items() if later >= start}

    def _frames(self, indices: Sequence[int]) -> Iterator[tuple[int, Pixels]]:
        with self._opened() as capture:
            following = 0
            for index in indices:
                if self.seekable and index - following > _WORTH_A_JUMP:
                    capture.set(cv2.CAP_PROP_POS_FRAMES, following := index)
                for _ in range(following, index):
                    capture.grab()
                (read, bgr), following = capture.read(), index + 1
                if not read:
                    raise GazelabError(
                        f"{self.path} cannot be read at {self.times_s[index]:g} s. Copy it again, "
                        "or choose earlier times with --at-s."
                    )
                yield index, _as_shown(capture, bgr)

    @contextmanager
    def _opened(self) -> Iterator[cv2.VideoCapture]:
        # With an absolute path, no file name can be taken for the address of a stream.
        capture = cv2.VideoCapture(str(self.path.absolute()))
        try:
            yield capture
        finally:
            capture.release()


def _stamps_s(capture: cv2.VideoCapture) -> NDArray[np.float64]:
    """The times of the frames that are left."""
    return np.array([capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 for _ in iter(capture.grab, False)])


def _as_shown(capture: cv2.VideoCapture, bgr: cv2.typing.MatLike) -> Pixels:
    """In RGB, and with square pixels, which those of camcorders and DVDs are not."""
    wide, high = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    if wide != high and 0 < high / 4 < wide < 4 * high:
        turned = capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180
        across, down = (1, wide / high) if turned else (wide / high, 1)
        bgr = cv2.resize(bgr, None, fx=across, fy=down, interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)
