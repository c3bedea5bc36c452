"""Scenes from ordinary video, with events simulated from the change between two frames."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gazelab.errors import GazelabError
from gazelab.files import to_id
from gazelab.progress import Progress, silent, tracked
from gazelab.stimuli.finding import by_scene, check_count, evenly, find_files, share_out
from gazelab.stimuli.frames import DSEC_STYLE, FrameStyle
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.scenes import Scene
from gazelab.stimuli.simulate import events_between, sensor_view
from gazelab.stimuli.writing import EVENT, RGB, new_scene, write_event_image, write_rgb_image

SUFFIXES = (".mp4", ".mov", ".avi", ".mkv", ".m4v", ".webm")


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

    The window becomes the nearest whole number of frames, and is recorded as that.
    """
    videos = [_Video(*item, style) for item in by_scene(find_files(sources, SUFFIXES)).items()]
    if at_s:
        picks = [(v, index) for v in videos for index in sorted({v.frame_at(s) for s in at_s})]
        check_count(len(picks))
    else:
        shares = share_out(count, [video.room for video in videos])
        picks = [
            (video, video.step + index)
            for video, share in zip(videos, shares, strict=True)
            for index in evenly(share, video.room)
        ]
    scenes = {}
    for video, index in tracked(picks, "Reading video", len(picks), progress):
        name, (before, rgb) = to_id(f"{video.name}_{index:06}"), video.frames_up_to(index)
        shape, window_us = (rgb.shape[0], rgb.shape[1]), video.style.window_us
        clip = events_between(
            sensor_view(before), sensor_view(rgb), window_us=window_us, scene_shape=shape
        )
        images = {
            RGB: write_rgb_image(folder, name, rgb),
            EVENT: write_event_image(folder, name, clip, video.style, shape, simulated=True),
        }
        made = video.style.provenance(frame=index, events="simulated from two video frames")
        scenes[name] = new_scene(video.path.name, shape, images, made)
    return scenes


class _Video:
    def __init__(self, name: str, path: Path, style: FrameStyle) -> None:
        self.name, self.path = name, path
        with self._opened() as capture:
            self.rate_hz = capture.get(cv2.CAP_PROP_FPS)
            self.length = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        if not (self.rate_hz > 0 and self.length > 0):
            raise GazelabError(f"{path} cannot be read as a video. Save it as MP4 (H.264).")
        self.step = max(1, round(style.window_ms / 1000 * self.rate_hz))
        self.style = replace(style, window_ms=1000 * self.step / self.rate_hz)
        self.room = int(self.length) - self.step
        if self.room < 1:
            raise GazelabError(
                f"{path} lasts {1000 * self.length / self.rate_hz:g} ms, no longer than the "
                "window. Give a smaller --window-ms."
            )

    def frame_at(self, time_s: float) -> int:
        if not self.step <= (index := np.round(time_s * self.rate_hz)) < self.length:
            raise GazelabError(
                f"{self.path} has no scene at {time_s:g} s. Give a time from "
                f"{self.step / self.rate_hz:g} to {(self.length - 1) / self.rate_hz:g} s."
            )
        return int(index)

    def frames_up_to(self, index: int) -> tuple[Pixels, Pixels]:
        """The frames at the start and at the end of the window."""
        frames = []
        with self._opened() as capture:
            capture.set(cv2.CAP_PROP_POS_FRAMES, index - self.step)
            for skipped in (0, self.step - 1):
                for _ in range(skipped):
                    capture.grab()
                read, bgr = capture.read()
                if not read:
                    raise GazelabError(
                        f"{self.path} cannot be read at {index / self.rate_hz:g} s. Copy it again, "
                        "or choose earlier times with --at-s."
                    )
                frames.append(np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8))
        return frames[0], frames[1]

    @contextmanager
    def _opened(self) -> Iterator[cv2.VideoCapture]:
        # With an absolute path, no file name can be taken for the address of a stream.
        capture = cv2.VideoCapture(str(self.path.absolute()))
        try:
            yield capture
        finally:
            capture.release()
