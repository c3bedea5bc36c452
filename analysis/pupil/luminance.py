"""How much light the screen gave in each presentation. Black is 0 and its white is 1."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, Protocol

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Floats, Indices, Rect, Screen
from gazelab.progress import Progress
from gazelab.protocols.steps import ImageId
from gazelab.session.folder import Session
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.luminance import GREY_LUMINANCE, relative_luminance
from gazelab.study import Study

LUMINANCE_STEP_S = 0.1
_MOST_PX_OF_FRAME = 320_000
_WHOLE = 0.0, 0.0, 1.0, 1.0
_Part = tuple[float, float, float, float]
"""The left, top, right and bottom of what the screen shows, as shares of the image."""


class OnShow(Protocol):
    """The frames of one presentation, in order, and how long each stayed."""

    @property
    def frame(self) -> Indices: ...
    @property
    def duration_s(self) -> Floats: ...


def measure_luminance(
    study: Study,
    sessions: Sequence[Session],
    on_show: Iterator[OnShow] | None,
    cache: Cache | None,
    progress: Progress,
) -> tuple[pd.DataFrame, list[Floats]]:
    """For each presentation, the mean over the whole screen and over what it shows of the image.

    A clip's is that of its frames on show during the pupil's window. `on_show` has those of each
    presentation, if there are clips. Then the screen's luminance in each step comes too.
    """
    displays = list(_displays(sessions))
    parts = list(dict.fromkeys((image, part) for _, each in displays for image, part, _ in each))

    def measure(shown: tuple[ImageId, _Part]) -> Floats:
        image, part = shown

        def compute() -> Arrays:
            return {"means": np.array([relative_luminance(p) for p in _seen(study, image, part)])}

        key = "luminance", study.scenes[image.scene].images[image.modality].sha256, part
        return (cache.get(key, compute) if cache else compute())["means"]

    largest_px = max(int(np.prod(study.scenes[image.scene].shape)) for image, _ in parts)
    means = in_threads(measure, parts, "Measuring luminance", progress, px_each=largest_px)
    of_part, window_s = dict(zip(parts, means, strict=True)), study.protocol.analysis.pupil.window_s
    rows, courses = [], []
    for background, images in displays:
        own = [of_part[image, part] for image, part, _ in images]
        shares = [share for _, _, share in images]
        if on_show is None:
            levels = [float(each[0]) for each in own]
        else:
            timed = [_over_time(each, next(on_show), window_s) for each in own]
            levels, steps = [level for level, _ in timed], min(len(each) for _, each in timed)
            courses += [_screen(background, shares, [c[:steps] for _, c in timed])] * len(own)
        rows += [(_screen(background, shares, levels), level) for level in levels]
    return pd.DataFrame(rows, columns=["luminance", "image_luminance"]), courses


def _screen(background: float, shares: Sequence[float], levels: Sequence[Any]) -> Any:
    pairs = zip(shares, levels, strict=True)
    return background + sum(share * (level - background) for share, level in pairs)


def _over_time(
    of_frames: Floats, shown: OnShow, window_s: tuple[float, float] | None
) -> tuple[float, Floats]:
    """The mean over the window, or over all if the window comes later, and that of each step."""
    edges_s = np.r_[0, shown.duration_s.cumsum()]
    if (end_s := edges_s[-1]) <= 0:
        return float(of_frames[shown.frame[0]]), of_frames[shown.frame[:1]]
    light = np.r_[0, (of_frames[shown.frame] * shown.duration_s).cumsum()]

    def between(times_s: Floats) -> Floats:
        return np.asarray(np.diff(np.interp(times_s, edges_s, light)) / np.diff(times_s))

    within_s = np.clip(window_s if window_s and window_s[0] < end_s else (0, end_s), 0, end_s)
    steps_s = np.r_[
        0, np.arange(LUMINANCE_STEP_S, end_s - LUMINANCE_STEP_S / 2, LUMINANCE_STEP_S), end_s
    ]
    return between(within_s).item(), between(steps_s)


def _seen(study: Study, image: ImageId, part: _Part) -> Iterator[Pixels]:
    """What lies on the screen of an image, or of each of a clip's frames."""
    if study.timing(*image) is None:
        yield _cut(study.pixels(*image), part)
        return
    from gazelab.stimuli.video.decoding import read_frames  # Slow to import.

    # Some of the pixels give the mean well enough. Scaling would blend them, and so darken it.
    step = 1 + int(np.sqrt(np.prod(study.scenes[image.scene].shape) / _MOST_PX_OF_FRAME))
    for frame in read_frames(study.image_path(*image)):
        yield np.ascontiguousarray(_cut(frame, part)[::step, ::step])


def _displays(
    sessions: Sequence[Session],
) -> Iterator[tuple[float, list[tuple[ImageId, _Part, float]]]]:
    """The background, and each image that was shown at once with its share of the screen."""
    placed: dict[tuple[Rect, Screen], tuple[_Part, float]] = {}
    for session in sessions:
        background, screen = (
            GREY_LUMINANCE[session.protocol.screen.background_grey],
            session.info.screen,
        )
        for _, at_once in groupby(session.presentations, lambda p: (p[0].number, p[1].onset_us)):
            images = []
            for _, shown in at_once:
                if (key := (shown.stimulus.rect, screen)) not in placed:
                    placed[key] = _on_screen(*key)
                images.append((shown.stimulus.image, *placed[key]))
            yield background, images


def _on_screen(rect: Rect, screen: Screen) -> tuple[_Part, float]:
    """What of an image lies on the screen, and the share of the screen that this covers."""
    corner, size = np.array([rect.left_px, rect.top_px]), np.array([rect.width_px, rect.height_px])
    screen_px = np.array([screen.width_px, screen.height_px])
    first, last = (-corner / size).clip(0, 1), ((screen_px - corner) / size).clip(0, 1)
    share = float(np.prod((last - first) * size / screen_px))
    (left, top), (right, bottom) = first.tolist(), last.tolist()
    return (left, top, right, bottom) if share else _WHOLE, share


def _cut(pixels: Pixels, part: _Part) -> Pixels:
    left, top, right, bottom = np.array(part) * np.tile(pixels.shape[1::-1], 2)
    return pixels[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))]
