"""Scenes that move, from video files: whole or cut, and with or without simulated events."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from gazelab.errors import GazelabError, ProblemsError
from gazelab.progress import Progress, silent, tracked
from gazelab.stimuli.adding.cuts import ALL, Cut, choose_cuts
from gazelab.stimuli.adding.new_clips import (
    SOUND,
    copy_clip,
    write_rgb_clip,
    write_simulated_event_clip,
)
from gazelab.stimuli.adding.new_scenes import EVENT, RGB, new_scene
from gazelab.stimuli.adding.source_files import by_scene, find_files
from gazelab.stimuli.frames import FrameStyle
from gazelab.stimuli.scenes import Scene
from gazelab.stimuli.simulated_events import whole_window_s
from gazelab.stimuli.video.checks import check_new_clip
from gazelab.stimuli.video.container import SUFFIXES
from gazelab.stimuli.video.decoding import frames_at
from gazelab.stimuli.video.timing import Timing, read_timing


def clip_scenes(
    folder: Path,
    sources: Sequence[Path],
    *,
    at_s: Sequence[float] = (),
    clip_s: float = ALL,
    count: int | None = None,
    events: FrameStyle | None = None,
    progress: Progress = silent,
) -> dict[str, Scene]:
    """A scene for each video, or for each of its cuts, which start `at_s` and last `clip_s`.

    Without `at_s` a cut begins with its video, unless a `count` of them is to be spread over all.
    With `events`, each scene also gets a clip of simulated events in that style.
    """
    paths = by_scene(find_files(sources, SUFFIXES))
    timings = _each_timing(paths, "Timing frames", progress)
    durations_s = {path: timing.duration_s for path, timing in timings.items()}
    chosen = choose_cuts(durations_s, clip_s, at_s or ([] if count else [0]), count or 1)
    cuts = {
        cut.name(stem): (stem, cut) for stem, own in zip(paths, chosen, strict=True) for cut in own
    }
    # Cuts are decoded as they are written, so damage elsewhere in their files does no harm.
    whole = {stem: paths[stem] for stem, cut in cuts.values() if cut.is_whole}
    _each_timing(whole, "Checking every frame", progress, checked=True)
    return {
        name: _scene(folder, name, paths[stem], cut, events)
        for name, (stem, cut) in tracked(cuts.items(), "Writing clips", len(cuts), progress)
    }


def _each_timing(
    paths: Mapping[str, Path], step: str, progress: Progress, *, checked: bool = False
) -> dict[Path, Timing]:
    """Videos that cannot be used are all named at once."""
    timings, problems = {}, []
    for path in tracked(paths.values(), step, len(paths), progress) if paths else ():
        try:
            timings[path] = check_new_clip(path) if checked else read_timing(path)
        except GazelabError as error:
            problems.append(str(error))
    if problems:
        raise ProblemsError(problems)
    return timings


def _scene(folder: Path, name: str, path: Path, cut: Cut, events: FrameStyle | None) -> Scene:
    timing = read_timing(path)
    start_s = _snapped_s(timing, cut.start_s)
    end_s = _snapped_s(timing, start_s + cut.end_s - cut.start_s)
    times_s, duration_s = timing.times_s - start_s, end_s - start_s
    first, stop = timing.frame_at(start_s), int(np.searchsorted(timing.times_s, end_s))
    made = dict(SOUND) if timing.has_sound else {}
    if cut.is_whole:
        images = {RGB: copy_clip(folder, name, path)}
    elif stop - first < 2:
        raise GazelabError(
            f"{path} shows only one frame from {cut.start_s:g} to {cut.end_s:g} s. Give another "
            "--at-s, or a larger --clip-s."
        )
    else:
        frames, shown_s = frames_at(path, range(first, stop)), times_s[first:stop].clip(0)
        images = {RGB: write_rgb_clip(folder, name, frames, shown_s, duration_s)}
        made |= {"frames": f"{first} to {stop - 1}", "start_s": f"{start_s:.9g}"}
    if events:
        window_s = whole_window_s(timing.times_s, events.window_ms / 1000)
        early = max(0, timing.frame_at(timing.times_s[first] - window_s) - 1)
        frames = frames_at(path, range(early, stop))
        style = FrameStyle.fitted(window_s, events.palette)
        images[EVENT] = write_simulated_event_clip(
            folder, name, frames, times_s[early:stop], duration_s, style
        )
        made |= style.provenance(events="simulated from video frames")
    return new_scene(path.name, timing.shape, images, made)


def _snapped_s(timing: Timing, time_s: float) -> float:
    """The nearest change of frame, so that none is left as a sliver. A long hold may be cut."""
    changes_s = np.append(timing.times_s, timing.duration_s)
    nearest_s = float(changes_s[np.abs(changes_s - time_s).argmin()])
    near = abs(nearest_s - time_s) <= 0.501 * np.median(timing.durations_s)
    return nearest_s if near else min(time_s, timing.duration_s)
