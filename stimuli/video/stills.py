"""Scenes from ordinary video, with events simulated from the change between two frames."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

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
from gazelab.stimuli.frames import DSEC_STYLE, FrameStyle
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.scenes import Scene
from gazelab.stimuli.simulated_events import briefest_s, frame_events, window_starts
from gazelab.stimuli.video.clip_scenes import clip_scenes
from gazelab.stimuli.video.container import FILM_SUFFIXES
from gazelab.stimuli.video.decoding import frames_at
from gazelab.stimuli.video.timing import read_timing


def video_scenes(
    folder: Path,
    sources: Sequence[Path],
    *,
    count: int = 20,
    at_s: Sequence[float] = (),
    clip_s: float | None = None,
    style: FrameStyle = DSEC_STYLE,
    progress: Progress = silent,
) -> dict[str, Scene]:
    """The frames at the times `at_s` of each video, or else up to `count` spread over them all.

    With `clip_s` they are clips of that length, which start there. The window becomes a whole
    number of frames, and is recorded as that.
    """
    if clip_s is not None:
        return clip_scenes(
            folder, sources, at_s=at_s, clip_s=clip_s, count=count, events=style, progress=progress
        )
    paths = by_scene(find_files(sources, FILM_SUFFIXES))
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
        own = FrameStyle.fitted(window_s, style.palette)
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
        self.times_s = read_timing(path).times_s
        self.starts = window_starts(self.times_s, window_s)
        self.usable = range(np.searchsorted(self.starts, 0), len(self.times_s))
        if not self.usable:
            raise GazelabError(
                f"{path} lasts {1000 * self.times_s[-1]:g} ms, less than the window. Give a "
                "smaller --window-ms."
            )

    def frame_at(self, time_s: float) -> int:
        half_s = briefest_s(self.times_s) / 2
        index = int(np.searchsorted(self.times_s, time_s + half_s, "right")) - 1
        if index not in self.usable or not time_s < self.times_s[-1] + half_s:
            raise GazelabError(
                f"{self.path} has no scene at {time_s:g} s. Give a time from "
                f"{self.times_s[self.usable[0]]:g} to {self.times_s[-1]:g} s."
            )
        return index

    def windows(self, indices: Sequence[int]) -> Iterator[tuple[int, float, Pixels, Pixels]]:
        """Each of these rising frames, with its window's length and the pictures at both ends."""
        starts = {n: int(self.starts[n]) for n in indices}
        needed = sorted({*starts, *starts.values()})
        held: dict[int, Pixels] = {}
        for index, rgb in zip(needed, frames_at(self.path, needed), strict=True):
            held[index] = rgb
            if (start := starts.get(index)) is not None:
                yield index, float(self.times_s[index] - self.times_s[start]), held[start], rgb
                held = {later: frame for later, frame in held.items() if later >= start}
