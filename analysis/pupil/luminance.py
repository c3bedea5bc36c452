"""How much light the screen gave in each presentation. Black is 0 and its white is 1."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Rect, Screen
from gazelab.progress import Progress
from gazelab.protocols.steps import ImageId
from gazelab.session.folder import Session
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.luminance import GREY_LUMINANCE, relative_luminance
from gazelab.study import Study

_WHOLE = 0.0, 0.0, 1.0, 1.0
_Part = tuple[float, float, float, float]
"""The left, top, right and bottom of what the screen shows, as shares of the image."""


def luminance_table(
    study: Study, sessions: Sequence[Session], cache: Cache | None, progress: Progress
) -> pd.DataFrame:
    """For each presentation, the mean over the whole screen and over what it shows of the image."""
    displays = list(_displays(sessions))
    parts = list(dict.fromkeys((image, part) for _, each in displays for image, part, _ in each))

    def measure(shown: tuple[ImageId, _Part]) -> float:
        image, part = shown

        def compute() -> Arrays:
            return {"mean": np.array(relative_luminance(_cut(study.pixels(*image), part)))}

        key = "luminance", study.scenes[image.scene].images[image.modality].sha256, part
        return float((cache.get(key, compute) if cache else compute())["mean"])

    largest_px = max(int(np.prod(study.scenes[image.scene].shape)) for image, _ in parts)
    means = in_threads(measure, parts, "Measuring luminance", progress, px_each=largest_px)
    of_part, rows = dict(zip(parts, means, strict=True)), []
    for background, images in displays:
        added = sum(share * (of_part[image, part] - background) for image, part, share in images)
        rows += [(background + added, of_part[image, part]) for image, part, _ in images]
    return pd.DataFrame(rows, columns=["luminance", "image_luminance"])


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
